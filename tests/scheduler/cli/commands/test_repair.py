"""`repair`, `intervals`, `datasets emit` with a range, and what other commands leave stale."""

import re
import shlex
import signal

import pytest

SOURCE = """\
import time
from pathlib import Path
from dag_parser.dynamic import DAG, Dataset, EmptyOperator, PythonOperator

HERE = Path({here!r})
raw, halves, days = Dataset("raw"), Dataset("halves"), Dataset("days")

def total(data_interval_start, data_interval_end, triggering_dataset_events, inlet_events):
    print("covers", data_interval_start.isoformat(), data_interval_end.isoformat())
    for events in triggering_dataset_events, inlet_events:
        print("events", len(events[halves]), len(events[halves.lookback("1h")]))
    assert not (HERE / "broken").exists()
    while (HERE / "hold").exists():
        (HERE / "held").touch()
        time.sleep(0.02)

with DAG("load", schedule="0 0,12 * * *", date_by="interval_start", start_date="2026-01-01"):
    EmptyOperator(task_id="t", inlets=[raw], outlets=[halves])

with DAG("daily", schedule={{"datasets": [halves], "group_by": "day"}}, max_active_runs=1):
    PythonOperator(task_id="t", python_callable=total, inlets=[halves], outlets=[days])

with DAG("trend", schedule={{"datasets": [days.lookback("1d")], "group_by": "day"}}):
    EmptyOperator(task_id="t")
"""
LATE = "datasets", "emit", "raw", "--from", "2026-01-01 05:00", "--to", "2026-01-01 06:00"
REPAIR = "repair", "--from", "2026-01-01"


@pytest.fixture
def loaded(dagbeat):
    """Fresh for the 1st and 2nd of January, at noon on the 3rd."""
    dagbeat.write({"flow.py": SOURCE.format(here=str(dagbeat.folder))})
    dagbeat.run("serve", "--until-idle")
    # Each process starts its clock anew, and what follows must come after those runs ended.
    dagbeat.environment["DAGBEAT_NOW"] = "2026-01-03 12:10"
    assert dagbeat.json(*REPAIR, "--dry-run") == []
    return dagbeat


def states(dagbeat, dag_id, *more):
    return [each["state"] for each in dagbeat.json("intervals", dag_id, *more)]


def planned(dag_id, start, end, reason="stale"):
    start, end = (f"2026-01-{each}:00:00+00:00" for each in (start, end))
    dates = {"logical_date": start, "data_interval_start": start, "data_interval_end": end}
    return {"dag_id": dag_id, **dates, "reason": reason}


def test_a_late_write_is_listed_planned_and_repaired(loaded):
    assert "for 2026-01-01 05:00:00 UTC up to 2026-01-01 06:00:00 UTC" in loaded.call(*LATE).out
    stale, fresh = loaded.json("intervals", "daily")
    assert (stale["state"], fresh["state"], fresh["why_stale"]) == ("stale", "fresh", None)
    assert stale["run_id"] == "day__2026-01-01T00:00:00+00:00"
    assert "The data of raw for 2026-01-01 05:00:00 UTC" in stale["why_stale"]
    assert states(loaded, "load", "--state", "stale") == ["stale"]
    assert states(loaded, "load", "--from", "2026-01-02", "--to", "2026-01-02") == ["fresh"] * 2
    assert loaded.json(*REPAIR, "--dry-run") == [
        planned("load", "01T00", "01T12"),
        planned("daily", "01T00", "02T00"),
        planned("trend", "01T00", "02T00"),
        planned("trend", "02T00", "03T00"),
    ]
    assert loaded.json("repair", "load", "--since", "1d", "--dry-run") == []
    assert loaded.json("backfills", "list") == []

    done = loaded.run(*REPAIR, "--json").json

    assert done.items() >= {"kind": "repair", "state": "success", "succeeded": 4}.items()
    assert done["not_run"] == []
    assert loaded.json(*REPAIR) == {"id": None, "state": "success", "total": 0, "not_run": []}


def test_a_failure_exits_1_and_the_next_repair_goes_on(loaded):
    loaded.call(*LATE)
    (loaded.folder / "broken").touch()
    failed = loaded.run(*REPAIR, "--json", status=1)
    assert [(each["dag_id"], each["why"]) for each in failed.json["not_run"]] == [
        ("daily", "failed"),
        *[("trend", "blocked")] * 2,
    ]
    assert "Not repaired (blocked): 2 intervals of trend" in failed.err
    assert loaded.json(*REPAIR, "--dry-run")[0] == planned("daily", "01T00", "02T00", "failed")
    why = re.search(r"`dagbeat (why .*)`", failed.err)[1]
    assert "AssertionError" in loaded.call(*shlex.split(why)).out
    (loaded.folder / "broken").unlink()
    assert "success. 3 succeeded" in loaded.run(*REPAIR).out


def test_it_warns_of_edits_that_it_would_not_run(loaded):
    loaded.call(*LATE)
    (loaded.folder / "broken").touch()
    loaded.run(*REPAIR, status=1)
    assert "edits" not in loaded.call(*REPAIR, "--dry-run").err

    loaded.write({"flow.py": SOURCE.format(here=str(loaded.folder)).replace("broken", "mended")})
    assert "without the edits to flow.py" in loaded.call(*REPAIR, "--no-wait").err
    loaded.call("ingest")
    assert "run `dagbeat backfills cancel 2`" in loaded.call(*REPAIR, "--no-wait").err

    loaded.call("backfills", "cancel", 2)
    done = loaded.run(*REPAIR)
    assert "edits" not in done.err and "success. 3 succeeded" in done.out


def test_settings_and_written_times_are_shown(loaded):
    source = SOURCE.format(here=str(loaded.folder))
    loaded.write({"flow.py": source.replace('DAG("trend",', 'DAG("trend", repair_within="3d",')})
    loaded.call("ingest")
    shown = loaded.json("dags", "show", "trend")
    assert (shown["lookbacks"], shown["repair_within"]) == ({"days": "1d"}, "3d")
    assert [each["uri"] for each in loaded.json("datasets", "list")] == ["days", "halves", "raw"]
    loaded.call(*LATE)
    listed = loaded.call("datasets", "events", "raw").out
    assert "2026-01-01 05:00:00 UTC up to 2026-01-01 06:00:00 UTC" in listed


def test_a_backfill_s_dry_run_has_each_dag_s_own_zone(dagbeat):
    source = SOURCE.format(here=str(dagbeat.folder))
    dagbeat.write({"flow.py": source.replace("max_active_runs=1", "timezone='Asia/Tokyo'")})
    dagbeat.call("ingest")
    words = "backfill load --from 2026-01-01 --to 2026-01-02 --downstream --dry-run"
    assert re.search(r"daily +2026-01-02 00:00:00 JST", dagbeat.call(*words.split()).out)


@pytest.mark.parametrize("is_served", [False, True])
def test_after_ctrl_c_the_same_command_resumes(loaded, is_served):
    loaded.call(*LATE)
    (loaded.folder / "hold").touch()
    if is_served:
        loaded.serve()
    first = loaded.start(*REPAIR)
    loaded.until((loaded.folder / "held").exists)
    first.says("to run").signal(signal.SIGINT)
    if not is_served:
        first.says("Signal again to abort").signal(signal.SIGINT)
    said = first.wait(1).err
    assert is_served or "Repair 1 is stored" in said  # a scheduler may start it before it answers
    second = loaded.start(*REPAIR).says("Resuming repair 1.")
    (loaded.folder / "hold").unlink()
    assert "Repair 1: success. 4 succeeded." in second.wait().out
    assert loaded.json(*REPAIR, "--dry-run") == []


def test_a_stored_repair_is_simulated_cancelled_or_served(loaded):
    loaded.call(*LATE)
    stored = loaded.call(*REPAIR, "--no-wait")
    assert "Repair 1 is stored" in stored.out and "No scheduler is running" in stored.err
    assert "It would resume repair 1" in loaded.call(*REPAIR, "--dry-run").err

    runs = loaded.json("simulate", "--to", "2026-01-04 01:00")
    assert sorted((run["dag_id"], run["data_interval_start"][8:13]) for run in runs) == [
        *[("daily", "01T00"), ("daily", "03T00"), ("load", "01T00"), ("load", "03T12")],
        *[("trend", "01T00"), ("trend", "02T00"), ("trend", "03T00")],
    ]

    assert loaded.json("backfills", "cancel", 1)["state"] == "cancelled"
    assert states(loaded, "trend") == ["stale"] * 2
    assert loaded.json(*REPAIR, "--no-wait")["id"] == 2
    loaded.run("serve", "--until-idle")
    assert states(loaded, "trend") == ["fresh"] * 2


@pytest.mark.parametrize(
    "words",
    [
        shlex.join(LATE),
        "runs clear load '2026-01-01 12:00'",
        "backfill load --from 2026-01-01 --to 2026-01-01 --reprocess all --no-wait",
    ],
    ids=["emit", "clear", "backfill"],
)
def test_the_command_in_a_remark_repairs_what_is_left_stale(loaded, words):
    said = loaded.call(*shlex.split(words)).err
    assert "1 interval of daily, 2 intervals of trend stale" in said
    loaded.run("serve", "--until-idle")
    assert states(loaded, "trend") == ["stale"] * 2
    loaded.run(*shlex.split(re.search(r"dagbeat (repair .*)", said)[1]))
    assert loaded.json(*REPAIR, "--dry-run") == []
    assert states(loaded, "trend") == ["fresh"] * 2


def test_missing_intervals_run_only_if_asked_for(dagbeat):
    dagbeat.write({"flow.py": SOURCE.format(here=str(dagbeat.folder))})
    dagbeat.call("ingest")
    dagbeat.call("dags", "skip", "load", "--through", "2026-01-03 12:00")
    first_day = "--from", "2026-01-01", "--to", "2026-01-01"
    assert states(dagbeat, "load", *first_day) == ["missing"] * 2
    assert dagbeat.json("repair", *first_day, "--dry-run") == []
    assert dagbeat.run("repair", *first_day, "--missing", "--json").json["succeeded"] == 4
    assert states(dagbeat, "trend", *first_day) == ["fresh"]


def test_bad_input_is_refused_and_nothing_starts(dagbeat):
    dagbeat.write({"flow.py": SOURCE.format(here=str(dagbeat.folder))})
    dagbeat.call("ingest")
    for command in ("repair", "intervals load", "datasets emit raw"):
        for words, said in {
            "--from 2026-01-02 --to 2026-01-01": "is not before --to",
            "--from 1990-01-01 --to 2026-01-01": "the limit is 7,500 days",
            "--from soon --to 2026-01-01": "--from",
            "--to 2026-01-01": "Give ",
        }.items():
            assert said in dagbeat.call(*command.split(), *words.split(), status=1).err
    for words, said in {
        "repair": "either --from or --since",
        "repair --from 2026-01-01 --since 1d": "either --from or --since",
        "repair --from 2027-01-01": "not before the present",
        "repair --since=-1d": "--since",
        "repair --since 9999d": "limit",
        "repair lood --since 1d": "'load'",
        "datasets emit raw --from 2026-01-01": "both --from and --to",
    }.items():
        assert said in dagbeat.call(*words.split(), status=1).err
    dagbeat.call(*REPAIR, "--no-wait", "--slots", 2, status=2)
    dagbeat.call("intervals", "load", "--state", "old", status=2)
    assert dagbeat.json("backfills", "list") == dagbeat.json("datasets", "events", "raw") == []


def test_a_task_finds_events_by_a_dataset_with_or_without_its_lookback(embedded):
    embedded.environment["DAGBEAT_NOW"] = "2026-01-03 12:00"
    source = SOURCE.format(here=str(embedded.folder))
    embedded.write({"flow.py": source.replace("=[halves],", '=[halves.lookback("1d")],')})
    embedded.run("serve", "--until-idle")
    log = embedded.call("logs", "daily", "2026-01-02", "t").out
    assert re.findall(r"events (\d) (\d)", log) == [("2", "2"), ("5", "5")]


@pytest.mark.parametrize(
    ("more", "day"), [(("--logical-date", "2025-06-10 15:00"), "2025-06-10"), ((), "2026-01-02")]
)
def test_dags_test_gives_a_period(embedded, more, day):
    embedded.environment["DAGBEAT_NOW"] = "2026-01-03 12:00"
    embedded.write({"flow.py": SOURCE.format(here=str(embedded.folder))})
    printed = "".join(embedded.run("dags", "test", "dags/flow.py", "daily", *more))
    assert re.search(rf"covers {day}T00:00:00\+00:00 \S+T00:00:00\+00:00", printed)


def test_a_run_that_a_task_starts_covers_a_period(embedded):
    parent = """
from dag_parser.dynamic import TriggerDagRunOperator
with DAG("parent", schedule=None):
    TriggerDagRunOperator(
        task_id="t", trigger_dag_id="daily", logical_date="2025-06-10T15:00:00+00:00"
    )
"""
    embedded.write({"flow.py": SOURCE.format(here=str(embedded.folder)) + parent})
    embedded.call("ingest")
    embedded.run("dags", "trigger", "parent", "--wait")
    [run] = embedded.json("runs", "list", "daily")
    assert (run["data_interval_start"], run["data_interval_end"]) == (
        "2025-06-10T00:00:00+00:00",
        "2025-06-11T00:00:00+00:00",
    )
