"""Forms and dialogs do what they show, or refuse because things have changed. In a browser."""

import json
import os
import re
import shutil

import psycopg
import pytest
from playwright.sync_api import expect

from scheduler.actions.access import sessions, writebacks
from tests.support import firefox
from tests.support.commands import Dagbeat, until
from tests.support.pages import served
from tests.support.servers import HttpServer

TYPED = """
@dag
def d(version: str = "1.9", dry_run: bool = True, rows: int = 5, password=Param("hunter2"),
      cap=Param(9, type="integer", maximum=10, title="Most rows"), note="\\nfirst\\nsecond"):
    op(params={"rows": 7})
d()
"""
AS_SHOWN = {"version": "1.9", "dry_run": True, "rows": 5, "cap": 9, "note": "\nfirst\nsecond"}


def confs(rig):
    """The conf that each task was started with."""
    return [json.loads(assignment.run.conf) for assignment in rig.executor.started]


def test_the_trigger_form_runs_what_it_shows(pages, rig):
    rig.define(TYPED)
    pages.page.goto(sessions.new_link(rig.installation, pages.url, "ann", "operate"))
    page = pages.open("/dag", dag="d")
    field, alert = page.get_by_label, page.locator("#trigger [role=alert]")
    pages.press("Trigger…")
    expect(field("version")).to_have_value("1.9")
    expect(field("dry_run")).to_have_value("true")
    assert "hunter2" not in page.content()
    field("version").fill("1.10")
    field("dry_run").select_option("false")

    for label, text, mended, message in [
        ("Most rows", "1.5", "9", "“Most rows” takes a whole number"),
        ("Most rows", "11", "9", "“Most rows” is invalid: 11 is greater than the maximum of 10."),
        ("Logical date", "soon", "", "“Logical date”: "),
        ("Logical date", "9" * 5000, "", "“Logical date”: "),
        ("Other conf", "{a}", "", "“Other conf” is not JSON"),
        ("Other conf", '{"version": "2"}', '{"id": 12345678901234567890}', "out of “Other conf”"),
    ]:
        field(label).fill(text)
        pages.press("Trigger")
        expect(alert).to_contain_text(message)
        field(label).fill(mended)

    # An update replaces the closed dialog, and the file changes again while it is open.
    pages.press("Close")
    rig.define(TYPED.replace("rows: int = 5", "rows: int = 6"))
    pages.update()
    pages.press("Trigger…")
    expect(field("version")).to_have_value("1.10")
    expect(page.locator("[data-param=rows]")).to_have_value("6")
    rig.define(TYPED.replace("rows: int = 5", "rows: str = 'all'"))
    pages.update()
    pages.press("Trigger")
    page.wait_for_url(re.compile("/run"))
    typed = {"version": "1.10", "dry_run": False, "rows": 6, "id": 12345678901234567890}
    assert confs(rig) == [AS_SHOWN | typed]

    pages.press("Mark…")
    page.locator("#mark").get_by_label("Note").fill("Checked by hand")
    page.keyboard.press("Escape")
    pages.update()
    pages.press("Mark…")
    expect(page.locator("#mark").get_by_label("Note")).to_have_value("Checked by hand")


def test_a_lost_answer_and_a_second_press_make_one_run(pages, rig):
    def lose_the_answer():
        page.route("**/runs", lambda route: (route.fetch(), route.abort()), times=1)
        pages.press("Trigger")
        expect(alert).to_contain_text("No answer came from the server")

    rig.define('with DAG("d", params={"n": 1}): op()')
    page = pages.open("/dag", dag="d")
    alert = page.locator("#trigger [role=alert]")
    pages.press("Trigger…")
    lose_the_answer()
    pages.press("Trigger")
    page.wait_for_url(re.compile("/run"))
    assert confs(rig) == [{"n": 1}]

    pages.open("/dag", dag="d")
    pages.press("Trigger…")
    lose_the_answer()
    page.locator("[data-param=n]").fill("2")
    pages.press("Trigger")
    expect(alert).to_contain_text("with other values")
    assert len(rig.runs()) == 2
    pages.press("Trigger")
    page.wait_for_url(re.compile("/run"))
    assert confs(rig) == [{"n": 1}, {"n": 1}, {"n": 2}]


@pytest.fixture(scope="module")
def fox(tmp_path_factory):
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        assert not os.environ.get("REQUIRE_BROWSER"), "There is no `firefox-esr` on the PATH."
        pytest.skip("THE TRIGGER FORM WAS NOT TESTED IN FIREFOX: there is none on the PATH")
    with firefox.launched(program, tmp_path_factory.mktemp("firefox") / "profile") as launched:
        yield launched


def test_the_trigger_form_in_firefox(fox, rig):
    rig.define(TYPED)
    with served(rig) as url:
        fox.open(sessions.new_link(rig.installation, url))
        fox.open(f"{url}/dag?dag=d")
        fox.click("#open-trigger")
        assert fox.read("[data-param=version]", "value") == "1.9"
        fox.type("[data-param=version]", "1.10")
        fox.type("[data-param=dry_run]", "f")
        fox.type("[data-param=cap]", "many" + firefox.ENTER)
        until(lambda: "“Most rows” takes a whole number" in fox.read("#trigger [role=alert]"))
        fox.type("[data-param=cap]", "")
        fox.type("[data-param=rows]", "12345678901234567890")
        fox.press(firefox.ESCAPE)
        assert fox.read("#trigger", "open") is False
        fox.click("#open-trigger")
        fox.click("#trigger .primary")
        until(lambda: "/run?" in fox.loaded())
        fox.open("about:blank")
    typed = {"version": "1.10", "dry_run": False, "rows": 12345678901234567890}
    typed["password"] = "hunter2"  # an administrator is shown it
    assert (confs(rig), fox.script_errors) == ([AS_SHOWN | typed], [])


def test_a_backfill_starts_only_as_previewed(pages, rig):
    source = 'with DAG("d", schedule="@daily", start_date="2025-12-01", catchup=False): op()'
    rig.define(source)
    page = pages.open("/dag/backfills", dag="d")
    field, start = page.get_by_label, page.get_by_role("button", name="Start backfill")
    field("From", exact=True).fill("2025-12-03")
    field("Through").fill("2025-12-01")
    pages.press("Preview")
    expect(page.get_by_role("alert")).to_contain_text("“Through” (2025-12-01) is before “From”")
    field("Through").fill("2025-12-04")
    pages.press("Preview")
    expect(page.locator("#preview")).to_contain_text("2 to run")

    field("Newest first").check()
    expect(start).to_be_hidden()
    pages.update()
    expect(page.get_by_text("The form has changed")).to_be_visible()
    field("Newest first").uncheck()
    expect(start).to_be_visible()
    field("Through").fill("2025-12-06")
    field("Runs at once").fill("1")
    field("Run again").select_option("Failed only")
    field("Run again").select_option("All unsuccessful")
    expect(start).to_be_hidden()
    pages.press("Preview")
    expect(page.locator("#preview")).to_contain_text("4 to run")

    rig.backfill("2025-12-03", "2025-12-03")
    rig.finish()
    start.click()
    expect(page.locator("#notice")).to_contain_text("The plan has changed since its preview")
    pages.press("Preview")
    expect(page.locator("#preview")).to_contain_text("3 to run, 1 left alone")
    preview = page.url
    start.click()
    row = page.locator("#backfill-2")
    expect(row).to_contain_text("Run again: all unsuccessful; 1 run at once")
    page.goto(preview)
    expect(page.locator("#preview")).to_contain_text("This backfill is under way")

    rig.end("d", state="failed", count=1)
    pages.open("/dag/backfills", dag="d")
    pages.press("Cancel…")
    assert rig.backfill_summary(2)["state"] == "running"
    pages.press("Cancel the backfill")
    expect(row.locator(".state")).to_contain_text("cancelled")
    pages.press("1 failed", "link")
    expect(page.locator("#runs tbody th")).to_have_text(["2025-12-04 00:00:00"])
    pages.press("All", "link")
    expect(page.locator("#runs tbody .state")).to_contain_text(["failed", "cancelled"])
    pages.press("2025-12-04 00:00:00", "link")
    page.wait_for_url(re.compile("/run"))

    pages.open("/dag/repair", dag="d", **{"from": "2025-12-01"})
    expect(page.get_by_role("button", name="Start repair")).to_be_visible()
    field("Missing intervals too").check()
    expect(page.get_by_role("button", name="Start repair")).to_be_hidden()


def test_arm_and_pulse_say_what_they_do_and_refuse_what_has_changed(pages, rig):
    source = """
    from dag_parser.dynamic import HttpWriteback
    with DAG("w", writeback=True):
        HttpWriteback(task_id="t", url="https://crm.example/in", payload={})
    with DAG("makes_a"): op(outlets=[a])
    with DAG("d", schedule=[a, b]): op()
    """
    rig.define(source)
    page = pages.open("/dag", dag="w")
    arm, pulse = page.locator("#arm"), page.locator("#pulse")
    pages.press("Arm…")
    expect(arm).to_contain_text("on https://crm.example")
    rig.define(source := source.replace("crm.example", "other.example"))
    pages.press("Arm")
    expect(arm.get_by_role("alert")).to_contain_text("has changed since it was shown")
    assert not writebacks.listing(rig.installation)[0]["armed"]
    expect(arm).to_contain_text("on https://other.example")
    pages.press("Arm")
    expect(page.locator("#heading")).to_contain_text("writeback: armed")

    pages.press("Pulse…")
    expect(pulse).to_contain_text(re.compile("'w' is refused: .* name a principal with runs_as"))
    expect(pulse.get_by_role("button", name="Pulse")).to_be_disabled()

    pages.open("/dag", dag="d")
    pages.press("Pulse…")
    expect(pulse.get_by_role("listitem")).to_have_text(["d runs"])
    expect(pulse).to_contain_text("it runs this DAG without their producers")
    rig.define(source.replace("[a, b]): op()", "[a, b], runs_as='nobody'): op()"))
    pages.press("Pulse")
    expect(pulse.get_by_role("alert")).to_contain_text("there is no principal 'nobody'")
    rig.define(source.replace("[a, b]): op()", "[a, b]): op(inlets=[a, b])"))
    pages.press("Pulse")
    expect(pulse.get_by_role("alert")).to_contain_text("has changed since its preview")
    expect(pulse.get_by_role("listitem")).to_have_text(["makes_a runs", "d runs"])
    assert rig.runs("d") == []
    pages.press("Pulse")
    expect(pulse).to_be_hidden()
    rig.finish()
    assert (rig.states("makes_a"), rig.states("d")) == (["success"], ["success"])


def test_two_quick_clicks_leave_a_switch_off(pages, rig):
    def click_twice(name, count):
        """The second click comes once the first has been answered and the page updated."""
        box = page.get_by_role("button", name=name, exact=True).first.bounding_box()
        page.mouse.move(box["x"] + box["width"] - 8, box["y"] + 8)
        with page.expect_response(page.url):
            page.mouse.down()
            page.mouse.up()
        pages.update()
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)

    rig.define("""
    from dag_parser.dynamic.triggers import Cron
    with DAG("d", triggers=[Cron("0 6 * * *")]): op()
    with DAG("e"): op()
    """)
    page, posted = pages.page, []
    page.on("request", lambda request: request.method == "POST" and posted.append(request.url))
    page.clock.install()
    pages.open("/dag/triggers", dag="d")
    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 1)
    for off, on in [("Disable", "Enable"), ("Pause", "Unpause")]:
        click_twice(off, 1)
        page.clock.run_for(1000)
        expect(page.get_by_role("button", name=on)).to_be_visible()
    rig.pause(False)
    pages.open("/")
    click_twice("Pause", 2)
    page.clock.run_for(1000)
    expect(page.get_by_role("button", name="Unpause")).to_have_count(1)
    assert [url.rpartition("/")[2] for url in posted] == ["disable", "pause", "pause"]


def test_writebacks_that_are_armed_on_the_page_deliver_to_real_receivers(
    page, tmp_path, database_url, cluster
):
    source = """\
from dag_parser.dynamic import DAG, HttpWriteback, TableWriteback

def release(params):
    return dict(params)

with DAG("w", writeback=True, params={"version": "1.9"}):
    TableWriteback(task_id="record", connection_id="warehouse", table="releases", rows=release)
    HttpWriteback(task_id="tell", connection_id="pager", url="/releases", payload=release)
"""
    warehouse = cluster.url(cluster.create_database())
    with psycopg.connect(warehouse) as conn:
        conn.execute("CREATE TABLE releases (version text)")

    def press(name):
        page.get_by_role("button", name=name, exact=True).click()

    with Dagbeat(tmp_path, database_url) as dagbeat, HttpServer() as old, HttpServer() as pager:
        dagbeat.write({"w.py": source})
        dagbeat.call("ingest")
        dagbeat.call("connections", "add", "warehouse", "--uri", warehouse)
        dagbeat.call("connections", "add", "pager", "--uri", old.url)
        serve = dagbeat.serve("--web", "--port", "0").says("/sign-in?token=")
        link = re.search(r"(http://\S+)/sign-in\S+", "".join(serve.output))
        page.goto(link[0])
        page.goto(link[1] + "/dag?dag=w")
        press("Trigger…")
        page.locator("[data-param=version]").fill("1.10")
        press("Trigger")
        expect(page.locator("#trigger")).to_contain_text("nobody has armed this target")
        press("Close")

        press("Arm…")
        expect(page.locator("#arm")).to_contain_text(f"through pageron {old.url}")
        expect(page.locator("#arm")).to_contain_text(warehouse.rpartition("/")[2].partition("?")[0])
        dagbeat.call("connections", "remove", "pager")
        dagbeat.call("connections", "add", "pager", "--uri", pager.url)
        press("Arm")
        expect(page.locator("#arm [role=alert]")).to_contain_text("it was not armed")
        expect(page.locator("#arm")).to_contain_text(pager.url)
        press("Arm")
        press("Trigger…")
        press("Trigger")
        expect(page.locator("#heading .state")).to_contain_text("success")
    assert [(each.path, each.json) for each in pager.requests] == [
        ("/releases", {"version": "1.10"})
    ]
    assert old.requests == []
    with psycopg.connect(warehouse) as conn:
        assert conn.execute("SELECT version FROM releases").fetchall() == [("1.10",)]
