"""Shims for Airflow's `XCom` class, and for XCom back ends, which store large values elsewhere."""

import inspect
import json
from collections.abc import Iterable
from datetime import datetime
from decimal import Decimal
from functools import cache
from typing import Any, NamedTuple

from dag_parser import airflow_compat
from dag_parser.airflow_compat.shims.configuration import conf
from dag_parser.runtime.context.dag_run import DagRun
from dag_parser.runtime.context.task_key import TaskInstanceKey
from dag_parser.sdk import current
from dag_parser.sdk.context import running_context
from dag_parser.sdk.orm_columns import HasColumns, NoDatabase
from dag_parser.sdk.xcom import serialization
from dag_parser.sdk.xcom.xcom_arg import RETURN_VALUE
from dag_parser.spec.errors import DefinitionError
from dag_parser.spec.task_requests import PullXComs, all_xcoms

MAX_XCOM_SIZE = 49_344  # providers cut what they push to this size


class XComEncoder(json.JSONEncoder):
    """Writes any value that an XCom may hold, of any size."""

    def encode(self, o: Any) -> str:
        return super().encode(serialization.as_plain(o, "An XCom"))


class AirflowJsonEncoder(json.JSONEncoder):
    """Writes dates in ISO 8601, and decimals and NumPy's values as numbers."""

    def default(self, o: Any) -> Any:
        if hasattr(o, "isoformat"):
            return o.isoformat()
        if isinstance(o, Decimal):
            return int(o) if o == o.to_integral_value() else float(o)
        return o.tolist() if hasattr(o, "tolist") else super().default(o)


class XComDecoder(json.JSONDecoder):
    """Reads what `XComEncoder` writes."""

    def decode(self, s: str, *_: Any) -> Any:
        return serialization.decode(s)


class _PulledFromMapped(type):
    def __instancecheck__(cls, instance: object) -> bool:
        pulled = current.context["ti"].pulled_from_mapped if current.context else ()
        return any(instance is values for values in pulled)


class MappedValues(metaclass=_PulledFromMapped):
    """A class for `isinstance`, which is true only of a list pulled from a mapped task."""


class StoredXCom(NamedTuple):
    """One XCom. A back end's `deserialize_value` gets one whose value is as it was stored."""

    value: Any
    key: str = RETURN_VALUE
    dag_id: str | None = None
    task_id: str | None = None
    run_id: str | None = None
    map_index: int = -1
    execution_date: datetime | None = None


class _XComQuery(list[StoredXCom]):
    """A list with the methods of the query that Airflow 2's `get_many` returns."""

    def all(self) -> list[StoredXCom]:
        return list(self)

    def first(self) -> StoredXCom | None:
        return self[0] if self else None

    def count(self) -> int:  # type: ignore[override]
        return len(self)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        raise NoDatabase(f"XCom.get_many(...).{name}")


class BaseXCom(metaclass=HasColumns):
    """Reads XComs from inside a task. A back end overrides the two static methods."""

    XCOM_RETURN_KEY = RETURN_VALUE

    @staticmethod
    def serialize_value(value: Any, **where: Any) -> Any:
        """Return what to store. `where` holds the XCom's key, DAG, task, run and map index."""
        return value

    @staticmethod
    def deserialize_value(result: Any) -> Any:
        """Return the value for a task, given in `result.value` what `serialize_value` returned."""
        return result.value

    @classmethod
    def store(cls, value: Any, key: str, ti: TaskInstanceKey) -> Any:
        """Return what to store for a push. `serialize_value` gets only the arguments it takes."""
        where = {"key": key, **ti._asdict()}
        del where["try_number"]
        wanted = inspect.signature(cls.serialize_value).parameters
        if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in wanted.values()):
            where = {name: part for name, part in where.items() if name in wanted}
        stored = cls.serialize_value(value, **where)
        # A back end for Airflow 2 returns JSON in bytes.
        is_json = isinstance(stored, bytes) and stored is not value
        return serialization.decode(stored.decode()) if is_json else stored

    @classmethod
    def load(cls, stored: Any) -> Any:
        """Return the value for a pull, by passing what was stored to `deserialize_value`."""
        return cls.deserialize_value(StoredXCom(stored))

    @classmethod
    def get_value(cls, *, ti_key: TaskInstanceKey, key: str, session: object = None) -> Any:
        """Return the XCom that one task instance pushed under this key, or None."""
        dag_id, task_id, run_id, _, map_index = ti_key
        return cls.get_one(None, key, task_id, dag_id, run_id=run_id, map_index=map_index)

    @classmethod
    def get_one(
        cls,
        execution_date: datetime | None = None,
        key: str | None = None,
        task_id: str | None = None,
        dag_id: str | None = None,
        include_prior_dates: bool = False,
        session: object = None,
        *,
        run_id: str | None = None,
        map_index: int | None = None,
    ) -> Any:
        """Return the newest value that matches, or None."""
        where = {"run_id": run_id, "map_indexes": map_index, "limit": 1}
        found = cls.get_many(execution_date, key, task_id, dag_id, include_prior_dates, **where)
        return found[0].value if found else None

    @classmethod
    def get_all(cls, *, task_id: str, dag_id: str, **where: Any) -> list[Any] | None:
        """Return the values of all of a mapped task's instances."""
        return [x.value for x in cls.get_many(task_ids=task_id, dag_ids=dag_id, **where)] or None

    @classmethod
    def get_many(
        cls,
        execution_date: datetime | None = None,
        key: str | None = None,
        task_ids: str | Iterable[str] | None = None,
        dag_ids: str | Iterable[str] | None = None,
        include_prior_dates: bool = False,
        *,
        map_indexes: Any = None,
        limit: Any = None,
        session: object = None,
        run_id: Any = None,
    ) -> _XComQuery:
        """Return the XComs under one key, newest run first. `dag_ids` defaults to this DAG."""
        context = running_context("XCom")
        if not (execution_date or run_id):
            raise DefinitionError("An XCom is looked up by run_id or execution_date. Give one.")
        dag_ids, key = dag_ids or context.run.dag_id, key or RETURN_VALUE
        runs = DagRun.find(dag_ids, run_id, execution_date)
        if include_prior_dates and (last := runs[-1].logical_date if runs else execution_date):
            runs = DagRun.find(dag_ids, execution_end_date=last)
        tasks = (task_ids,) if isinstance(task_ids, str) else tuple(task_ids or ())
        indexes = (map_indexes,) if isinstance(map_indexes, int) else map_indexes
        found, backend = _XComQuery(), configured_backend()
        for run in reversed(runs):
            request = PullXComs(key, tasks or None, indexes and tuple(indexes), run.id)
            pulled = all_xcoms(context.supervisor, request)
            texts = {(x.task_id, x.map_index): x.value for x in pulled}
            own = context.assignment.task_id, context.assignment.map_index
            is_here = (run.dag_id, run.run_id) == (context.run.dag_id, context.run.run_id)
            is_wanted = own[0] in (tasks or own) and own[1] in (indexes or own)
            if is_here and is_wanted and key in context.xcoms:
                texts[own] = context.xcoms[key]
            found += [
                StoredXCom(
                    backend.load(serialization.decode(text)),
                    *(key, run.dag_id, task_id, run.run_id, index, run.logical_date),
                )
                for (task_id, index), text in texts.items()
            ]
            if limit and len(found) >= limit:
                break
        return _XComQuery(found[:limit])

    @classmethod
    def set(
        cls,
        key: str,
        value: Any,
        *,
        dag_id: str,
        task_id: str,
        run_id: str,
        map_index: int = -1,
        session: object = None,
    ) -> None:
        """Push an XCom of the running task instance. Raise if the ids name any other."""
        ti = running_context("XCom.set")["ti"]
        if (dag_id, task_id, run_id, map_index) != (*ti.key[:3], ti.map_index):
            raise DefinitionError("A task can set only its own XComs. Use ti.xcom_push.")
        ti.xcom_push(key, value)


def configured_backend() -> type[BaseXCom]:
    """Return the class that the setting `[core] xcom_backend` names."""
    return _backend_at(conf.get("core", "xcom_backend"))


@cache
def _backend_at(path: str) -> type[BaseXCom]:
    airflow_compat.install()
    backend = conf.getimport("core", "xcom_backend") or BaseXCom
    if not (isinstance(backend, type) and issubclass(backend, BaseXCom)):
        raise DefinitionError(f"The XCom back end {path} must be a subclass of BaseXCom.")
    return backend
