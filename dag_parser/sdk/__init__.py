"""The classes and functions that DAG files use. Users import them from `dag_parser.dynamic`.

Start with `dag.dag` and `tasks.base_operator`. No line imports from a line above it:

    dag, task_decorators, deadlines, triggers    a DAG, and the spec that ingest makes of it
    callbacks, integrations, sensors, operators  the built-in kinds of task, hook and notifier
    tasks                                        what every task has: `BaseOperator`
    mapping, xcom                                `expand()`, and values that pass between tasks
    graph, templates, schedules                  edges and groups; Jinja; a DAG's clock
    datasets, deferral, object_storage           datasets; deferred waits; object stores' paths
    stored_values, params, context               variables, connections and secrets; params
    definition                                   checks of arguments, warnings, source locations

Nothing here imports `runtime`, `parsing` or `airflow_compat`: see `extension_points`.
"""

# The public names in these modules' `__all__` are imported on first use, since most files use few
# of them. They are searched in this order. A process that forks imports them beforehand.
LATE_MODULES = (
    "dag_parser.sdk.exports",
    "dag_parser.sdk.integrations.exports",
    "dag_parser.sdk.sensors.exports",
    "dag_parser.sdk.operators.date_branching",
)
