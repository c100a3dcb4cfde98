"""A walk through the pages of a real `serve`, in Chromium."""

import re

from playwright.sync_api import expect

from tests.support.commands import Dagbeat

DAG = """\
from pathlib import Path
from dag_parser.dynamic import DAG, Param, PythonOperator

def load(ds, params):
    print("loading <b>", ds, params["rows"])
    if ds == "2026-01-02" and not Path(__file__).with_name("mended").exists():
        raise ValueError("no rows that day")

with DAG("shop/orders", schedule="@daily", start_date="2026-01-01", catchup=False,
         params={"rows": Param(5, type="integer")}):
    PythonOperator(task_id="load", python_callable=load)
"""


def test_from_sign_in_through_a_backfill_to_a_failed_log_and_its_clear(page, tmp_path):
    errors, requested = [], []
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    page.on("pageerror", errors.append)
    page.on("request", lambda request: requested.append(request.url))

    def press(name, role="button"):
        page.get_by_role(role, name=name, exact=True).click()

    with Dagbeat(tmp_path, now="2026-01-10T12:00:00Z") as dagbeat:
        dagbeat.write({"orders.py": DAG})
        serve = dagbeat.serve("--web", "--port", "0").says("/sign-in?token=")
        link = re.search(r"(http://\S+)/sign-in\S+", "".join(serve.output))
        page.goto(link[0])
        press("shop/orders", "link")

        press("Backfill…", "link")
        page.get_by_label("From", exact=True).fill("2026-01-01")
        page.get_by_label("Through").fill("2026-01-03")
        press("Preview")
        expect(page.locator("#preview")).to_contain_text("3 to run")
        press("Start backfill")
        expect(page.locator("#backfills")).to_contain_text("2 succeeded, 1 failed")

        press("Grid", "link")
        page.wait_for_url(re.compile(r"/dag\?"))
        page.locator(".grid .runs a:has(.failed)").focus()
        page.keyboard.press("ArrowDown")
        page.keyboard.press("Enter")
        expect(page.locator(".log")).to_contain_text("loading <b> 2026-01-02 5")
        expect(page.locator(".log")).to_contain_text("ValueError: no rows that day")
        (tmp_path / "dags/mended").touch()
        press("Clear…")
        press("Clear")
        expect(page.locator("#heading .state")).to_contain_text("success")
        expect(page.locator("#attempts")).to_contain_text("Try 2")

        # An update renews a closed dialog, and leaves an open one as it is.
        press("shop/orders", "link")
        expect(page.get_by_label("rows")).to_have_value("5")
        more = '{"cap": Param(9, type=["integer", "null"]), "tag": Param(), "rows"'
        dagbeat.write({"orders.py": DAG.replace('{"rows"', more)})
        expect(page.get_by_label("cap")).to_have_value("9")
        press("Trigger…")
        page.get_by_label("cap").fill("")
        page.get_by_label("tag").fill("a b")
        page.get_by_label("rows").fill("7")
        dagbeat.call("dags", "pause", "shop/orders")
        expect(page.locator("#heading")).to_contain_text("paused")
        expect(page.get_by_label("rows")).to_be_focused()
        page.keyboard.press("Enter")
        expect(page.locator("#conf")).to_contain_text('{"cap": null, "tag": "a b", "rows": 7}')
        page.close()

    assert errors == []
    assert [url for url in requested if not url.startswith(f"{link[1]}/")] == []


def test_late_data_shows_as_stale_and_a_repair_runs_only_what_it_showed(
    page, tmp_path, database_url
):
    source = """\
from dag_parser.dynamic import DAG, Dataset, EmptyOperator

with DAG("clicks", schedule="@hourly", start_date="2026-03-01", date_by="interval_start"):
    EmptyOperator(task_id="t", inlets=[Dataset("raw")], outlets=[Dataset("clicks")])
with DAG("daily", schedule={"datasets": [Dataset("clicks")], "group_by": "day"}):
    EmptyOperator(task_id="t")
"""
    with Dagbeat(tmp_path, database_url, now="2026-03-03T00:10:00Z") as dagbeat:

        def write(hour):
            span = "--from", f"2026-03-02T{hour:02}:00", "--to", f"2026-03-02T{hour + 1:02}:00"
            dagbeat.call("datasets", "emit", "raw", *span)

        dagbeat.write({"d.py": source})
        serve = dagbeat.serve("--web", "--port", "0").says("/sign-in?token=")
        dagbeat.until(
            lambda: (
                len(dagbeat.json("intervals", "daily", "--since", "3d", "--state", "fresh")) == 2
            )
        )
        link = re.search(r"(http://\S+)/sign-in\S+", "".join(serve.output))
        page.goto(link[0])
        page.goto(link[1] + "/dataset?uri=clicks")
        expect(page.locator(".cells .fresh")).to_have_count(48)
        write(5)
        page.get_by_role("link", name=re.compile("05:00 to .*: stale. The data of raw")).click()
        expect(page.locator("#stale")).to_contain_text("was written from outside")
        page.get_by_role("link", name="Repair…").click()
        expect(page.locator("#preview")).to_contain_text("2 intervals to run")

        page.get_by_label("To", exact=True).fill("")
        page.get_by_role("button", name="Preview").click()
        page.wait_for_url(lambda url: "to=" not in url)
        write(9)
        page.get_by_role("button", name="Start repair").click()
        expect(page.locator("#notice")).to_contain_text("The plan has changed")
        assert dagbeat.json("backfills", "list") == []

        page.get_by_role("button", name="Preview").click()
        expect(page.locator("#preview")).to_contain_text("3 intervals to run")
        page.get_by_role("button", name="Start repair").click()
        expect(page.locator("#facts")).to_contain_text("3 succeeded")
        page.get_by_role("link", name="daily").click()
        page.get_by_role("link", name="Backfills").click()
        expect(page.locator("#backfills")).to_contain_text("Repair 1")
        expect(page.locator("#stale")).to_have_count(0)


def test_a_repair_is_cancelled_where_backfills_are_listed(page, tmp_path, database_url):
    source = """\
from dag_parser.dynamic import DAG, BashOperator

with DAG("d", schedule="@daily", start_date="2026-03-01", catchup=False):
    BashOperator(task_id="t", bash_command="sleep 600")
"""
    with Dagbeat(tmp_path, database_url, now="2026-03-04T12:00:00Z") as dagbeat:
        dagbeat.write({"d.py": source})
        serve = dagbeat.serve("--web", "--port", "0").says("/sign-in?token=")
        dagbeat.until(lambda: dagbeat.json("runs", "list"))
        link = re.search(r"(http://\S+)/sign-in\S+", "".join(serve.output))
        page.goto(link[0])
        page.goto(link[1] + "/dag/repair?dag=d")
        page.get_by_label("From", exact=True).fill("2026-03-01")
        page.get_by_label("Missing intervals too").check()
        page.get_by_role("button", name="Preview").click()
        page.get_by_role("button", name="Start repair").click()
        expect(page.locator("#heading")).to_contain_text("Repair 1")
        page.goto(link[1] + "/dag/backfills?dag=d")
        expect(page.locator("#backfill-1")).to_contain_text("0 of 2")
        page.get_by_role("button", name="Cancel…").click()
        page.get_by_role("button", name="Cancel the repair").click()
        expect(page.locator("#backfill-1 .state")).to_contain_text("cancelled")


def test_a_person_answers_a_task_from_its_link(page, tmp_path):
    source = """\
from dag_parser.dynamic import DAG, HITLOperator, Param

with DAG("ask"):
    params = {"rows": Param(type="integer"), "note": "none"}
    HITLOperator(task_id="t", subject="Load <b>?", options=["yes", "no"], params=params)
"""
    with Dagbeat(tmp_path) as dagbeat:
        dagbeat.write({"ask.py": source})
        dagbeat.call("ingest")
        dagbeat.call("dags", "trigger", "ask")
        serve = dagbeat.serve("--web", "--port", "0").says("/sign-in?token=")
        link = re.search(r"(http://\S+)/sign-in\S+", "".join(serve.output))
        page.goto(link[0])
        page.goto(link[1] + '/task?dag=ask&run=latest&task=t&option=no&params={"note":"mine"}')
        expect(page.locator("#asks")).to_contain_text("Load <b>?")
        assert dagbeat.json("approvals", "list")[0]["options"] == ["yes", "no"]
        page.get_by_role("button", name="Answer…").click()
        expect(page.get_by_label("rows")).to_have_attribute("required", "")
        page.get_by_label("rows").fill("3")
        expect(page.locator("[data-param=note]")).to_have_value("mine")
        page.locator("[data-param=note]").fill("mine, edited")
        page.get_by_role("button", name="Answer", exact=True).click()
        expect(page.locator("#xcoms")).to_contain_text(re.compile(r'"no".*"rows": 3.*edited', re.S))


def test_an_instance_is_marked_alone_and_a_cancel_can_leave_teardowns_out(page, tmp_path):
    source = """\
from dag_parser.dynamic import DAG, BashOperator, EmptyOperator

with DAG("d"):
    create, delete = EmptyOperator(task_id="create"), EmptyOperator(task_id="delete")
    work = BashOperator.partial(task_id="work").expand(bash_command=["sleep 600"] * 2)
    create >> work >> delete.as_teardown(setups=create)
"""
    with Dagbeat(tmp_path) as dagbeat:

        def states():
            return [task["state"] for task in dagbeat.json("runs", "show", "d", "latest")["tasks"]]

        dagbeat.write({"d.py": source})
        serve = dagbeat.serve("--web", "--port", "0").says("/sign-in?token=")
        dagbeat.call("dags", "trigger", "d")
        dagbeat.until(lambda: states() == ["success", "running", "running", "pending"])
        link = re.search(r"(http://\S+)/sign-in\S+", "".join(serve.output))
        page.goto(link[0])
        page.goto(link[1] + "/task?dag=d&run=latest&task=work&index=1")
        page.get_by_role("button", name="Mark…").click()
        page.get_by_role("button", name="Mark", exact=True).click()
        expect(page.locator("#heading .state")).to_contain_text("success")
        page.goto(link[1] + "/run?dag=d&run=latest")
        expect(page.locator("#marks")).to_contain_text("work [1]")
        page.get_by_role("button", name="Cancel…").click()
        page.locator("#cancel").get_by_label("Tear down").uncheck()
        page.get_by_role("button", name="Cancel the run").click()
        expect(page.locator("#heading .state")).to_contain_text("cancelled")
        assert states() == ["success", "cancelled", "success", "cancelled"]
