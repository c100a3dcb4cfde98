"""Reads an Airflow 2 or 3 metadata database, through a connection that cannot write."""

import io
import json
import os
import pickle
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from datetime import datetime
from typing import Any, NoReturn
from urllib.parse import quote

from sqlalchemy import (
    JSON,
    Boolean,
    ColumnElement,
    Connection,
    DateTime,
    Executable,
    Integer,
    TableClause,
    Text,
    cast,
    column,
    func,
    inspect,
    select,
    table,
)
from sqlalchemy.exc import DBAPIError, NoSuchTableError
from sqlalchemy.types import NullType, TypeEngine

from scheduler.errors import UserError
from scheduler.rules.runs.airflow_import import AirflowRun
from scheduler.store.db.batches import AnyRow, among
from scheduler.store.db.database import Database, parse_url
from scheduler.store.db.schema import Instant

RUNS_AT_ONCE = 2_000
TASKS_AT_ONCE = 5_000
XCOMS_AT_ONCE = 100  # one may be megabytes long

_USAGE = "Give Airflow's sql_alchemy_conn: postgresql://USER:PASSWORD@HOST/NAME or sqlite:///PATH"


@contextmanager
def reading(text: str) -> Iterator["AirflowDatabase"]:
    """Open Airflow's database at this URL. All reads see the same moment of it."""
    if not text.strip().lower().startswith(("postgres", "sqlite:")):
        raise UserError(f"Only a Postgres or SQLite database can be imported. {_USAGE}")
    url = parse_url(text)
    named = Database(url)
    if not named.postgres:
        if not os.path.isfile(str(url.database)):
            raise UserError(f"There is no file {named}. {_USAGE}, with four slashes if absolute.")
        url = url.set(database=f"file:{quote(str(named))}", query={"mode": "ro", "uri": "true"})
    with closing(Database(url)) as source, ExitStack() as stack:
        with _as_airflow_error(named):
            airflow = AirflowDatabase(named, stack.enter_context(source.consistent_read()))
        yield airflow


@contextmanager
def _as_airflow_error(database: Database) -> Iterator[None]:
    """Report a failure as Airflow's database's, or it would be taken for one of dagbeat's own."""
    try:
        yield
    except DBAPIError as error:
        raise UserError(f"{database.explain(error)}\n{_USAGE}") from None


class AirflowDatabase:
    """The tables of an Airflow database, whose columns are found by inspecting it."""

    def __init__(self, database: Database, conn: Connection) -> None:
        self._database, self._conn = database, conn
        self._runs, self._tasks = self._table("dag_run"), self._table("task_instance")
        if "map_index" not in self._tasks.c:
            raise UserError(
                f"The database at {database} is from an Airflow older than 2.3. "
                "Run a newer Airflow's `airflow db migrate` on a copy, and import that."
            )
        self._xcoms = self._table("xcom")
        self.major = 3 if "run_after" in self._runs.c else 2
        self._date = self._runs.c["logical_date" if self.major == 3 else "execution_date"]
        # Runs are numbered from 1, so with no number missing none was ever deleted.
        count, last = self._all(select(func.count(), func.max(self._runs.c.id)))[0]
        self.has_every_run: bool = count == (last or 0)

    def _table(self, name: str) -> TableClause:
        try:
            with _as_airflow_error(self._database):
                found = inspect(self._conn).get_columns(name)
        except NoSuchTableError:
            raise UserError(
                f"The database at {self._database} is not Airflow's: it has no table {name}. "
                + _USAGE
            ) from None
        return table(name, *(column(each["name"], _read_as(each["type"])) for each in found))

    def _pages(self, query: Executable, size: int) -> Iterator[Sequence[AnyRow]]:
        with _as_airflow_error(self._database):
            yield from self._conn.execute(query.execution_options(yield_per=size)).partitions()

    def _all(self, query: Executable) -> list[AnyRow]:
        with _as_airflow_error(self._database):
            return list(self._conn.execute(query))

    def rows(self, name: str) -> list[AnyRow]:
        """Return the whole of the table `variable`, `connection` or `slot_pool`."""
        return self._all(select(self._table(name)))

    def pauses(self) -> dict[str, bool | None]:
        """Return whether each DAG is paused, or None for one that has left only its runs."""
        dags = self._table("dag")
        with_runs = {row.dag_id: None for row in self._all(select(self._runs.c.dag_id).distinct())}
        listed = self._all(select(dags.c.dag_id, dags.c.is_paused))
        return {**with_runs, **{dag_id: bool(paused) for dag_id, paused in listed}}

    def last_scheduled(self, dag_id: str) -> datetime | None:
        """Return the logical date of the DAG's latest scheduled run, or None if it has none."""
        own = self._runs.c.dag_id == dag_id, self._runs.c.run_type == "scheduled"
        date: datetime | None = self._all(select(func.max(self._date)).where(*own))[0][0]
        return date

    def runs(self, dag_id: str) -> Iterator[list[AirflowRun]]:
        """Yield pages of a DAG's runs, in order of logical date."""
        c = self._runs.c
        date = func.coalesce(self._date, c.run_after) if self.major == 3 else self._date
        special = {"logical_date": date, "conf": _raw(c.conf)}
        query = select(*(special[f] if f in special else c[f] for f in AirflowRun._fields))
        query = query.where(c.dag_id == dag_id).order_by(date, c.id)
        for page in self._pages(query, RUNS_AT_ONCE):
            yield [AirflowRun(*row) for row in page]

    def tasks(self, dag_id: str, run_ids: Collection[str]) -> Iterator[Sequence[AnyRow]]:
        """Yield pages of these runs' task instances, in no promised order."""
        c = self._tasks.c
        query = select(
            c.run_id, c.task_id, c.map_index, c.state, c.try_number, c.start_date, c.end_date
        )
        query = query.where(c.dag_id == dag_id, among(self._conn, c.run_id, run_ids))
        return self._pages(query, TASKS_AT_ONCE)

    def xcoms(self, ids: Collection[int]) -> Iterator[Sequence[AnyRow]]:
        """Yield pages of the XComs of the runs with these numeric ids. Values need `decoded`."""
        c = self._xcoms.c
        query = select(c.run_id, c.task_id, c.map_index, c.key, _raw(c.value).label("value"))
        return self._pages(query.where(among(self._conn, c.dag_run_id, ids)), XCOMS_AT_ONCE)


def _read_as(kind: TypeEngine[Any]) -> TypeEngine[Any]:
    if isinstance(kind, DateTime):
        return Instant()
    for plain in (Integer, Boolean, JSON):
        if isinstance(kind, plain):
            return plain()
    return Text() if hasattr(kind, "collation") else NullType()


def _raw(value: ColumnElement[Any]) -> ColumnElement[Any]:
    return cast(value, Text) if isinstance(value.type, JSON) else value


class _PlainData(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> NoReturn:
        raise pickle.UnpicklingError("only plain data is read, so that no stored code runs")


def decoded(stored: object) -> object:
    """Decode a conf or an XCom, which Airflow keeps as JSON or a pickle, or raise ValueError."""
    if not isinstance(stored, str | bytes):
        return stored
    try:
        if isinstance(stored, bytes) and stored.startswith(pickle.PROTO):
            return _PlainData(io.BytesIO(stored)).load()
        return json.loads(stored)
    except Exception as error:  # a damaged pickle can raise anything
        raise ValueError(str(error)) from None
