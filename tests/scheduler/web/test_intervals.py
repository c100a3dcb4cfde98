"""Intervals and repairs in the API, the metrics and the pages, on the real engine."""

import html
import re
from contextlib import closing
from datetime import timedelta

import pytest
from fastapi.testclient import TestClient
from prometheus_client.parser import text_string_to_metric_families

from dag_parser.spec.attempt import EmittedEvent
from scheduler.actions import leader
from scheduler.actions.access import keys
from scheduler.actions.operations import metrics
from scheduler.web.app import application
from tests.support.rig import Rig

CHAIN = """
    with DAG("up", schedule="@daily", start_date="2026-03-01", date_by="interval_start"):
        op(inlets=[a], outlets=[b])
    with DAG("down", schedule={"datasets": [b], "group_by": "day"}): op(outlets=[c])
    """
HOURS = """
    with DAG("up", schedule="@hourly", start_date="2026-03-01", date_by="interval_start",
             catchup=False):
        op(outlets=[b])
    with DAG("down", schedule={"datasets": [b], "group_by": "day"}, start_date="2026-03-01"): op()
    """
MARCH = {"from": "2026-03-01"}


@pytest.fixture
def rig(database, tmp_path, monkeypatch):
    with closing(Rig(database, tmp_path)) as made:
        # The rig is the leader, and makes a pass only when it is told to.
        monkeypatch.setattr(leader, "ask", lambda _, request: made.ask(request))
        yield made


@pytest.fixture
def client(rig):
    token = keys.add(rig.installation, "ci", "operate", ())["token"]
    headers = {"authorization": f"Bearer {token}"}
    return TestClient(application(rig.installation), "http://127.0.0.1", headers=headers)


@pytest.fixture
def call(client):
    def request(path, body=None, status=200, **query):
        method = "GET" if body is None else "POST"
        response = client.request(method, f"/api/v1{path}", json=body, params=query)
        assert response.status_code == status, response.text
        return response.json()

    return request


@pytest.fixture
def get(client):
    def page(path, status=200, **query):
        response = client.get(path, params=query or None)
        assert response.status_code == status, response.text
        return html.unescape(response.text)

    return page


@pytest.fixture
def chain(rig):
    """The second of three days is stale in both DAGs."""
    rig.define(CHAIN, now="2026-03-04")
    rig.finish()
    rig.write("a", "2026-03-02T10:00", "2026-03-02T11:00")
    return rig


def days(page, field):
    return [(e["dag_id"], int(e["data_interval_start"][8:10]), e[field]) for e in page["items"]]


def gauge(get):
    families = text_string_to_metric_families(get("/metrics"))
    [family] = (each for each in families if each.name == "dagbeat_intervals")
    return {sample.labels["state"]: sample.value for sample in family.samples}


def cells(text):
    """The state, the link and the label of each interval in a dataset's strips."""
    return re.findall(r'<a class="sign (\w+)" href="(.*?)" title="(.*?)"', text)


def calendar(text):
    month = re.findall(r'<time datetime="\d+-\d+-(\d+)">(.*?)</a>', text, re.S)
    return {int(day): re.findall(r'title="(.*?)"', cell) for day, cell in month}


def test_intervals_are_listed_filtered_and_paged(chain, call):
    listed = call("/dags/up/intervals")
    assert days(listed, "state") == [("up", 3, "fresh"), ("up", 2, "stale"), ("up", 1, "fresh")]
    assert "written from outside" in listed["items"][1]["why_stale"]
    assert days(call("/dags/down/intervals", state=["stale", "failed"]), "state") == [
        ("down", 2, "stale")
    ]
    page = call("/dags/up/intervals", **MARCH, to="2026-03-02", limit=1)
    assert (days(page, "state"), page["next_offset"]) == ([("up", 2, "stale")], 1)
    call("/dags/up/intervals", status=422, state="old")
    call("/dags/none/intervals", status=404)


def test_a_repair_is_previewed_started_resumed_and_then_has_nothing_to_do(chain, call):
    preview = call("/repairs/preview", MARCH, limit=1)
    assert days(preview, "reason") == [("up", 2, "stale")]
    assert (preview["total"], preview["next_offset"], preview["resumes"]) == (2, 1, None)
    assert call("/backfills")["items"] == []
    started = call("/repairs", MARCH | {"fingerprint": preview["fingerprint"]}, 201)
    repair = started["repair"]
    assert (repair["kind"], repair["total"], repair["by"]) == ("repair", 2, "key:ci")
    assert call("/repairs/preview", MARCH)["resumes"] == repair["id"]
    assert call("/repairs", MARCH) == started | {"resumed": True}
    chain.finish()
    assert call(f"/backfills/{repair['id']}")["succeeded"] == 2
    assert call("/repairs", MARCH) == {"repair": None, "resumed": False, "left_alone_total": 0}


@pytest.mark.parametrize(
    "change",
    [
        lambda rig: rig.write("a", "2026-03-01", "2026-03-02"),
        lambda rig: rig.pause(True, "down"),
        lambda rig: rig.define(CHAIN.replace("inlets=[a]", "inlets=[a], retries=2")),
        lambda rig: rig.repair(first="2026-03-01"),
    ],
)
def test_a_plan_that_has_changed_since_its_preview_is_refused(chain, call, change):
    body = MARCH | {"fingerprint": call("/repairs/preview", MARCH)["fingerprint"]}
    change(chain)
    before = call("/backfills")
    assert "The plan has changed" in call("/repairs", body, 409)["detail"]
    assert call("/backfills") == before


def test_what_is_left_alone_failed_or_blocked_is_named(chain, call, get):
    chain.pause(True, "down")
    left_alone = call("/repairs/preview", MARCH)["left_alone"]
    assert days(left_alone, "why") == [("down", 2, "the DAG is paused")]
    assert "1 interval left alone" in get("/dag/repair", dag="up", **MARCH)
    chain.pause(False, "down")
    number = call("/repairs", MARCH | {"dag_ids": ["down"]}, 201)["repair"]["id"]
    assert "This repair is under way" in get("/dag/repair", dag="down", **MARCH)
    chain.end("up", state="failed")
    unrepaired = call(f"/repairs/{number}/unrepaired")
    assert days(unrepaired, "why") == [("up", 2, "failed"), ("down", 2, "blocked")]
    shown = calendar(get("/dag/calendar", dag="down"))  # what is blocked is no skipped tick
    assert [shown[day] for day in (1, 2, 3)] == [["1 success"], ["1 stale"], ["1 success"]]
    page = get("/repair", id=number)
    assert "2 intervals not repaired" in page
    [failed, _] = re.findall(r'href="(/run\?.*?)"', page)
    assert "2026-03-02 00:00:00 UTC</h1>" in get(failed)
    assert f">repair {number}</a>" in get("/run", dag="up", run="2026-03-02")
    backfill = chain.backfill("2026-03-01", "2026-03-01", "up")
    assert "not a repair" in call(f"/repairs/{backfill}/unrepaired", status=404)["detail"]
    get("/repair", 404, id=99)


def test_a_clear_does_not_call_stale_the_period_that_it_starts(rig, call, monkeypatch):
    rig.define(CHAIN, now="2026-03-02")
    rig.step()
    rig.end("up", state="failed")
    monkeypatch.setattr(leader, "ask", lambda _, request: (rig.ask(request), rig.finish())[0])
    cleared = call("/dags/up/runs/latest/clear", {})
    assert rig.states("down") == ["success"] and "remarks" not in cleared
    assert "1 interval of down stale" in call("/dags/up/runs/latest/clear", {})["remarks"][0]


def test_what_a_later_repair_has_mended_is_no_longer_listed(chain, call):
    number = call("/repairs", MARCH, 201)["repair"]["id"]
    chain.end("up", state="failed")
    chain.step("2026-03-04T01:00")
    call("/repairs", MARCH, 201)
    chain.finish()
    assert call(f"/repairs/{number}/unrepaired")["items"] == []


@pytest.mark.parametrize(
    ("uri", "times", "remark"),
    [
        ("sales", ("2026-03-01", "2026-03-01"), None),  # though it starts that day's run
        ("sales", ("2026-03-04", "2026-03-04"), "ends in the future, at 2026-03-05 00:00:00 UTC"),
        ("rates", ("2026-03-04", "2026-03-04"), None),
        ("rates", (None, None), "an event with no times makes nothing stale"),
        ("ratse", ("2026-03-01", "2026-03-01"), "Did you mean 'rates'?"),
    ],
)
def test_the_remarks_on_a_write_from_outside(rig, call, uri, times, remark):
    source = """
    with DAG("by_day", schedule={"datasets": [Dataset("sales")], "group_by": "day"}): op()
    with DAG("by_hand", schedule=None): op(inlets=[Dataset("rates")])
    """
    rig.define(source, now="2026-03-04T12:00")
    body = {"uri": uri, "from": times[0], "to": times[1]}
    remarks = call("/datasets/events", body, 201).get("remarks", [])
    assert [remark in each for each in remarks] == ([True] if remark else [])


def test_errors_name_fields_and_start_nothing(chain, call, get):
    reversed_ = {"from": "2026-03-03", "to": "2026-03-01"}
    for path, body, message in [
        ("/repairs", {}, "Give either `from` or `since`."),
        ("/repairs", reversed_, "`from` (2026-03-03) is not before `to`"),
        ("/repairs", {"since": "-1d"}, "`since`: "),
        ("/repairs", {"from": "1900-01-01"}, "the limit is 7,500 days"),
        ("/repairs/preview", {"from": "soon"}, "`from`"),
        ("/repairs/preview", MARCH | {"dag_ids": ["dwon"]}, "Did you mean 'down'?"),
        ("/datasets/events", MARCH | {"uri": "a"}, "Give both `from` and `to`"),
        ("/datasets/events", reversed_ | {"uri": "a"}, "is not before `to`"),
    ]:
        detail = call(path, body, 400)["detail"]
        assert message in detail and "--" not in detail
    assert "`from` or `since`" in call("/dags/up/intervals", status=400, to="2026-03-01")["detail"]
    assert "“From” (2026-03-03)" in get("/dag/repair", dag="up", **reversed_)
    get("/dataset", 400, uri="b", until="soon")
    assert call("/backfills")["items"] == []


def test_an_event_and_a_backfill_say_what_they_leave_stale(chain, call, get):
    day = {"from": "2026-03-01", "to": "2026-03-01"}
    event = call("/datasets/events", day | {"uri": "b"}, 201)
    assert event["data_interval_end"].startswith("2026-03-02T00:00")
    assert "1 interval of down stale" in event["remarks"][0]
    body = {"from": "2026-03-03", "to": "2026-03-03", "reprocess": "all"}
    assert call("/dags/up/backfills/preview", body | {"downstream": True})["remarks"] == []
    assert "1 interval of down stale" in get("/dag/backfills/preview", dag="up", **body)
    [remark] = call("/dags/up/backfills", body, 201)["remarks"]
    assert "1 interval of down stale" in remark


def test_a_backfills_preview_counts_periods_and_tells_the_uncovered_apart(rig, call, get):
    rig.define(HOURS, now="2026-03-04")
    rig.backfill("2026-03-01", "2026-03-01", "up", downstream=True)
    rig.finish()
    span = {"from": "2026-03-01", "to": "2026-03-03T05:00", "downstream": True}
    preview = call("/dags/up/backfills/preview", span)
    assert (preview["total"], len(preview["items"])) == (54 + 3, 54 + 3)
    assert (preview["counts"], preview["uncovered"]) == ({"leave": 26, "start": 31}, 1)
    periods = [(e["step"], e["is_uncovered"]) for e in preview["items"] if e["dag_id"] == "down"]
    assert periods == [("leave", False), ("start", False), ("leave", True)]
    page = get("/dag/backfills/preview", dag="up", **span)
    assert "57 intervals" in page and "31 to run, 25 left alone, 1 waiting for data" in page
    assert "2 periods" in get("/dag/backfills/preview", dag="down", **span | {"to": "2026-03-02"})


def test_a_dag_with_periods_shows_them(rig, get):
    rig.define(HOURS, now="2026-03-03T12:00")
    rig.backfill("2026-03-01", "2026-03-01", "up", downstream=True)
    rig.finish()
    page = get("/dag/calendar", dag="down")
    assert "once for each day that is covered by b" in page
    shown = calendar(page)
    assert [shown[day] for day in (1, 2, 3, 31)] == [
        ["1 success"],
        ["1 missing"],
        ["1 planned"],
        ["1 planned"],
    ]
    assert not any(calendar(get("/dag/calendar", dag="down", day="2026-02-01")).values())


def test_no_page_calls_stale_work_healthy(chain, get):
    cause = "The data of a for 2026-03-02 10:00:00 UTC to 2026-03-02 11:00:00 UTC was written"
    run = {"dag": "down", "run": "2026-03-02"}

    def pages():
        lists = get("/"), get("/datasets"), get("/dataset", uri="c")
        return lists, (get("/dag", dag="down"), get("/run", **run), get("/task", **run, task="t"))

    lists, own = pages()
    assert all(">stale</span>" in page for page in lists)
    assert [state for state, *_ in cells(lists[0])] == ["success", "stale", "success"] * 2
    assert all(cause in page and 'id="stale"' in page for page in own)
    assert 'id="stale"' not in get("/run", dag="down", run="2026-03-01")
    shown = calendar(get("/dag/calendar", dag="down"))
    assert [shown[day] for day in (1, 2, 3)] == [["1 success"], ["1 stale"], ["1 success"]]
    chain.repair(since="7d")
    chain.finish()
    assert not any('flag warn"' in p or 'id="stale"' in p for each in pages() for p in each)


def test_a_strip_is_of_the_writers_or_else_of_the_writes_and_the_readers(chain, get):
    for uri, dag_id in {"a": "up", "b": "up", "c": "down"}.items():
        page = get("/dataset", uri=uri)
        assert [state for state, *_ in cells(page)] == ["fresh", "stale", "fresh"]
        _, link, label = cells(page)[1]
        assert link.startswith(f"/run?dag={dag_id}&") and "written from outside" in label
        assert 'id="stale"' in get(link)
        assert ("2026-03-02 10:00 to 2026-03-02 11:00 UTC: written" in page) == (uri == "a")


def test_the_pages_learn_of_a_producer_that_writes_through_an_alias(rig, get):
    source = CHAIN.replace("outlets=[b]", "outlets=[AssetAlias('x')]")
    rig.define(f"\n    from airflow.sdk import AssetAlias{source}", now="2026-03-02")
    assert 'id="stale"' not in get("/dag", dag="down")
    rig.step()
    rig.end("up", events=(EmittedEvent("b"), EmittedEvent("alias:x", '{"_dataset": "b"}')))
    rig.finish()
    rig.write("a", "2026-03-01", "2026-03-02")
    assert 'id="stale"' in get("/dag", dag="down")


def test_a_strip_shows_missing_intervals_and_goes_back_without_a_gap(rig, get):
    rig.define(HOURS, now="2026-03-05T04:00")
    rig.finish()
    address, seen = ["/dataset?uri=b"], []
    while address:
        page = get(address[0])
        seen[:0] = cells(page)
        address = re.findall(r'href="([^"]*)">Earlier', page)
    assert [state for state, *_ in seen] == ["missing"] * 99 + ["fresh"]
    assert len({label for *_, label in seen}) == 100
    assert "2026-03-01 00:00 to 2026-03-01 01:00 UTC" in get(seen[0][1])  # its repair


def test_the_gauge_counts_the_last_week(chain, get):
    assert gauge(get) == {"stale": 2, "failed": 0, "missing": 0}
    chain.step("2026-03-05")
    assert gauge(get) == {"stale": 2, "failed": 0, "missing": 1}
    chain.end("up", state="failed")
    assert gauge(get) == {"stale": 2, "failed": 1, "missing": 1}
    chain.jump(timedelta(days=30))
    assert gauge(get) == {"stale": 0, "failed": 0, "missing": 14}
    chain.define(CHAIN.replace('"down"', '"other"').replace('"day"}', '"month"}'))
    assert gauge(get) == {"stale": 0, "failed": 0, "missing": 7 + 1}


def test_a_scrape_that_runs_out_of_time_leaves_the_rest_to_the_next(rig, get, monkeypatch):
    monkeypatch.setattr(metrics, "COUNTING_SECONDS", 0)
    source = """
        for n in range(50):
            with DAG(f"d{n}", schedule="@daily", start_date="2026-03-01"): op()
        """
    rig.define(source, now="2026-03-01T12:00")
    assert [gauge(get)["missing"] for _ in range(4)] == [20, 40, 50, 50]
