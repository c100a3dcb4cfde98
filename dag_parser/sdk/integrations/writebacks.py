"""The operators of a writeback. Each delivers once for a run, however often it is tried."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date, time
from typing import Any, Literal, Unpack

import msgspec

from dag_parser.sdk import current
from dag_parser.sdk.binding import Binding
from dag_parser.sdk.context import Context
from dag_parser.sdk.dataframes import frame_of, plain_cell, plain_row
from dag_parser.sdk.definition import checks
from dag_parser.sdk.exceptions import PiFlowFail, TaskFailure
from dag_parser.sdk.integrations.common import library
from dag_parser.sdk.integrations.http.hook import HttpHook
from dag_parser.sdk.stored_values.connections import Connection
from dag_parser.sdk.stored_values.secrets import Secret
from dag_parser.sdk.tasks.arguments import TaskArguments
from dag_parser.sdk.tasks.base_operator import BaseOperator
from dag_parser.sdk.xcom.xcom_arg import or_resolved_later
from dag_parser.spec.access import WritebackTarget
from dag_parser.spec.errors import DefinitionError
from dag_parser.spec.task_requests import BeginDelivery, RecordDelivery


class _Writeback(BaseOperator):
    # These names are long so that they do not clash with those of users' subclasses.
    def _writeback_target(self) -> WritebackTarget:
        raise NotImplementedError

    def _writeback_content(self, context: Context) -> Any:
        raise NotImplementedError

    def _writeback_send(self, content: Any, key: str) -> str:
        """Deliver the content, and return a description of what was delivered."""
        raise NotImplementedError

    def execute(self, context: Context) -> str:
        """Deliver unless an earlier try has, and return the idempotency key."""
        assert current.supervisor
        content = self._writeback_content(context)  # first, since grants may change meanwhile
        try:
            permit = current.supervisor.ask(BeginDelivery(self._writeback_target()))
        except DefinitionError as error:
            raise PiFlowFail(str(error)) from None
        if permit.delivered:
            self.log.info("An earlier try has delivered this, under the key %s.", permit.key)
        else:
            detail = self._writeback_send(content, permit.key)
            self.log.info("Delivered: %s.", detail)
            current.supervisor.ask(RecordDelivery(detail))
        return permit.key


def _not_templated(name: str, value: object) -> str | None:
    """Accept a part of a target, which must be fixed text so that a person can approve it."""
    text = None if value is None else checks.one_line(name, value).strip()
    if text and "{{" in text:
        raise DefinitionError(f"A writeback's {name} cannot be a template: it is what gets armed.")
    return text


def _called(content: Any, context: Context) -> Any:
    return Binding(content).call((), {}, context) if callable(content) else content


def _for_json(value: Any) -> Any:
    if (plain := plain_cell(value)) is not value:
        return plain
    if isinstance(value, date | time):  # a subclass, as the context's dates are
        return value.isoformat()
    if isinstance(value, str):
        return "".join(value)
    if isinstance(value, Mapping):
        return dict(value)
    if (frame := frame_of(value)) is not None:
        return frame.rows(named=True)
    raise checks.wrong("Each value of the payload", value, "JSON, a date or a data frame")


class TableWriteback(_Writeback):
    """Writes `rows` to `table` at `connection_id`, once for each run.

    `rows` is dicts, a data frame, another task's output, or a function that returns those. They
    are appended or, with `mode="upsert"`, matched by `key_columns`.
    """

    template_fields: Sequence[str] = ("rows",)

    def __init__(
        self,
        *,
        rows: Iterable[Any] | Callable[..., Any] | object,
        table: str | None = None,
        connection_id: str | None = None,
        mode: Literal["append", "upsert"] = "append",
        key_columns: str | Iterable[str] = (),
        **kwargs: Unpack[TaskArguments],
    ) -> None:
        super().__init__(**kwargs)
        self.rows, self.table = rows, _not_templated("table", table)
        self.connection_id = _not_templated("connection_id", connection_id)
        self.mode = checks.choice("mode", mode, ("append", "upsert"))
        self.key_columns = checks.names("key_columns", key_columns)
        if bool(self.key_columns) != (self.mode == "upsert"):
            raise DefinitionError("mode='upsert' and key_columns=[...] go together. Give both.")

    def _writeback_target(self) -> WritebackTarget:
        how = f"upsert by {', '.join(self.key_columns)} into" if self.key_columns else "append to"
        return WritebackTarget(self.task_id, "table", self.connection_id, self.table, how)

    def _writeback_content(self, context: Context) -> list[Mapping[str, Any]]:
        rows = _called(self.rows, context)
        if (frame := frame_of(rows)) is not None:
            rows = frame.iter_rows(named=True)
        if isinstance(rows, str | bytes) or not isinstance(rows, Iterable):
            raise checks.wrong("rows", rows, "a list of dicts, or a data frame")
        return [plain_row(row) for row in ([rows] if isinstance(rows, Mapping) else rows)]

    def _writeback_send(self, content: list[Mapping[str, Any]], key: str) -> str:
        library("sqlalchemy", "TableWriteback")
        from dag_parser.sdk.integrations.sql.table_delivery import deliver

        assert self.table and self.connection_id
        is_new = deliver(
            Connection.get(self.connection_id), self.table, content, self.key_columns, key
        )
        return f"{len(content):,} row(s)" + ("" if is_new else ", by an earlier try")


class HttpWriteback(_Writeback):
    """Sends `payload` as JSON, with an `Idempotency-Key`, to `url` or that path on a connection.

    `bearer_secret` names the secret that is sent as a bearer token.
    """

    template_fields: Sequence[str] = ("payload", "headers")

    def __init__(
        self,
        *,
        payload: Any,
        url: str | None = None,
        connection_id: str | None = None,
        method: Literal["POST", "PUT", "PATCH"] = "POST",
        headers: Mapping[str, str] | None = None,
        bearer_secret: str | None = None,
        **kwargs: Unpack[TaskArguments],
    ) -> None:
        super().__init__(**kwargs)
        self.payload, self.url = payload, _not_templated("url", url)
        self.connection_id = _not_templated("connection_id", connection_id)
        self.method = checks.choice("method", method, ("post", "put", "patch")).upper()
        self.headers = or_resolved_later(checks.named_values)("headers", headers)
        self.bearer_secret = _not_templated("bearer_secret", bearer_secret)

    def _writeback_target(self) -> WritebackTarget:
        return WritebackTarget(
            self.task_id, "http", self.connection_id, self.url, self.method, self.bearer_secret
        )

    def _writeback_content(self, context: Context) -> bytes:
        encoder = msgspec.json.Encoder(enc_hook=_for_json, decimal_format="number")
        return encoder.encode(_called(self.payload, context))

    def _writeback_send(self, content: bytes, key: str) -> str:
        headers = {"Content-Type": "application/json"} | self.headers | {"Idempotency-Key": key}
        if self.bearer_secret:
            headers["Authorization"] = f"Bearer {Secret.get(self.bearer_secret)}"
        hook = HttpHook(self.method, self.connection_id)
        # A redirect would lead to a target that nobody armed.
        response = hook.run(self.url, content, headers, allow_redirects=False)
        if not response.is_success:
            raise TaskFailure(f"The endpoint answered {response.status_code}, and took nothing.")
        return f"status {response.status_code}"
