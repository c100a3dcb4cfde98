"""The list of runs, the dialogs that clear, mark and cancel, and a DAG's health, in a browser."""

from datetime import timedelta

import httpx
from playwright.sync_api import expect

from scheduler.actions import dags, why
from scheduler.actions.access import keys
from scheduler.actions.logs import LogReader
from scheduler.rules.requests import Cancel, Mark
from scheduler.web.pages.views.runs import run_failures, run_list

DAGS = """
    for name, tags in [("d", ["finance"]), ("<i>e&f</i>", [])]:
        with DAG(name, schedule=None, tags=tags):
            op("extract") >> op("load") >> op("report")
"""
ODD, EXITED = "<i>e&f</i>", "Bash exited with status 1."


def fail(rig, dag_id="d", error="ValueError: no rows"):
    rig.jump(timedelta(minutes=1))
    rig.trigger(dag_id)
    rig.end(dag_id, "extract")
    rig.end(dag_id, "load", "failed", error=error)


def live(rig):
    return sorted((each.task_id, each.map_index) for each in rig.live().values())


def test_failed_runs_are_found_selected_and_cleared_as_previewed(pages, rig, monkeypatch):
    monkeypatch.setattr(run_list, "RUNS", 2)
    rig.define(DAGS)
    fail(rig, error="OSError: long ago")
    rig.jump(timedelta(days=1))
    fail(rig)
    fail(rig, error=EXITED)
    log = LogReader(rig.installation, rig.run_row(), "load", -1, 1).path
    log.parent.mkdir(parents=True, exist_ok=True)
    log.write_text(f"loading\n\x1b[31mpsql: no postgres://u:hunter2@db\x1b[0m\n\n{EXITED}\nlater\n")
    fail(rig, ODD, "KeyError: '<b>id</b>'")
    rig.trigger()
    rig.finish(timedelta(minutes=1))
    page = pages.open("/")
    pages.press("Runs", "link")
    rows, states = page.locator("#runs tbody tr"), page.get_by_label("State").first
    expect(rows).to_contain_text(["success", "KeyError: '<b>id</b>'"])
    expect(rows.last.get_by_role("link", name="load")).to_be_visible()
    pages.press("Failed 4", "link")
    page.wait_for_url("**/runs?state=failed")
    page.get_by_label("Tag").select_option("finance")
    expect(states).to_contain_text("Failed 3")
    expect(rows.first).to_contain_text(f"psql: no postgres://u:hunter2@db ({EXITED})")
    reader = {"authorization": f"Bearer {keys.add(rig.installation, 'r', 'read', ())['token']}"}
    masked = httpx.get(page.url, headers=reader, trust_env=False).text
    assert "psql: no postgres" in masked
    assert "hunter2" not in masked
    page.get_by_label("Type").select_option("scheduled")
    expect(page.locator("#runs")).to_contain_text("No run matches")

    # A selection outlasts updates and paging, and is given up with its filters.
    pages.open("/runs", state=" Failed", since="12h")
    selected = page.locator("#selected")
    rows.first.get_by_role("checkbox").check()
    pages.press("Next", "link")
    expect(rows).to_have_count(1)
    page.get_by_label("Select every run on this page").check()
    pages.update()
    expect(selected).to_have_text("2 runs selected")
    pages.press("Mark…")
    expect(page.locator("#mark .plan li")).to_contain_text(["Changed to success (2)", ODD])
    pages.press("Close")
    page.get_by_label("Time").select_option("24h")
    expect(selected).to_be_hidden()

    pages.open("/runs", state="failed", since="12h")
    rows.first.get_by_role("checkbox").check()
    pages.press("Select all 3 that match")
    pages.press("Clear…")
    dialog = page.locator("#clear")
    expect(dialog.locator("dd")).to_have_text(["load, report"] * 3)
    fail(rig)  # which matches too, but was not shown
    rig.edit(Mark, dag_id=ODD, state="skipped", task_ids=("report",))
    pages.press("Clear")
    expect(dialog.locator("h3")).to_have_text(["Refused: 1 run", "Done: 2 runs"])
    expect(dialog.locator("li").first).to_contain_text("has changed since the preview")
    assert live(rig) == [("load", -1)] * 2
    assert rig.states() == ["failed", "running", "running", "success", "failed"]
    pages.press("Close")
    expect(selected).to_be_hidden()

    monkeypatch.setattr(run_list, "RUNS", 50)
    pages.open("/runs", dag="d")
    page.get_by_label("Select every run on this page").check()
    pages.press("Cancel runs…")
    expect(page.locator("#cancel h3")).to_have_text(["To cancel: 2 runs", "Left alone: 3 runs"])
    pages.press("Cancel the runs")
    expect(page.locator("#cancel h3")).to_have_text(["Done: 2 runs"])
    assert rig.states() == ["failed", "cancelled", "cancelled", "success", "failed"]


def test_a_long_last_line_is_not_cut_inside_a_url():
    words = "x" * (run_failures.LINE_LENGTH - 24)
    tail = f"{words} postgres://u:hunter2-and-more@db\n{EXITED}".encode()
    assert run_failures.with_last_line(EXITED, tail) == f"{words}… ({EXITED})"


def test_each_dialog_lists_what_it_touches_and_does_that_or_refuses(pages, rig):
    rig.define("""
        with DAG("d", schedule=None):
            op("first") >> task(lambda n: n, task_id="send").expand(n=[0, 1, 2]) >> op("last")
    """)
    rig.trigger()
    rig.end()
    rig.end(items=("[0]", "[1]", "[2]"))
    rig.end(count=1)
    page = pages.open("/run", dag="d", run="latest")
    listed = page.locator("dialog[open] .plan:not([aria-busy]) dd")

    def confirm(verb):
        pages.press(verb)
        expect(page.locator("dialog[open]")).to_have_count(0)

    pages.press("Cancel…")
    expect(listed).to_have_text(["send[1-2]", "last"])
    confirm("Cancel the run")
    rig.end(state="interrupted")
    expect(page.locator("#heading")).to_contain_text("cancelled")

    pages.press("Clear…")
    expect(listed).to_have_text(["send[1-2], last"])
    page.get_by_label("Only the failed").uncheck()
    expect(listed).to_have_text(["send[1-2], last", "first, send[0]"])
    page.get_by_label("Only the failed").check()
    expect(listed).to_have_text(["send[1-2], last"])
    confirm("Clear")
    assert live(rig) == [("send", 1), ("send", 2)]
    rig.end(state="failed")

    pages.open("/task", dag="d", run="latest", task="send", index=1)
    pages.press("Clear…")
    expect(listed).to_have_text(["send[1], last"])
    page.get_by_label("Leave downstream").check()
    expect(listed).to_have_text(["send[1]"])
    confirm("Clear")
    assert live(rig) == [("send", 1)]

    pages.press("Mark…")
    expect(page.locator("#mark .plan")).to_contain_text("Stopped, and marked success (1)")
    page.get_by_label("Note").fill("sent by hand")
    pages.press("Close")
    pages.update()
    pages.press("Mark…")
    expect(listed).to_have_text(["send[1]"])
    rig.end(state="failed")
    pages.press("Mark")
    expect(page.locator("#mark [role=alert]")).to_contain_text("nothing was done")
    expect(page.locator("#mark .plan")).to_contain_text("Changed to success (1)")
    assert rig.tasks()["send[1]"] == "failed"
    confirm("Mark")
    assert [rig.tasks()[f"send[{n}]"] for n in range(3)] == ["success", "success", "failed"]
    assert rig.show()["marks"][-1]["note"] == "sent by hand"

    pages.open("/task", dag="d", run="latest", task="send")
    rig.edit(Mark, state="success")
    pages.press("Clear…")
    expect(page.locator("#clear .plan")).to_contain_text("has no failed task")
    expect(page.locator("#clear button.primary")).to_be_disabled()


def test_health_follows_the_run_that_ended_last(pages, rig):
    rig.define(hourly := 'with DAG("d", schedule="@hourly", start_date="2026-01-01"): op()')
    rig.trigger(logical_date="2026-01-03")
    rig.finish()
    for _ in range(11):
        rig.step(timedelta(hours=1))
        rig.end(state="failed")
    page = pages.open("/", state="failed")
    expect(page.locator("#dag-d td.time").first).to_contain_text("failed")
    pages.open("/dag", dag="d")
    expect(page.locator("#heading .flag")).to_have_text("failed")
    [listed] = page.request.get(f"{pages.url}/api/v1/dags").json()["items"]
    assert listed["last_run_state"] == listed["last_ended_state"] == "failed"
    metrics = page.request.get(f"{pages.url}/metrics").text()
    assert 'dagbeat_dags{state="last_run_failed"} 1.0' in metrics
    assert "failed" in [reason["code"] for reason in why.explain(rig.installation, "d")["reasons"]]
    rig.step(timedelta(hours=1))
    rig.edit(Cancel, rig.live("d").popitem()[1].run.run_id)
    rig.end(state="interrupted")
    expect(pages.open("/", state="failed").locator("#dag-d .flag")).to_have_text("failed")
    [listed] = page.request.get(f"{pages.url}/api/v1/dags").json()["items"]
    assert (listed["last_run_state"], listed["last_ended_state"]) == ("cancelled", "failed")
    rig.define('DAG("other")')
    retired = dags.overview(rig.installation, retired=True)[0]
    assert retired["retired"] and retired["last_ended_state"] == "failed"
    rig.define(hourly)
    rig.finish(timedelta(hours=1))
    expect(pages.open("/", state="failed").locator("#dags")).to_contain_text("No DAG matches")
