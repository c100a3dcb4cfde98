"""Turns a DAG's scheduling arguments into specs."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta, tzinfo
from typing import Any, NamedTuple, get_args

from dag_parser.sdk.datasets import Dataset, DatasetTerm, condition_spec, datasets_in
from dag_parser.sdk.definition import checks
from dag_parser.sdk.definition.collector import warn
from dag_parser.sdk.definition.keywords import unsupported
from dag_parser.sdk.params import UNSET, Unset
from dag_parser.sdk.schedules import custom_timetables
from dag_parser.sdk.schedules.calendars import CalendarTimetable, ClockOptions, OnDates
from dag_parser.sdk.schedules.custom_timetables import (
    CustomTimetable,
    as_custom_timetable,
    timetable_named,
)
from dag_parser.sdk.schedules.partition_timetables import (
    CronPartitionTimetable,
    PartitionedAssetTimetable,
)
from dag_parser.sdk.schedules.timetables import (
    AssetOrTimeSchedule,
    BuiltInTimetable,
    ContinuousTimetable,
    DagSchedule,
    Delta,
    ticks_of,
    zone_name,
)
from dag_parser.spec.datasets import PERIODS, DatasetScheduleSpec
from dag_parser.spec.dialects import Dialect
from dag_parser.spec.errors import DefinitionError, did_you_mean
from dag_parser.spec.limits import FIRST_DAY, LAST_DAY
from dag_parser.spec.partitioning import Partitioning
from dag_parser.spec.schedule import Catchup, ClockSpec, DateBy, TimetableSpec
from dag_parser.timetables import NAMED_TIMETABLES, canonical_zone, parse_instant, zone_named

Timetable = (
    str
    | BuiltInTimetable
    | AssetOrTimeSchedule
    | PartitionedAssetTimetable
    | CalendarTimetable
    | custom_timetables.Timetable
)
Schedule = (
    Timetable
    | Delta
    | DatasetTerm
    | Sequence[str | date]
    | Collection[DatasetTerm]
    | Mapping[str, Any]
)
Instant = datetime | date | str

_DICT_KEYS = ("datasets", "trigger_type", "group_by")


class TimingArguments(NamedTuple):
    """The arguments of `DAG` that must be read together, as the user gave them."""

    schedule: Schedule | Unset | None
    timetable: Timetable | None
    start_date: Instant | None
    end_date: Instant | None
    timezone: str | tzinfo | None
    catchup: bool | Catchup | None
    date_by: DateBy | None
    # The fields of `ClockOptions`
    calendar: Any
    exclude_dates: Any
    jitter: Any
    wait_for: Any
    wait_timeout: Any
    on_timeout: Any


class Timing(NamedTuple):
    """The checked `TimingArguments`: the DAG's zone, dates, and clock or dataset schedule."""

    zone: str
    start: datetime | None
    start_is_implied: bool  # by its timetable, perhaps from the present
    end: datetime | None
    catchup: Catchup
    clock: ClockSpec | None
    datasets: DatasetScheduleSpec | None
    custom: CustomTimetable | None  # what the clock's timetable refers to
    awaited: tuple[Dataset, ...]  # as the user gave them, with their watchers
    partitioning: Partitioning | None


def read_timing(given: TimingArguments, dialect: Dialect) -> Timing:
    """Check the arguments, and fill in the dialect's defaults."""
    zone = _zone(given.timezone, given.start_date, dialect)
    start = read_instant("start_date", given.start_date, zone_named(zone))
    end = read_instant("end_date", given.end_date, zone_named(zone), end_of_day=True)
    chosen = _chosen(given, dialect)
    if (partitioning := _partitioning(chosen)) and partitioning.key_format:
        if given.timezone is not None and zone != partitioning.zone:
            raise DefinitionError(
                f"timezone is {zone}, but the partitions are in {partitioning.zone}. Remove it."
            )
        zone = partitioning.zone
    dag = DagSchedule(_catchup(given.catchup, dialect), zone_named(zone), start)
    date_by = checks.choice("date_by", given.date_by, (*get_args(DateBy), None))
    schedule, datasets = _split(chosen)
    if isinstance(schedule, str) and schedule.strip().lower() == "@continuous":
        schedule = ContinuousTimetable()
    clock, implied, custom = None, None, as_custom_timetable(schedule)
    if isinstance(schedule, BuiltInTimetable):
        if date_by:
            raise DefinitionError(f"A {type(schedule).__name__} dates its runs. Remove date_by.")
        clock = schedule.clock(dag)
        implied = None if start else schedule.implied_start(clock)
    elif schedule is not None:
        ticks = custom.reference() if custom else timetable_of(schedule, dag.local_start)
        if date_by and (
            ticks.covers or (custom and custom_timetables.is_airflow_style(custom.source))
        ):
            raise DefinitionError(f"The timetable '{ticks}' dates its runs. Remove date_by.")
        if custom or isinstance(schedule, CalendarTimetable) or ticks.kind == "dates":
            clock = ClockSpec(ticks, dag.catchup, date_by or "tick")
        elif ticks.kind == "every" and dialect.delta_has_interval:
            clock = ClockSpec(ticks, dag.catchup, date_by or "interval_start")
        else:
            has_interval = dialect.cron_has_interval or date_by == "interval_start"
            dating = date_by or dialect.date_by
            clock = ClockSpec(ticks, dag.catchup, dating, None if has_interval else 0)
    options = ClockOptions(*(getattr(given, name) for name in ClockOptions._fields))
    if clock and options != ClockOptions():
        if isinstance(schedule, ContinuousTimetable):
            name = next(name for name, value in options._asdict().items() if value is not None)
            raise DefinitionError(
                f"{name} applies to ticks, and '@continuous' has none. Remove it."
            )
        clock = options.applied_to(clock)
    terms = (
        chosen.assets
        if isinstance(chosen, AssetOrTimeSchedule | PartitionedAssetTimetable)
        else chosen
    )
    terms = terms.get("datasets") if isinstance(terms, Mapping) else terms
    awaited = tuple(datasets_in([terms, given.wait_for]))
    dates = start or implied, bool(implied), end
    return Timing(zone, *dates, dag.catchup, clock, datasets, custom, awaited, partitioning)


def timetable_of(schedule: Any, start: datetime | None = None) -> TimetableSpec:
    """Return the spec of a schedule that a DAG or a `Cron` takes, other than a custom timetable."""
    if any(isinstance(each, date) for each in _listed(schedule)):
        schedule = OnDates(schedule)
    if isinstance(schedule, CalendarTimetable):
        return schedule.timetable
    return ticks_of(schedule, start)


def refuse_clock_options(given: TimingArguments) -> None:
    """Raise if a finished DAG without a clock has an option such as `jitter`."""
    for name in ClockOptions._fields:
        if getattr(given, name):
            raise DefinitionError(
                f"{name} applies to the DAG's own clock, and it has none. Add a schedule, or give "
                f"{name} to a Cron trigger."
            )


def _chosen(given: TimingArguments, dialect: Dialect) -> Any:
    schedule = None if given.schedule is UNSET else given.schedule
    if isinstance(given.timetable, str):
        return _named_timetable(given.timetable, fallback=schedule)
    if given.timetable is not None:
        return given.timetable
    # Without a start date, Airflow 2's default schedule never ticks.
    if given.schedule is UNSET and dialect.default_schedule_seconds and given.start_date:
        return timedelta(seconds=dialect.default_schedule_seconds)
    return schedule


def _partitioning(schedule: Any) -> Partitioning | None:
    partitioned = CronPartitionTimetable, PartitionedAssetTimetable
    if isinstance(schedule, AssetOrTimeSchedule) and isinstance(schedule.timetable, partitioned):
        what = f"A {type(schedule.timetable).__name__} inside {type(schedule).__name__}"
        raise unsupported(what, "Give each schedule a DAG of its own.")
    return schedule.partitioning if isinstance(schedule, partitioned) else None


def _split(schedule: Any) -> tuple[Any, DatasetScheduleSpec | None]:
    """Return the part of a schedule that follows the clock, and the part that follows datasets."""
    if isinstance(schedule, AssetOrTimeSchedule):
        return schedule.timetable, _on_all(schedule.assets)
    if isinstance(schedule, PartitionedAssetTimetable):
        return None, schedule.schedule
    if isinstance(schedule, CustomTimetable):
        return schedule, None
    if isinstance(schedule, Mapping):
        return None, _from_dict(schedule)
    if any(isinstance(term, DatasetTerm) for term in _listed(schedule)):
        return None, _on_all(schedule)
    return schedule if _listed(schedule) else None, None


def _on_all(terms: object) -> DatasetScheduleSpec:
    return DatasetScheduleSpec(condition_spec("all", _listed(terms)))


def _listed(value: object) -> Collection[Any]:
    return value if isinstance(value, list | tuple | set | frozenset) else [value]


def _catchup(value: object, dialect: Dialect) -> Catchup:
    if value is None:
        return dialect.catchup
    if isinstance(value, str) and value.strip().lower() in ("true", "false"):
        value = checks.flag("catchup", value)
    spelled = checks.choice("catchup", value, (True, False, *get_args(Catchup)))
    return "all" if spelled is True else "once" if spelled is False else spelled


def _named_timetable(timetable: str, fallback: Schedule | None) -> Schedule | CustomTimetable:
    try:
        return timetable_named(timetable)
    except DefinitionError as problem:
        if fallback is None:
            raise DefinitionError(
                f"{problem} Use {' or '.join(map(repr, NAMED_TIMETABLES))}, give a cron as "
                "schedule=, or define it above the DAG with @register_timetable."
            ) from None
        warn(f"{problem} The DAG follows its schedule= instead.")
        return fallback


def _from_dict(form: Mapping[str, Any]) -> DatasetScheduleSpec:
    for key in form:
        if key not in _DICT_KEYS:
            raise DefinitionError(
                f"A dataset schedule has no key {key!r}.{did_you_mean(str(key), _DICT_KEYS)} "
                f"Its keys are {', '.join(_DICT_KEYS)}."
            )
    choices = None, "event", "interval", *PERIODS
    group_by: Any = checks.choice("group_by", form.get("group_by"), choices)
    implied = "any" if group_by == "event" else "all"
    needs: Any = checks.choice("trigger_type", form.get("trigger_type", implied), ("all", "any"))
    given = form.get("datasets")
    if not given:
        raise DefinitionError("A dataset schedule needs 'datasets': [Dataset(...), ...].")
    terms = [Dataset(term) if isinstance(term, str) else term for term in _listed(given)]
    condition = condition_spec(needs, terms)
    if group_by == "event" and not all(condition.met_by({uri}) for uri in condition.uris()):
        raise DefinitionError(
            f"group_by 'event' gives each event its own run, but {condition} needs several "
            "datasets at once. Use trigger_type 'any', or group_by 'interval'."
        )
    return DatasetScheduleSpec(condition, group_by)


def _zone(timezone: object, start_date: object, dialect: Dialect) -> str:
    """Return the canonical name of the DAG's zone."""
    if timezone is not None:
        return canonical_zone(zone_name(timezone))
    if isinstance(start_date, str):
        with suppress(ValueError):  # `read_instant` reports a bad date
            start_date = datetime.fromisoformat(start_date.strip())
    zone = start_date.tzinfo if isinstance(start_date, datetime) else None
    if zone is None:
        return dialect.default_zone
    if (name := zone_name(zone)) in ("UTC", "Etc/UTC"):
        return "UTC"
    if dialect.zone_from_start_date:
        return canonical_zone(name)
    warn(
        f"start_date is in {name}, but the DAG has no timezone, so its schedule is read "
        f"in UTC. Add timezone={name!r}, or timezone='UTC' if that is what you mean."
    )
    return "UTC"


def read_instant(
    name: str, value: Instant | None, zone: tzinfo, *, end_of_day: bool = False
) -> datetime | None:
    """Parse a date argument, and keep it within the supported years.

    Files write `datetime.min` and `max` for always and never, which would overflow in arithmetic.
    """
    if value is None:
        return None
    try:
        instant = parse_instant(value, zone, end_of_day=end_of_day)
    except DefinitionError as error:
        raise DefinitionError(f"{name}: {error}") from None
    if instant.year < FIRST_DAY.year:
        return parse_instant(FIRST_DAY, zone)
    return parse_instant(LAST_DAY, zone) if instant.year > LAST_DAY.year else instant
