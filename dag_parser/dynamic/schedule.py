"""Turns a DAG's scheduling arguments into specs."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta, tzinfo
from typing import Any, get_args

from dag_parser.dynamic import checks
from dag_parser.dynamic.dataset import Dataset, DatasetCondition, DatasetTerm
from dag_parser.dynamic.harvest import warn
from dag_parser.spec.clock import Catchup, ClockSpec, DateBy, TimetableSpec
from dag_parser.spec.datasets import DatasetScheduleSpec
from dag_parser.spec.errors import DefinitionError, did_you_mean
from dag_parser.timetables import NAMED_TIMETABLES, canonical_zone, parse_instant, parse_schedule

Schedule = str | timedelta | DatasetTerm | Sequence[str] | Sequence[DatasetTerm] | Mapping[str, Any]
Instant = datetime | date | str

_DICT_KEYS = ("datasets", "trigger_type", "group_by")


def read_schedule(
    schedule: Schedule | None, timetable: object, catchup: object, date_by: object
) -> tuple[ClockSpec | None, DatasetScheduleSpec | None]:
    catchup_policy = _catchup(catchup)
    dating = checks.choice("date_by", date_by, get_args(DateBy))
    if timetable is not None:
        schedule = _named_timetable(timetable, fallback=schedule)
    if schedule is None or schedule in ([], ()):
        return None, None
    if isinstance(schedule, Mapping):
        return None, _from_dict(schedule)
    terms = schedule if isinstance(schedule, list | tuple | set | frozenset) else [schedule]
    if any(isinstance(term, DatasetTerm) for term in terms):
        return None, DatasetScheduleSpec(_condition("all", terms).spec())
    return ClockSpec(_timetable(schedule), catchup_policy, dating), None


def _catchup(value: object) -> Catchup:
    spelled = checks.choice("catchup", value, (True, False, *get_args(Catchup)))
    return "all" if spelled is True else "once" if spelled is False else spelled


def _timetable(schedule: Any) -> TimetableSpec:
    timetable, warnings = parse_schedule(schedule)
    for warning in warnings:
        warn(warning)
    return timetable


def _named_timetable(timetable: object, fallback: Schedule | None) -> Schedule:
    names = " or ".join(map(repr, NAMED_TIMETABLES))
    if not isinstance(timetable, str):
        raise checks.wrong("timetable", timetable, names)
    name = timetable.strip().lower().removeprefix("@")
    if name in NAMED_TIMETABLES:
        return f"@{name}"
    problem = f"There is no timetable named {timetable!r}.{did_you_mean(name, NAMED_TIMETABLES)}"
    if fallback is None:
        raise DefinitionError(f"{problem} Use {names}, or give a cron as schedule=.")
    warn(f"{problem} The DAG follows its schedule= instead.")
    return fallback


def _from_dict(form: Mapping[str, Any]) -> DatasetScheduleSpec:
    for key in form:
        if key not in _DICT_KEYS:
            raise DefinitionError(
                f"A dataset schedule has no key {key!r}.{did_you_mean(str(key), _DICT_KEYS)} "
                f"Its keys are {', '.join(_DICT_KEYS)}."
            )
    group_by: Any = checks.choice("group_by", form.get("group_by"), (None, "event", "interval"))
    implied = "any" if group_by == "event" else "all"
    needs = checks.choice("trigger_type", form.get("trigger_type", implied), ("all", "any"))
    given = form.get("datasets")
    if not given:
        raise DefinitionError("A dataset schedule needs 'datasets': [Dataset(...), ...].")
    listed = given if isinstance(given, list | tuple | set | frozenset) else [given]
    terms = [Dataset(term) if isinstance(term, str) else term for term in listed]
    condition = _condition(needs, terms).spec()
    if group_by == "event" and not all(condition.met_by({uri}) for uri in condition.uris()):
        raise DefinitionError(
            f"group_by 'event' gives each event its own run, but {condition} needs several "
            "datasets at once. Use trigger_type 'any', or group_by 'interval'."
        )
    return DatasetScheduleSpec(condition, group_by)


def _condition(needs: Any, terms: Any) -> DatasetCondition:
    first, *others = terms
    if isinstance(first, DatasetCondition) and not others:
        return first
    return DatasetCondition(needs, terms)


def read_zone(timezone: str | tzinfo | None, start_date: object) -> str:
    """The canonical name of the DAG's zone."""
    if timezone is not None:
        if not isinstance(timezone, str | tzinfo):
            raise checks.wrong("timezone", timezone, "a name such as 'Europe/Paris'")
        return canonical_zone(_zone_name(timezone))
    if isinstance(start_date, str):
        with suppress(ValueError):  # `read_instant` judges the spelling
            start_date = datetime.fromisoformat(start_date.strip())
    zone = start_date.tzinfo if isinstance(start_date, datetime) else None
    # Only a fixed offset answers without a date: London in winter is still not UTC.
    if zone is not None and zone.utcoffset(None) != timedelta(0):
        name = _zone_name(zone)
        if name not in ("UTC", "Etc/UTC"):
            warn(
                f"start_date is in {name}, but the DAG has no timezone, so its schedule is read "
                f"in UTC. Add timezone={name!r}, or timezone='UTC' if that is what you mean."
            )
    return "UTC"


def _zone_name(zone: str | tzinfo) -> str:
    return str(getattr(zone, "name", zone))  # pendulum's zones print as a call


def read_instant(
    name: str, value: Instant | None, zone: tzinfo, *, end_of_day: bool = False
) -> datetime | None:
    try:
        return None if value is None else parse_instant(value, zone, end_of_day=end_of_day)
    except DefinitionError as error:
        raise DefinitionError(f"{name}: {error}") from None
