"""What must come of workload/ and ill_behaved/, worked out without the scheduler's code."""

from datetime import UTC, datetime, timedelta
from typing import NamedTuple

NOW = datetime(2026, 1, 5, 12, tzinfo=UTC)

DAYS = [datetime(2026, 1, day, tzinfo=UTC) for day in range(1, 6)]
SECONDS = [NOW + timedelta(seconds=second) for second in range(-120, 3)]
TICKS = {"feed": DAYS, "archive": DAYS[:4], "pulse": SECONDS}
MUST_RUN = {"feed": DAYS, "archive": DAYS[:4], "pulse": []}

BACKFILL = "archive", "--from=2026-01-01", "--to=2026-01-04", "--max-active-runs=2"
ACTIVE_RUNS = {"feed": 2, "refine": 2, "report": 1, "archive": 2, "pulse": 1, "hooked": 1}
ACTIVE_RUNS |= {"asked": 1}
COMMANDS = [("datasets", "emit", "outside"), ("dags", "trigger", "asked")]  # one run of it each
GRACE_MARGIN = 3  # seconds that a leader on another host waits beyond the grace
CHAIN = [("feed", "refine"), ("refine", "report")]

# Two tasks a day in feed, one in refine, the backfill, and one at least in report and pulse.
FEWEST_ATTEMPTS = 10 + 5 + 4 + 1 + 1


class Outcome(NamedTuple):
    state: str  # of its one run
    words: str = ""  # in its record, or in that of the DAG that it fires, `NAME_target`


ILL_BEHAVED = {
    "ill_nan": Outcome("success", "param 'price'"),
    "ill_huge_number": Outcome("failed", "XCom 'return_value' is not JSON"),
    "ill_last_date": Outcome("running", "waits until 9000"),
    "ill_first_date": Outcome("failed", "cannot have the logical date 0001-01-01"),
    "ill_slow_pattern": Outcome("failed", "'file' could not be checked"),
    "ill_error": Outcome("failed", "ValueError: NUL"),
    "ill_memory": Outcome("failed", "its max_memory is 150 MiB"),
    "ill_output": Outcome("success"),
    "ill_xcoms": Outcome("failed", "the limit for one attempt"),
    "ill_large_mapping": Outcome("success", "302 tasks"),  # with the list's, and the mapped one
    "ill_too_large_mapping": Outcome("failed", "100,001 instances"),
    "ill_children": Outcome("failed", "execution_timeout"),
    "ill_import": Outcome("failed", "Importing hanging.py took more than 30 s"),
}
LARGEST_LOG = 16 * 2**20
ARMING = [  # or the threshold would be refused before it came to the NaN
    ("principals", "add", "pricer"),
    ("principals", "grant", "pricer", "dataset:ill_prices", "writeback:ill_nan_target"),
    ("writebacks", "arm", "ill_nan_target"),
]
