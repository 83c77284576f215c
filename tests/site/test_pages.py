"""The built book in a real browser, opened from file://."""

import json
import re
from urllib.parse import unquote, urldefrag

import pytest
import yaml
from playwright.sync_api import expect

from spurious import theory
from support import ROOT, unavailable

SITE = ROOT / "_build" / "html"
TOC = yaml.safe_load((ROOT / "_toc.yml").read_text(encoding="utf-8"))
PAGES = [TOC["root"], *(chapter["file"] for part in TOC["parts"] for chapter in part["chapters"])]
CHAPTERS = [name for name in PAGES if name.startswith("notebooks/")]
PHONE = {"viewport": {"width": 375, "height": 740}, "is_mobile": True, "has_touch": True}

BROKEN_TEX = """() => [
    ...document.querySelectorAll('mjx-merror, mjx-mtext[style*="red"]'),
    ...[...document.querySelectorAll('.math')].filter(e => !e.querySelector('mjx-container')),
].map(e => e.textContent)"""
# The brightness of some text, and of the nearest opaque background behind it.
BRIGHTNESS = """e => {
    const level = rgb => rgb.match(/[\\d.]+/g).slice(0, 3).reduce((sum, c) => sum + c / 765, 0);
    const ink = level(getComputedStyle(e)[e instanceof SVGElement ? 'fill' : 'color']);
    while (getComputedStyle(e).backgroundColor.startsWith('rgba')) e = e.parentElement;
    return [ink, level(getComputedStyle(e).backgroundColor)];
}"""
DRAWN = "e => [...e.querySelectorAll('.cartesianlayer, .shapelayer')].map(g => g.innerHTML).join()"


@pytest.fixture(autouse=True)
def built():
    if not (SITE / "index.html").exists():
        unavailable("needs the built book: run `make book`")


def url(name):
    return (SITE / f"{name}.html").as_uri()


def unfold(page):
    page.evaluate("document.querySelectorAll('article details').forEach(d => d.open = true)")
    page.evaluate("window.MathJax?.startup?.promise")
    for figure in page.locator("figure.explorer").all():
        expect(figure.locator(".main-svg").first).to_be_visible()


@pytest.mark.parametrize("name", PAGES)
def test_a_page_is_sound_and_every_slider_changes_its_figure(visit, name):
    page = visit(url(name))
    unfold(page)
    assert page.evaluate(BROKEN_TEX) == []
    prose = page.evaluate(
        "[...document.querySelectorAll('article p')].map(p => p.innerText).join()"
    )
    assert not re.search(r"\$|\{eval\}|:::|\bnan\b", prose)
    for figure in page.locator("figure.explorer").all():
        for slider in figure.locator("input").all():
            start, pictures = slider.input_value(), set()
            for key in ("Home", "End"):
                slider.press(key)
                pictures.add(figure.evaluate(DRAWN))
            assert len(pictures) == 2, figure.locator("figcaption").inner_text()
            slider.fill(start)
    assert page.problems == []


@pytest.mark.parametrize("name", PAGES)
def test_a_page_fits_a_phone_and_is_legible_in_the_dark(visit, name):
    page = visit(url(name), color_scheme="dark", **PHONE)
    unfold(page)
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    for plot in page.locator(".explorer-plot .main-svg:first-child").all():
        assert 240 < plot.bounding_box()["width"] <= 375
    for text in page.locator(
        ".xtitle, .explorer-note, .spurious-caption, .spurious-table th:first-child, article h1"
    ).all():
        ink, paper = text.evaluate(BRIGHTNESS)
        assert ink > paper + 0.4
    assert page.problems == []


def test_the_page_shows_the_packages_numbers_for_the_sliders_position(visit):
    figure = visit(url("notebooks/04-price-of-correlation")).locator("figure.explorer").first
    for slider, position in zip(figure.locator("input").all(), "715", strict=True):
        slider.fill(position)
    zeta, m_inv, m_spur = map(float, figure.locator("output").all_inner_texts())
    expect(figure.locator(".explorer-note")).to_contain_text(
        f"balanced test {theory.accuracy(m_inv, m_spur, zeta):.1%}"
    )


def test_the_menu_opens_on_a_phone(visit):
    page = visit(url(CHAPTERS[0]), **PHONE)
    page.locator("button.primary-toggle:visible").first.tap()
    page.get_by_role("link", name="Notation").tap()
    expect(page.locator("article h1")).to_contain_text("Notation")


def test_the_figures_follow_the_theme_switch(visit):
    page = visit(url(TOC["root"]), color_scheme="light")
    expect(page.locator(".xtitle").first).to_be_visible()
    page.evaluate("document.documentElement.dataset.theme = 'dark'")
    assert page.locator(".xtitle").first.evaluate(BRIGHTNESS)[0] > 0.7


def test_without_javascript_a_figure_is_a_still_image(visit):
    page = visit(url(TOC["root"]), java_script_enabled=False)
    expect(page.locator("figure.explorer img")).to_be_visible()
    expect(page.locator("figure.explorer input").first).to_be_hidden()


def test_the_site_opens_at_its_first_page_and_can_be_searched(visit):
    expect(visit(url("index")).locator("article h1")).to_contain_text("Spurious Correlations")
    expect(visit(url("search") + "?q=cusp").locator("#search-results")).to_contain_text(
        "optimum jumps"
    )


@pytest.mark.parametrize("name", CHAPTERS)
def test_a_chapter_can_be_downloaded_as_its_notebook(name):
    link = re.search(r'href="([^"]+\.ipynb)"', (SITE / f"{name}.html").read_text(encoding="utf-8"))[
        1
    ]
    notebook = json.loads((SITE / "notebooks" / link).read_bytes())
    assert notebook["cells"] == json.loads((ROOT / f"{name}.ipynb").read_bytes())["cells"]


def test_every_local_link_leads_somewhere():
    texts = {
        (SITE / f"{name}.html").resolve(): (SITE / f"{name}.html").read_text(encoding="utf-8")
        for name in PAGES
    }
    for page, text in texts.items():
        for link, anchor in map(urldefrag, re.findall(r'<a [^>]*href="(?!https?:)([^"]*)"', text)):
            target = (page.parent / unquote(link)).resolve() if link else page
            assert target.exists(), (page, link)
            assert not anchor or f'id="{unquote(anchor)}"' in texts[target], (page, link, anchor)


def test_plotly_loads_only_where_there_is_a_figure():
    for name in PAGES:
        text = (SITE / f"{name}.html").read_text(encoding="utf-8")
        assert ("plotly.min.js" in text) == ('class="explorer"' in text), name


def test_no_notebook_is_committed_with_outputs():
    for path in [*ROOT.glob("notebooks/*.ipynb"), *ROOT.glob("book/*.ipynb")]:
        assert not any(cell.get("outputs") for cell in json.loads(path.read_bytes())["cells"]), path
