"""What a DAG may ask for and dagbeat does not do. Each is refused by name, with a way round."""

from dag_parser.spec.errors import DefinitionError

REFUSED_ON_DAGS = {
    "allowed_run_types": "Remove it, and test dag_run.run_type in a first task.",
    "calendars": "Use calendar=, which takes one name or several.",
    "deadline": "Use deadlines=[SucceededBy(...)], or expected_duration_seconds.",
    "disable_bundle_versioning": "Remove it: a run always finishes on the code it started with.",
    "overlap": "Give it to each trigger, or use max_active_runs.",
}


def refuse(name: str, value: object, remedy: str = "Remove it.") -> None:
    """An empty or false value asks for the feature to be off, which it is."""
    if value:
        raise DefinitionError(f"{name} is not supported by this version of dagbeat. {remedy}")
