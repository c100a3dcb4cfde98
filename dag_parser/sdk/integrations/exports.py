"""The SDK's public names for outside systems. `dag_parser.dynamic` loads them on first use."""

from dag_parser.sdk.callbacks.base_notifier import BaseNotifier
from dag_parser.sdk.callbacks.notifiers import HttpNotifier, SlackWebhookNotifier, SmtpNotifier
from dag_parser.sdk.integrations.http.hook import HttpHook
from dag_parser.sdk.integrations.http.operators import HttpOperator, HttpSensor
from dag_parser.sdk.integrations.slack import SlackWebhookHook, SlackWebhookOperator
from dag_parser.sdk.integrations.smtp import EmailOperator, SmtpHook, send_email
from dag_parser.sdk.integrations.sql.check_operators import (
    BranchSQLOperator,
    SQLCheckOperator,
    SQLColumnCheckOperator,
    SQLIntervalCheckOperator,
    SQLTableCheckOperator,
    SQLThresholdCheckOperator,
    SQLValueCheckOperator,
)
from dag_parser.sdk.integrations.sql.hooks import (
    DbApiHook,
    MySqlHook,
    PostgresHook,
    SqliteHook,
    fetch_all_handler,
    fetch_one_handler,
)
from dag_parser.sdk.integrations.sql.operators import (
    BaseSQLOperator,
    MySqlOperator,
    PostgresOperator,
    SQLExecuteQueryOperator,
    SqliteOperator,
    SqlSensor,
)
from dag_parser.sdk.integrations.vendor_operators import (
    DatabricksSubmitRunOperator,
    GCSToBigQueryOperator,
    RedshiftOperator,
    S3ToRedshiftOperator,
    SlackAPIPostOperator,
    SnowflakeOperator,
    SSHOperator,
)
from dag_parser.sdk.integrations.writebacks import HttpWriteback, TableWriteback
from dag_parser.sdk.object_storage.lazy_path import ObjectStoragePath
from dag_parser.sdk.operators.external_python.operators import (
    ExternalPythonOperator,
    PythonVirtualenvOperator,
)

SimpleHttpOperator = HttpOperator
send_http_notification = HttpNotifier
send_slack_webhook_notification = SlackWebhookNotifier
send_smtp_notification = SmtpNotifier

__all__ = [
    "BaseNotifier",
    "BaseSQLOperator",
    "BranchSQLOperator",
    "DatabricksSubmitRunOperator",
    "DbApiHook",
    "EmailOperator",
    "ExternalPythonOperator",
    "GCSToBigQueryOperator",
    "HttpHook",
    "HttpNotifier",
    "HttpOperator",
    "HttpSensor",
    "HttpWriteback",
    "MySqlHook",
    "MySqlOperator",
    "ObjectStoragePath",
    "PostgresHook",
    "PostgresOperator",
    "PythonVirtualenvOperator",
    "RedshiftOperator",
    "S3ToRedshiftOperator",
    "SQLCheckOperator",
    "SQLColumnCheckOperator",
    "SQLExecuteQueryOperator",
    "SQLIntervalCheckOperator",
    "SQLTableCheckOperator",
    "SQLThresholdCheckOperator",
    "SQLValueCheckOperator",
    "SSHOperator",
    "SimpleHttpOperator",
    "SlackAPIPostOperator",
    "SlackWebhookHook",
    "SlackWebhookNotifier",
    "SlackWebhookOperator",
    "SmtpHook",
    "SmtpNotifier",
    "SnowflakeOperator",
    "SqlSensor",
    "SqliteHook",
    "SqliteOperator",
    "TableWriteback",
    "fetch_all_handler",
    "fetch_one_handler",
    "send_email",
    "send_http_notification",
    "send_slack_webhook_notification",
    "send_smtp_notification",
]
