"""Words the audit log's entry for each request that a person or a key can make of the leader."""

from typing import NamedTuple

from dag_parser.spec.masking import redacted
from scheduler.rules import requests
from scheduler.rules.reasons import short_list


class Entry(NamedTuple):
    """What was done, and to what. The subject is a DAG's id, if the request is about one."""

    action: str
    subject: str
    detail: str | None = None


def entry_for(request: requests.AnyRequest, stored_name: str = "") -> Entry | None:
    """Return the entry of a granted request, or None if it needs none, or writes its own.

    `stored_name` names what the request has only a number for: a run's id, or a backfill's DAG.
    """
    match request:
        case requests.SetPaused():
            return Entry("pause" if request.paused else "unpause", request.dag_id)
        case requests.SkipThrough():
            return Entry("skip", request.dag_id, f"through {request.through.isoformat()}")
        case requests.StartRun():
            return Entry("trigger", request.dag_id, stored_name)
        case requests.Cancel():
            return Entry("cancel", request.dag_id, stored_name)
        case requests.SetNote():
            task = f": {request.task_id}" if request.task_id else ""
            return Entry("note", request.dag_id, stored_name + task)
        case requests.Clear() | requests.Mark():
            action = f"mark {request.state}" if isinstance(request, requests.Mark) else "clear"
            tasks = f": {short_list(request.task_ids)}" if request.task_ids else ""
            return Entry(action, request.dag_id, stored_name + tasks)
        case requests.StartBackfill():
            asked = request.plan.options
            times = f"{asked.first.isoformat()} to {asked.last.isoformat()}"
            return Entry(request.plan.kind, asked.dag_id, times)
        case requests.CancelBackfill():
            return Entry("cancel backfill", stored_name, str(request.backfill_id))
        case requests.SwitchTrigger():
            action = "disable trigger" if request.off_reason else "enable trigger"
            return Entry(action, request.dag_id, request.trigger_id)
        case requests.SaveTrigger():
            return Entry("save trigger", request.dag_id, request.trigger_id)
        case requests.RemoveTrigger():
            return Entry("remove trigger", request.dag_id, request.trigger_id)
        case requests.SetToken():
            return Entry("rotate token", request.dag_id, request.trigger_id)
        case requests.ChangeDemand(verb="stand"):
            return Entry("set demand" if request.standing else "remove demand", request.dag_id)
        case requests.ChangeDemand():
            return Entry(request.verb, request.dag_id)
        case requests.SetWindow():
            action = "set window" if request.window else "remove window"
            return Entry(action, request.dag_id, request.name)
        case requests.EmitEvent():
            return Entry("emit", redacted(request.uri))
        case requests.RetrySetAside():
            return Entry("retry", request.dag_id, "with reset" if request.reset else None)
        case requests.DeleteDag():
            return Entry("delete DAG", request.dag_id)
        case requests.DeleteRun():
            return Entry("delete run", request.dag_id, request.run_id)
        case requests.DeleteEvent():
            return Entry("delete event", f"event {request.event_id}")
    return None


_OF_RUNS = (
    *("trigger", "cancel", "clear", "mark success", "mark failed", "mark skipped"),
    *("backfill", "repair", "cancel backfill", "tap", "pulse"),
)
# Programs ask for these without end, so they are pruned like the runs and events that they made.
PRUNED_ACTIONS = (*_OF_RUNS, "emit")
# Those of a DAG's entries that anyone who may read it is shown.
DAG_ACTIONS = (
    *_OF_RUNS,
    *("pause", "unpause", "skip", "rename"),
    *("disable trigger", "enable trigger", "save trigger", "remove trigger", "rotate token"),
    *("set demand", "remove demand", "sleep", "wake"),
    *("set window", "remove window", "retry", "delete DAG", "delete run", "arm", "disarm"),
)
