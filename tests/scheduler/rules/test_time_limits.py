"""What users write is applied under a limit, and refused by name when it passes that."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

from dag_parser.parsing.discovery.ignore_files import ignoring_rule, read_rules
from dag_parser.sdk.trigger_expressions import mapping
from dag_parser.spec.errors import DefinitionError
from dag_parser.spec.params import check_conf
from dag_parser.spec.schedule import TimetableSpec
from dag_parser.timetables.building import check_days
from dag_parser.timetables.schedule_parsing import parse_schedule
from scheduler.rules.runs.params import check_in_leader
from scheduler.rules.triggers.predicates import Unknown, evaluate

SLOW, NAME = r"^([a-z0-9]+_?)+$", "x" * 49 + "."


def check(rules, value):
    schema = {"type": "object", "properties": {"fine": {"type": "integer"}, "file": rules}}
    check_conf(json.dumps(schema), {"fine": 1, "file": value}, find=check_in_leader)


def doubling(depth):
    refs = [{"$ref": f"#/properties/file/$defs/{n}"} for n in range(depth + 1)]
    levels = {str(n): {"allOf": [refs[n + 1]] * 2} for n in range(depth)}
    return refs[0] | {"$defs": levels | {str(depth): {}}}


@pytest.mark.parametrize(
    ("rules", "value"),
    [
        ({"pattern": SLOW}, NAME),
        ({"pattern": "[a-z]+@"}, "a" * 1_000_000),
        ({"patternProperties": {SLOW: {}}}, {NAME: 1}),
        ({"propertyNames": {"pattern": SLOW}}, {NAME: 1}),
        ({"uniqueItems": True}, [{"n": n} for n in range(20_000)]),
        (doubling(40), 1),
    ],
    ids=["pattern", "quadratic", "patternProperties", "propertyNames", "uniqueItems", "allOf"],
)
def test_a_slow_schema_is_refused_by_name(rules, value):
    with pytest.raises(DefinitionError, match="'file' could not be checked"):
        check(rules, value)
    check({"pattern": SLOW}, "daily_report")


def test_the_limit_holds_in_a_thread():
    with ThreadPoolExecutor() as pool, pytest.raises(DefinitionError, match="'file' could not"):
        pool.submit(check, {"pattern": SLOW}, "y" + NAME).result()


@pytest.mark.parametrize(
    ("rules", "value", "message"),
    [
        ({"$ref": "#/properties/file"}, 1, "'file' (is invalid: its rules refer|could not be)"),
        ({"$ref": "urn:elsewhere"}, 1, "which is not there"),
        ({"multipleOf": 0.01}, float("nan"), "'file' is invalid: its rules cannot be applied"),
        ({"format": "date-time"}, "soon", "'file' is invalid: 'soon' is not"),
    ],
)
def test_other_faults_of_a_schema(rules, value, message):
    with pytest.raises(DefinitionError, match=message):
        check(rules, value)


@pytest.mark.parametrize("pattern", [SLOW, r"^(?!tmp)\w+$", r"(.)\1", r"(?i)É", r"^\d{4}$"])
def test_patterns_mean_what_they_do_in_python(pattern):
    for text in "a_b", "tmp1", "aa", "é", "2026\n", "", "\ud800":
        fault = check_in_leader({"properties": {"p": {"pattern": pattern}}}, {"p": text})
        assert (fault is None) == bool(re.search(pattern, text))


@pytest.mark.parametrize(
    ("file", "line"), [(".airflowignore", "^(a+)+$"), (".dagbeatignore", "*a" * 12 + "*b")]
)
def test_a_slow_ignore_pattern_is_refused(file, line):
    rules = read_rules(file, line.encode())
    assert ignoring_rule(rules, "a" * 12 + "b" * (line[0] == "*"))
    assert not ignoring_rule(rules, "dags.py")
    with pytest.raises(DefinitionError, match="takes too long"):
        ignoring_rule(rules, "a" * 200 + ".py")


def test_a_mapped_input_cannot_outgrow_a_conf():
    term = mapping("n", "{{ artifact.text }}" * 500).term
    assert evaluate(term, {"artifact.text": "ab"}) == "ab" * 500
    assert isinstance(evaluate(term, {"artifact.text": "a" * 2**19}), Unknown)


def test_schedules_that_would_take_long_are_refused():
    with pytest.raises(DefinitionError, match="may list 500 crons"):
        parse_schedule([f"{n % 60} {n // 60} * * *" for n in range(501)])
    never = TimetableSpec("business_day", "day 23", nth=23, calendars=("SA", "US"))
    with pytest.raises(DefinitionError, match="never fires"):
        check_days(never, "UTC", datetime(2026, 1, 1, tzinfo=UTC))
