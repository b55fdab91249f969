import functools
import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]
SCREENS = {
    "desktop": {"viewport": {"width": 1280, "height": 800}},
    "phone": {"viewport": {"width": 375, "height": 700}, "has_touch": True},
}


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture(scope="module")
def tabs(browser):
    """Gives the offline tab of a screen, and a list of all that went wrong in any."""
    troubles = []

    @functools.cache
    def tab(screen):
        page = browser.new_page(**SCREENS[screen], offline=True)
        page.context.grant_permissions(["clipboard-read", "clipboard-write"])
        for event in ("pageerror", "dialog"):
            page.on(event, lambda trouble: troubles.append(trouble))
        page.on("request", lambda r: r.url.startswith(("file:", "data:")) or troubles.append(r.url))
        return page

    return tab, troubles


@pytest.fixture
def open_report(tabs):
    """A script error, a dialogue, a request or a sideways scroll fails the test."""
    (tab, troubles), used = tabs, set()
    troubles.clear()

    def open_page(folder, address="", screen="desktop", name="report.html"):
        page, file = tab(screen), (folder / name).as_uri()
        is_stale = page not in used and page.url.partition("#")[0] == file
        page.goto(file + address)
        if is_stale:
            page.reload()
        used.add(page)
        return page

    yield open_page
    for page in used:
        assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]
    assert troubles == []
