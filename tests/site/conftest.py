import os
import shutil
from urllib.parse import urlparse

import pytest
from playwright.sync_api import sync_playwright

from support import unavailable

BROWSERS = (
    "chromium",
    "google-chrome",
    "chromium-browser",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
)


@pytest.fixture(scope="module")
def browser():
    names = filter(None, [os.environ.get("SPURIOUS_BROWSER"), *BROWSERS])
    if not (path := next(filter(None, map(shutil.which, names)), None)):
        unavailable("needs Chromium or Chrome, on PATH or named by SPURIOUS_BROWSER")
    with sync_playwright() as playwright:
        flags = [
            "--disable-background-networking",
            "--disable-component-update",
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        ]
        yield playwright.chromium.launch(executable_path=path, args=flags)


@pytest.fixture
def visit(browser):
    """Open a URL. The page's ``problems`` collects errors, and failed or outside requests."""
    contexts = []

    def open_page(url, **options):
        contexts.append(browser.new_context(**options))
        page = contexts[-1].new_page()
        page.problems = problems = []
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.on(
            "console", lambda message: message.type == "error" and problems.append(message.text)
        )
        page.on("requestfailed", lambda request: problems.append(f"failed: {request.url}"))
        page.on(
            "request",
            lambda r: (
                urlparse(r.url).hostname not in (None, "127.0.0.1")
                and problems.append(f"outside: {r.url}")
            ),
        )
        page.goto(url)
        return page

    yield open_page
    for context in contexts:
        context.close()
