"""The built book, and what the browser tests ask of a page."""

import re

import yaml
from playwright.sync_api import expect

from support import ROOT

SITE = ROOT / "_build" / "html"
TOC = yaml.safe_load((ROOT / "_toc.yml").read_text(encoding="utf-8"))
PAGES = [TOC["root"], *(chapter["file"] for part in TOC["parts"] for chapter in part["chapters"])]
CHAPTERS = [name for name in PAGES if name.startswith("notebooks/")]
PHONE = {"viewport": {"width": 375, "height": 740}, "is_mobile": True, "has_touch": True}

# What a reader must never see: MyST, TeX, HTML, a link's Markdown, or a citation's key.
RAW_MARKUP = re.compile(r":::|\{(eval|eq|cite)|\$|\\[a-zA-Z]|</?[a-z]+>|\]\(|\*\*|[a-z]20\d\d[a-z]")

BROKEN_TEX = """() => [
    ...document.querySelectorAll('mjx-merror, mjx-mtext[style*="red"]'),
    ...[...document.querySelectorAll('.math')].filter(e => !e.querySelector('mjx-container')),
].map(e => e.textContent)"""
# Formulas that reach beyond the box that holds them, or run into their number.
CUT_FORMULAS = """() => [...document.querySelectorAll('article .math')].filter(e => {
    const ink = e.querySelector('mjx-math').getBoundingClientRect();
    const box = e.closest('div, p, li, dd, dt').getBoundingClientRect();
    const number = e.querySelector('.eqno')?.getBoundingClientRect();
    const collides = number && ink.right > number.left && ink.bottom > number.top;
    return ink.left < box.left - 1 || ink.right > box.right + 1 || collides;
}).map(e => MathJax.startup.document.getMathItemsWithin(e)[0].math)"""
# How many lines, sets of points, bands and heatmaps each panel of a figure has drawn.
TRACES = """e => [...e.querySelectorAll('.explorer-plot')].map(
    plot => plot.querySelectorAll('.cartesianlayer :is(.trace, .hm):has(path, image)').length
)"""
DRAWN = "e => [...e.querySelectorAll('.cartesianlayer, .shapelayer')].map(g => g.innerHTML).join()"


def url(name):
    return (SITE / f"{name}.html").as_uri()


def chapter(number):
    """The page of a chapter, by the number in its file's name."""
    return next(name for name in CHAPTERS if name.startswith(f"notebooks/{number:02}-"))


def portable(name):
    return SITE / "portable" / f"{name.rpartition('/')[2]}.ipynb"


def unfold(page):
    page.evaluate("document.querySelectorAll('article details').forEach(d => d.open = true)")
    page.evaluate("window.MathJax?.startup?.promise")
    page.evaluate("document.fonts.ready.then(() => {})")
    for figure in page.locator("figure.explorer").all():
        expect(figure.locator(".main-svg").first).to_be_visible()
