import os

import driving
import pytest


@pytest.fixture(scope="session", params=["chromium", "firefox"])
def _running_browser(request):
    if request.param == "firefox" and not (driving.program("geckodriver") or os.getenv("CI")):
        pytest.skip("Firefox needs geckodriver, which `make browsers` installs with micromamba.")
    with getattr(driving, request.param)() as driver:
        yield driving.Browser(driver)


@pytest.fixture
def browser(_running_browser):
    """A test fails if its page's script does, and leaves nothing stored for the next."""
    yield _running_browser
    errors = _running_browser.run("localStorage.clear(); return errors")
    assert not errors
