"""What the SDK exports of this package."""

from dag_parser.dynamic.services.base_notifier import BaseNotifier
from dag_parser.dynamic.services.http_hook import HttpHook
from dag_parser.dynamic.services.http_operators import HttpOperator, HttpSensor
from dag_parser.dynamic.services.interpreters import (
    ExternalPythonOperator,
    PythonVirtualenvOperator,
)
from dag_parser.dynamic.services.notifiers import (
    HttpNotifier,
    SlackWebhookNotifier,
    SmtpNotifier,
)
from dag_parser.dynamic.services.object_storage import ObjectStoragePath
from dag_parser.dynamic.services.slack import SlackWebhookHook, SlackWebhookOperator
from dag_parser.dynamic.services.smtp import EmailOperator, SmtpHook, send_email
from dag_parser.dynamic.services.sql_checks import (
    BranchSQLOperator,
    SQLCheckOperator,
    SQLColumnCheckOperator,
    SQLIntervalCheckOperator,
    SQLTableCheckOperator,
    SQLThresholdCheckOperator,
    SQLValueCheckOperator,
)
from dag_parser.dynamic.services.sql_hooks import (
    DbApiHook,
    MySqlHook,
    PostgresHook,
    SqliteHook,
    fetch_all_handler,
    fetch_one_handler,
)
from dag_parser.dynamic.services.sql_operators import (
    BaseSQLOperator,
    MySqlOperator,
    PostgresOperator,
    SQLExecuteQueryOperator,
    SqliteOperator,
    SqlSensor,
)
from dag_parser.dynamic.services.vendor_operators import (
    DatabricksSubmitRunOperator,
    GCSToBigQueryOperator,
    RedshiftOperator,
    S3ToRedshiftOperator,
    SlackAPIPostOperator,
    SnowflakeOperator,
    SSHOperator,
)
from dag_parser.dynamic.services.writebacks import HttpWriteback, TableWriteback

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
