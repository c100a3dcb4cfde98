"""Checks values against a DAG's params. Users write the schemas, so each check has a time limit."""

import json
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from dag_parser.spec.errors import DefinitionError
from dag_parser.spec.params import ParamProblem, param_problems
from dag_parser.time_limit import TimeLimitedProcess, TimeLimitExceeded

# The CPU time allowed for one check: a base, an amount for each character, and the leader's cap.
LEAST_SECONDS, SECONDS_PER_CHARACTER, LEADER_SECONDS = 0.1, 20e-6, 0.5
PERSON_SECONDS = 5.0  # the cap for a command or a call of the API, which hold up no scheduling

_helper = TimeLimitedProcess("jsonschema", "dag_parser.spec.params")


def check_in_leader(rules: Mapping[str, Any], values: Mapping[str, Any]) -> ParamProblem | None:
    """Return the first problem, within the leader's limit. Dry runs use this too, to agree."""
    return _first_fault(json.dumps(rules), json.dumps(values), LEADER_SECONDS)


def check_in_command(rules: Mapping[str, Any], values: Mapping[str, Any]) -> ParamProblem | None:
    """Return the first problem, within the longer limit of a command or a call of the API."""
    return _first_fault(json.dumps(rules), json.dumps(values), PERSON_SECONDS)


@lru_cache(maxsize=8)
def _first_fault(rules: str, values: str, most: float) -> ParamProblem | None:
    seconds = min(most, LEAST_SECONDS + SECONDS_PER_CHARACTER * (len(rules) + len(values)))
    try:
        last: ParamProblem = _helper.run(seconds, param_problems, rules, values)[-1]
    except TimeLimitExceeded as overrun:
        name = overrun.steps[-1].name if overrun.steps else "conf"
        raise DefinitionError(
            f"The param {name!r} could not be checked in {seconds:.2g} s. Simplify its rules: "
            "a pattern with a repeat inside a repeat, such as (a+)+, can take years to fail."
        ) from None
    return last if last.problem else None
