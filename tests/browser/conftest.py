import pytest
from playwright.sync_api import expect

from tests.browser.driving import CHROMIUM, PATIENCE, chromium


@pytest.fixture(scope="package")
def browser():
    if CHROMIUM is None:
        pytest.skip("The browser tests need Chromium on the PATH.")
    expect.set_options(timeout=PATIENCE)
    with chromium() as running:
        yield running


@pytest.fixture
def visitor(browser):
    """Opens a tab for one more visitor. No tab may ask another host for anything."""
    tabs, asked = [], []

    def open_tab():
        tabs.append(tab := browser.new_page(viewport={"width": 1366, "height": 900}))
        tab.set_default_timeout(PATIENCE)
        tab.on("request", lambda request: asked.append(request.url))
        return tab

    yield open_tab
    for tab in tabs:
        tab.close()
    assert not [url for url in asked if url.startswith("http") and "//localhost:" not in url]


@pytest.fixture
def page(visitor):
    return visitor()
