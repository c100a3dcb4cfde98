"""Keywords that the SDK does not take: refused if they would change behaviour, else warned of."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

from dag_parser.dynamic import checks
from dag_parser.dynamic.harvest import warn
from dag_parser.spec.errors import DefinitionError, did_you_mean

UNSUPPORTED_ON_DAGS = frozenset(
    {
        "access_control",
        "concurrency",
        "dagrun_timeout",
        "dagrun_timeout_seconds",
        "deadline",
        "expected_duration_seconds",
        "fail_fast",
        "fail_stop",
        "jinja_environment_kwargs",
        "max_active_tasks",
        "max_consecutive_failed_dag_runs",
        "on_failure_callback",
        "on_sla_miss_callback",
        "on_success_callback",
        "overlap",
        "partitions",
        "sla_miss_callback",
        "template_searchpath",
        "template_undefined",
        "triggers",
    }
)
UNSUPPORTED_ON_TASKS = frozenset(
    {"retry_policy", "run_as_user", "wait_for_past_depends_before_skipping"}
)


def refuse(name: str, value: object) -> None:
    # None and False ask for the feature to be off, which it is.
    if value is not None and value is not False:
        raise DefinitionError(
            f"{name} is not supported by this version of dagbeat, and running without it "
            "would not do what this file asks. Remove it."
        )


def unknown_keyword(name: str, owner: str, known: Iterable[str]) -> str:
    return f"{name!r} is not an argument of {owner}, and has no effect.{did_you_mean(name, known)}"


def no_such_argument(name: str, owner: str, known: Iterable[str]) -> str:
    return f"{name!r} is not an argument of {owner}.{did_you_mean(name, known)}"


def report_leftovers(
    leftovers: Mapping[str, object], owner: str, known: Collection[str], unsupported: frozenset[str]
) -> None:
    for name, value in leftovers.items():
        if name in unsupported:
            refuse(name, value)
        else:
            warn(unknown_keyword(name, owner, known))


def plain_params(name: str, value: object) -> dict[str, Any]:
    params = checks.named_values(name, value)
    return params
