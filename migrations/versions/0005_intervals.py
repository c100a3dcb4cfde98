"""What the states of data intervals are derived from, filled in for the runs and events so far."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from functools import cache
from typing import Any

import msgspec
import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

_Span = tuple[datetime, datetime]
_NUMBER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
_TIME = sa.DateTime(timezone=True)
_REACHES = [32**power for power in range(2, 9)]  # in seconds, by scale
_PAGE = 2_000


def upgrade() -> None:
    _add_columns()
    _add_tables()
    conn = op.get_bind()
    _fill_scales(conn)
    _fill_spans(conn)
    _fill_late_writes(conn)
    op.create_index("runs_by_span", "runs", ["dag_id", "span_scale", "data_interval_end"])
    failed: Any = sa.text("state IN ('failed', 'cancelled')")
    columns = ["dag_id", "data_interval_end"]
    op.create_index("runs_failed", "runs", columns, postgresql_where=failed, sqlite_where=failed)
    op.create_index("events_by_span", "events", ["uri", "span_scale", "data_interval_end"])
    op.create_index("late_writes_by_span", "late_writes", ["uri", "span_scale", "span_end"])


def _add_columns() -> None:
    for table in ("runs", "events"):
        op.add_column(table, sa.Column("spans", sa.Text(), nullable=True))
        op.add_column(table, sa.Column("span_scale", sa.Integer(), nullable=True))
    for table in ("runs", "tasks"):
        op.add_column(table, sa.Column("last_write", sa.BigInteger(), nullable=True))
    op.add_column("lanes", sa.Column("blocked_spans", sa.Text(), nullable=True))


def _add_tables() -> None:
    op.create_table(
        "late_writes",
        sa.Column("id", _NUMBER, primary_key=True, autoincrement=False),
        sa.Column("uri", sa.Text(), nullable=False),
        sa.Column("spans", sa.Text(), nullable=False),
        sa.Column("at", _TIME, nullable=False),
        sa.Column("dag_id", sa.Text(), nullable=True),
        sa.Column("run_id", sa.Text(), nullable=True),
        sa.Column("task_id", sa.Text(), nullable=True),
        sa.Column("backfill_id", _NUMBER, nullable=True),
        sa.Column("span_scale", sa.Integer(), nullable=False),
        sa.Column("span_end", _TIME, nullable=False),
    )
    for table, owner in (("pending_periods", "dag_id"), ("pruned_spans", "uri")):
        op.create_table(
            table,
            sa.Column(owner, sa.Text(), primary_key=True),
            sa.Column("span_start", _TIME, primary_key=True),
            sa.Column("span_end", _TIME, primary_key=True),
        )


def _fill_scales(conn: sa.Connection) -> None:
    """Give each run and event whose data interval has a length the scale of that length."""
    seconds = "extract(epoch FROM data_interval_end - data_interval_start)"
    if conn.dialect.name == "sqlite":  # which is exact only to a millisecond
        seconds = "(julianday(data_interval_end) - julianday(data_interval_start)) * 86400 + 0.01"
    cases = " ".join(f"WHEN {seconds} <= {most} THEN {n}" for n, most in enumerate(_REACHES))
    for table in ("runs", "events"):
        op.execute(
            f"UPDATE {table} SET span_scale = CASE {cases} END "
            "WHERE data_interval_start < data_interval_end"
        )


def _table(name: str, *columns: str) -> sa.TableClause:
    times = "tick", "data_interval_start", "data_interval_end", "at", "span_end"
    return sa.table(name, *(sa.column(c, _TIME if c in times else None) for c in columns))


_DATES = "spans", "span_scale", "data_interval_start", "data_interval_end"
_runs = _table("runs", "id", "dag_id", "run_id", "run_type", "clock", "version_id", "tick", *_DATES)
_events = _table("events", "id", "uri", "at", "dag_id", "run_id", "task_id", *_DATES)


def _pages(conn: sa.Connection, table: sa.TableClause, *where: Any) -> Iterator[list[Any]]:
    """Yield rows in order of id. A row with a date that cannot be read is left out."""
    after = 0
    ids = sa.select(table.c.id).where(*where).order_by(table.c.id).limit(_PAGE)
    while page := conn.scalars(ids.where(table.c.id > after)).all():
        yield _readable(conn, table, list(page))
        after = page[-1]


def _readable(conn: sa.Connection, table: sa.TableClause, ids: list[int]) -> list[Any]:
    with conn.execute(sa.select(table).where(table.c.id.in_(ids)).order_by(table.c.id)) as result:
        try:
            return list(result)
        except (ValueError, TypeError, sa.exc.DataError):
            pass
    halves = (ids[: len(ids) // 2], ids[len(ids) // 2 :]) if len(ids) > 1 else ()
    return [row for half in halves for row in _readable(conn, table, half)]


def _utc(at: datetime) -> datetime:
    return at.astimezone(UTC) if at.tzinfo else at.replace(tzinfo=UTC)


def _spans_of(row: Any) -> list[_Span]:
    if row.spans:
        return msgspec.json.decode(row.spans, type=list[_Span])
    start, end = _utc(row.data_interval_start), _utc(row.data_interval_end)
    return [(start, end)] if start < end else []


def _stored(spans: list[_Span], end: datetime) -> dict[str, Any]:
    scale = bisect_left(_REACHES, (end - spans[0][0]).total_seconds()) if spans else None
    return {"spans": msgspec.json.encode(spans).decode(), "span_scale": scale}


def _fill_spans(conn: sa.Connection) -> None:
    """Store the spans of the runs whose data interval is not what they cover, and of their events.

    A tick without an interval covers the time since the one before. A run that events started
    covers what they do, and is newer than the runs that emitted them.
    """
    is_point = _runs.c.data_interval_start == _runs.c.data_interval_end
    special = (_runs.c.run_type == "dataset") | (is_point & _runs.c.tick.is_not(None))
    previous_tick = _tick_finder(conn)
    for page in _pages(conn, _runs, special):
        changed: dict[tuple[str, str], list[_Span]] = {}
        given, rows = _given_events(conn, [run.id for run in page]), []
        for run in page:
            end = _utc(run.data_interval_end)
            if run.run_type != "dataset":
                start = previous_tick(run)
                spans = [(start, end)] if start and start < end else []
            elif own := given[run.id]:
                each = (changed.get((e.dag_id, e.run_id), _spans_of(e)) for e in own)
                spans = _merged([(a, min(b, end)) for part in each for a, b in part if a < end])
            else:
                continue
            if spans != _spans_of(run):
                changed[run.dag_id, run.run_id] = spans
                rows.append({"dag": run.dag_id, "run": run.run_id, **_stored(spans, end)})
        for table in (_runs, _events) if rows else ():
            same = table.c.dag_id == sa.bindparam("dag"), table.c.run_id == sa.bindparam("run")
            conn.execute(sa.update(table).where(*same), rows)


def _merged(spans: list[_Span]) -> list[_Span]:
    found: list[_Span] = []
    for start, end in sorted(spans):
        if found and start <= found[-1][1]:
            found[-1] = found[-1][0], max(end, found[-1][1])
        else:
            found.append((start, end))
    return found


def _given_events(conn: sa.Connection, run_ids: list[int]) -> defaultdict[int, list[Any]]:
    query = sa.text(
        "SELECT run, event_id FROM consumed_events WHERE run IN :ids UNION "
        "SELECT r.id, c.event_id FROM runs r JOIN carried_events c ON c.dag_id = r.dag_id "
        "AND r.id >= c.first_run AND r.id <= coalesce(c.last_run, r.id) WHERE r.id IN :ids"
    ).bindparams(sa.bindparam("ids", expanding=True))
    pairs = conn.execute(query, {"ids": run_ids}).all()
    ids = sorted({event_id for _, event_id in pairs})
    parts = (ids[at : at + _PAGE] for at in range(0, len(ids), _PAGE))
    events = {row.id: row for part in parts for row in _readable(conn, _events, part)}
    found: defaultdict[int, list[Any]] = defaultdict(list)
    for run, event_id in pairs:
        found[run] += [events[event_id]] if event_id in events else []
    return found


def _tick_finder(conn: sa.Connection) -> Callable[[Any], datetime | None]:
    """Return a function that gives the tick before a run's, by the schedule that it ran under."""
    from dag_parser.spec.dag import DagSettings, DagSpec
    from dag_parser.spec.triggers import AnyTrigger
    from dag_parser.timetables import Timetable, build

    def text_of(sql: str, key: object) -> str:
        return conn.scalar(sa.text(sql), {"key": key}) or ""

    @cache
    def timetable(dag_id: str, version_id: int | None, clock: str) -> Callable[..., Timetable]:
        if spec := text_of("SELECT spec FROM versions WHERE id = :key", version_id):
            head = msgspec.json.decode(spec, type=DagSpec).head
        else:
            stored = text_of("SELECT head FROM dags WHERE dag_id = :key", dag_id)
            head = msgspec.json.decode(stored, type=DagSettings)
        own = (head.clock, head.timezone) if head.clock else None
        if clock != "schedule":
            stored = text_of("SELECT spec FROM triggers WHERE id = :key", clock)
            own = msgspec.json.decode(stored, type=AnyTrigger).clock_in(head.timezone)
        if own is None:
            raise ValueError("it has no clock")
        return lambda tick: build(own[0].timetable, own[1], tick)

    def previous(run: Any) -> datetime | None:
        tick = _utc(run.tick)
        try:
            return timetable(run.dag_id, run.version_id, run.clock)(tick).previous_before(tick)
        except ValueError:  # its clock is gone, or was borrowed from a producer
            earlier = sa.select(sa.func.max(_runs.c.tick)).where(_runs.c.tick < run.tick)
            last = conn.scalar(earlier.filter_by(dag_id=run.dag_id, clock=run.clock))
            return last and _utc(last)

    return previous


def _fill_late_writes(conn: sa.Connection) -> None:
    """Record every event as a late write, since it is not known which of them were."""
    names = "id", "uri", "at", "dag_id", "run_id", "task_id", "spans", "span_scale", "span_end"
    writes = _table("late_writes", *names)
    for page in _pages(conn, _events, _events.c.span_scale.is_not(None)):
        rows = [
            {name: getattr(event, name) for name in names[1:6]}
            | {"id": -event.id, "span_end": spans[-1][1]}
            | _stored(spans, spans[-1][1])
            for event in page
            for spans in [_spans_of(event)]
        ]
        if rows:
            conn.execute(sa.insert(writes), rows)
