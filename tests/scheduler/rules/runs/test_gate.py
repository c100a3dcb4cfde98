"""Whether a DAG may start a run, and what the run is called."""

import pytest

from scheduler.rules.runs.gate import (
    BlockReason,
    RunCounts,
    block_reason,
    free_run_slots,
    numbered_run_id,
    tick_run_id,
)
from scheduler.rules.states import RunType
from tests.scheduler.rules.literals import at


@pytest.mark.parametrize(
    ("counts", "reason", "for_schedule", "for_person"),
    [  # max_active_runs, running, blocked by depends_on_past, paused, retired
        ((3, 0, 0, False, False), None, 3, 3),
        ((3, 2, 0, False, False), None, 1, 1),
        ((3, 3, 0, False, False), BlockReason.LIMIT, 0, 0),
        ((3, 5, 0, False, False), BlockReason.LIMIT, 0, 0),
        ((3, 1, 0, True, False), BlockReason.PAUSED, 0, 2),
        ((3, 0, 0, True, True), BlockReason.RETIRED, 0, 3),
        ((3, 0, 99, False, False), None, 3, 3),
        ((3, 0, 100, False, False), BlockReason.BLOCKED_RUNS, 0, 3),
        ((200, 0, 199, False, False), None, 200, 200),
    ],
)
def test_free_run_slots(counts, reason, for_schedule, for_person):
    counts = RunCounts(*counts)
    assert block_reason(counts, automatic=True) == reason
    assert free_run_slots(counts, automatic=True) == for_schedule
    assert free_run_slots(counts, automatic=False) == for_person


@pytest.mark.parametrize(("running", "expected"), [(0, None), (1, BlockReason.BUSY)])
def test_a_run_that_must_be_the_only_one(running, expected):
    counts = RunCounts(3, running, 0, False, False)
    assert block_reason(counts, automatic=True, alone=True) == expected


def test_run_ids():
    assert tick_run_id("schedule", at("09:00")) == "scheduled__2026-03-02T09:00:00+00:00"
    assert tick_run_id("cron-1", at("09:00")) == "cron-1__2026-03-02T09:00:00+00:00"
    manual = numbered_run_id(RunType.MANUAL, at("09:00:00.5"), 7)
    assert manual == "manual__2026-03-02T09:00:00+00:00__7"
