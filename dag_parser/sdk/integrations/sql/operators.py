"""Tasks that run SQL, or wait for it to find something."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, ClassVar, Unpack

from dag_parser.sdk.context import Context
from dag_parser.sdk.definition import checks
from dag_parser.sdk.exceptions import PiFlowFail, TaskFailure
from dag_parser.sdk.integrations.sql.hooks import (
    DbApiHook,
    Handler,
    MySqlHook,
    PostgresHook,
    SqliteHook,
    fetch_all_handler,
)
from dag_parser.sdk.sensors.base import BaseSensorOperator, SensorArguments, SensorFailure
from dag_parser.sdk.tasks.arguments import TaskArguments
from dag_parser.sdk.tasks.base_operator import BaseOperator
from dag_parser.sdk.xcom.xcom_arg import or_resolved_later
from dag_parser.spec.errors import DefinitionError

if TYPE_CHECKING:
    from dag_parser.sdk.integrations.sql.statements import Parameters


class SqlArguments(TaskArguments, total=False):
    """The keywords of every SQL task."""

    conn_id: str | None
    connection_id: str | None
    postgres_conn_id: str | None
    sqlite_conn_id: str | None
    mysql_conn_id: str | None
    database: str | None
    hook_params: Mapping[str, Any] | None
    retry_on_failure: bool


class SqlSensorArguments(SqlArguments, SensorArguments, total=False):
    """The keywords that `SqlSensor` passes to its base classes."""


class BaseSQLOperator(BaseOperator):
    """The base of the tasks that use the database of `conn_id`. `get_db_hook` gives its hook.

    `hook_params` go to the hook. With `retry_on_failure=False`, a failed check is not retried.
    """

    template_fields: Sequence[str] = ("conn_id", "database", "hook_params")
    template_ext: Sequence[str] = (".sql", ".hql")
    _text_fields_ = ("sql", "conn_id", "database")
    _hook_class_: ClassVar[type[DbApiHook]] = DbApiHook

    def __init__(
        self,
        *,
        conn_id: str | None = None,
        connection_id: str | None = None,
        postgres_conn_id: str | None = None,
        sqlite_conn_id: str | None = None,
        mysql_conn_id: str | None = None,
        database: str | None = None,
        hook_params: Mapping[str, Any] | None = None,
        retry_on_failure: bool = True,
        **kwargs: Unpack[TaskArguments],
    ) -> None:
        super().__init__(**kwargs)
        hook = self._hook_class_
        by_kind = {
            "postgres_conn_id": postgres_conn_id,
            "sqlite_conn_id": sqlite_conn_id,
            "mysql_conn_id": mysql_conn_id,
        }
        # `default_args` may name several, so the one for this kind of database comes first.
        names = by_kind.get(hook.conn_name_attr), connection_id, conn_id, hook.default_conn_name
        self.conn_id = next(filter(None, (*names, *by_kind.values())), None)
        self.database = database
        self.hook_params = or_resolved_later(checks.named_values)("hook_params", hook_params)
        self.retry_on_failure = checks.flag("retry_on_failure", retry_on_failure)

    def get_db_hook(self) -> DbApiHook:
        """Return a new hook for `conn_id`, which is a `PostgresHook` for a Postgres connection."""
        if not self.conn_id:
            raise DefinitionError(f"{type(self).__name__} needs conn_id, a connection's id.")
        kind, hook = DbApiHook.get_connection(self.conn_id).conn_type, self._hook_class_
        hook = PostgresHook if kind in ("postgres", "postgresql") else hook
        return hook(self.conn_id, **{"database": self.database, **self.hook_params})

    @contextmanager
    def _database_(self, plain_rows: bool = True) -> Iterator[DbApiHook]:
        hook = self.get_db_hook()
        hook._plain_rows_ = plain_rows
        driver_error = hook.driver_error
        try:
            yield hook
        except driver_error as error:
            raise TaskFailure(f"{type(error).__name__}: {error}") from None

    def _failure_(self, message: str) -> Exception:
        return (TaskFailure if self.retry_on_failure else PiFlowFail)(message)


class SQLExecuteQueryOperator(BaseSQLOperator):
    """Runs `sql`: a text, a `.sql` file or a list of them. The last rows are its XCom.

    `parameters` are bound. `autocommit`, `handler` and the like are those of `DbApiHook.run`.
    For example: `SQLExecuteQueryOperator(task_id="load", conn_id="warehouse", sql="load.sql")`.
    """

    template_fields: Sequence[str] = ("sql", "parameters", *BaseSQLOperator.template_fields)

    def __init__(
        self,
        *,
        sql: str | Iterable[str],
        parameters: Parameters = None,
        autocommit: bool = False,
        handler: Handler | None = fetch_all_handler,
        output_processor: Callable[[list[Any], list[Any]], Any] | None = None,
        split_statements: bool | None = None,
        return_last: bool = True,
        show_return_value_in_logs: bool = False,
        requires_result_fetch: bool = False,
        **kwargs: Unpack[SqlArguments],
    ) -> None:
        super().__init__(**kwargs)
        self.sql, self.parameters = sql, parameters
        self.autocommit = checks.flag("autocommit", autocommit)
        self.handler, self.output_processor = handler, output_processor
        self.split_statements, self.return_last = split_statements, return_last
        self.show_return_value_in_logs = show_return_value_in_logs
        self.requires_result_fetch = requires_result_fetch

    def execute(self, context: Context) -> Any:
        handler = self.handler if self.do_xcom_push or self.requires_result_fetch else None
        shape = self.split_statements, self.return_last
        with self._database_(plain_rows=False) as hook:
            found = hook.run(self.sql, self.autocommit, self.parameters, handler, *shape)
        if handler and self.output_processor:
            single = hook.gives_one_result(self.sql, *shape)
            found = self.output_processor([found] if single else found, hook.descriptions)
            found = found[-1] if single else found
        if self.show_return_value_in_logs:
            self.log.info("Returned: %s", found)
        return as_lists(found)


def as_lists(rows: Any) -> Any:
    """Return the rows as plain JSON lists, which is also how `xcoms` shows them."""
    return [as_lists(row) for row in rows] if isinstance(rows, list | tuple) else rows


class PostgresOperator(SQLExecuteQueryOperator):
    """A `SQLExecuteQueryOperator` whose connection is `postgres_default` by default."""

    _hook_class_ = PostgresHook

    def __init__(
        self, *, runtime_parameters: Mapping[str, Any] | None = None, **kwargs: Any
    ) -> None:
        """Take the session's settings as `runtime_parameters`, such as `statement_timeout`."""
        super().__init__(**kwargs)
        self.runtime_parameters = checks.named_values("runtime_parameters", runtime_parameters)

    def get_db_hook(self) -> DbApiHook:
        """Return a new hook whose sessions start with the settings in `runtime_parameters`."""
        hook = super().get_db_hook()
        for name, value in self.runtime_parameters.items():
            setting = f"{name}={value}".replace("\\", "\\\\").replace(" ", "\\ ")
            hook.options = f"{hook.options or ''} -c {setting}".lstrip()
        return hook


class SqliteOperator(SQLExecuteQueryOperator):
    """A `SQLExecuteQueryOperator` whose connection is `sqlite_default` by default."""

    _hook_class_ = SqliteHook


class MySqlOperator(SQLExecuteQueryOperator):
    """A `SQLExecuteQueryOperator` whose connection is `mysql_default` by default."""

    _hook_class_ = MySqlHook


class SqlSensor(BaseSQLOperator, BaseSensorOperator):
    """Waits until the first cell that `sql` selects is not 0, "0", "" or NULL.

    `selector` picks another value from the row, and `success` and `failure` are tests of the value.
    With `fail_on_empty`, a query that finds no row fails the task.
    """

    template_fields: Sequence[str] = SQLExecuteQueryOperator.template_fields
    keeps_state = False
    _waiting_for_ = "its query to find something"

    def __init__(
        self,
        *,
        sql: str,
        parameters: Parameters = None,
        success: Callable[[Any], object] | None = None,
        failure: Callable[[Any], object] | None = None,
        selector: Callable[[Any], Any] | None = None,
        fail_on_empty: bool = False,
        **kwargs: Unpack[SqlSensorArguments],
    ) -> None:
        BaseSQLOperator.__init__(self, **kwargs)  # type: ignore[misc]
        for name, given in {"success": success, "failure": failure, "selector": selector}.items():
            if given is not None and not callable(given):
                raise checks.wrong(name, given, "a function")
        self.sql, self.parameters = sql, parameters
        self.success, self.failure, self.selector = success, failure, selector
        self.fail_on_empty = checks.flag("fail_on_empty", fail_on_empty)

    def poke(self, context: Context) -> bool:
        with self._database_(plain_rows=not self.selector) as hook:
            row = hook.get_first(self.sql, self.parameters)
        if not row:
            if self.fail_on_empty:
                raise SensorFailure("The query found no row, and fail_on_empty is set.")
            return False
        value = self.selector(row) if self.selector else row[0]
        if self.failure and self.failure(value):
            raise SensorFailure(f"The query found {value!r}, which counts as a failure.")
        return bool(self.success(value) if self.success else value and value != "0")
