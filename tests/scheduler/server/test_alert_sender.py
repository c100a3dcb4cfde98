"""From a failure in the leader to a real mail server and a real HTTP server."""

import json
import logging
import shutil
import subprocess
import threading
from datetime import timedelta
from html import unescape

import msgspec
import pytest
from sqlalchemy import event, update

from dag_parser.runtime import alert_delivery
from dag_parser.sdk import current
from dag_parser.spec import masking
from dag_parser.spec.connections import ConnectionInfo, from_text
from scheduler.actions.alerts import outboxes, sending
from scheduler.actions.alerts.outboxes import AlertSettings
from scheduler.actions.ingest.parse_folder import ParseOptions
from scheduler.actions.ingest.pipeline import ingest
from scheduler.actions.operations import metrics
from scheduler.rules import requests
from scheduler.rules.alerts import destinations
from scheduler.rules.alerts.outbox import CLAIM, GATHER, KEPT
from scheduler.server.alert_sender import AlertSender
from scheduler.server.reingest import Reingester
from scheduler.store.access import connections, grants
from scheduler.store.db import schema
from tests.support.commands import Dagbeat, until
from tests.support.rig import Rig
from tests.support.servers import HttpServer, SmtpServer

BASE, INTERVAL = "https://dagbeat.example", timedelta(minutes=5)
HOOK = "/services/T0/B0/s3cr3tpath"
FAILING = """\
from dag_parser.dynamic import DAG, BashOperator
with DAG("d", schedule="@once", start_date="2020-01-01"):
    BashOperator(task_id="t", bash_command="env; exit 3")
"""
sqlite_only = pytest.mark.parametrize("engine_name", ["sqlite"])


@pytest.fixture
def http():
    with HttpServer() as server:
        yield server


@pytest.fixture
def smtp():
    with SmtpServer() as server:
        yield server


@pytest.fixture
def rig(database, tmp_path, monkeypatch):
    """Its deliveries are made in this process, which saves starting one for each."""
    own = threading.local()  # since each sets the process's one `current.supervisor`

    def in_this_process(delivery):
        own.delivery = delivery
        return alert_delivery.deliver(delivery)

    monkeypatch.setattr(alert_delivery.Delivery, "ask", lambda *_: own.delivery.stored)
    monkeypatch.setattr(sending, "in_child", in_this_process)
    monkeypatch.setattr(current, "supervisor", None)
    monkeypatch.setattr(masking, "secrets", set())
    made = Rig(database, tmp_path)
    yield made
    made.close()


def serve(rig, alert_to):
    """Do as a `serve` with this setting does on taking the lead."""
    settings = AlertSettings(destinations.parse(alert_to), INTERVAL)
    with rig.database.write() as conn:
        outboxes.register(conn, settings, rig.clock.now())
    rig.restart()
    rig.step()
    return AlertSender(rig.installation, settings, BASE)


def send(rig, sender, after=GATHER):
    sender.step()
    sender.wait()
    rig.jump(after)
    sender.step()
    sender.wait()


def fail(rig, dag_id="d", error="boom"):
    rig.jump(timedelta(milliseconds=1))
    rig.trigger(dag_id)
    rig.end(dag_id, state="failed", error=error)


def connect(rig, conn_id, info):
    with rig.database.write() as conn:
        connections.put(conn, rig.database.encryptor, conn_id, info)


def bodies(http, path="/json"):
    return [request.json for request in http.requests if request.path == path]


def test_a_failure_goes_to_each_kind_of_destination_as_text_with_a_link(rig, http, smtp):
    rig.define('with DAG("d"): op("load") >> op("after")')
    fail(rig, error="from before alerts were on")
    connect(rig, "smtp_default", from_text(smtp.connection(), "it"))
    connect(rig, "ops", ConnectionInfo(password=http.url + HOOK))
    sender = serve(rig, f"ops@example.com slack:ops {http.url}/json")
    send(rig, sender)
    assert not http.requests and not rig.table("alerts")

    fail(rig, error="<!channel> <b>\r\nBcc: x@example.com postgres://u:hunter2@db password=hunter3")
    send(rig, sender)

    [letter], [slack], [posted] = smtp.letters, bodies(http, HOOK), bodies(http)
    [alert] = posted["alerts"]
    run_id = rig.run_row().run_id
    assert (alert["dag_id"], alert["run_id"], alert["task_id"]) == ("d", run_id, "load")
    assert alert["url"].startswith(f"{BASE}/task?dag=d&run=manual")
    assert alert["url"].endswith("&task=load&attempt=1")
    assert letter.recipients == ["ops@example.com"]
    assert letter.message["Subject"] == posted["summary"] == "[dagbeat] 1 run failed: d"
    for text in letter.message.get_content(), slack["text"]:
        assert "&lt;!channel&gt; &lt;b&gt;" in text and alert["url"] in unescape(text)
        assert "hunter" not in text + json.dumps(posted)
    send(rig, sender, INTERVAL)
    assert (len(http.requests), len(smtp.letters)) == (2, 1)


def test_a_storm_is_folded_and_outlasts_a_restart_and_a_broken_destination(rig, http, caplog):
    rig.define('for n in range(30):\n    with DAG(f"d{n}"): op()')
    setting = f"{http.url}{HOOK} {http.url}/json"
    http.replies[HOOK] = 503, f"Cannot POST {HOOK}"
    sender = serve(rig, setting)
    fail(rig, "d0")
    send(rig, sender)
    rig.ask_all([requests.StartRun(f"d{n}", None, "{}", "ann") for n in range(1, 30)])
    rig.end(state="failed", count=20)
    send(rig, sender, timedelta(seconds=10))
    rig.end(state="failed")
    sender = serve(rig, setting)
    send(rig, sender)
    assert [body["counts"] for body in bodies(http)] == [{"run_failed": 1}]
    status = {bool(each["error"]): each for each in outboxes.listing(rig.installation)}
    assert (status[True]["unsent"], status[False]["unsent"]) == (30, 29)
    assert status[True]["error"] == f"{http.url} answered 503."
    assert "Could not send 30 alerts" in caplog.text
    assert "s3cr3t" not in caplog.text + str(rig.table("alert_destinations"))

    del http.replies[HOOK]
    http.requests.clear()
    send(rig, sender, INTERVAL)
    send(rig, sender, INTERVAL)
    [whole], [rest] = bodies(http, HOOK), bodies(http)
    assert whole["names"] == {"run_failed": {f"d{n}": 1 for n in range(30)}}
    assert (rest["counts"], len(rest["alerts"])) == ({"run_failed": 29}, 10)


def test_a_try_under_way_holds_back_no_other_destination_and_no_successor_repeats_it(rig, http):
    answer = threading.Event()
    http.replies["/slow"] = lambda request: answer.wait(60) and (200, "ok")
    rig.define('with DAG("d"): op()')
    setting = f"{http.url}/slow {http.url}/json"
    old = serve(rig, setting)
    fail(rig)
    old.step(hurry=True)
    until(lambda: len(http.requests) == 2)
    until(lambda: sorted(each["unsent"] for each in outboxes.listing(rig.installation)) == [0, 1])
    new = serve(rig, setting)
    slow, _ = destinations.parse(setting)
    assert outboxes.send_if_due(rig.installation, slow, BASE, hurry=True) is None
    answer.set()
    old.wait()
    send(rig, new, INTERVAL)
    assert len(http.requests) == 2

    # This sender dies before it has recorded its try.
    fail(rig)
    outboxes.collect(rig.installation)
    assert outboxes.send_if_due(rig.installation, slow, BASE, hurry=True)
    send(rig, new, CLAIM / 2)
    assert len(bodies(http, "/slow")) == 2
    send(rig, new, CLAIM / 2)
    assert (len(bodies(http, "/slow")), len(bodies(http))) == (3, 2)


def test_a_load_error_is_reported_once_until_it_changes_or_comes_back(rig, http):
    def write(text):
        (rig.folder / "bad.py").write_text(f"from dag_parser.dynamic import DAG\n{text}")
        ingest(rig.database, rig.clock, rig.folder, ParseOptions(force=True))
        send(rig, serve(rig, f"{http.url}/json"), INTERVAL)
        return [alert["detail"] for body in bodies(http) for alert in body["alerts"]]

    [first] = write("raise ValueError(object())")
    assert first.startswith("bad.py:2: ") and "ValueError" in first
    assert bodies(http)[0]["alerts"][0]["url"] == f"{BASE}/file?source=dags&path=bad.py"
    assert len(write("\nraise ValueError(object())")) == 1
    assert len(write("import nothing_of_the_kind")) == 2
    assert len(write("DAG('mended')")) == 2
    assert len(write("import nothing_of_the_kind")) == 3


@sqlite_only
def test_what_alerts_and_what_does_not(rig, http):
    rig.define("""
        from dag_parser.dynamic import SucceededBy
        with DAG("d"): op(retries=1, retry_delay=timedelta(seconds=1))
        with DAG("due", deadlines=[SucceededBy("01:00")]): op()
        with DAG("slow", dagrun_timeout=timedelta(minutes=30)): op(sla=timedelta(minutes=1))
        with DAG("damaged"): op()
        with DAG("unreadable"): op()
        with DAG("tired", max_consecutive_failed_dag_runs=1): op()
    """)
    sender = serve(rig, f"{http.url}/json")
    fail(rig)
    rig.step(timedelta(minutes=1))
    rig.end("d")
    rig.trigger()
    rig.edit(requests.Cancel)
    assert rig.states() == ["success", "cancelled"] and not rig.table("alerts")
    rig.trigger("slow")
    rig.step(timedelta(minutes=2))
    rig.step(timedelta(hours=1))
    fail(rig, "tired")
    rig.trigger("unreadable")
    with rig.database.write() as conn:
        conn.execute(update(schema.dags).filter_by(dag_id="damaged").values(head="{"))
        conn.exec_driver_sql("UPDATE runs SET run_type = 'odd' WHERE dag_id = 'unreadable'")
    for _ in range(2):
        rig.restart()
        rig.step()
    send(rig, sender)
    [body] = bodies(http)
    assert body["names"] == {
        "deadline_missed": {"due": 1, "slow": 1},
        "run_failed": {"slow": 1, "tired": 1, "unreadable": 1},
        "paused": {"tired": 1},
        "set_aside": {"damaged": 1},
    }
    assert "The run timed out" in body["text"]


def test_a_successful_run_costs_no_further_statement(rig, http):
    def statements(alert_to):
        serve(rig, alert_to)
        seen = []
        event.listen(rig.conn, "before_cursor_execute", lambda *call: seen.append(call[2]))
        rig.jump(timedelta(seconds=1))
        rig.trigger()
        rig.finish()
        return [*seen]

    rig.define('with DAG("d"): op()')
    off, on = statements(""), statements(http.url)
    assert off and len(on) == len(off) and not any("alert" in each for each in on)


def test_a_serve_without_the_setting_records_nothing_and_keeps_what_is_unsent(rig, http, caplog):
    rig.define('with DAG("d"): op()')
    sender = serve(rig, f"{http.url}/json {http.url}/former")
    fail(rig)
    sender.step()
    fail(rig)
    with caplog.at_level(logging.WARNING):
        serve(rig, "")
    assert "keeps 2 unsent alerts" in caplog.text
    fail(rig)
    assert not rig.table("alerts") and not metrics.measure(rig.installation).outboxes
    sender = serve(rig, f"{http.url}/json")
    fail(rig)
    send(rig, sender)
    assert [body["counts"] for body in bodies(http)] == [{"run_failed": 3}]
    assert sorted(each["unsent"] for each in outboxes.listing(rig.installation)) == [0, 2]
    rig.jump(KEPT)
    serve(rig, "")
    assert len(http.requests) == 1 and not outboxes.listing(rig.installation)


@sqlite_only
def test_an_ingest_that_keeps_failing_is_reported_once_each_time(rig, monkeypatch):
    outputs = iter([0, 1, 0, 0, 0, 1, 0, 0])
    rig.define('DAG("d")')
    report = msgspec.json.encode(ingest(rig.database, rig.clock, rig.folder)).decode()

    def start(command, **options):
        return popen(["echo", report] if next(outputs) else ["false"], **options)

    popen, told = subprocess.Popen, []
    monkeypatch.setattr(subprocess, "Popen", start)
    reingester = Reingester(rig.installation, rig.folder, ParseOptions(), 600, None)
    reingester.on_failure = told.append
    counts = [(reingester._ingest("changed"), len(told))[1] for _ in range(8)]
    assert (counts, told[0]) == ([0, 0, 0, 1, 1, 1, 1, 2], "It ended with status 1.")
    monkeypatch.setattr(subprocess, "Popen", popen)
    (other := rig.folder.with_name("other")).mkdir()
    (other / "e.py").write_text("from dag_parser.dynamic.dag_context import DAG\nDAG('e')")
    assert not ingest(rig.database, rig.clock, other).errors
    assert metrics.measure(rig.installation).is_ingest_failing
    ingest(rig.database, rig.clock, rig.folder)
    assert not metrics.measure(rig.installation).is_ingest_failing


@sqlite_only
def test_why_a_destination_did_not_take_the_test_message(rig, http):
    http.replies = {"/moved": (302, "", {"Location": "/json"}), HOOK: (404, "no_service")}
    connect(rig, "granted", ConnectionInfo(password_secret="hook"))
    connect(rig, "pager", ConnectionInfo(host=f"{http.url}/json", extra='{"X-Key": "k3y-k3y"}'))
    for entry, error in {
        f"{http.url}/moved": "answered 302.",
        f"slack:{http.url}{HOOK}": "answered 404 (no_service).",
        "ops@example.com": "There is no connection 'smtp_default'",
        "slack:granted": "dagbeat secrets set hook",
    }.items():
        [result] = sending.send_test(rig.installation, destinations.parse(entry), None)
        assert error in result["error"] and not result["sent"]
    with rig.database.write() as conn:
        grants.put_secret(conn, rig.database.encryptor, "hook", f"{http.url}/secret")
    for entry in "url:pager", "slack:granted":
        assert sending.send_test(rig.installation, destinations.parse(entry), None)[0]["sent"]
    assert len(bodies(http, "/secret")) == 1
    assert [r.headers["X-Key"] for r in http.requests if r.path == "/json"] == ["k3y-k3y"]


def test_serve_sends_from_real_processes_and_refuses_a_misspelt_setting(tmp_path, http, smtp):
    with Dagbeat(tmp_path) as dagbeat:
        dagbeat.write({"d.py": FAILING})
        refused = dagbeat.call("serve", "--alert-to", f"htps://example.com{HOOK}", status=1).err
        assert "Did you mean 'https'" in refused and "s3cr3t" not in refused
        dagbeat.environment["DAGBEAT_ALERTS_TO"] = "ops@example.com"
        assert "'DAGBEAT_ALERT_TO'?" in dagbeat.call("serve", status=1).err
        dagbeat.environment |= {
            "DAGBEAT_ALERTS_TO": None,
            "DAGBEAT_ALERT_TO": f"ops@example.com, slack:{http.url}{HOOK}",
            "DAGBEAT_CONN_SMTP_DEFAULT": smtp.connection(),
        }
        http.replies[HOOK] = 500, ""
        said = dagbeat.run("serve", "--until-idle").err
        [letter] = smtp.letters
        assert "dagbeat logs d scheduled__2020" in letter.message.get_content()
        assert "Could not send 1 alert to slack:127.0.0.1" in said
        assert "s3cr3t" not in said + dagbeat.call("logs", "d", "latest", "t").out
        assert [each["unsent"] for each in dagbeat.json("alerts", "list")] == [0, 1]
        assert [each["sent"] for each in dagbeat.json("alerts", "test", status=1)] == [True, False]
        assert smtp.letters[1].message["Subject"] == "[dagbeat] 1 test alert"
        shutil.rmtree(tmp_path / "dags")
        dagbeat.run("serve", "--until-idle")
        assert smtp.letters[2].message["Subject"] == "[dagbeat] 1 ingest failed: dags"
