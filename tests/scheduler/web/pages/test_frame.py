"""What every page shares, in a browser."""

from playwright.sync_api import expect


def test_a_page_follows_what_its_buttons_and_the_scheduler_do(pages, rig):
    rig.define('with DAG("d"): op()')
    page = pages.open("/dag", dag="d")
    pages.press("Pause")
    expect(page.locator("#heading")).to_contain_text("paused")
    rig.pause(False)
    pages.update()
    expect(page.locator("#heading")).not_to_contain_text("paused")


def test_the_chosen_theme_outlasts_a_reload(pages):
    page = pages.open("/")
    pages.press("Switch between light and dark")
    page.reload()
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")
