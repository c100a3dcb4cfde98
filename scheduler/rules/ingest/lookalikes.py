"""Finds new DAGs that look like retired ones under another id, and says what they would repeat."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from datetime import datetime
from difflib import SequenceMatcher
from typing import NamedTuple

import msgspec

from dag_parser.spec.dag import DagSettings
from scheduler.rules.reasons import counted
from scheduler.rules.schedules import tick_ranges
from scheduler.rules.schedules.schedule import Schedule
from scheduler.rules.schedules.ticks import Cursor

_COMPARED = 50  # ids, for each new DAG
_SIMILAR_IDS = 0.6
_TELLING_TASKS = 3  # fewer task ids are often the same by chance


class _Task(msgspec.Struct):
    task_id: str


_tasks = msgspec.json.Decoder(list[_Task])


def task_ids(tasks: bytes | msgspec.Raw) -> frozenset[str]:
    """Return the ids in a JSON list of task specs."""
    return frozenset(task.task_id for task in _tasks.decode(tasks))


class Outline(NamedTuple):
    """The parts of a DAG that are compared."""

    head: DagSettings
    file: str
    tasks: frozenset[str]
    settled: datetime | None = None  # how far the schedule of a stored one has got
    was_retired: bool = False  # before this ingest


class Lookalike(NamedTuple):
    """A new DAG with the one that it resembles. `repeats` counts the ticks that both would have."""

    new: Outline
    old: Outline
    repeats: int

    @property
    def message(self) -> str:
        """The warning, which says what to write."""
        new, old = self.new.head.dag_id, self.old.head.dag_id
        state = "was retired earlier" if self.old.was_retired else "is being retired"
        harm = "It starts with no history"
        if self.repeats:
            harm += f", so catchup would repeat {counted(self.repeats, 'run')}"
        listed = msgspec.json.encode([*self.new.head.previous_ids, old]).decode()
        return (
            f"{new!r} looks like {old!r}, which {state}. {harm}. If this is a rename, give it "
            f"previous_ids={listed} before it runs."
        )


def find(
    added: Sequence[Outline],
    gone: Sequence[Outline],
    tasks_of_others: Callable[[], Collection[frozenset[str]]],
) -> Iterator[Lookalike]:
    """Pair new DAGs with those that are `gone`. Tasks that others have too tell little."""
    by_tasks: defaultdict[frozenset[str], dict[str, Outline]] = defaultdict(dict)
    by_place: defaultdict[tuple[str, str | None], dict[str, Outline]] = defaultdict(dict)
    for old in gone:
        by_tasks[old.tasks][old.head.dag_id] = old
        if not old.was_retired:
            by_place[old.file, old.head.schedule][old.head.dag_id] = old
    common = tasks_of_others() if any(new.tasks in by_tasks for new in added) else ()
    # Those with the same tasks choose first.
    for new in sorted(added, key=lambda new: (new.tasks not in by_tasks, new.head.dag_id)):
        is_common = new.tasks in common
        same = [old for old in _first(by_tasks[new.tasks]) if _counts(new, old, is_common)]
        beside = _first(by_place[new.file, new.head.schedule])
        if options := same or [old for old in beside if old.tasks & new.tasks]:
            old = max(options, key=lambda old: _likeness(new, old))
            del by_tasks[old.tasks][old.head.dag_id]
            by_place[old.file, old.head.schedule].pop(old.head.dag_id, None)
            yield Lookalike(new, old, _repeats(new.head, old.settled))


def _first(group: dict[str, Outline]) -> list[Outline]:
    return [old for old, _ in zip(group.values(), range(_COMPARED), strict=False)]


def _counts(new: Outline, old: Outline, is_common: bool) -> bool:
    """Return whether having the same tasks is enough. A DAG that left earlier needs more."""
    if not old.was_retired:
        return not is_common or new.head.schedule == old.head.schedule
    is_telling = len(new.tasks) >= _TELLING_TASKS or new.file == old.file
    return not is_common and (is_telling or _likeness(new, old) >= _SIMILAR_IDS)


def _likeness(new: Outline, old: Outline) -> float:
    return SequenceMatcher(None, new.head.dag_id, old.head.dag_id).ratio()


def _repeats(head: DagSettings, settled: datetime | None) -> int:
    """Count the ticks that a new DAG's catchup would run, up to where the old one had got."""
    if not (settled and head.start_date):
        return 0
    return tick_ranges.backlog(Schedule.of(head, settled), Cursor(), settled)
