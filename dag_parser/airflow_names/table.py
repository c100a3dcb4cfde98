"""Which of Airflow's modules hold which names. Paths are below `airflow`, and `.` is that itself.

Every file may use every version's paths: its dialect decides meaning, and never what it imports.
"""

SDK = "dag_parser.dynamic"
_HERE = "dag_parser.airflow_names"


def _standard(kind: str, module: str, *older: str) -> str:
    """A module of the standard provider, where Airflow 2 had it, and under its 1.10 names."""
    return " ".join([f"providers.standard.{kind}.{module}", f"{kind}.{module}", *older])


_ASSETS = "Asset AssetAlias AssetAll AssetAny"
_DATASETS = "Dataset DatasetAlias DatasetAll DatasetAny"
_DECORATORS = "dag task task_group setup teardown"
_CHAINS = "chain chain_linear cross_downstream"
_TRIGGER_TIMETABLES = "CronTriggerTimetable DeltaTriggerTimetable MultipleCronTriggerTimetable"
_INTERVAL_TIMETABLES = "CronDataIntervalTimetable DeltaDataIntervalTimetable"
_EXCEPTIONS = """
    AirflowException AirflowFailException AirflowSkipException AirflowNotFoundException
    AirflowSensorTimeout AirflowTaskTimeout AirflowTaskTerminated AirflowRescheduleException
    AirflowBadRequest AirflowConfigException AirflowOptionalProviderFeatureException
    AirflowClusterPolicyViolation AirflowTimetableInvalid AirflowDagCycleException
    DagNotFound DagRunNotFound DagRunAlreadyExists TaskNotFound TaskInstanceNotFound XComNotFound
    DuplicateTaskIdFound ParamValidationError TaskDeferred TaskDeferralError TaskDeferralTimeout
    AirflowProviderDeprecationWarning RemovedInAirflow3Warning RemovedInAirflow4Warning
"""
_TASK_SDK = f"""
    DAG {_DECORATORS} {_ASSETS} {_CHAINS} asset Metadata BaseOperator BaseSensorOperator
    PokeReturnValue BaseBranchOperator BranchMixIn SkipMixin BaseHook BaseNotifier BaseOperatorLink
    Connection Variable Context Param ParamsDict TaskGroup XComArg Label EdgeModifier TaskInstance
    TriggerRule WeightRule DagRunState TaskInstanceState ObjectStoragePath conf literal
    get_current_context get_parsing_context
"""
_SQL_CHECKS = "SQLCheckOperator SQLValueCheckOperator SQLThresholdCheckOperator"
_VERSION_FLAGS = " ".join(
    f"AIRFLOW_V_{version}_PLUS" for version in ("2_10", "3_0", "3_1", "3_2", "3_3", "3_4")
)

# {paths: names}. A name is the SDK's own, unless `ELSEWHERE` has it.
NAMES = {
    ".": "DAG Dataset Asset XComArg AirflowException __version__",
    "sdk": f"""
        {_TASK_SDK} {_TRIGGER_TIMETABLES} {_INTERVAL_TIMETABLES} EventsTimetable
        AssetOrTimeSchedule __version__
    """,
    "providers.common.compat.sdk": f"""
        {_TASK_SDK} {_EXCEPTIONS} AirflowPlugin MappedOperator TaskInstanceKey XCOM_RETURN_KEY
        poke_mode_only mask_secret
    """,
    # DAGs and their structure
    "models": """
        DAG BaseOperator BaseOperatorLink Connection Variable Param DagRun TaskInstance
        MappedOperator Operator SkipMixin XCOM_RETURN_KEY
    """,
    "models.dag sdk.definitions.dag": "DAG dag",
    "models.baseoperator sdk.bases.operator": f"BaseOperator BaseOperatorLink {_CHAINS}",
    "models.baseoperatorlink sdk.bases.operatorlink": "BaseOperatorLink",
    "models.abstractoperator": "AbstractOperator",
    "models.operator": "Operator",
    "models.mappedoperator sdk.definitions.mappedoperator": "MappedOperator",
    "models.taskmixin": "DependencyMixin DAGNode",
    "models.skipmixin sdk.bases.skipmixin providers.standard.utils.skipmixin": "SkipMixin",
    "models.param sdk.definitions.param": "Param ParamsDict DagParam",
    "models.xcom_arg sdk.definitions.xcom_arg": "XComArg PlainXComArg",
    "models.xcom utils.xcom": "XCOM_RETURN_KEY",
    "decorators sdk.definitions.decorators": f"{_DECORATORS} TaskDecorator",
    "decorators.base sdk.bases.decorator": "TaskDecorator",
    "utils.task_group sdk.definitions.taskgroup": "TaskGroup",
    "utils.edgemodifier sdk.definitions.edges": "Label EdgeModifier",
    "utils.helpers": f"""
        {_CHAINS} chunks merge_dicts prune_dict is_container as_flattened_list exactly_one
        at_most_one
    """,
    "utils.trigger_rule task.trigger_rule": "TriggerRule",
    "utils.weight_rule task.weight_rule": "WeightRule",
    "utils.template sdk.definitions.template": "literal",
    "utils.dag_parsing_context": "get_parsing_context",
    # A run, from the inside
    "models.dagrun": "DagRun",
    "models.taskinstance": "TaskInstance TaskInstanceKey Context",
    "models.taskinstancekey": "TaskInstanceKey",
    "sdk.execution_time.task_runner": "RuntimeTaskInstance",
    "sdk.types": "RuntimeTaskInstanceProtocol DagRunProtocol Operator TaskInstanceKey",
    "utils.context": "Context",
    "sdk.definitions.context": "Context get_current_context get_parsing_context",
    "utils.state": "State TaskInstanceState DagRunState",
    "utils.types": "DagRunType NOTSET ArgNotSet",
    "exceptions sdk.exceptions": _EXCEPTIONS,
    "models.variable sdk.definitions.variable": "Variable",
    "models.connection sdk.definitions.connection providers.common.compat.connection": "Connection",
    "utils.log.secrets_masker sdk.execution_time.secrets_masker sdk.log": "mask_secret",
    # Schedules
    "datasets": _DATASETS,
    "sdk.definitions.asset providers.common.compat.assets": f"{_ASSETS} Dataset",
    "sdk.definitions.asset.decorators": "asset",
    "datasets.metadata sdk.definitions.asset.metadata": "Metadata",
    "timetables.trigger sdk.definitions.timetables.trigger": _TRIGGER_TIMETABLES,
    "timetables.interval sdk.definitions.timetables.interval": _INTERVAL_TIMETABLES,
    "timetables.events sdk.definitions.timetables.events": "EventsTimetable",
    "timetables.assets sdk.definitions.timetables.assets": "AssetOrTimeSchedule",
    "timetables.base": "Timetable DagRunInfo DataInterval TimeRestriction",
    "timetables.datasets": "DatasetOrTimeSchedule",
    "utils.dates": "days_ago cron_presets parse_execution_date",
    "utils.weekday providers.standard.utils.weekday": "WeekDay",
    # Operators
    "operators": "BaseOperator BashOperator PythonOperator EmptyOperator DummyOperator",
    _standard("operators", "bash", "operators.bash_operator"): "BashOperator",
    _standard("operators", "python", "operators.python_operator"): """
        PythonOperator BranchPythonOperator ShortCircuitOperator PythonVirtualenvOperator
        ExternalPythonOperator BranchPythonVirtualenvOperator BranchExternalPythonOperator
        get_current_context task is_venv_installed
    """,
    _standard("operators", "empty", "operators.dummy", "operators.dummy_operator"): (
        "EmptyOperator DummyOperator"
    ),
    _standard("operators", "branch", "operators.branch_operator", "sdk.bases.branch"): (
        "BaseBranchOperator BranchMixIn"
    ),
    _standard("operators", "datetime"): "BranchDateTimeOperator",
    _standard("operators", "weekday"): "BranchDayOfWeekOperator WeekDay",
    _standard("operators", "latest_only", "operators.latest_only_operator"): "LatestOnlyOperator",
    _standard("operators", "trigger_dagrun", "operators.dagrun_operator"): "TriggerDagRunOperator",
    "providers.common.compat.standard.operators": (
        "BaseOperator PythonOperator ShortCircuitOperator get_current_context"
    ),
    # Sensors and triggers
    "sensors": "BaseSensorOperator",
    "sensors.base sensors.base_sensor_operator sdk.bases.sensor": (
        "BaseSensorOperator PokeReturnValue poke_mode_only"
    ),
    _standard("sensors", "bash", "contrib.sensors.bash_sensor"): "BashSensor",
    _standard("sensors", "python", "contrib.sensors.python_sensor"): "PythonSensor",
    _standard("sensors", "filesystem", "contrib.sensors.file_sensor"): "FileSensor",
    _standard("sensors", "weekday", "contrib.sensors.weekday_sensor"): "DayOfWeekSensor",
    _standard("sensors", "time", "sensors.time_sensor"): "TimeSensor TimeSensorAsync",
    _standard("sensors", "date_time", "sensors.date_time_sensor"): (
        "DateTimeSensor DateTimeSensorAsync"
    ),
    _standard("sensors", "time_delta", "sensors.time_delta_sensor"): (
        "TimeDeltaSensor TimeDeltaSensorAsync WaitSensor"
    ),
    _standard("sensors", "external_task", "sensors.external_task_sensor"): (
        "ExternalTaskSensor ExternalTaskMarker"
    ),
    "contrib.utils.weekday": "WeekDay",
    "triggers.base": "BaseTrigger TriggerEvent",
    _standard("triggers", "temporal", "providers.common.compat.standard.triggers"): (
        "DateTimeTrigger TimeDeltaTrigger"
    ),
    _standard("triggers", "file"): "FileTrigger",
    # Hooks
    "hooks hooks.base hooks.base_hook sdk.bases.hook": "BaseHook",
    _standard("hooks", "filesystem", "contrib.hooks.fs_hook"): "FSHook",
    _standard("hooks", "subprocess"): "SubprocessHook",
    "io.path sdk.io sdk.io.path": "ObjectStoragePath",
    "providers.common.io.operators.file_transfer": "FileTransferOperator",
    # SQL
    "providers.common.sql.operators.sql operators.sql": f"""
        SQLExecuteQueryOperator BaseSQLOperator BranchSQLOperator {_SQL_CHECKS}
        SQLIntervalCheckOperator SQLColumnCheckOperator SQLTableCheckOperator SQLInsertRowsOperator
    """,
    "operators.check_operator": (
        "CheckOperator ValueCheckOperator ThresholdCheckOperator IntervalCheckOperator"
    ),
    "operators.sql_branch_operator": "BranchSqlOperator BranchSQLOperator",
    "providers.common.sql.operators.generic_transfer operators.generic_transfer": "GenericTransfer",
    "providers.common.sql.sensors.sql sensors.sql sensors.sql_sensor": "SqlSensor",
    "providers.common.sql.hooks.sql hooks.dbapi hooks.dbapi_hook": "DbApiHook",
    "providers.common.sql.hooks.sql providers.common.sql.hooks.handlers": (
        "fetch_all_handler fetch_one_handler"
    ),
    "providers.postgres.operators.postgres operators.postgres_operator": "PostgresOperator",
    "providers.postgres.hooks.postgres hooks.postgres_hook": "PostgresHook",
    "providers.sqlite.operators.sqlite operators.sqlite_operator": "SqliteOperator",
    "providers.sqlite.hooks.sqlite hooks.sqlite_hook": "SqliteHook",
    "providers.mysql.operators.mysql operators.mysql_operator": "MySqlOperator",
    "providers.mysql.hooks.mysql hooks.mysql_hook": "MySqlHook",
    # HTTP
    "providers.http.operators.http operators.http_operator": "HttpOperator SimpleHttpOperator",
    "providers.http.sensors.http sensors.http_sensor": "HttpSensor",
    "providers.http.hooks.http hooks.http_hook": "HttpHook",
    "providers.http.triggers.http": "HttpTrigger",
    # Telling people
    "providers.smtp.operators.smtp operators.email operators.email_operator": "EmailOperator",
    "providers.smtp.hooks.smtp": "SmtpHook",
    "providers.smtp.notifications.smtp": "SmtpNotifier send_smtp_notification",
    "utils.email": "send_email send_email_smtp",
    "notifications.basenotifier sdk.bases.notifier": "BaseNotifier",
    "providers.common.compat.notifier": "BaseNotifier",
    "providers.http.notifications providers.http.notifications.http": (
        "HttpNotifier send_http_notification"
    ),
    "providers.slack.notifications.slack_webhook": (
        "SlackWebhookNotifier send_slack_webhook_notification"
    ),
    "providers.slack.operators.slack_webhook contrib.operators.slack_webhook_operator": (
        "SlackWebhookOperator"
    ),
    "providers.slack.hooks.slack_webhook contrib.hooks.slack_webhook_hook": "SlackWebhookHook",
    # The installation
    "configuration sdk.configuration": """
        conf get getboolean getint has_option get_airflow_home AIRFLOW_HOME AirflowConfigException
    """,
    "settings": "conf AIRFLOW_HOME DAGS_FOLDER PLUGINS_FOLDER TIMEZONE json",
    "version": "version",
    "providers.standard.version_compat providers.common.compat.version_compat": _VERSION_FLAGS,
    "plugins_manager sdk.plugins_manager": "AirflowPlugin",
    # Odds and ends
    "utils utils.decorators": "apply_defaults",
    "utils.log.logging_mixin": "LoggingMixin",
    "utils.file": "TemporaryDirectory",
    "utils.net": "get_hostname",
    "utils.strings": "to_boolean",
    "utils.module_loading sdk.module_loading": "import_string",
    "compat.functools": "cache cached_property",
    "typing_compat": "Literal ParamSpec Protocol Self TypedDict TypeGuard runtime_checkable",
}

# {paths: the module that has all their names}
WHOLE = {
    "utils.timezone sdk.timezone providers.common.compat.sdk.timezone": f"{_HERE}.timezone",
    "macros sdk.macros sdk.execution_time.macros": "dag_parser.running.macros",
}

# {module: its names}. `a=b` says that Airflow's `a` is called `b` there.
ELSEWHERE = {
    SDK: """
        Operator=BaseOperator AbstractOperator=BaseOperator
        PlainXComArg=XComArg CheckOperator=SQLCheckOperator ValueCheckOperator=SQLValueCheckOperator
        ThresholdCheckOperator=SQLThresholdCheckOperator BranchSqlOperator=BranchSQLOperator
        IntervalCheckOperator=SQLIntervalCheckOperator send_email_smtp=send_email
        AirflowException=PiFlowError AirflowFailException=PiFlowFail AirflowSkipException=PiFlowSkip
        AirflowNotFoundException=NotFound AirflowRescheduleException=PiFlowReschedule
        AirflowSensorTimeout=SensorTimeout DatasetAlias=AssetAlias DatasetAll=AssetAll
        DatasetAny=AssetAny
    """,
    f"{SDK}.edges": "DependencyMixin=Linkable DAGNode=Linkable EdgeModifier=Label",
    f"{SDK}.exceptions": "AirflowTaskTimeout=TaskTimeout AirflowTaskTerminated=TaskInterrupted",
    f"{SDK}.flow.decorators": "TaskDecorator",
    f"{SDK}.services.local_hooks": "FSHook SubprocessHook",
    f"{SDK}.services.transfers": "FileTransferOperator GenericTransfer SQLInsertRowsOperator",
    f"{SDK}.flow.mapping": "MappedOperator",
    f"{SDK}.flow.xcom_arg": "XCOM_RETURN_KEY=RETURN_VALUE",
    "dag_parser.spec.errors": """
        AirflowDagCycleException=DefinitionError AirflowTimetableInvalid=DefinitionError
        DuplicateTaskIdFound=DefinitionError ParamValidationError=DefinitionError
        TaskNotFound=DefinitionError
    """,
    "dag_parser.running.dag_run": "DagRun DagRunProtocol=DagRun",
    "dag_parser.running.task_instance": (
        "TaskInstance RuntimeTaskInstance=TaskInstance RuntimeTaskInstanceProtocol=TaskInstance"
    ),
    f"{_HERE}.configuration": f"""
        conf get getboolean getint has_option get_airflow_home AIRFLOW_HOME DAGS_FOLDER
        PLUGINS_FOLDER json version __version__=version {_VERSION_FLAGS}
    """,
    f"{_HERE}.exceptions": """
        AirflowBadRequest AirflowConfigException AirflowOptionalProviderFeatureException
        AirflowClusterPolicyViolation DagNotFound DagRunNotFound DagRunAlreadyExists
        TaskInstanceNotFound XComNotFound
    """,
    f"{_HERE}.sundries": """
        cron_presets parse_execution_date apply_defaults LoggingMixin AirflowPlugin
        BaseOperatorLink TaskInstanceKey NOTSET ArgNotSet literal get_parsing_context chunks
        merge_dicts prune_dict is_container as_flattened_list exactly_one at_most_one to_boolean
        is_venv_installed
    """,
    f"{_HERE}.timezone": "TIMEZONE=utc",
    "builtins": """
        AirflowProviderDeprecationWarning=DeprecationWarning
        RemovedInAirflow3Warning=DeprecationWarning RemovedInAirflow4Warning=DeprecationWarning
    """,
    "functools": "cache cached_property",
    "pkgutil": "import_string=resolve_name",
    "socket": "get_hostname=getfqdn",
    "tempfile": "TemporaryDirectory",
    "typing": "Literal ParamSpec Protocol Self TypedDict TypeGuard runtime_checkable",
}

# What these classes, which are here for annotations, could do only with Airflow's database.
QUERIES = {"DagRun.find", "DagRun.dag_id", "DagRun.state", "TaskInstance.dag_id"}
# Keys of Airflow's context that dagbeat's lacks. A function asks for one by a parameter's name.
LACKING_KEYS = {"asset_state_store", "task_state_store"}
