"""Tasks that insert rows into a table."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Unpack

from dag_parser.sdk.context import Context
from dag_parser.sdk.definition import checks
from dag_parser.sdk.integrations.sql.hooks import DbApiHook
from dag_parser.sdk.integrations.sql.operators import BaseSQLOperator, SqlArguments

Sql = str | Sequence[str]


class InsertArguments(SqlArguments, total=False):
    """The keywords of the tasks that insert rows."""

    rows_processor: Callable[..., Iterable[Any]] | None
    preoperator: Sql | None
    postoperator: Sql | None
    insert_args: Mapping[str, Any] | None


class _InsertOperator(BaseSQLOperator):
    template_fields: Sequence[str] = (
        *("preoperator", "postoperator", "insert_args"),
        *BaseSQLOperator.template_fields,
    )

    def __init__(
        self,
        *,
        rows_processor: Callable[..., Iterable[Any]] | None = None,
        preoperator: Sql | None = None,
        postoperator: Sql | None = None,
        insert_args: Mapping[str, Any] | None = None,
        **kwargs: Unpack[SqlArguments],
    ) -> None:
        super().__init__(**kwargs)
        self.rows_processor = rows_processor
        self.preoperator, self.postoperator = preoperator, postoperator
        self.insert_args = checks.named_values("insert_args", insert_args)

    def _insert_(self, table: str, rows: Iterable[Any], context: Context, **options: Any) -> None:
        if self.rows_processor:
            rows = self.rows_processor(rows, **context)
        with self._database_() as hook:
            if self.preoperator:
                hook.run(self.preoperator)
            hook.insert_rows(table, rows, **options | self.insert_args)
            if self.postoperator:
                hook.run(self.postoperator)


class SQLInsertRowsOperator(_InsertOperator):
    """Inserts `rows` into `table_name`, between the SQL of `preoperator` and `postoperator`."""

    template_fields: Sequence[str] = (
        *("table_name", "schema", "columns", "rows"),
        *_InsertOperator.template_fields,
    )

    def __init__(
        self,
        *,
        table_name: str,
        schema: str | None = None,
        columns: Sequence[str] | None = None,
        ignored_columns: Iterable[str] | None = None,
        rows: Any = None,
        **kwargs: Unpack[InsertArguments],
    ) -> None:
        super().__init__(**kwargs)
        self.table_name, self.schema, self.rows = table_name, schema, rows
        self.columns, self.ignored_columns = columns, set(ignored_columns or ())

    def execute(self, context: Context) -> None:
        table = ".".join(filter(None, (self.schema, self.table_name)))
        columns = [name for name in self.columns or () if name not in self.ignored_columns]
        self._insert_(table, self.rows or (), context, target_fields=columns)


class GenericTransfer(_InsertOperator):
    """Inserts what `sql` selects on one connection into a table on another."""

    template_fields: Sequence[str] = (
        *("sql", "destination_table", "source_conn_id"),
        *_InsertOperator.template_fields,
    )

    def __init__(
        self,
        *,
        sql: Sql,
        destination_table: str,
        source_conn_id: str,
        destination_conn_id: str,
        source_hook_params: Mapping[str, Any] | None = None,
        destination_hook_params: Mapping[str, Any] | None = None,
        **kwargs: Unpack[InsertArguments],
    ) -> None:
        kwargs.update(
            {"connection_id": destination_conn_id, "hook_params": destination_hook_params}
        )
        super().__init__(**kwargs)
        self.sql, self.destination_table = sql, destination_table
        self.source_conn_id = source_conn_id
        self.source_hook_params = checks.named_values("source_hook_params", source_hook_params)

    def execute(self, context: Context) -> None:
        source = DbApiHook(self.source_conn_id, **self.source_hook_params)
        source._plain_rows_ = True
        queries = [self.sql] if isinstance(self.sql, str) else self.sql
        rows = [row for query in queries for row in source.get_records(query) or ()]
        self._insert_(self.destination_table, rows, context)
