from datetime import timedelta

import pytest

from scheduler.actions import leader
from scheduler.actions.operations import maintenance
from scheduler.executors.log_paths import run_folder
from scheduler.rules.requests import Clear

SOURCE = """
    with DAG("d", schedule="@daily", start_date="2026-01-01"): op(outlets=[a])
    DAG("c", schedule=[a, b])
    """


@pytest.fixture
def pruned(rig, monkeypatch):
    """Prune with the rig as the leader, in batches of two runs."""
    monkeypatch.setattr(leader, "ask", lambda _found, request: rig.ask(request))
    monkeypatch.setattr(maintenance, "BATCH_ROWS", 20)
    return lambda days, **options: maintenance.prune(
        rig.installation, timedelta(days=days), **options
    )


def test_pruned_ticks_count_as_done_and_gaps_stay_open(rig, pruned):
    rig.define(SOURCE, now="2026-01-08 12:00")
    rig.pause()
    rig.backfill("2026-01-01", "2026-01-03")
    rig.backfill("2026-01-05", "2026-01-07")
    rig.finish()
    logs = run_folder(rig.installation.log_folder(), "d", rig.runs()[0]["run_id"])
    logs.mkdir(parents=True)
    rig.jump(timedelta(hours=1))
    assert (pruned(1), pruned(0.01, dry_run=True)["runs"]) == (dict.fromkeys(pruned(1), 0), 6)
    deleted = {kind: count for kind, count in pruned(0.01).items() if count}
    assert deleted == {"runs": 6, "events": 6, "history": 6, "backfills": 2, "audit": 2}
    assert [(row.first_tick.day, row.last_tick.day) for row in rig.table("pruned")] == [
        (1, 3),
        (5, 7),
    ]
    assert not logs.exists()
    assert rig.table("tasks") == rig.table("attempts") == rig.table("lanes") == []

    assert rig.backfill_summary(rig.backfill("2026-01-05", "2026-01-07"))["left_alone"] == 3
    rig.restart()
    rig.pause(False)
    rig.finish()
    assert rig.dates() == ["01-04 00:00", "01-08 00:00"]
    rig.backfill("2026-01-01", "2026-01-01", reprocess="all")
    assert rig.live_dates() == ["01-01 00:00"]


def test_what_is_still_needed_stays(rig, pruned):
    waits = 'with DAG("past", schedule="@daily", start_date="2025-12-29"): op(depends_on_past=True)'
    rig.define(SOURCE + waits)
    rig.step()
    rig.end("past")
    rig.end("past", state="failed")
    rig.finish()
    rig.jump(timedelta(hours=2))
    pruned(0.01)
    assert rig.states("past") == ["failed", "queued", "queued"]
    assert (rig.runs(), len(rig.table("events"))) == ([], 1)
    rig.emit("b")
    assert rig.consumed("c") == ["ab"]


def test_code_goes_once_no_run_has_pinned_it(rig, pruned):
    for n in range(3):
        rig.define(f'with DAG("d"): op("t{n}")', now=timedelta(days=1))
        rig.trigger()
        rig.finish()
    rig.edit(Clear, "2026-01-03", same_code=True)
    rig.jump(timedelta(days=9))
    assert pruned(1)["versions"] == 1
    assert [len(rig.table(name)) for name in ("versions", "snapshots", "blobs")] == [2, 2, 2]
    rig.restart()
    rig.finish()
    assert rig.tasks("2026-01-03") == {"t1": "success"}
