"""Maestro-Pi's operators for vendors' services. Each passes its arguments to Airflow's provider."""

import json
import os
import re
import shlex
import time
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Unpack

from dag_parser.sdk.context import Context
from dag_parser.sdk.definition import checks
from dag_parser.sdk.definition.checks import Duration
from dag_parser.sdk.definition.collector import record_missing_package
from dag_parser.sdk.extension_points import from_provider
from dag_parser.sdk.integrations.http.hook import is_url
from dag_parser.sdk.integrations.slack import SlackWebhookHook
from dag_parser.sdk.integrations.sql.hooks import fetch_all_handler
from dag_parser.sdk.integrations.sql.operators import as_lists
from dag_parser.sdk.stored_values.connections import Connection
from dag_parser.sdk.tasks.arguments import TaskArguments
from dag_parser.sdk.tasks.base_operator import BaseOperator
from dag_parser.spec.errors import DefinitionError

if TYPE_CHECKING:
    from dag_parser.sdk.integrations.sql.statements import Parameters

# For each kind of Databricks task, the keys of what it runs and of its parameters.
_DATABRICKS_TASKS = {
    "notebook_task": ("notebook_path", "base_parameters"),
    "spark_python_task": ("python_file", "parameters"),
    "spark_jar_task": ("main_class_name", "parameters"),
}


class _VendorOperator(BaseOperator):
    """An operator that imports its provider only as it runs. If that is missing, ingest warns."""

    _provider_: ClassVar[str]
    _delegate_: BaseOperator | None = None

    def __init__(self, **kwargs: Unpack[TaskArguments]) -> None:
        from importlib.metadata import distributions

        super().__init__(**kwargs)
        package = f"apache-airflow-providers-{self._provider_}"
        if not any(distributions(name=package)):
            record_missing_package(package, type(self).__name__)

    def _import_(self, module: str, name: str) -> Any:
        return from_provider(f"{self._provider_}.{module}", name)

    def _execute_as_(self, module: str, name: str, context: Context, **arguments: Any) -> Any:
        """Run the provider's operator in this task's place."""
        operator = self._import_(module, name)
        with self._standing_in_():
            delegate = operator(task_id=self.task_id, do_xcom_push=self.do_xcom_push, **arguments)
        self._delegate_ = delegate
        return delegate.execute(context)

    def on_kill(self) -> None:
        if self._delegate_:
            self._delegate_.on_kill()


def _given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


class _WarehouseOperator(_VendorOperator):
    template_fields: Sequence[str] = ("sql", "parameters", "connection_id")
    template_ext: Sequence[str] = (".sql",)
    _text_fields_ = ("sql", "connection_id")

    def __init__(
        self,
        *,
        sql: str | Iterable[str],
        parameters: "Parameters" = None,
        connection_id: str | None = None,
        **kwargs: Unpack[TaskArguments],
    ) -> None:
        super().__init__(**kwargs)
        self.sql, self.parameters, self.connection_id = sql, parameters, connection_id

    def _run_(self, hook: Any, sql: str | Iterable[str], parameters: "Parameters") -> Any:
        handler = fetch_all_handler if self.do_xcom_push else None
        return as_lists(
            hook.run(sql, parameters=parameters, handler=handler, split_statements=True)
        )


class SnowflakeOperator(_WarehouseOperator):
    """Runs `sql` with `parameters` on Snowflake. The last statement's rows are its XCom."""

    _provider_ = "snowflake"

    def execute(self, context: Context) -> Any:
        hook = self._import_("hooks.snowflake", "SnowflakeHook")
        return self._run_(
            hook(**_given(snowflake_conn_id=self.connection_id)), self.sql, self.parameters
        )


class RedshiftOperator(_WarehouseOperator):
    """Runs `sql` with `parameters` on Redshift. The last statement's rows are its XCom."""

    _provider_ = "amazon"

    def execute(self, context: Context) -> Any:
        from dag_parser.sdk.integrations.sql.statements import statements

        hook = self._import_("aws.hooks.redshift_sql", "RedshiftSQLHook")
        sql, values = self.sql, self.parameters
        if isinstance(sql, str) and values:  # the driver knows only %s
            for statement in statements(sql, values, "postgresql", "format", whole=True):
                sql, values = statement.text, statement.values
        return self._run_(hook(**_given(redshift_conn_id=self.connection_id)), sql, values)


class SSHOperator(_VendorOperator):
    """Runs `command` with `environment` on the connection's host. What it prints is its XCom."""

    template_fields: Sequence[str] = ("command", "environment", "connection_id")
    _text_fields_ = ("command", "connection_id")
    _provider_ = "ssh"

    def __init__(
        self,
        *,
        command: str,
        environment: Mapping[str, Any] | None = None,
        connection_id: str = "ssh_default",
        **kwargs: Unpack[TaskArguments],
    ) -> None:
        super().__init__(**kwargs)
        self.command, self.environment, self.connection_id = command, environment, connection_id

    def execute(self, context: Context) -> str:
        from base64 import b64decode

        # Set the variables in the shell, since a server drops any that its AcceptEnv does not list.
        exports = ""
        for name, value in checks.named_values("environment", self.environment).items():
            if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
                raise checks.wrong("Each key of environment", name, "a shell variable's name")
            exports += f"export {name}={shlex.quote(str(value))}; "
        output = self._execute_as_(
            "operators.ssh",
            "SSHOperator",
            context,
            ssh_conn_id=self.connection_id,
            command=exports + self.command,
            cmd_timeout=None,  # not the provider's 10 s of silence: execution_timeout is the limit
        )
        printed = b64decode(output) if isinstance(output, str) else output
        return printed.decode(errors="replace").rstrip("\r\n")


class SlackAPIPostOperator(BaseOperator):
    """Posts `text` to `channel`. A connection with a token, not a webhook, needs the provider."""

    template_fields: Sequence[str] = ("text", "channel", "connection_id")
    _text_fields_ = template_fields

    def __init__(
        self,
        *,
        text: str,
        channel: str | None = None,
        unfurl_links: bool | None = None,
        connection_id: str | None = None,
        slack_conn_id: str | None = None,
        **kwargs: Unpack[TaskArguments],
    ) -> None:
        super().__init__(**kwargs)
        self.text, self.channel = text, channel
        self.unfurl_links = checks.optional(checks.flag)("unfurl_links", unfurl_links)
        self.connection_id = slack_conn_id or connection_id or "slack_default"

    def execute(self, context: Context) -> None:
        message = _given(text=self.text, channel=self.channel, unfurl_links=self.unfurl_links)
        connection = Connection.get(self.connection_id)
        secret = (connection.password or "").strip()
        if not secret or is_url(secret) or "/" in secret or connection.conn_type == "slackwebhook":
            SlackWebhookHook(slack_webhook_conn_id=self.connection_id).send_dict(message)
        else:
            hook = from_provider("slack.hooks.slack", "SlackHook")
            hook(slack_conn_id=self.connection_id).call("chat.postMessage", json=message)


class S3ToRedshiftOperator(_VendorOperator):
    """Has Redshift copy files from S3, as `iam_role` or with the keys of `s3_conn_id`.

    `truncate` empties the table first, in one transaction with the copy.
    """

    template_fields: Sequence[str] = (
        *("s3_bucket", "s3_key", "schema", "table", "copy_options", "iam_role", "region"),
        *("redshift_conn_id", "s3_conn_id"),
    )
    _text_fields_ = template_fields
    _provider_ = "amazon"

    def __init__(
        self,
        *,
        s3_bucket: str,
        s3_key: str,
        table: str,
        schema: str | None = None,
        redshift_conn_id: str | None = None,
        connection_id: str | None = None,
        s3_conn_id: str | None = None,
        iam_role: str | None = None,
        region: str | None = None,
        copy_options: str = "",
        truncate: bool = False,
        **kwargs: Unpack[TaskArguments],
    ) -> None:
        super().__init__(**kwargs)
        if s3_conn_id and iam_role:
            raise DefinitionError("s3_conn_id and iam_role both say how to read S3. Keep one.")
        self.s3_bucket, self.s3_key, self.schema, self.table = s3_bucket, s3_key, schema, table
        self.redshift_conn_id = redshift_conn_id or connection_id or "redshift_default"
        self.s3_conn_id, self.iam_role, self.region = s3_conn_id, iam_role, region
        self.copy_options, self.truncate = copy_options, checks.flag("truncate", truncate)

    def execute(self, context: Context) -> None:
        aws_conn_id, options = self.s3_conn_id, [checks.text("copy_options", self.copy_options)]
        if self.iam_role:  # the provider reads a role only from a connection
            aws_conn_id, extra = "dagbeat_iam_role", {"role_arn": _escaped(self.iam_role)}
            connection = json.dumps({"conn_type": "aws", "extra": extra})
            os.environ[f"AIRFLOW_CONN_{aws_conn_id.upper()}"] = connection
        if self.region:
            options.insert(0, f"REGION '{_escaped(self.region)}'")
        self._execute_as_(
            "aws.transfers.s3_to_redshift",
            "S3ToRedshiftOperator",
            context,
            redshift_conn_id=self.redshift_conn_id,
            s3_bucket=_escaped(self.s3_bucket),
            s3_key=_escaped(self.s3_key),
            schema=self.schema,
            table=self.table,
            copy_options=options,
            method="REPLACE" if self.truncate else "APPEND",
            **_given(aws_conn_id=aws_conn_id),
        )


def _escaped(text: str) -> str:
    """Escape text for a string in Redshift's SQL, since the provider does not."""
    return text.replace("\\", "\\\\").replace("'", "''")


class GCSToBigQueryOperator(_VendorOperator):
    """Has BigQuery load `source_object` from Cloud Storage, and waits. The job's id is its XCom.

    The schema is `schema_fields`, or else is detected.
    """

    template_fields: Sequence[str] = (
        *("source_bucket", "source_object", "schema_fields", "bigquery_conn_id"),
        *("destination_project", "destination_dataset", "destination_table"),
    )
    _text_fields_ = ("source_bucket", "destination_dataset", "destination_table")
    _provider_ = "google"
    _job_: Any = None

    def __init__(
        self,
        *,
        source_bucket: str,
        source_object: str | Sequence[str],
        destination_dataset: str,
        destination_table: str,
        destination_project: str | None = None,
        bigquery_conn_id: str | None = None,
        connection_id: str | None = None,
        source_format: str = "CSV",
        write_disposition: str = "WRITE_EMPTY",
        autodetect: bool | None = None,
        schema_fields: Sequence[Mapping[str, Any]] | None = None,
        poll_interval: Duration = 5,
        **kwargs: Unpack[TaskArguments],
    ) -> None:
        super().__init__(**kwargs)
        self.source_bucket, self.source_object = source_bucket, source_object
        self.destination_project = destination_project
        self.destination_dataset = destination_dataset
        self.destination_table, self.schema_fields = destination_table, schema_fields
        self.bigquery_conn_id = bigquery_conn_id or connection_id or "google_cloud_default"
        self.source_format = checks.text("source_format", source_format).upper()
        self.write_disposition = checks.text("write_disposition", write_disposition).upper()
        self.autodetect = checks.optional(checks.flag)("autodetect", autodetect)
        self.poll_interval = checks.seconds("poll_interval", poll_interval)

    def execute(self, context: Context) -> str:
        hook = self._import_("cloud.hooks.bigquery", "BigQueryHook")
        hook = hook(gcp_conn_id=self.bigquery_conn_id, use_legacy_sql=False)
        names = [self.source_object] if isinstance(self.source_object, str) else self.source_object
        load = _given(
            sourceUris=[f"gs://{self.source_bucket}/{name}" for name in names],
            destinationTable={
                "projectId": self.destination_project or hook.project_id,
                "datasetId": self.destination_dataset,
                "tableId": self.destination_table,
            },
            sourceFormat=self.source_format,
            writeDisposition=self.write_disposition,
            autodetect=not self.schema_fields if self.autodetect is None else self.autodetect,
            schema={"fields": self.schema_fields} if self.schema_fields else None,
        )
        project = hook.project_id or self.destination_project
        self._job_ = hook.insert_job(configuration={"load": load}, project_id=project, nowait=True)
        while not self._job_.done():
            time.sleep(self.poll_interval)
        self._job_.result()  # raises the job's error
        return str(self._job_.job_id)

    def on_kill(self) -> None:
        """Cancel the BigQuery job, if it has been started."""
        if self._job_:
            self._job_.cancel()


class DatabricksSubmitRunOperator(_VendorOperator):
    """Submits one run to Databricks, and waits. Its `run_id` and `run_page_url` are XComs.

    For a `spark_python_task`, `notebook_path` is the file and `base_parameters` a list. For a
    `spark_jar_task` they are the main class and a list.
    """

    template_fields: Sequence[str] = (
        *("notebook_path", "base_parameters", "cluster_id", "new_cluster"),
        *("idempotency_token", "connection_id"),
    )
    _text_fields_ = ("notebook_path", "cluster_id", "idempotency_token")
    _provider_ = "databricks"

    def __init__(
        self,
        *,
        notebook_path: str,
        task_type: str = "notebook_task",
        base_parameters: Mapping[str, Any] | Sequence[str] | None = None,
        cluster_id: str | None = None,
        new_cluster: Mapping[str, Any] | None = None,
        poll_interval: Duration = 30,
        idempotency_token: str | None = None,
        connection_id: str = "databricks_default",
        **kwargs: Unpack[TaskArguments],
    ) -> None:
        super().__init__(**kwargs)
        if cluster_id and new_cluster:
            raise DefinitionError("cluster_id and new_cluster both say where to run. Keep one.")
        # `task_type` is every operator's own name for its class.
        self.run_type = checks.choice("task_type", task_type, tuple(_DATABRICKS_TASKS))
        self.notebook_path, self.base_parameters = notebook_path, base_parameters
        self.cluster_id, self.new_cluster = cluster_id, new_cluster
        self.idempotency_token, self.connection_id = idempotency_token, connection_id
        self.poll_interval = checks.seconds("poll_interval", poll_interval)

    def execute(self, context: Context) -> None:
        what, parameters = _DATABRICKS_TASKS[self.run_type]
        self._execute_as_(
            "operators.databricks",
            "DatabricksSubmitRunOperator",
            context,
            databricks_conn_id=self.connection_id,
            json={
                self.run_type: _given(
                    **{what: self.notebook_path, parameters: self.base_parameters}
                )
            },
            existing_cluster_id=self.cluster_id,
            new_cluster=self.new_cluster,
            idempotency_token=self.idempotency_token,
            polling_period_seconds=self.poll_interval,
            deferrable=False,
        )
