"""Each page over HTTP, on both databases."""

import html
import json
import re
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
from fastapi.testclient import TestClient

from dag_parser.spec.attempt import Usage
from scheduler.actions.access import keys
from scheduler.actions.ingest.pipeline import ingest
from scheduler.actions.logs import LogReader
from scheduler.web.app import application
from scheduler.web.pages import filters
from scheduler.web.pages.rendering import link
from scheduler.web.pages.views.tasks import log_window
from tests.support.commands import until
from tests.support.rig import HEADER, Rig

ODD = "../<img src=x> 100% 日本&a=b"
DAILY = 'with DAG("d", schedule="@daily", start_date=datetime(2026, 1, 1), catchup=False): op()'


@pytest.fixture
def rig(database, tmp_path):
    with closing(Rig(database, tmp_path)) as made:
        yield made


@pytest.fixture
def get(rig):
    token = keys.add(rig.installation, "reader", "read", ())["token"]
    headers = {"authorization": f"Bearer {token}"}
    client = TestClient(application(rig.installation), "http://127.0.0.1", headers=headers)

    def page(path, status=200, **query):
        response = client.get(link(path, **query))
        assert response.status_code == status, response.text
        return response.text

    return page


def write_log(rig, dag_id, task_id, text):
    log = LogReader(rig.installation, rig.run_row(dag_id=dag_id), task_id, -1, 1)
    log.path.parent.mkdir(parents=True)
    log.path.write_text(text)
    log.refresh()
    return log


def test_an_attempts_usage_is_on_its_tasks_page_and_in_the_api(rig, get):
    rig.define("with DAG('d', schedule=None): op(retries=1, retry_delay=0)")
    rig.trigger()
    rig.end(state="failed", usage=Usage(3 * 2**29, 12.5))
    page = get("/task", dag="d", run="latest", task="t")
    assert "12.50 s" in page and "1.5 GiB" in page
    [task] = json.loads(get("/api/v1/dags/d/runs/latest"))["tasks"]
    used = [(each["peak_memory"], each["cpu_seconds"]) for each in task["attempts"]]
    assert used == [(3 * 2**29, 12.5), (None, None)]


def test_every_link_leads_to_a_page_and_odd_text_stays_text(rig, get):
    rig.define(f"""
        odd = {ODD!r}
        with DAG(odd, schedule="@daily", tags=[odd], description=odd, params={{"p": odd}}):
            op(odd, outlets=[Dataset(odd)]) >> op("last")
        with DAG("consumer", schedule=[Dataset(odd)]): op()
    """)
    rig.trigger(ODD, conf='{"p": "<img src=x>", "password": "hunter2"}')
    write_log(rig, ODD, ODD, "\x1b[31m</pre><img src=x>")
    rig.end(ODD, xcoms={"short": '"<img src=x>"', "long": f'"{"x" * 5000}"'})
    rig.end(ODD, state="failed", error=ODD)
    queue, pages = ["/"], {}
    for address in queue:
        pages[address] = text = get(address)
        if text.startswith("<!doctype"):
            assert "<img src=x>" not in text
            assert "hunter2" not in text
            found = map(html.unescape, re.findall(r'<a [^>]*?href="(/[^"]*)"', text))
            endless = re.compile(r"/upcoming|calendar.*day=|state=")
            queue += {each for each in found if each not in queue and not endless.search(each)}
    tabs = (
        f"/dag/{tab}" for tab in ("graph", "calendar", "triggers", "backfills", "repair", "source")
    )
    others = "/", "/dag", "/run", "/task", "/log", "/xcom", "/datasets", "/dataset"
    sections = "/runs", "/pools", "/variables", "/connections"
    assert {address.partition("?")[0] for address in pages} == {*tabs, *others, *sections}
    assert "<code>&lt;/pre&gt;&lt;img src=x&gt;</code>" in "".join(pages.values())
    assert "Events that it consumed" in get("/run", dag="consumer", run="latest")
    assert 'a request <span class="muted">(asked for by ann' in "".join(pages.values())
    assert "This needs the level operate" in pages["/"]


def test_the_overview_searches_filters_and_pages(rig, get):
    assert "There are no DAGs yet" in get("/")
    rig.define("""
        for n in range(60):
            with DAG(f"d{n:02}", tags=["odd" if n % 2 else "even"]): op()
    """)
    rig.trigger("d07")
    rig.end(state="failed")
    rig.pause(dag_id="d08")

    def listed(**query):
        return re.findall(r'<tr id="dag-(\w+)"', get("/", **query))

    assert "1\N{EN DASH}50 of 60 DAGs" in get("/")
    assert listed(page=2) == listed(page=99) == [f"d{n}" for n in range(50, 60)]
    assert listed(q=" D0 ", tag="odd") == ["d01", "d03", "d05", "d07", "d09"]
    assert (listed(state="failed"), listed(state="paused")) == (["d07"], ["d08"])
    assert "No scheduler is leading" not in get("/")
    rig.lead.release()
    assert "No scheduler is leading" in get("/")
    assert rig.lead.acquire()


def test_the_overview_follows_runs_and_ingests(rig, get):
    rig.define(DAILY.replace(", catchup=False", "") + '\nwith DAG("idle"): op()')
    rig.finish("2026-01-15")
    page = get("/")
    days = re.findall(r'aria-label="2026-01-(\d\d) 00:00:00: success"', page)
    assert days == [f"{day:02}" for day in range(4, 16)]
    assert (page.count("No runs yet"), "to load" in page) == (1, False)
    (rig.folder / "dags.py").write_text(f"{HEADER}raise ValueError('a typo')")
    ingest(rig.database, rig.clock, rig.folder)
    assert "ValueError: a typo" in get("/")
    rig.define('with DAG("new", tags=["fresh"]): op()')
    page = get("/", tag="fresh")
    assert (re.findall(r'<tr id="dag-(\w+)"', page), "to load" in page) == (["new"], False)


def test_a_link_from_before_a_rename_shows_the_renamed_dag(rig, get):
    rig.define('with DAG("old", schedule=None): op()')
    rig.trigger("old")
    rig.define('with DAG("new", previous_ids=["old"], schedule=None): op()')
    assert "/run?dag=new&" in get("/runs", dag="old")
    assert "/run?dag=new&" in get("/task", dag="old", run="latest", task="t")
    assert "renamed to 'new'" in get("/api/v1/dags/old", 404)


def test_a_dataset_is_read_by_whatever_acts_on_its_events(rig, get):
    rig.define("""
        from dag_parser.dynamic.triggers import Change, Cron, OnDag
        nine = Cron("0 9 * * *", wait_for=["u"], wait_timeout="1h")
        with DAG("writes"): op(outlets=["u"])
        with DAG("inlet"): op(inlets=["u"])
        with DAG("scheduled", schedule=[Dataset("u")]): op()
        with DAG("watches", triggers=[Change(datasets=["u"]), OnDag("writes")]): op()
        with DAG("waits", triggers=[nine]): op()
    """)
    page = get("/dataset", uri="u")
    readers = re.findall(r"<bdi>(\w+)</bdi>", page.partition("Read by")[2])
    assert readers == ["inlet", "scheduled", "waits", "watches"]
    assert "every day at 09:00" in page
    assert "when writes succeeds" in page


def test_words_that_must_fit():
    now = datetime(2026, 1, 1, tzinfo=UTC)
    assert filters.freshness(now - timedelta(minutes=5), now) == "5m ago"
    assert filters.freshness(now + timedelta(minutes=5), now) == "current for 5m"


def test_the_calendar_shows_missed_ticks_until_they_are_backfilled(rig, get):
    rig.define(DAILY)
    rig.finish()
    rig.finish("2026-01-06")
    assert get("/dag/calendar", dag="d").count('title="1 missed"') == 4
    span = {"from": "2026-01-01", "to": "2026-01-03"}
    assert "2 to run, 1 left alone" in get("/dag/backfills/preview", dag="d", **span)
    rig.backfill("2026-01-01", "2026-01-03")
    rig.finish()
    assert get("/dag/calendar", dag="d").count('title="1 missed"') == 2
    assert "3 of 3" in get("/dag/backfills", dag="d")
    again = get("/dag/backfills/preview", dag="d", reprocess="all", **span)
    assert "In 3 runs, tasks that had succeeded will run again" in again


def test_many_tasks_and_instances_are_paged(rig, get):
    rig.define("""
        with DAG("d"):
            PythonOperator.partial(task_id="each", python_callable=print).expand(op_args=[[1]])
        with DAG("wide"):
            for n in range(70): op(f"t{n}")
    """)
    rig.trigger()
    rig.end(items=("[0]",) * 150)
    rig.end(count=1, state="failed")
    task = {"dag": "d", "run": "latest", "task": "each"}
    assert "101\N{EN DASH}150 of 150 instances" in get("/task", **task, page=2)
    assert re.findall(r">Index (\d+)", get("/task", **task, state="failed")) == ["0"]
    assert "1 failed, " in get("/dag", dag="d")
    assert 'name="failed" value="true" checked' in get("/task", **task)
    assert '"map_index": 0' in get("/task", **task, index=0)
    assert "61\N{EN DASH}70 of 70 tasks" in get("/dag/graph", dag="wide", page=2)


def test_a_run_with_too_many_edges_is_not_explained(rig, get, monkeypatch):
    rig.define('with DAG("d"): op("a") >> [op("b"), op("c")]')
    rig.trigger()
    assert "too large to explain" not in get("/run", dag="d", run="latest")
    monkeypatch.setattr("scheduler.web.pages.views.runs.run.MAX_EXPLAINED_EDGES", 1)
    assert "3 tasks and 2 edges, this run is too large" in get("/run", dag="d", run="latest")


def test_the_windows_of_a_log_add_up_to_all_of_it(rig):
    rig.define(DAILY)
    rig.trigger()
    text = "語" * 70_000 + "a line\n" * 20_000
    log = write_log(rig, "d", "t", text)
    windows = [log_window.read(log, 0)]
    while windows[-1].later:
        windows.append(log_window.read(log, windows[-1].later))
    assert len(windows) > 4
    assert "".join(piece.text for window in windows for piece in window.pieces) == text
    assert log_window.read(log, None).end == log.size


def test_upcoming_says_that_it_is_working_and_then_shows_the_day(rig, get):
    rig.define(DAILY.replace("@daily", "30 * * * *"))
    assert "Simulating the next day" in get("/upcoming")
    until(lambda: "Simulating" not in get("/upcoming"))
    assert '24 <span class="muted">across 1 DAG' in get("/upcoming")


def test_what_is_not_there_is_said(rig, get):
    rig.define(DAILY)
    rig.trigger()
    assert "There is no DAG" in get("/dag", 404, dag="e")
    assert "has no task" in get("/task", 404, dag="d", run="latest", task="u")
    assert "has no version" in get("/dag/source", 404, dag="d", version=99)
    assert "There is no dataset" in get("/dataset", 404, uri="x")
    assert "day</code> must be a date" in get("/dag/calendar", 422, dag="d", day="soon")
    assert "state</code> must be &#39;queued&#39;, " in get("/runs", 422, state="x")
    assert "id</code> must be a whole number." in get("/backfill", 422, id="x")
    assert "lacks <code>dag</code>" in get("/dag", 422)
    for path in ("/?state=", "/runs?state=&type=", "/runs?state=+RUNNING&type=Manual"):
        assert "/run?dag=d" in get(path)
    assert "by logical date" in get("/dag/calendar?dag=d&day=")
    assert "banner bad" in get("/dag/backfills/preview", dag="d", to="x", **{"from": "y"})
