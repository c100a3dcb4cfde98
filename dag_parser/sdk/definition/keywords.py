"""Handles keyword arguments that are aliases, unknown or unsupported.

An unsupported one is refused, since it would change behaviour. An unknown one gets a warning.
"""

from collections.abc import Callable, Iterable, Mapping
from inspect import Parameter, Signature
from typing import Any

from dag_parser.spec.errors import DefinitionError, did_you_mean

UNSUPPORTED_ON_TASKS = frozenset({"retry_policy", "run_as_user"})
TASK_ALIASES = {
    "retry_delay_seconds": "retry_delay",
    "max_retry_delay_seconds": "max_retry_delay",
    "task_concurrency": "max_active_tis_per_dag",
    "xcom_push": "do_xcom_push",
}

REFUSED_ON_DAGS = {
    "allowed_run_types": "Remove it, and test dag_run.run_type in a first task.",
    "calendars": "Use calendar=, which takes one name or several.",
    "deadline": "Use deadlines=[SucceededBy(...)], or expected_duration_seconds.",
    "disable_bundle_versioning": "Remove it: a run always finishes on the code it started with.",
    "overlap": "Give it to each trigger, or use max_active_runs.",
}


def refuse_task_argument(name: str, value: object) -> None:
    """Raise unless the value is None or False, which ask for the unsupported feature to be off."""
    if value is not None and value is not False:
        raise DefinitionError(
            f"{name} is not supported by this version of dagbeat, and running without it "
            "would not do what this file asks. Remove it."
        )


def declare_signature(
    init: Callable[..., None], positional: Iterable[str], named: Iterable[str]
) -> None:
    """Give a constructor that takes `**arguments` a signature that lists them.

    Cosmos and gusty pass on only the arguments that they find in the signature.
    """
    parameters = [Parameter(name, Parameter.POSITIONAL_OR_KEYWORD) for name in positional]
    parameters += [Parameter(name, Parameter.KEYWORD_ONLY, default=None) for name in named]
    signature = Signature([*parameters, Parameter("kwargs", Parameter.VAR_KEYWORD)])
    vars(init)["__signature__"] = signature


def unknown_keyword(name: str, owner: str, known: Iterable[str]) -> str:
    """Return the warning for an unknown keyword that is ignored."""
    return f"{name!r} is not an argument of {owner}, and has no effect.{did_you_mean(name, known)}"


def no_such_argument(name: str, owner: str, known: Iterable[str]) -> str:
    """Return the error message for an unknown keyword that cannot be ignored."""
    return f"{name!r} is not an argument of {owner}.{did_you_mean(name, known)}"


def refuse(name: str, value: object, remedy: str = "Remove it.") -> None:
    """Raise unless the value is falsy, which asks for the unsupported feature to be off."""
    if value:
        raise unsupported(name, remedy)


def unsupported(what: str, remedy: str) -> DefinitionError:
    """Return the error for a feature that dagbeat lacks. `remedy` says what to write instead."""
    return DefinitionError(f"{what} is not supported by this version of dagbeat. {remedy}")


def resolve_task_aliases(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Return a task's arguments under their main names. Raise if one is given under two names."""
    if TASK_ALIASES.keys().isdisjoint(arguments):
        return dict(arguments)
    for other, name in TASK_ALIASES.items():
        if other in arguments and name in arguments:
            raise DefinitionError(f"{name} and {other} are one argument. Keep one.")
    return {TASK_ALIASES.get(name, name): value for name, value in arguments.items()}


def at_most_one(**arguments: object) -> None:
    """Raise if more than one of the arguments is given."""
    if len(given := [name for name, value in arguments.items() if value is not None]) > 1:
        raise DefinitionError(f"{' and '.join(given)} cannot be used together. Keep one.")
