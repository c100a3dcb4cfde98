"""A browser, and an installation whose pages it can open."""

import os
import shutil

import pytest

from tests.support.commands import PATIENCE
from tests.support.pages import Pages, served


@pytest.fixture(scope="module")
def browser():
    """Not for the session: Playwright's event loop would get in the way of other tests'."""
    from playwright.sync_api import expect, sync_playwright  # `make test-lowest` has none

    if not (chromium := shutil.which("chromium")):
        assert not os.environ.get("REQUIRE_BROWSER"), "There is no `chromium` on the PATH."
        pytest.skip("THE PAGES WERE NOT TESTED IN A BROWSER: there is no `chromium` on the PATH")
    with sync_playwright() as playwright:
        arguments = ["--disable-background-networking"]
        launched = playwright.chromium.launch(executable_path=chromium, args=arguments)
        expect.set_options(timeout=1000 * PATIENCE)
        yield launched
        launched.close()


@pytest.fixture
def page(browser, monkeypatch):
    from playwright.sync_api import Locator

    # Unlike a person, Playwright can type into a page that is not drawn yet. As it is first drawn,
    # a fragment in its address takes the focus away, and the keys are lost.
    def once_drawn(act):
        def wait_and_act(locator, *arguments, **options):
            locator.evaluate("() => new Promise((drawn) => requestAnimationFrame(drawn))")
            return act(locator, *arguments, **options)

        return wait_and_act

    for name in ("fill", "focus", "press"):
        monkeypatch.setattr(Locator, name, once_drawn(getattr(Locator, name)))
    with browser.new_context() as context:
        yield context.new_page()


@pytest.fixture
def pages(page, rig):
    with served(rig) as url:
        opened = Pages(page, rig, url)
        yield opened
        page.close()
    assert opened.script_errors == []
