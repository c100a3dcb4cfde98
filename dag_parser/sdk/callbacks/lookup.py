"""Collects the callbacks of a task or a DAG, from all the ways in which it can declare them."""

from collections.abc import Callable, Mapping
from datetime import datetime
from typing import Any, Literal, NamedTuple

from dag_parser.sdk.binding import takes_arguments
from dag_parser.sdk.definition import checks
from dag_parser.spec.errors import DefinitionError
from dag_parser.spec.task import CallbackType

Callback = Callable[[Any], Any]  # its argument is the context


class SlaMiss(NamedTuple):
    """One of the `slas` that Airflow 2 passes to an SLA callback."""

    dag_id: str
    task_id: str
    execution_date: datetime
    timestamp: datetime
    description: str


def _as_sla_callback(function: Callable[..., Any]) -> Callback:
    """Adapt Airflow 2's form: `(dag, task_list, blocking_task_list, slas, blocking_tis)`."""
    if not takes_arguments(function, 5):
        return function

    def call(context: Mapping[str, Any]) -> Any:
        dag, task_id, date = context["dag"], context["task_id"], context["logical_date"]
        miss = SlaMiss(dag.dag_id, task_id, date, datetime.now(date.tzinfo), context["reason"])
        blocking = [context["ti"]] if task_id else []
        listing = f"{task_id or dag.dag_id} on {date.isoformat()}"
        return function(dag, listing, listing if blocking else "", [miss], blocking)

    call.__name__ = getattr(function, "__name__", "sla_miss_callback")
    return call


def callbacks_for(owner: Any, callback_type: CallbackType | Literal["execute"]) -> list[Callback]:
    """Return the callbacks of one type for `owner`, which is a task or a DAG."""
    name = f"on_{callback_type}_callback"
    found = _functions(name, getattr(owner, name, None))
    if callback_type == "sla_miss":
        older = _functions("sla_miss_callback", getattr(owner, "sla_miss_callback", None))
        found = [_as_sla_callback(each) for each in found + [f for f in older if f not in found]]
    if "_callbacks" in owner.params:
        from dag_parser.sdk.callbacks.from_params import declared_notifiers

        found += declared_notifiers(owner.params["_callbacks"], callback_type)
    if getattr(owner, "email", None) and getattr(owner, f"email_on_{callback_type}", False):
        from dag_parser.sdk.callbacks.notifiers import SmtpNotifier

        found.append(SmtpNotifier(to=owner.email))
    if getattr(owner, "task_dict", None) is not None:
        found += owner._listener_callbacks.get(callback_type, ())
    return found


def _functions(name: str, value: object) -> list[Callable[..., Any]]:
    if not value and not callable(value):
        return []
    listed: list[Any] = list(value) if isinstance(value, list | tuple) else [value]
    for position, item in enumerate(listed):
        if isinstance(item, dict) and "type" in item:
            from dag_parser.sdk.callbacks.from_params import notifier_from

            listed[position] = notifier_from(name, item)
        elif not callable(item):
            problem = checks.wrong(name, item, "a function, a notifier or a list of them")
            raise DefinitionError(
                f"{problem} Pass the function itself, without quotes or parentheses."
            )
    return listed
