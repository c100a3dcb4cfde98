"""What the tasks that watch other DAGs share: the names of states, and of dates."""

from collections.abc import Iterable
from datetime import date, datetime

from dag_parser.dynamic import checks
from dag_parser.spec.errors import DefinitionError

States = Iterable[str] | str | None
When = datetime | date | str | None

RUN_STATES = ("queued", "running", "success", "failed", "cancelled")
TASK_STATES = (*RUN_STATES, "pending", "retrying", "waiting", "skipped", "upstream_failed")
_OTHER_NAMES = {
    "none": "pending",
    "scheduled": "queued",
    "up_for_retry": "retrying",
    "restarting": "retrying",
    "up_for_reschedule": "waiting",
    "deferred": "waiting",
    "removed": "cancelled",
    "shutdown": "cancelled",
}


def states(name: str, given: States, known: tuple[str, ...]) -> list[str]:
    """In the scheduler's own words."""
    if not isinstance(given, Iterable | None):
        raise checks.wrong(name, given, "a list of states")
    listed = [given] if isinstance(given, str) else given or ()
    words = (str(getattr(state, "value", state)).strip().lower() for state in listed)
    return [checks.choice(name, _OTHER_NAMES.get(word, word), known) for word in words]


def is_among(state: str, wanted: list[str]) -> bool:
    """Airflow has no "cancelled": what a person stops there has failed."""
    return state in wanted or (state == "cancelled" and "failed" in wanted)


def at_most_one(**arguments: object) -> None:
    if len(given := [name for name, value in arguments.items() if value is not None]) > 1:
        raise DefinitionError(f"{' and '.join(given)} cannot be used together. Keep one.")
