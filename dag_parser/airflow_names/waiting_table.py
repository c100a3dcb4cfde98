"""Airflow's import paths for triggers, watchers, approvals and continuous runs. See `table`."""

_WAITING = "dag_parser.dynamic.waiting"

NAMES = {
    "triggers.base": """
        BaseEventTrigger StartTriggerArgs BaseTaskEndEvent TaskSuccessEvent TaskFailedEvent
        TaskSkippedEvent
    """,
    "timetables.simple sdk.definitions.timetables.simple": "ContinuousTimetable",
    "sdk sdk.definitions.asset": "AssetWatcher",
    "providers.standard.operators.hitl": (
        "HITLOperator ApprovalOperator HITLBranchOperator HITLEntryOperator"
    ),
    "providers.standard.exceptions": "HITLTriggerEventError HITLTimeoutError HITLRejectException",
    "sdk.execution_time.hitl": "HITLUser",
    "sdk.bases.trigger": "StartTriggerArgs",
    "providers.standard.triggers.external_task triggers.external_task": (
        "WorkflowTrigger DagStateTrigger"
    ),
    "providers.standard.triggers.file": "FileDeleteTrigger DirectoryFileDeleteTrigger",
}

ELSEWHERE = {
    f"{_WAITING}.approvals": "HITLTriggerEventError HITLTimeoutError HITLRejectException HITLUser",
    f"{_WAITING}.trigger": "BaseTaskEndEvent",
}
