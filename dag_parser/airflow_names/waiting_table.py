"""Airflow's import paths for deferral triggers, asset watchers and approvals. See `table`."""

_WAITING = "dag_parser.dynamic.waiting"

NAMES = {
    "triggers.base": """
        BaseEventTrigger StartTriggerArgs BaseTaskEndEvent TaskSuccessEvent TaskFailedEvent
        TaskSkippedEvent
    """,
    "sdk.bases.trigger": "StartTriggerArgs",
    "providers.standard.triggers.external_task triggers.external_task": (
        "WorkflowTrigger DagStateTrigger"
    ),
    "providers.standard.triggers.file": "FileDeleteTrigger DirectoryFileDeleteTrigger",
}

ELSEWHERE = {f"{_WAITING}.trigger": "BaseTaskEndEvent"}
