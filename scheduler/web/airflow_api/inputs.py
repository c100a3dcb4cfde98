"""What the requests of Airflow's clients carry: paths, paging, ordering, filters and bodies."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from fnmatch import fnmatchcase
from typing import Annotated, Any, NamedTuple, TypeVar

from fastapi import Depends, HTTPException, Query
from pydantic import AfterValidator, AwareDatetime, BaseModel, ConfigDict, Field
from starlette.convertors import StringConvertor, register_url_convertor

from dag_parser.spec.limits import MAX_ID_LENGTH
from scheduler.actions import dags, user_input
from scheduler.actions.airflow import api_reads
from scheduler.store.airflow_api import Comparison, Filter, Search
from scheduler.store.runs.dag_runs import RunRow
from scheduler.web.api.dependencies import Dag, InstallationDep, or_not_found
from scheduler.web.api.fields import PathSegment, Text
from scheduler.web.api.paging import MAX_PAGE

T = TypeVar("T")


class _IntegerSegment(StringConvertor):
    regex = "-?[0-9]+"  # so that a word in its place is a route that is unsupported


register_url_convertor("integer", _IntegerSegment())

ANY = "~"  # in a path or a pattern
RUN = "/dags/{dag_id}/dagRuns/{dag_run_id}"
TASK = RUN + "/taskInstances/{task_id}"
MAPPED = TASK + "/{map_index:integer}"
BOUNDS: tuple[Comparison, ...] = ("gte", "gt", "lte", "lt")


def _in_range(at: datetime) -> datetime:
    if at.year not in (years := user_input.YEARS):
        raise ValueError(f"use a year from {years[0]} to {years[-1]}")
    return at.astimezone(UTC)


def _unsupported(value: Any) -> Any:
    if value not in (None, False, "", {}, []):
        raise ValueError("dagbeat does not support this field. Leave it out")
    return value


Instant = Annotated[AwareDatetime, AfterValidator(_in_range)]
Seconds = Annotated[float, Field(allow_inf_nan=False)]
Offset = Annotated[int, Field(ge=0, lt=2**31)]
Limit = Annotated[int, Field(ge=0), AfterValidator(lambda limit: min(limit, MAX_PAGE))]
Pattern = Annotated[Text, Field(max_length=MAX_ID_LENGTH)]
Note = Annotated[Text, Field(max_length=1_000)]
# Clients send every field that has a default, so one that asks for nothing has to pass.
Unsupported = Annotated[
    Any, AfterValidator(_unsupported), Field(json_schema_extra={"type": "null"})
]
Several = Annotated[list[T] | None, Query(max_length=MAX_PAGE)]


class Body(BaseModel):
    """The base of every request's body, which refuses unknown fields."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    def changes(self, update_mask: Collection[str] | None, *fixed: str) -> dict[str, Any]:
        """Return the fields that were sent and that any mask names. `fixed` cannot change."""
        names = [field.alias or name for name, field in type(self).model_fields.items()]
        mask = [name.strip() for each in update_mask or () for name in each.split(",")]
        if wrong := [name for name in mask if name not in names or name in fixed]:
            raise HTTPException(400, f"update_mask names {wrong[0]!r}, which cannot be changed.")
        sent = self.model_dump(by_alias=True, exclude_unset=True)
        return {k: v for k, v in sent.items() if k not in fixed and (not mask or k in mask)}


@dataclass
class Paging:
    """The query parameters that choose a page, and its order."""

    limit: Annotated[Limit, Query()] = 50
    offset: Annotated[Offset, Query()] = 0
    order_by: Annotated[list[Text] | None, Query(max_length=10)] = None

    def _order(self, known: Collection[str], default: Sequence[str]) -> Sequence[str]:
        for name in self.order_by or ():
            if name.removeprefix("-") not in known:
                raise HTTPException(
                    400, f"Ordering by {name!r} is unsupported. Use one of: {', '.join(known)}."
                )
        return self.order_by or default

    def search(self, filters: Iterable[Filter], known: str, *default: str) -> Search:
        """Return this page of a search. `known` names, with spaces between, what can order it."""
        order = [
            name.replace("dag_run_id", "run_id") for name in self._order(known.split(), default)
        ]
        given = [each for each in filters if each.value is not None]
        return Search(given, order, self.limit, self.offset)

    def of(self, rows: Iterable[T], keys: Mapping[str, Callable[[T], Any]]) -> tuple[list[T], int]:
        """Return this page of rows and their number. The first of `keys` is the default order."""
        listed = list(rows)
        for name in reversed(self._order(keys, [next(iter(keys))])):
            key = keys[name.removeprefix("-")]
            valued = (row for row in listed if key(row) is not None)
            nulls = [row for row in listed if key(row) is None]
            listed = sorted(valued, key=key, reverse=name.startswith("-")) + nulls
        return listed[self.offset : self.offset + self.limit], len(listed)


Paged = Annotated[Paging, Depends()]


class Batch(Body):
    """The base of a list's filters when they are sent as a body."""

    page_limit: Limit = 100
    page_offset: Offset = 0
    order_by: Text | None = None
    run_after_gte: Instant | None = None
    run_after_gt: Instant | None = None
    run_after_lte: Instant | None = None
    run_after_lt: Instant | None = None
    logical_date_gte: Instant | None = None
    logical_date_gt: Instant | None = None
    logical_date_lte: Instant | None = None
    logical_date_lt: Instant | None = None
    start_date_gte: Instant | None = None
    start_date_gt: Instant | None = None
    start_date_lte: Instant | None = None
    start_date_lt: Instant | None = None
    end_date_gte: Instant | None = None
    end_date_gt: Instant | None = None
    end_date_lte: Instant | None = None
    end_date_lt: Instant | None = None
    duration_gte: float | None = None
    duration_gt: float | None = None
    duration_lte: float | None = None
    duration_lt: float | None = None
    dag_ids: list[Text] | None = None

    def search(self, filters: Iterable[Filter], known: str, default: str) -> Search:
        """Return the search for these filters and its own, as `Paging.search` does."""
        own = [Filter("dag_id", "in", self.dag_ids or None)]
        for field in ("run_after", "logical_date", "start_date", "end_date", "duration"):
            own += (Filter(field, each, getattr(self, f"{field}_{each}")) for each in BOUNDS)
        page = Paging(self.page_limit, self.page_offset, [self.order_by] if self.order_by else None)
        return page.search([*own, *filters], known, default)


def bounds(field: str, kind: Any = Instant) -> Any:
    """Return a dependency that reads `FIELD_gte` and its three fellows into filters."""

    async def filters(
        gte: Annotated[kind | None, Query(alias=f"{field}_gte")] = None,
        gt: Annotated[kind | None, Query(alias=f"{field}_gt")] = None,
        lte: Annotated[kind | None, Query(alias=f"{field}_lte")] = None,
        lt: Annotated[kind | None, Query(alias=f"{field}_lt")] = None,
    ) -> list[Filter]:
        return [Filter(field, *pair) for pair in zip(BOUNDS, (gte, gt, lte, lt), strict=True)]

    return Depends(filters)


async def _times(
    run_after: Annotated[list[Filter], bounds("run_after")],
    logical_date: Annotated[list[Filter], bounds("logical_date")],
    start_date: Annotated[list[Filter], bounds("start_date")],
    end_date: Annotated[list[Filter], bounds("end_date")],
    duration: Annotated[list[Filter], bounds("duration", Seconds)],
) -> list[Filter]:
    return [*run_after, *logical_date, *start_date, *end_date, *duration]


Times = Annotated[list[Filter], Depends(_times)]


class Match(NamedTuple):
    """Alternatives of SQL's `LIKE` to find in a text in any case, and of how it begins."""

    like: list[str] | None
    prefixes: list[str] | None
    is_given: bool

    def filters(self, field: str) -> list[Filter]:
        """Return it as conditions on a field."""
        return [Filter(field, "like", self.like), Filter(field, "prefix", self.prefixes)]

    def __call__(self, text: str) -> bool:
        """Return whether a text passes."""
        globs = (re.sub(r"[][*?]", r"[\g<0>]", each.lower()) for each in self.like or [""])
        found = (f"*{glob}*".replace("%", "*").replace("_", "?") for glob in globs)
        begins_well = text.startswith(tuple(self.prefixes or [""]))
        return begins_well and any(fnmatchcase(text.lower(), glob) for glob in found)


def matching(name: str) -> Any:
    """Return a dependency that reads `NAME_pattern` and `NAME_prefix_pattern` into a `Match`."""

    def alternatives(text: str | None) -> list[str] | None:
        parts = (part.strip() for part in (text or "").split("|"))
        return None if text == ANY else [part for part in parts if part] or None

    async def match(
        like: Annotated[Pattern | None, Query(alias=f"{name}_pattern")] = None,
        prefix: Annotated[Pattern | None, Query(alias=f"{name}_prefix_pattern")] = None,
    ) -> Match:
        return Match(alternatives(like), alternatives(prefix), bool(like or prefix))

    return Depends(match)


def _run(installation: InstallationDep, dag: Dag, dag_run_id: PathSegment) -> RunRow:
    with or_not_found():
        return api_reads.require_run(installation, dag, dag_run_id)


def _dag_or_any(installation: InstallationDep, dag_id: PathSegment) -> list[Filter]:
    with or_not_found():
        named = dags.require_filter(installation, None if dag_id == ANY else dag_id)
    return [Filter("dag_id", "in", [named])] if named else []


def _run_or_any(
    installation: InstallationDep, dag_id: PathSegment, dag_run_id: PathSegment
) -> list[Filter]:
    if dag_run_id == ANY:
        return _dag_or_any(installation, dag_id)
    if dag_id == ANY:
        return [Filter("run_id", "in", [dag_run_id])]
    with or_not_found():
        run = api_reads.require_run(installation, dags.require(installation, dag_id), dag_run_id)
    return [Filter("run", "in", [run.id])]


Run = Annotated[RunRow, Depends(_run)]
DagOrAny = Annotated[list[Filter], Depends(_dag_or_any)]
RunOrAny = Annotated[list[Filter], Depends(_run_or_any)]
