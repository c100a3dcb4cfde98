"""The examples from catchup to their consumer, and what each command then says of them."""

from datetime import datetime

from tests.support.commands import EXAMPLES

ORDERS = "shop://warehouse/orders"
CLICKS = "clicks", "daily_clicks", "click_trend"  # which start later
DATES = {"logical_date", "data_interval_start", "data_interval_end"}
RUN = DATES | {"dag_id", "run_id", "run_type", "state", "started_at", "ended_at", "conf"}


def test_examples_catch_up_and_start_their_consumer(dagbeat):
    dagbeat.environment["DAGBEAT_NOW"] = "2026-02-02 12:00"
    ids = ["daily_load", "month_end_close", "new_york_morning", "revenue_report"]
    report = dagbeat.json("ingest", EXAMPLES)
    everything = sorted([*ids, "load_refunds", "refund_alert", *CLICKS])
    assert (report["dags"], report["errors"], report["warnings"]) == (everything, [], [])
    assert dagbeat.json("dags", "skip", "daily_load", "--through", "2026-01-30")["skipped"] == 30

    assert dagbeat.run("serve", EXAMPLES, "--until-idle").out == ""

    runs = dagbeat.json("runs", "list")
    assert {(run["dag_id"], run["state"]) for run in runs} == {(id_, "success") for id_ in ids}
    assert all(run.keys() >= RUN and datetime.fromisoformat(run["ended_at"]).tzinfo for run in runs)
    loads = dagbeat.json("runs", "list", "daily_load")
    assert [run["logical_date"][:10] for run in loads] == ["2026-01-31", "2026-02-01", "2026-02-02"]

    events = dagbeat.json("datasets", "events", ORDERS)
    assert sorted(event["run_id"] for event in events) == [run["run_id"] for run in loads]
    assert events[0].keys() >= {"id", "uri", "extra", "at", "dag_id", "run_id"}
    consumed = [
        event["id"]
        for run in dagbeat.json("runs", "list", "revenue_report")
        for event in dagbeat.json("runs", "show", "revenue_report", run["run_id"])["dataset_events"]
    ]
    assert sorted(consumed) == [event["id"] for event in events]
    assert (dagbeat.folder / ".dagbeat/example-data/revenue.csv").read_text().count("\n") == 4
    assert "Closed 2026-01-31" in dagbeat.call("logs", "month_end_close", "latest", "announce").out

    problems = dagbeat.json("history", "--problems")
    assert [(row["dag_id"], row["outcome"], row["count"]) for row in problems] == [
        ("daily_load", "skipped", 30),
        ("new_york_morning", "missed", 22),
    ]
    assert problems[0].keys() >= {"trigger_id", "at", "reason", "run_id"}
    assert dagbeat.json("dags", "next", "new_york_morning", "-n", 1) == [
        {
            "logical_date": "2026-02-03T11:00:00+00:00",
            "data_interval_start": "2026-02-02T11:00:00+00:00",
            "data_interval_end": "2026-02-03T11:00:00+00:00",
        }
    ]

    first, again = (dagbeat.json("datasets", "emit", ORDERS, "--key", "k") for _ in range(2))
    assert (first["new"], again["new"], again["id"]) == (True, False, first["id"])
    dagbeat.call("dags", "pause", "daily_load")
    for command, line in {
        "dags list": "daily_load paused @daily every day at 00:00 2026-02-03 00:00:00 UTC success",
        "dags show daily_load": f"load PythonOperator extract {ORDERS} 2",
        "dags next new_york_morning": "2026-02-03 06:00:00 EST",
        "runs list --state success": "scheduled success 2026-02-02 06:00:00 EST",
        "runs show daily_load 2026-02-01": "extract success 1",
        "datasets list": f"{ORDERS} daily_load revenue_report 4",
        f"datasets events {ORDERS}": "daily_load scheduled__2026-02-01T00:00:00+00:00",
        "history daily_load": "30 ticks, 2026-01-01 00:00:00 UTC to 2026-01-30 00:00:00 UTC",
    }.items():
        assert line in " ".join(dagbeat.call(*command.split()).out.split()), command
    assert dagbeat.json("dags", "unpause", "daily_load")["paused"] is False
