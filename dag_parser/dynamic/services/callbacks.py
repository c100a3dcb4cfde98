"""What a task or a DAG has asked to have called at each moment, in whichever way it asked."""

import inspect
from collections.abc import Callable
from typing import Any, Literal

from dag_parser.dynamic import checks
from dag_parser.spec.errors import DefinitionError
from dag_parser.spec.task import Moment

Callback = Callable[[Any], Any]  # of the context


def callbacks_for(owner: Any, moment: Moment | Literal["execute"]) -> list[Callback]:
    """`owner` is a task or a DAG."""
    name = f"on_{moment}_callback"
    found = _functions(name, getattr(owner, name, None))
    if moment == "sla_miss":
        older = _functions("sla_miss_callback", getattr(owner, "sla_miss_callback", None))
        found = [_of_context(each) for each in found + [f for f in older if f not in found]]
    if "_callbacks" in owner.params:
        from dag_parser.dynamic.services.declared import declared_notifiers

        found += declared_notifiers(owner.params["_callbacks"], moment)
    if getattr(owner, "email", None) and getattr(owner, f"email_on_{moment}", False):
        from dag_parser.dynamic.services.notifiers import SmtpNotifier

        found.append(SmtpNotifier(to=owner.email))
    if listeners := getattr(owner, "task_dict", None) is not None and owner._listeners:
        from dag_parser.airflow_names.plugins import run_listeners

        found += run_listeners(listeners, moment)
    return found


def _functions(name: str, value: object) -> list[Callable[..., Any]]:
    if not value and not callable(value):
        return []
    listed: list[Any] = list(value) if isinstance(value, list | tuple) else [value]
    for position, item in enumerate(listed):
        if isinstance(item, dict) and "type" in item:
            from dag_parser.dynamic.services.declared import notifier_from

            listed[position] = notifier_from(name, item)
        elif not callable(item):
            problem = checks.wrong(name, item, "a function, a notifier or a list of them")
            raise DefinitionError(
                f"{problem} Pass the function itself, without quotes or parentheses."
            )
    return listed


def _of_context(function: Callable[..., Any]) -> Callback:
    """Airflow 2 calls an SLA callback with five arguments, and not with the context."""
    try:
        inspect.signature(function).bind(*range(5))
    except (TypeError, ValueError):  # some built-in functions have no signature
        return function
    from dag_parser.dynamic.services.sla_misses import with_five_arguments

    return with_five_arguments(function)
