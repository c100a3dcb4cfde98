"""The metrics by DAG, pool and destination, and the example rules, as Prometheus reads them."""

import re
from datetime import timedelta
from pathlib import Path

import pytest
import yaml
from prometheus_client.parser import text_string_to_metric_families
from sqlalchemy import text

from scheduler.actions.alerts import outboxes
from scheduler.actions.ingest.parse_folder import ParseOptions
from scheduler.actions.ingest.pipeline import ingest
from scheduler.actions.operations import metrics
from scheduler.rules import requests
from scheduler.rules.alerts import destinations
from scheduler.rules.runs import dag_health
from scheduler.store.tasks import pools
from scheduler.web.metrics import scrape
from tests.docs.manual import ROOT, blocks
from tests.support.promtool import promtool
from tests.support.rig import Rig, at

RULES = ROOT / "docs/examples/prometheus-rules.yml"
GUIDE = ROOT / "docs/how-to/monitor-with-prometheus.md"
RULE_TESTS = Path(__file__).with_name("prometheus_rules_test.yml")
HOURLY = """\
with DAG("d", schedule="{}", start_date="2026-01-01 01:00", catchup=True, max_active_runs=1): op()
"""
sqlite_only = pytest.mark.parametrize("engine_name", ["sqlite"])


@pytest.fixture
def rig(database, tmp_path):
    made = Rig(database, tmp_path)
    yield made
    made.close()


def scraped(rig):
    return scrape(rig.installation).body.decode()


def samples(rig, prefix):
    """By the rest of its name and the values of its labels, each sample's value."""
    every = (s for family in text_string_to_metric_families(scraped(rig)) for s in family.samples)
    own = (s for s in every if s.name.startswith(prefix))
    return {" ".join([s.name.removeprefix(prefix), *s.labels.values()]): s.value for s in own}


def unix(time):
    return at(f"2026-01-01 {time}").timestamp()


def prune(rig, *names):
    ids = tuple(rig.run_row(name).id for name in names)
    assert len(rig.ask(requests.Prune(runs=ids, before=at("2027-01-01")))) == len(ids)


def test_a_dags_metrics_follow_its_runs_and_outlast_a_prune(rig):
    rig.define(HOURLY.format("@hourly"))
    idle = {"paused d": 0, "broken d": 0, "next_run_due_timestamp_seconds d": unix("01:00")}
    assert samples(rig, "dagbeat_dag_") == idle

    rig.step("2026-01-01 01:00:07")
    rig.jump("2026-01-01 02:20")  # its next run is overdue, for want of a run slot
    assert samples(rig, "dagbeat_dag_") == idle | {
        "last_run_lateness_seconds d": 7,
        "next_run_due_timestamp_seconds d": unix("02:00"),
        "oldest_unfinished_run_timestamp_seconds d": unix("01:00:07"),
    }
    rig.end()
    rig.jump(timedelta(seconds=30))
    rig.end(state="failed")
    rig.trigger()
    rig.edit(requests.Cancel)
    rig.pause()
    expected = {
        "paused d": 1,
        "broken d": 0,
        "last_success_timestamp_seconds d": unix("02:20"),
        "last_run_state d success": 0,
        "last_run_state d failed": 1,
        "last_run_duration_seconds d": 30,
        "last_run_lateness_seconds d": 1200,
        "next_run_due_timestamp_seconds d": unix("03:00"),
    }
    assert samples(rig, "dagbeat_dag_") == expected
    for run in reversed(rig.runs()):  # so that an older run is left each time
        prune(rig, run["run_id"])
        assert samples(rig, "dagbeat_dag_") == expected

    rig.define(HOURLY.format("30 * * * *"))
    for _ in "before the leader has seen the edit", "after":
        assert samples(rig, "dagbeat_dag_next") == {"_run_due_timestamp_seconds d": unix("02:30")}
        rig.restart()
        rig.step()
    rig.pause(False)
    rig.finish("2026-01-01 02:30")
    assert samples(rig, "dagbeat_dag_last_run_state") == {" d success": 1, " d failed": 0}
    rig.define('DAG("other")')
    assert samples(rig, "dagbeat_dag_") == {"paused other": 0, "broken other": 0}


@sqlite_only
def test_past_the_bound_the_dags_in_trouble_are_kept(rig, monkeypatch):
    rig.define("""
        for name in "a_paused", "b_well", "c_well", "w_damaged", "x_failed", "y_slow":
            with DAG(name): op()
        with DAG("z_overdue", schedule="@hourly", start_date="2026-01-01 01:00"): op()
    """)
    rig.pause(dag_id="a_paused")
    rig.trigger("x_failed")
    rig.end(state="failed")
    rig.trigger("y_slow")
    rig.jump("2026-01-01 01:15")
    with rig.database.write() as conn:
        conn.execute(text("UPDATE cursors SET settled = 'no time' WHERE dag_id = 'w_damaged'"))
    for most, kept, in_trouble in (6, "bcwxyz", 0), (4, "wxyz", 0), (1, "w", 3):
        monkeypatch.setattr(dag_health, "MAX_DAGS", most)
        assert "".join(sorted(name[1] for name in samples(rig, "dagbeat_dag_paused"))) == kept
        left_out = {" dags": 7 - most, " dags_in_trouble": in_trouble, " pools": 0}
        assert samples(rig, "dagbeat_metrics_left_out") == left_out


@pytest.fixture
def busy(rig):
    """It has a sample of every metric, and a label that needs escaping."""
    with rig.database.write() as conn:
        for name in "idle", 'a "b" \\c':
            pools.put(conn, name, 3)
    rig.define(
        HOURLY.format("@hourly")
        + """\nwith DAG("é"): [op(f"t{n}", pool='a "b" \\\\c', pool_slots=2) for n in range(3)]"""
    )
    with rig.database.write() as conn:
        settings = outboxes.AlertSettings(destinations.parse("ops@example.com"))
        outboxes.register(conn, settings, rig.clock.now())
    rig.restart()
    rig.finish("2026-01-01 01:00")
    rig.trigger("é")
    (rig.folder / "dags.py").write_text("from dag_parser.dynamic import DAG, nothing")
    ingest(rig.database, rig.clock, rig.folder, ParseOptions())
    outboxes.collect(rig.installation)
    outboxes.record(
        rig.installation,
        outboxes.send_if_due(
            rig.installation, *destinations.parse("ops@example.com"), None, hurry=True
        ),
        timedelta(),
    )
    return rig


@sqlite_only
def test_pools_files_and_destinations_and_all_that_the_rules_and_the_manual_name(busy, monkeypatch):
    found = samples(busy, "dagbeat_")
    assert [found[f'pool_{n}slots a "b" \\c'] for n in ("", "used_", "queued_")] == [3, 2, 4]
    assert (found["files_failing"], found["dag_broken é"]) == (1, 1)
    assert {name: value for name, value in found.items() if name.startswith("alert")} == {
        "alerts_unsent ops@example.com": 1,
        "alert_destination_failing ops@example.com": 1,
        "alert_messages_total ops@example.com sent": 0,
        "alert_messages_total ops@example.com failed": 1,
    }
    served = {re.sub(r"_(bucket|count|sum)$", "", name.split()[0]) for name in found}
    rules, guide, reference = (
        set(re.findall(r"dagbeat_(\w+)", page.read_text()))
        for page in (RULES, GUIDE, ROOT / "docs/reference/metrics.md")
    )
    assert rules and rules | guide <= served == reference
    monkeypatch.setattr(metrics, "MAX_POOLS", 1)
    bounded = samples(busy, "dagbeat_")
    assert found.keys() - bounded.keys() == {
        f"pool_{n}slots idle" for n in ("", "used_", "queued_")
    }
    assert bounded["metrics_left_out pools"] == 1
    assert promtool("check", "metrics", stdin=scraped(busy)) == ""


def test_promtool_takes_the_guides_configuration_and_every_rule_passes_its_tests(tmp_path):
    names = {rule["alert"] for rule in yaml.safe_load(RULES.read_text())["groups"][0]["rules"]}
    cases = (
        c for t in yaml.safe_load(RULE_TESTS.read_text())["tests"] for c in t["alert_rule_test"]
    )
    assert {case["alertname"] for case in cases if case["exp_alerts"]} == names
    assert set(re.findall(r"`(Dagbeat\w+)`", GUIDE.read_text())) == names
    assert f"{len(names)} rules found" in promtool("check", "rules", RULES)
    assert "SUCCESS" in promtool("test", "rules", RULE_TESTS)
    (tmp_path / "prometheus.yml").write_text(blocks("yaml", pages=[GUIDE])[0].text)
    (tmp_path / "dagbeat-rules.yml").write_text(RULES.read_text())
    (tmp_path / "dagbeat.token").write_text("token")
    assert "1 rule files found" in promtool("check", "config", tmp_path / "prometheus.yml")
