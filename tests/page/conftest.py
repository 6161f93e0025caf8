import pytest

from tests.page.browsers import NAME, Page, chromium, firefox, made


@pytest.fixture(scope="session", params=[chromium, firefox])
def opened(request, tmp_path_factory):
    with request.param(str(downloads := tmp_path_factory.mktemp("downloads"))) as browser:
        yield Page(browser, downloads)


@pytest.fixture
def page(opened, recording):
    recording(NAME, "_40")
    opened.browser.set_window_size(1366, 750)
    opened.open(made())
    opened.wait_for("player.duration == 40")
    yield opened
    opened.run("dispatchEvent(new Event('beforeunload')); localStorage.clear()")


@pytest.fixture
def editing(page):
    page.find("#edit").click()
    return page
