"""Stand-ins for the columns of Airflow's tables, such as `DagRun.run_id`.

They let a file that queries Airflow's metadata database load. The query fails only when it runs.
"""

from abc import ABCMeta
from typing import Any, NoReturn

from dag_parser.sdk.exceptions import PiFlowFail, TaskFailure

NO_DATABASE = (
    "That reaches into Airflow's metadata database, which dagbeat does not have. Use the task's "
    "context (ti, dag_run), DagRun.find, XCom.get_one, Variable and Connection, or the `dagbeat` "
    "command with --json. `dagbeat db prune` deletes old history."
)
# The columns of Airflow's tables for runs, task instances, XComs, variables and connections.
_COLUMNS = frozenset(
    """
    id key val value description conn_id conn_type host dag_id task_id run_id map_index state
    run_type execution_date logical_date start_date end_date data_interval_start data_interval_end
    external_trigger try_number timestamp queued_at queued_dttm updated_at conf pool queue
    dag_run_id run_after
    """.split()  # noqa: SIM905
)


class NoDatabase(TaskFailure, PiFlowFail):
    """A task has queried Airflow's metadata database. No retry can succeed."""

    def __init__(self, what: str) -> None:
        super().__init__(f"{what} is not supported. {NO_DATABASE}")


class Column:
    """A column of one of Airflow's tables, or any expression that is built from one."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __clause_element__(self) -> NoReturn:
        """Fail the query. SQLAlchemy calls this on whatever goes into a statement."""
        raise NoDatabase(f"A query of {self._name}")

    def __getattr__(self, name: str) -> "Column":
        if name.startswith("_") or name == "is_clause_element":
            raise AttributeError(name)
        return self

    def __call__(self, *arguments: object, **options: object) -> "Column":
        """Return this column, so that an expression such as `DagRun.state.in_(...)` loads."""
        return self

    __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = __call__  # type: ignore[assignment]
    __and__ = __or__ = __invert__ = __add__ = __sub__ = __call__
    __hash__ = object.__hash__

    def __repr__(self) -> str:
        return self._name


class HasColumns(ABCMeta):
    """The metaclass of a class that is a table in Airflow, so that `DagRun.run_id` is a column."""

    def __getattr__(cls, name: str) -> Any:
        if name in _COLUMNS:
            return Column(f"{cls.__name__}.{name}")
        raise AttributeError(f"type object {cls.__name__!r} has no attribute {name!r}")

    def __clause_element__(cls) -> NoReturn:
        raise NoDatabase(f"A query of {cls.__name__}")
