"""What must come of workload/pipelines.py, worked out without the scheduler's code."""

from datetime import UTC, datetime, timedelta

NOW = datetime(2026, 1, 5, 12, tzinfo=UTC)

DAYS = [datetime(2026, 1, day, tzinfo=UTC) for day in range(1, 6)]
SECONDS = [NOW + timedelta(seconds=second) for second in range(-120, 3)]
TICKS = {"feed": DAYS, "archive": DAYS[:4], "pulse": SECONDS}
MUST_RUN = {"feed": DAYS, "archive": DAYS[:4], "pulse": []}

BACKFILL = "archive", "--from=2026-01-01", "--to=2026-01-04", "--max-active-runs=2"
ACTIVE_RUNS = {"feed": 2, "refine": 2, "report": 1, "archive": 2, "pulse": 1, "hooked": 1}
ACTIVE_RUNS |= {"asked": 1}
COMMANDS = [("datasets", "emit", "outside"), ("dags", "trigger", "asked")]  # one run of it each
CHAIN = [("feed", "refine"), ("refine", "report")]

# Two tasks a day in feed, one in refine, the backfill, and one at least in report and pulse.
FEWEST_ATTEMPTS = 10 + 5 + 4 + 1 + 1
