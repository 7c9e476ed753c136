import pytest
from playwright.sync_api import expect

from tests.browser.driving import CHROMIUM, chromium

PATIENCE = 90_000


@pytest.fixture(scope="package")
def browser():
    if CHROMIUM is None:
        pytest.skip("The browser tests need Chromium on the PATH.")
    expect.set_options(timeout=PATIENCE)
    with chromium() as running:
        yield running


@pytest.fixture
def page(browser):
    """A tab that must ask no other host for anything."""
    tab, asked = browser.new_page(viewport={"width": 1366, "height": 900}), []
    tab.set_default_timeout(PATIENCE)
    tab.on("request", lambda request: asked.append(request.url))
    yield tab
    tab.close()
    assert not [url for url in asked if url.startswith("http") and "//localhost:" not in url]
