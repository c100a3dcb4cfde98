"""Lists the names in each of Airflow's modules. Paths are below `airflow`, and `.` is its root.

Any file may use any version's paths: a dialect changes what code means, never what it can import.
An installed provider's own modules come before those listed here. Airflow 2's old paths to
providers are in `moved_to_providers.txt`.
"""

SDK = "dag_parser.dynamic"
_HERE = "dag_parser.airflow_compat"
_SHIMS = f"{_HERE}.shims"


def _standard(kind: str, module: str, *older: str) -> str:
    """Return a standard provider module's paths in Airflow 3, in Airflow 2 and in `older`."""
    return " ".join([f"providers.standard.{kind}.{module}", f"{kind}.{module}", *older])


_ASSETS = "Asset AssetAlias AssetAll AssetAny"
_DATASETS = "Dataset DatasetAlias DatasetAll DatasetAny"
_DECORATORS = "dag task task_group setup teardown"
_CHAINS = "chain chain_linear cross_downstream"
_TRIGGER_TIMETABLES = """
    CronTriggerTimetable DeltaTriggerTimetable MultipleCronTriggerTimetable CronPartitionTimetable
"""
_INTERVAL_TIMETABLES = "CronDataIntervalTimetable DeltaDataIntervalTimetable"
_TIME_MAPPERS = """
    StartOfHourMapper StartOfDayMapper StartOfWeekMapper StartOfMonthMapper FanOutMapper
"""
_WINDOWS = "Window HourWindow DayWindow WeekWindow MonthWindow"
_MAPPERS = f"{_TIME_MAPPERS} {_WINDOWS} IdentityMapper RollupMapper WaitForAll"
_EXCEPTIONS = """
    AirflowException AirflowFailException AirflowSkipException AirflowNotFoundException
    AirflowSensorTimeout AirflowTaskTimeout AirflowTaskTerminated AirflowRescheduleException
    AirflowBadRequest AirflowConfigException AirflowOptionalProviderFeatureException
    AirflowClusterPolicyViolation AirflowTimetableInvalid AirflowDagCycleException
    DagNotFound DagRunNotFound DagRunAlreadyExists TaskNotFound TaskInstanceNotFound XComNotFound
    DuplicateTaskIdFound ParamValidationError TaskDeferred TaskDeferralError TaskDeferralTimeout
    AirflowProviderDeprecationWarning RemovedInAirflow3Warning RemovedInAirflow4Warning
    AirflowClusterPolicySkipDag AirflowPluginException AirflowRuntimeError
    AirflowDagDuplicatedIdException PodMutationHookException PodReconciliationError
"""
_DECORATOR_BASES = """
    TaskDecorator DecoratedOperator task_decorator_factory get_unique_task_id determine_kwargs
    KeywordParameters is_async_callable
"""
_RUN_VARIABLES = "context_to_airflow_vars AIRFLOW_VAR_NAME_FORMAT_MAPPING DEFAULT_FORMAT_PREFIX"
_LINEAGE = "get_hook_lineage_collector HookLineage HookLineageCollector NoOpCollector"
# Tables of Airflow's database, by the module that has each.
_TABLES = {
    "models.log": "Log",
    "models.pool": "Pool",
    "models.slamiss": "SlaMiss",
    "models.taskfail": "TaskFail",
    "models.taskreschedule": "TaskReschedule",
    "models.taskinstancehistory": "TaskInstanceHistory",
    "models.trigger": "Trigger",
    "models.errors": "ImportError ParseImportError",
    "models.renderedtifields": "RenderedTaskInstanceFields",
    "models.serialized_dag": "SerializedDagModel",
    "models.dagcode": "DagCode",
    "models.dataset": "DatasetModel DatasetEvent DatasetAliasModel",
    "models.asset": "AssetModel AssetEvent AssetAliasModel",
    "jobs.job": "Job",
    "jobs.base_job": "BaseJob",
}
_ALL_TABLES = " ".join(_TABLES.values()) + " DagTag"
_TASK_SDK = f"""
    DAG {_DECORATORS} {_ASSETS} {_CHAINS} asset Metadata BaseOperator BaseSensorOperator
    PokeReturnValue BaseBranchOperator BranchMixIn SkipMixin BaseHook BaseNotifier BaseOperatorLink
    Connection Variable Context Param ParamsDict TaskGroup XComArg Label EdgeModifier TaskInstance
    TriggerRule WeightRule DagRunState TaskInstanceState ObjectStoragePath conf literal
    get_current_context get_parsing_context ResumableJobMixin BaseAsyncOperator
"""
_EXTERNAL_ERRORS = """
    ExternalTaskFailedError ExternalTaskGroupFailedError ExternalDagFailedError DuplicateStateError
"""
_APPROVAL_ERRORS = "HITLTriggerEventError HITLTimeoutError HITLRejectException"
_SQL_CHECKS = "SQLCheckOperator SQLValueCheckOperator SQLThresholdCheckOperator"
_VERSION_FLAGS = " ".join(
    f"AIRFLOW_V_{version}_PLUS" for version in ("2_10", "3_0", "3_1", "3_2", "3_3", "3_4")
)

# {paths: names}. A name is the SDK's own, unless `LOCATIONS` has it.
NAMES = {
    ".": "DAG Dataset Asset XComArg AirflowException __version__",
    "sdk": f"""
        {_TASK_SDK} {_TRIGGER_TIMETABLES} {_INTERVAL_TIMETABLES} EventsTimetable
        AssetOrTimeSchedule PartitionedAssetTimetable {_MAPPERS} __version__
    """,
    "providers.common.compat.sdk": f"""
        {_TASK_SDK} {_EXCEPTIONS} AirflowPlugin MappedOperator TaskInstanceKey XCOM_RETURN_KEY
        poke_mode_only mask_secret redact XCom Stats timeout context_merge hookimpl
        {_DECORATOR_BASES} {_RUN_VARIABLES} {_LINEAGE} SET_DURING_EXECUTION
    """,
    # DAGs and their structure
    "models": f"""
        DAG BaseOperator BaseOperatorLink Connection Variable Param DagRun TaskInstance
        MappedOperator Operator SkipMixin XCOM_RETURN_KEY XCom DagBag DagModel {_ALL_TABLES}
        clear_task_instances ID_LEN
    """,
    "sdk.definitions.dag models.dag": "DagStateChangeCallback ScheduleArg ScheduleInterval",
    "models.abstractoperator models.baseoperator sdk.bases.operator": "TaskStateChangeCallback",
    "models.baseoperator": "TaskPreExecuteHook TaskPostExecuteHook",
    "models.dag sdk.definitions.dag": (
        "DAG dag DagModel DagTag get_last_dagrun clear_task_instances"
    ),
    "models.dagbag dag_processing.dagbag": "DagBag BundleDagBag",
    "utils.dag_cycle_tester": "check_cycle test_cycle",
    "models.baseoperator sdk.bases.operator": f"""
        BaseOperator BaseOperatorLink MappedOperator OperatorPartial {_CHAINS}
    """,
    "sdk.bases.operator": "BaseAsyncOperator",
    "sdk.bases.resumablejobmixin": "ResumableJobMixin",
    "models.baseoperatorlink sdk.bases.operatorlink": "BaseOperatorLink",
    "models.abstractoperator sdk.definitions._internal.abstractoperator": (
        "AbstractOperator DEFAULT_QUEUE"
    ),
    "models.operator": "Operator",
    "models.mappedoperator sdk.definitions.mappedoperator": "MappedOperator OperatorPartial",
    "models.taskmixin": "DependencyMixin DAGNode TaskMixin",
    "models.skipmixin sdk.bases.skipmixin providers.standard.utils.skipmixin": "SkipMixin",
    "models.param sdk.definitions.param": "Param ParamsDict DagParam",
    "models.xcom_arg sdk.definitions.xcom_arg": "XComArg PlainXComArg",
    "models.xcom utils.xcom sdk.bases.xcom sdk.execution_time.xcom": (
        "XCOM_RETURN_KEY MAX_XCOM_SIZE XCom BaseXCom resolve_xcom_backend LazyXComAccess "
        "LazyXComSelectSequence"
    ),
    "sdk.execution_time.lazy_sequence": "LazyXComSequence",
    "utils.json": "XComEncoder XComDecoder AirflowJsonEncoder",
    "decorators sdk.definitions.decorators": f"{_DECORATORS} TaskDecorator",
    "decorators.base sdk.bases.decorator": _DECORATOR_BASES,
    "utils.operator_helpers": f"""
        determine_kwargs make_kwargs_callable KeywordParameters {_RUN_VARIABLES}
    """,
    "sdk.execution_time.context": _RUN_VARIABLES,
    "utils.task_group sdk.definitions.taskgroup": "TaskGroup",
    "utils.edgemodifier sdk.definitions.edges": "Label EdgeModifier",
    "utils.helpers": f"""
        {_CHAINS} chunks merge_dicts prune_dict is_container as_flattened_list exactly_one
        at_most_one convert_camel_to_snake validate_key
    """,
    "utils.trigger_rule task.trigger_rule": "TriggerRule",
    "utils.weight_rule task.weight_rule": "WeightRule",
    "utils.template sdk.definitions.template": "literal",
    "utils.dag_parsing_context": "get_parsing_context",
    # Runs and task instances
    "models.dagrun": "DagRun",
    "models.taskinstance": "TaskInstance TaskInstanceKey Context clear_task_instances",
    "models.taskinstancekey": "TaskInstanceKey",
    "sdk.execution_time.task_runner": "RuntimeTaskInstance",
    "sdk.types": "RuntimeTaskInstanceProtocol DagRunProtocol Operator TaskInstanceKey",
    "utils.context": "Context context_merge AirflowContextDeprecationWarning",
    "sdk.definitions.context": "Context get_current_context get_parsing_context context_merge",
    "utils.state": "State TaskInstanceState DagRunState",
    "utils.types": "DagRunType DagRunTriggeredByType NOTSET ArgNotSet",
    "sdk.definitions._internal.types": "NOTSET ArgNotSet is_arg_set SET_DURING_EXECUTION",
    "sdk._shared.configuration.exceptions": "AirflowConfigException",
    "providers.standard.exceptions": f"AirflowException {_EXTERNAL_ERRORS} {_APPROVAL_ERRORS}",
    "exceptions sdk.exceptions": _EXCEPTIONS,
    "models.variable sdk.definitions.variable": "Variable",
    "models.connection sdk.definitions.connection providers.common.compat.connection": "Connection",
    "utils.log.secrets_masker sdk.execution_time.secrets_masker sdk.log": "mask_secret redact",
    "sdk._shared.secrets_masker": "mask_secret redact",
    "secrets secrets.base_secrets sdk.bases.secrets_backend": "BaseSecretsBackend",
    "secrets.local_filesystem": "LocalFilesystemBackend",
    "secrets.environment_variables": "EnvironmentVariablesBackend",
    "secrets.metastore": "MetastoreBackend",
    "api.common.trigger_dag api.common.experimental.trigger_dag": "trigger_dag",
    "api.client": "get_current_api_client",
    "api.client.local_client": "Client",
    # The metadata database
    "utils.session utils.db": "create_session provide_session NEW_SESSION",
    "models.base": "ID_LEN",
    **_TABLES,
    # Schedules
    "datasets": _DATASETS,
    "sdk.definitions.asset providers.common.compat.assets": f"{_ASSETS} Dataset",
    "sdk.definitions.asset.decorators": "asset",
    "datasets.metadata sdk.definitions.asset.metadata": "Metadata",
    "timetables.trigger sdk.definitions.timetables.trigger": _TRIGGER_TIMETABLES,
    "timetables.interval sdk.definitions.timetables.interval": _INTERVAL_TIMETABLES,
    "timetables.events sdk.definitions.timetables.events": "EventsTimetable",
    "timetables.assets sdk.definitions.timetables.assets": "AssetOrTimeSchedule",
    "timetables.simple sdk.definitions.timetables.simple": "ContinuousTimetable",
    "timetables.simple sdk.definitions.timetables.assets": "PartitionedAssetTimetable",
    "partition_mappers": _MAPPERS,
    "partition_mappers.base sdk.definitions.partition_mappers.base": "RollupMapper",
    "partition_mappers.identity sdk.definitions.partition_mappers.identity": "IdentityMapper",
    "partition_mappers.temporal sdk.definitions.partition_mappers.temporal": _TIME_MAPPERS,
    "partition_mappers.wait_policy sdk.definitions.partition_mappers.wait_policy": "WaitForAll",
    "partition_mappers.window sdk.definitions.partition_mappers.window": _WINDOWS,
    "sdk sdk.definitions.asset": "AssetWatcher",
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
        get_current_context task is_venv_installed _SERIALIZERS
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
    _standard("utils", "python_virtualenv"): "prepare_virtualenv write_python_script",
    "providers.standard.operators.hitl": (
        "HITLOperator ApprovalOperator HITLBranchOperator HITLEntryOperator"
    ),
    "sdk.execution_time.hitl": "HITLUser",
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
    "triggers.base": """
        BaseTrigger TriggerEvent BaseEventTrigger StartTriggerArgs BaseTaskEndEvent TaskSuccessEvent
        TaskFailedEvent TaskSkippedEvent
    """,
    "sdk.bases.trigger": "StartTriggerArgs",
    _standard("triggers", "external_task"): "WorkflowTrigger DagStateTrigger",
    _standard("triggers", "temporal", "providers.common.compat.standard.triggers"): (
        "DateTimeTrigger TimeDeltaTrigger"
    ),
    _standard("triggers", "file"): "FileTrigger FileDeleteTrigger DirectoryFileDeleteTrigger",
    # Hooks
    "hooks hooks.base hooks.base_hook sdk.bases.hook": "BaseHook",
    _standard("hooks", "filesystem", "contrib.hooks.fs_hook"): "FSHook",
    _standard("hooks", "subprocess"): "SubprocessHook",
    "io.path sdk.io sdk.io.path": "ObjectStoragePath",
    "providers.common.io.operators.file_transfer": "FileTransferOperator",
    # SQL
    "providers.common.sql.operators.sql": f"""
        SQLExecuteQueryOperator BaseSQLOperator BranchSQLOperator {_SQL_CHECKS}
        SQLIntervalCheckOperator SQLColumnCheckOperator SQLTableCheckOperator SQLInsertRowsOperator
    """,
    "providers.common.sql.operators.generic_transfer": "GenericTransfer",
    "providers.common.sql.sensors.sql": "SqlSensor",
    "providers.common.sql.hooks.sql": "DbApiHook",
    "providers.common.sql.hooks.sql providers.common.sql.hooks.handlers": (
        "fetch_all_handler fetch_one_handler"
    ),
    "providers.postgres.operators.postgres": "PostgresOperator",
    "providers.postgres.hooks.postgres": "PostgresHook",
    "providers.sqlite.operators.sqlite": "SqliteOperator",
    "providers.sqlite.hooks.sqlite": "SqliteHook",
    "providers.mysql.operators.mysql": "MySqlOperator",
    "providers.mysql.hooks.mysql": "MySqlHook",
    # HTTP
    "providers.http.operators.http": "HttpOperator SimpleHttpOperator",
    "providers.http.sensors.http": "HttpSensor",
    "providers.http.hooks.http": "HttpHook",
    "providers.http.triggers.http": "HttpTrigger",
    # Notifications
    "providers.smtp.operators.smtp operators.email operators.email_operator": "EmailOperator",
    "providers.smtp.hooks.smtp": "SmtpHook",
    "providers.smtp.notifications.smtp": "SmtpNotifier send_smtp_notification",
    "utils.email": "send_email send_email_smtp build_mime_message get_email_address_list",
    "notifications.basenotifier sdk.bases.notifier": "BaseNotifier",
    "providers.common.compat.notifier": "BaseNotifier",
    "providers.http.notifications providers.http.notifications.http": (
        "HttpNotifier send_http_notification"
    ),
    "providers.slack.notifications.slack_webhook": (
        "SlackWebhookNotifier send_slack_webhook_notification"
    ),
    "providers.slack.operators.slack_webhook": "SlackWebhookOperator",
    "providers.slack.hooks.slack_webhook": "SlackWebhookHook",
    # The installation
    "configuration sdk.configuration": """
        conf get getboolean getint has_option get_airflow_home AIRFLOW_HOME AirflowConfigException
        get_custom_secret_backend getfloat getsection
    """,
    "settings": """
        conf AIRFLOW_HOME DAGS_FOLDER PLUGINS_FOLDER TIMEZONE json Session SASession engine
        pod_mutation_hook LOG_FORMAT SIMPLE_LOG_FORMAT LOGGING_LEVEL
    """,
    "version": "version",
    "providers.standard.version_compat providers.common.compat.version_compat": _VERSION_FLAGS,
    "plugins_manager sdk.plugins_manager": "AirflowPlugin",
    "listeners policies sdk._shared.listeners": "hookimpl",
    "providers_manager": "ProvidersManager",
    "sdk.providers_manager_runtime": "ProvidersManagerTaskRuntime",
    "stats observability.stats sdk.observability.stats": "Stats",
    "lineage.hook sdk.lineage providers.common.compat.lineage.hook": _LINEAGE,
    "lineage.entities": "File Table Column Tag User",
    "www.utils": "get_attr_renderer",
    "www.auth": "has_access has_access_dag has_access_view",
    "auth.managers.models.resource_details": "DagAccessEntity",
    "security.kerberos": "renew_from_kt get_kerberos_principle get_kerberos_principal",
    # Utilities
    "utils.deprecation_tools": "add_deprecated_classes",
    "utils utils.decorators": "apply_defaults",
    "utils.log.logging_mixin": "LoggingMixin",
    "utils.file": "TemporaryDirectory",
    "utils.net": "get_hostname getfqdn",
    "utils.strings": "to_boolean get_random_string",
    "utils.platform": "getuser",
    "utils.hashlib_wrapper": "md5",
    "utils.process_utils": "execute_in_subprocess patch_environ",
    "utils.timeout sdk.execution_time.timeout": "timeout",
    "utils.module_loading sdk.module_loading sdk._shared.module_loading": (
        "import_string qualname iter_namespace is_valid_dotpath"
    ),
    "compat.functools": "cache cached_property",
    "typing_compat": "Literal ParamSpec Protocol Self TypedDict TypeGuard runtime_checkable",
}

# {paths: the module that has all their names}
WHOLE_MODULES = {
    "utils.timezone sdk.timezone providers.common.compat.sdk.timezone": f"{_SHIMS}.timezone",
    "macros sdk.macros sdk.execution_time.macros": "dag_parser.sdk.templates.macros",
    "utils.yaml sdk.yaml": "yaml",
}

# {module: the names that it defines}. `a=b` says that Airflow's `a` is called `b` in that module.
LOCATIONS = {
    SDK: """
        Operator=BaseOperator AbstractOperator=BaseOperator PlainXComArg=XComArg
        AirflowRuntimeError=NotFound send_email_smtp=send_email AirflowException=PiFlowError
        AirflowFailException=PiFlowFail AirflowSkipException=PiFlowSkip
        AirflowNotFoundException=NotFound AirflowRescheduleException=PiFlowReschedule
        AirflowSensorTimeout=SensorTimeout DatasetAlias=AssetAlias DatasetAll=AssetAll
        DatasetAny=AssetAny
    """,
    f"{_HERE}.plugins": "AirflowPlugin hookimpl",
    f"{_HERE}.policies": "pod_mutation_hook",
    f"{_HERE}.settings": "get_custom_secret_backend",
    f"{_HERE}.providers.registry": "ProvidersManager ProvidersManagerTaskRuntime=ProvidersManager",
    f"{_SHIMS}.configuration": """
        conf get getboolean getint has_option get_airflow_home AIRFLOW_HOME DAGS_FOLDER getfloat
        getsection LOG_FORMAT SIMPLE_LOG_FORMAT LOGGING_LEVEL PLUGINS_FOLDER json version
        __version__=version AIRFLOW_V_2_10_PLUS AIRFLOW_V_3_0_PLUS AIRFLOW_V_3_1_PLUS
        AIRFLOW_V_3_2_PLUS AIRFLOW_V_3_3_PLUS AIRFLOW_V_3_4_PLUS
    """,
    f"{_SHIMS}.dagbag": "DagBag BundleDagBag=DagBag check_cycle test_cycle=check_cycle",
    f"{_SHIMS}.database": """
        Session SASession=Session engine create_session provide_session NEW_SESSION ID_LEN
        clear_task_instances Log Pool SlaMiss TaskFail TaskReschedule TaskInstanceHistory Trigger
        ImportError ParseImportError RenderedTaskInstanceFields SerializedDagModel DagCode
        DatasetModel DatasetEvent DatasetAliasModel AssetModel AssetEvent AssetAliasModel Job
        BaseJob DagTag
    """,
    f"{_SHIMS}.email": "build_mime_message get_email_address_list",
    f"{_SHIMS}.exceptions": """
        AirflowBadRequest AirflowConfigException AirflowOptionalProviderFeatureException
        AirflowClusterPolicyViolation DagNotFound DagRunNotFound DagRunAlreadyExists
        TaskInstanceNotFound XComNotFound AirflowClusterPolicySkipDag AirflowPluginException
        PodMutationHookException PodReconciliationError ExternalTaskFailedError
        ExternalTaskGroupFailedError ExternalDagFailedError DuplicateStateError
    """,
    f"{_SHIMS}.operators": """
        DecoratedOperator task_decorator_factory get_unique_task_id determine_kwargs
        make_kwargs_callable KeywordParameters BaseAsyncOperator ResumableJobMixin BaseOperatorLink
    """,
    f"{_SHIMS}.processes": """
        _SERIALIZERS=SERIALIZERS write_python_script prepare_virtualenv execute_in_subprocess
        patch_environ timeout renew_from_kt get_kerberos_principle=renew_from_kt
        get_kerberos_principal=renew_from_kt
    """,
    f"{_SHIMS}.runs": """
        DagModel get_last_dagrun trigger_dag Client get_current_api_client DagRunTriggeredByType
    """,
    f"{_SHIMS}.secrets": """
        BaseSecretsBackend LocalFilesystemBackend EnvironmentVariablesBackend MetastoreBackend
    """,
    f"{_SHIMS}.telemetry": """
        Stats get_hook_lineage_collector HookLineage HookLineageCollector
        NoOpCollector=HookLineageCollector
    """,
    f"{_SHIMS}.timezone": "TIMEZONE",
    f"{_SHIMS}.utils": """
        DagStateChangeCallback=Callback TaskStateChangeCallback=Callback TaskPreExecuteHook=Callback
        TaskPostExecuteHook=Callback ScheduleArg ScheduleInterval=ScheduleArg cron_presets
        parse_execution_date apply_defaults LoggingMixin NOTSET ArgNotSet is_arg_set
        SET_DURING_EXECUTION DEFAULT_QUEUE literal chunks import_string qualname is_valid_dotpath
        iter_namespace is_async_callable convert_camel_to_snake validate_key get_random_string md5
        redact context_merge context_to_airflow_vars AIRFLOW_VAR_NAME_FORMAT_MAPPING
        DEFAULT_FORMAT_PREFIX add_deprecated_classes File=LineageEntity Table=LineageEntity
        Column=LineageEntity Tag=LineageEntity User=LineageEntity merge_dicts prune_dict
        is_container as_flattened_list exactly_one at_most_one to_boolean is_venv_installed
    """,
    f"{_SHIMS}.web": """
        DagAccessEntity has_access has_access_dag=has_access has_access_view=has_access
        get_attr_renderer
    """,
    f"{_SHIMS}.xcom": """
        BaseXCom XCom=BaseXCom resolve_xcom_backend=configured_backend XComEncoder XComDecoder
        MAX_XCOM_SIZE AirflowJsonEncoder LazyXComAccess=MappedValues
        LazyXComSelectSequence=MappedValues LazyXComSequence=MappedValues
    """,
    "dag_parser.runtime.context.dag_run": "DagRun DagRunProtocol=DagRun",
    "dag_parser.runtime.context.task_instance": """
        TaskInstance RuntimeTaskInstance=TaskInstance RuntimeTaskInstanceProtocol=TaskInstance
    """,
    "dag_parser.runtime.context.task_key": "TaskInstanceKey",
    "dag_parser.sdk.context": "get_parsing_context",
    "dag_parser.sdk.deferral.base_trigger": "BaseTaskEndEvent",
    "dag_parser.sdk.exceptions": """
        AirflowTaskTimeout=TaskTimeout AirflowTaskTerminated=TaskInterrupted
    """,
    "dag_parser.sdk.graph.edges": """
        DependencyMixin=Linkable DAGNode=Linkable TaskMixin=Linkable EdgeModifier=Label
    """,
    "dag_parser.sdk.integrations.local_hooks": "FSHook SubprocessHook",
    "dag_parser.sdk.integrations.sql.transfers": "GenericTransfer SQLInsertRowsOperator",
    "dag_parser.sdk.mapping.partial": "OperatorPartial=Partial",
    "dag_parser.sdk.operators.approvals": """
        HITLTriggerEventError HITLTimeoutError HITLRejectException HITLUser
    """,
    "dag_parser.sdk.operators.file_transfer": "FileTransferOperator",
    "dag_parser.sdk.schedules.partition_mappers": _MAPPERS,
    "dag_parser.sdk.schedules.partition_timetables": """
        CronPartitionTimetable PartitionedAssetTimetable
    """,
    "dag_parser.sdk.task_decorators": "TaskDecorator",
    "dag_parser.sdk.xcom.xcom_arg": "XCOM_RETURN_KEY=RETURN_VALUE",
    "dag_parser.spec.errors": """
        AirflowDagCycleException=DefinitionError AirflowTimetableInvalid=DefinitionError
        DuplicateTaskIdFound=DefinitionError ParamValidationError=DefinitionError
        TaskNotFound=DefinitionError AirflowDagDuplicatedIdException=DefinitionError
    """,
    "builtins": """
        AirflowProviderDeprecationWarning=DeprecationWarning
        AirflowContextDeprecationWarning=DeprecationWarning
        RemovedInAirflow3Warning=DeprecationWarning RemovedInAirflow4Warning=DeprecationWarning
    """,
    "functools": "cache cached_property",
    "getpass": "getuser",
    "socket": "get_hostname=getfqdn getfqdn",
    "tempfile": "TemporaryDirectory",
    "typing": "Literal ParamSpec Protocol Self TypedDict TypeGuard runtime_checkable",
}

# The names that give a session of Airflow's metadata database.
SESSION_NAMES = {"create_session", "provide_session", "Session", "engine"}
# Keys of Airflow's context that dagbeat lacks. A function uses one by naming it as a parameter.
UNSUPPORTED_CONTEXT_KEYS = {"asset_state_store", "task_state_store"}
