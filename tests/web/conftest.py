import shutil

import pytest
from programs import chromium


@pytest.fixture(scope="session")
def browser():
    pytest.importorskip("playwright", reason="Playwright is not installed")
    if not shutil.which("chromium"):
        pytest.skip("Chromium is not installed")
    with chromium() as running:
        yield running


@pytest.fixture
def visit(browser):
    """Opens an address, at a phone's width by default. An error in a script fails the test."""
    contexts, errors = [], []

    def open_page(address, width=375):
        contexts.append(browser.new_context(viewport={"width": width, "height": 700}))
        page = contexts[-1].new_page()
        page.requested = []
        page.on("request", lambda request: page.requested.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(address)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert errors == []


@pytest.fixture(scope="module", autouse=True)
def own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield
