"""Describes in words what differs between two versions of a DAG."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Literal, NamedTuple

from msgspec import Struct

from dag_parser.spec.code import LAYOUT_FILE
from dag_parser.spec.dag import DagSettings, DagSpec
from scheduler.rules.reasons import short_list
from scheduler.rules.schedules.descriptions import format_seconds

Kind = Literal["schedule", "tasks", "triggers", "demand", "settings", "code", "location"]

_SCHEDULE_FIELDS = "timezone", "start_date", "end_date"
# Not reported field by field under "settings": they have their own words, or follow from the tasks.
_LEFT_OUT = {
    *_SCHEDULE_FIELDS,
    *("dag_id", "defined_as", "libraries", "unshared_libraries"),
    *("clock", "datasets", "triggers", "demand", "inlets", "outlets", "lookbacks", "repair_within"),
}


class Difference(Struct, frozen=True):
    """The changes of one kind, as a line of text."""

    kind: Kind
    detail: str


class VersionContent(NamedTuple):
    """The parts of a DAG version that are compared. `code` maps paths to blob hashes."""

    spec: DagSpec
    folder: str
    file: str
    code: Mapping[str, str]


def listed(names: list[str]) -> str:
    """Join up to ten names, and say how many more there are."""
    return short_list(names, 10)


def differences(old: VersionContent, new: VersionContent) -> list[Difference]:
    """List what has changed. Changed code files are named only if the definition is the same."""
    was, now = old.spec.head, new.spec.head
    settings = [name for name in _differing(was, now) if name not in _LEFT_OUT]
    by_kind: dict[Kind, list[str]] = {
        "schedule": list(_schedule(was, now)),
        "tasks": list(_tasks(old.spec, new.spec)),
        "triggers": list(_triggers(was, now)),
        "demand": ["its Wave, Tide or windows"] if was.demand != now.demand else [],
        "settings": list(_id(was, now))
        + [_field_change(name, was, now) for name in settings]
        + list(_repair(was, now))
        + ["params"] * (old.spec.params != new.spec.params),
    }
    if not any(by_kind.values()):
        by_kind["code"] = sorted(
            path
            for path, blob in new.code.items()
            if old.code.get(path, blob) != blob and path != LAYOUT_FILE
        )
        by_kind["settings"] = ["doc_md"] * (old.spec.docs != new.spec.docs and not by_kind["code"])
    if (old.folder, old.file) != (new.folder, new.file):
        by_kind["location"] = [f"now {new.folder}/{new.file}"]
    return [Difference(kind, listed(details)) for kind, details in by_kind.items() if details]


def _id(was: DagSettings, now: DagSettings) -> Iterator[str]:
    old, new = (head.defined_as or head.dag_id for head in (was, now))
    if old != new:
        yield f"dag_id {old} -> {new}"


def _differing(old: Struct, new: Struct) -> list[str]:
    return [name for name in old.__struct_fields__ if getattr(old, name) != getattr(new, name)]


def _field_change(name: str, old: Struct, new: Struct) -> str:
    """Return "name old -> new", or only the name if a value has several parts."""
    values = getattr(old, name), getattr(new, name)
    if any(isinstance(value, tuple | Struct) for value in values):
        return name
    was, now = (v.isoformat() if isinstance(v, datetime) else v for v in values)
    return f"{name} {was} -> {now}"


def _schedule(was: DagSettings, now: DagSettings) -> Iterator[str]:
    label_changed, has_period = was.schedule != now.schedule, was.period or now.period
    if label_changed:
        yield f"{was.schedule} -> {now.schedule}"
    for old, new in ((was.clock, now.clock), (was.datasets, now.datasets)):
        for name in _differing(old, new) if old and new else ():
            is_in_label = name in ("timetable", "condition") or (name == "group_by" and has_period)
            if old and new and not (label_changed and is_in_label):
                yield _field_change(name, old, new)
    for name in _differing(was, now):
        if name in _SCHEDULE_FIELDS:
            yield _field_change(name, was, now)


def _repair(was: DagSettings, now: DagSettings) -> Iterator[str]:
    old, new = (
        {f"lookback of {uri}": seconds for uri, seconds in settings.lookbacks}
        | {"repair_within": settings.repair_within or 0}
        for settings in (was, now)
    )
    for name in old | new:
        if old.get(name) != new.get(name):
            values = old.get(name), new.get(name)
            before, after = (format_seconds(each) if each else "none" for each in values)
            yield f"{name} {before} -> {after}"


def _tasks(old: DagSpec, new: DagSpec) -> Iterator[str]:
    was, now = ({task.task_id: task for task in spec.tasks} for spec in (old, new))
    yield from (f"+{name}" for name in now if name not in was)
    yield from (f"-{name}" for name in was if name not in now)
    for name, task in now.items():
        if fields := _differing(was.get(name, task), task):
            yield f"{name} ({', '.join(fields)})"


def _triggers(old: DagSettings, new: DagSettings) -> Iterator[str]:
    was, now = (
        [f"{spec.kind} {spec.subject}" for spec in head.triggers if spec not in other.triggers]
        for head, other in ((old, new), (new, old))
    )
    yield from (f"{name} (edited)" if name in was else f"+{name}" for name in now)
    yield from (f"-{name}" for name in was if name not in now)
