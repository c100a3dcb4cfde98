"""The import paths of earlier releases, which users' files and stored values still name.

Importing one gives a module that forwards to today's. When you move or rename a module that
is listed here, or a class that a pickle or an XCom can hold, update these tables.
All paths are relative to `dag_parser`.
"""

from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType

_SDK = "dag_parser.dynamic"
MODULES = {
    "airflow_names": "airflow_compat",
    "airflow_names.beside": "airflow_compat.search_path",
    "airflow_names.configuration": "airflow_compat.shims.configuration",
    "airflow_names.core": "airflow_compat.shims",
    "airflow_names.core.dagbag": "airflow_compat.shims.dagbag",
    "airflow_names.core.database": "airflow_compat.shims.database",
    "airflow_names.core.email": "airflow_compat.shims.email",
    "airflow_names.core.operators": "airflow_compat.shims.operators",
    "airflow_names.core.processes": "airflow_compat.shims.processes",
    "airflow_names.core.runs": "airflow_compat.shims.runs",
    "airflow_names.core.secrets": "airflow_compat.shims.secrets",
    "airflow_names.core.telemetry": "airflow_compat.shims.telemetry",
    "airflow_names.core.web": "airflow_compat.shims.web",
    "airflow_names.core.xcom": "airflow_compat.shims.xcom",
    "airflow_names.dag_defaults": "airflow_compat.dag_defaults",
    "airflow_names.exceptions": "airflow_compat.shims.exceptions",
    "airflow_names.fallback": "airflow_compat.providers.built_in_fallback",
    "airflow_names.inference": "airflow_compat.dialect_inference",
    "airflow_names.installed": "airflow_compat.installed",
    "airflow_names.lacks": "airflow_compat.unsupported.report",
    "airflow_names.modules": "airflow_compat.import_hook",
    "airflow_names.packages": "airflow_compat.unsupported.distributions",
    "airflow_names.placeholders": "airflow_compat.unsupported.placeholders",
    "airflow_names.plugins": "airflow_compat.plugins",
    "airflow_names.policies": "airflow_compat.policies",
    "airflow_names.providers": "airflow_compat.providers.registry",
    "airflow_names.reading": "airflow_compat.import_scanner",
    "airflow_names.remedies": "airflow_compat.unsupported.hints",
    "airflow_names.settings": "airflow_compat.settings",
    "airflow_names.sundries": "airflow_compat.shims.utils",
    "airflow_names.table": "airflow_compat.name_table",
    "airflow_names.timezone": "airflow_compat.shims.timezone",
    "dynamic.automation": "sdk.dag.access_spec",
    "dynamic.base_operator": "sdk.tasks.base_operator",
    "dynamic.bash_operator": "sdk.operators.bash",
    "dynamic.binding": "sdk.binding",
    "dynamic.cells": "sdk.dataframes",
    "dynamic.checks": "sdk.definition.checks",
    "dynamic.columns": "sdk.orm_columns",
    "dynamic.current": "sdk.current",
    "dynamic.dag_arguments": "sdk.dag.arguments",
    "dynamic.dataset": "sdk.datasets",
    "dynamic.deadlines": "sdk.deadlines",
    "dynamic.demand": "sdk.schedules.demand",
    "dynamic.edges": "sdk.graph.edges",
    "dynamic.empty_operator": "sdk.operators.empty",
    "dynamic.exceptions": "sdk.exceptions",
    "dynamic.expressions": "sdk.trigger_expressions",
    "dynamic.flow": "dynamic",
    "dynamic.flow.branching": "sdk.operators.branching",
    "dynamic.flow.calendar_branches": "sdk.operators.date_branching",
    "dynamic.flow.contexts": "sdk.context",
    "dynamic.flow.decorators": "sdk.task_decorators",
    "dynamic.flow.digests": "sdk.mapping.digests",
    "dynamic.flow.elements": "sdk.mapping.stored_elements",
    "dynamic.flow.expansion": "sdk.mapping.expansion",
    "dynamic.flow.fixtures": "sdk.graph.setup_teardown",
    "dynamic.flow.groups": "sdk.graph.task_groups",
    "dynamic.flow.mapping": "sdk.mapping.partial",
    "dynamic.flow.nesting": "sdk.mapping.nesting",
    "dynamic.flow.specs": "sdk.dag.task_specs",
    "dynamic.flow.states": "sdk.states",
    "dynamic.flow.xcom_arg": "sdk.xcom.xcom_arg",
    "dynamic.flow.xcom_values": "sdk.xcom.serialization",
    "dynamic.graph": "sdk.graph.task_graph",
    "dynamic.harvest": "sdk.definition.collector",
    "dynamic.keywords": "sdk.definition.keywords",
    "dynamic.moving_start": "sdk.schedules.moving_start_date",
    "dynamic.places": "sdk.definition.source_locations",
    "dynamic.python_operator": "sdk.operators.python",
    "dynamic.refusals": "sdk.definition.keywords",
    "dynamic.schedule": "sdk.schedules.timing",
    "dynamic.services": "sdk.integrations",
    "dynamic.services.base_notifier": "sdk.callbacks.base_notifier",
    "dynamic.services.callbacks": "sdk.callbacks.lookup",
    "dynamic.services.databases": "sdk.integrations.sql.drivers",
    "dynamic.services.declared": "sdk.callbacks.from_params",
    "dynamic.services.environments": "sdk.operators.external_python.virtualenvs",
    "dynamic.services.extras": "sdk.integrations.common",
    "dynamic.services.guest": "sdk.operators.external_python.script",
    "dynamic.services.http_hook": "sdk.integrations.http.hook",
    "dynamic.services.http_operators": "sdk.integrations.http.operators",
    "dynamic.services.interpreters": "sdk.operators.external_python.operators",
    "dynamic.services.libraries": "sdk.integrations.common",
    "dynamic.services.local_hooks": "sdk.integrations.local_hooks",
    "dynamic.services.mail": "sdk.integrations.smtp_client",
    "dynamic.services.names": "sdk.integrations.exports",
    "dynamic.services.notifiers": "sdk.callbacks.notifiers",
    "dynamic.services.object_storage": "sdk.object_storage.lazy_path",
    "dynamic.services.pagerduty": "sdk.callbacks.pagerduty",
    "dynamic.services.path_proxy": "sdk.object_storage.upath_proxy",
    "dynamic.services.shipping": "sdk.operators.external_python.caller",
    "dynamic.services.sla_misses": "sdk.callbacks.lookup",
    "dynamic.services.slack": "sdk.integrations.slack",
    "dynamic.services.smtp": "sdk.integrations.smtp",
    "dynamic.services.sql_checks": "sdk.integrations.sql.check_operators",
    "dynamic.services.sql_hooks": "sdk.integrations.sql.hooks",
    "dynamic.services.sql_operators": "sdk.integrations.sql.operators",
    "dynamic.services.sql_text": "sdk.integrations.sql.statements",
    "dynamic.services.storage_paths": "sdk.object_storage.path",
    "dynamic.services.table_delivery": "sdk.integrations.sql.table_delivery",
    "dynamic.services.transfers": "sdk.integrations.sql.transfers",
    "dynamic.services.vendor_operators": "sdk.integrations.vendor_operators",
    "dynamic.services.web": "sdk.integrations.http.client",
    "dynamic.services.writebacks": "sdk.integrations.writebacks",
    "dynamic.shaping": "dynamic",
    "dynamic.shaping.asset_decorator": "sdk.dag.asset_decorator",
    "dynamic.shaping.bound_tasks": "sdk.task_decorators",
    "dynamic.shaping.calendars": "sdk.schedules.calendars",
    "dynamic.shaping.decorators": "sdk.dag.dag_decorator",
    "dynamic.shaping.fields": "sdk.templates.fields",
    "dynamic.shaping.foresight": "sdk.dag.task_checks",
    "dynamic.shaping.own_timetables": "sdk.schedules.custom_timetables",
    "dynamic.shaping.param_schema": "sdk.dag.param_schema",
    "dynamic.shaping.params": "sdk.params",
    "dynamic.shaping.partitions": "sdk.schedules.partitions",
    "dynamic.shaping.timetables": "sdk.schedules.timetables",
    "dynamic.shell": "sdk.operators.bash_process",
    "dynamic.stored": "dynamic",
    "dynamic.stored.connection": "sdk.stored_values.connections",
    "dynamic.stored.lookup": "sdk.stored_values.lookup",
    "dynamic.stored.secret": "sdk.stored_values.secrets",
    "dynamic.stored.variable": "sdk.stored_values.variables",
    "dynamic.task_arguments": "sdk.tasks.arguments",
    "dynamic.templater": "sdk.templates.templater",
    "dynamic.waiting": "sdk.sensors",
    "dynamic.waiting.approvals": "sdk.operators.approvals",
    "dynamic.waiting.bash_sensor": "sdk.sensors.bash",
    "dynamic.waiting.clock": "sdk.deferral.clock",
    "dynamic.waiting.deferral": "sdk.deferral.task_deferred",
    "dynamic.waiting.external_task": "sdk.sensors.external_task",
    "dynamic.waiting.files": "sdk.sensors.filesystem",
    "dynamic.waiting.http_trigger": "sdk.integrations.http.trigger",
    "dynamic.waiting.names": "sdk.sensors.exports",
    "dynamic.waiting.other_runs": "sdk.sensors.other_runs",
    "dynamic.waiting.packing": "sdk.deferral.packing",
    "dynamic.waiting.pauses": "sdk.deferral.exceptions",
    "dynamic.waiting.python_sensor": "sdk.sensors.python",
    "dynamic.waiting.run_triggers": "sdk.sensors.external_task_triggers",
    "dynamic.waiting.sensor": "sdk.sensors.base",
    "dynamic.waiting.time_sensors": "sdk.sensors.date_time",
    "dynamic.waiting.trigger": "sdk.deferral.base_trigger",
    "dynamic.waiting.trigger_dag_run": "sdk.operators.trigger_dag_run",
    "dynamic.waiting.watchers": "sdk.deferral.asset_watchers",
    "running": "runtime",
    "running.dag_run": "runtime.context.dag_run",
    "running.events": "runtime.context.dataset_events",
    "running.task_instance": "runtime.context.task_instance",
}
# The classes that are not in their module's successor under the same name.
CLASSES = {
    ("dynamic.dag", "DAG"): ("sdk.dag.dag", "DAG"),
    ("dynamic.exceptions", "Pause"): ("sdk.exceptions", "TaskSuspended"),
    ("dynamic.exceptions", "Stop"): ("sdk.exceptions", "TaskStopped"),
    ("dynamic.flow.expansion", "Data"): ("sdk.mapping.expansion", "LiteralText"),
    ("dynamic.flow.fixtures", "Scope"): ("sdk.graph.setup_teardown", "SetupTeardownScope"),
    ("dynamic.flow.mapping", "MappedOperator"): ("sdk.tasks.base_operator", "MappedOperator"),
    ("dynamic.places", "PlacedError"): ("sdk.definition.source_locations", "LocatedError"),
    ("dynamic.services.transfers", "FileTransferOperator"): (
        "sdk.operators.file_transfer",
        "FileTransferOperator",
    ),
    ("dynamic.task_arguments", "Context"): ("sdk.context", "Context"),
    ("dynamic.waiting.sensor", "Hopeless"): ("sdk.sensors.base", "SensorFailure"),
    ("dynamic.waiting.time_sensors", "WeekDay"): ("sdk.schedules.weekdays", "WeekDay"),
    ("running.task_instance", "TaskInstanceKey"): ("runtime.context.task_key", "TaskInstanceKey"),
}


def current_path(module: str, name: str) -> tuple[str, str]:
    """Return today's module and name for a stored class path. Other paths stay as they are."""
    old = module.removeprefix("dag_parser.")
    if old == module or old not in MODULES:
        return module, name
    new, name = CLASSES.get((old, name), (MODULES[old], name))
    return f"dag_parser.{new}", name


def original_path(module: str, name: str) -> tuple[str, str]:
    """Return the module and name that a class or function had before it moved, if it did."""
    new = module.removeprefix("dag_parser.")
    if new == module:
        return module, name
    paths = [old for old, today in CLASSES.items() if today == (new, name)]
    paths += [(old, name) for old, today in MODULES.items() if today == new]
    return (f"dag_parser.{paths[0][0]}", paths[0][1]) if paths else (module, name)


class _ForwardingModule(ModuleType):
    def __getattr__(self, name: str) -> object:
        if f"{self.__name__}.{name}".removeprefix("dag_parser.") in MODULES:
            return import_module(f"{self.__name__}.{name}")
        path, current = current_path(self.__name__, name)
        module = import_module(path)
        if name == "__all__" and not hasattr(module, name):
            return [each for each in vars(module) if not each.startswith("_")]
        if name.startswith("__") and name != "__all__":
            raise AttributeError(name)
        # An SDK name that has left this module's successor is still among the SDK's exports.
        return getattr(module if hasattr(module, current) else import_module(_SDK), current)


class _Loader:  # not an `importlib.abc.Loader`, whose module is slow to import
    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _ForwardingModule(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        """Do nothing, since the module looks each name up when it is asked for."""


def spec_of(name: str) -> ModuleSpec | None:
    """Return the import system's description of an old module, or None if there was none."""
    is_old = name.removeprefix("dag_parser.") in MODULES
    return ModuleSpec(name, _Loader(), is_package=True) if is_old else None  # type: ignore[arg-type]
