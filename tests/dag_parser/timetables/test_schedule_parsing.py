import re
import subprocess
import sys
from datetime import timedelta

import pendulum
import pytest

from dag_parser.spec.errors import DefinitionError
from dag_parser.spec.schedule import TimetableSpec
from dag_parser.timetables import parse_schedule


@pytest.mark.parametrize(
    ("value", "kind", "label", "rest"),
    [
        (" @Once ", "once", "@Once", {}),
        ("@EVERY  1h 30m", "every", "@EVERY 1h 30m", {"seconds": 5400}),
        ("@every 100ms", "every", "@every 100ms", {"seconds": 0.1}),
        (timedelta(minutes=90), "every", "@every 1h30m", {"seconds": 5400}),
        (pendulum.duration(days=1), "every", "@every 1d", {"seconds": 86_400}),
        (
            "0\t9, 17 * *  MON - FRI",
            "cron",
            "0 9, 17 * * MON - FRI",
            {"crons": ("0 9,17 * * mon-fri",)},
        ),
        ("Business_Days", "cron", "Business_Days", {"crons": ("0 0 * * 1-5",)}),
        ("@annually", "cron", "@annually", {"crons": ("0 0 1 1 *",)}),
        (["@midnight", "@daily"], "cron", "@midnight | @daily", {"crons": ("0 0 * * *",)}),
    ],
)
def test_accepted(value, kind, label, rest):
    assert parse_schedule(value) == (TimetableSpec(kind=kind, label=label, **rest), [])


@pytest.mark.parametrize(
    ("value", "words"), [("0 0 13 * 5", "match either"), ("*/90 * * * *", "@every 90m")]
)
def test_warned(value, words):
    [warning] = parse_schedule(value)[1]
    assert words in warning


@pytest.mark.parametrize(
    ("value", "words"),
    [
        ("0 0 30 2 *", "never fires"),
        (["@daily", "0 0 31 4,jun *"], "never fires"),
        ("0 0 9 * * *", "@every"),
        ("0 9 * *", "Write five"),
        ("CRON_TZ=Asia/Tokyo 0 9 * * *", "timezone="),
        ("R * * * *", "random or hashed minute"),
        ("0 H(0-5) * * *", "random or hashed hour"),
        ("60 * * * *", "not a valid minute. Use 0 to 59"),
        ("*/0 * * * *", "not a valid minute"),
        ("1,,2 * * * *", "not a valid minute"),
        ("70-70 * * * *", "not a valid minute"),
        ("1-L * * * *", "not a valid minute"),
        ("0 24 * * *", "not a valid hour"),
        ("0 0 0 * *", "not a valid day of month"),
        ("0 0 15W * *", "not a valid day of month"),
        ("0 0 * mon *", "not a valid month"),
        ("0 0 * * 8", "not a valid weekday"),
        ("0 0 * * 1#6", "not a valid weekday"),
        ("0 0 * * L", "not a valid weekday"),
        ("@dialy", "Did you mean '@daily'?"),
        ("hourly", "Did you mean '@hourly'?"),
        ("every 5m", "Did you mean '@every 5m'?"),
        ("@every", "needs a period"),
        ("@every soon", "not a duration"),
        ("@every 99ms", "100ms or more"),
        (timedelta(0), "100ms or more"),
        (timedelta(hours=-1), "'@every -1h' is too short"),
        (["@daily", "@once"], "cannot be part of a list"),
        (["@daily", "@every 5m"], "cannot be part of a list"),
        (" ", "empty"),
        ([], "empty"),
        (300, "not a schedule"),
        (["@daily", 5], "not a schedule"),
    ],
)
def test_refused(value, words):
    with pytest.raises(DefinitionError, match=re.escape(words)):
        parse_schedule(value)


def test_a_plain_schedule_imports_nothing_heavy():
    code = (
        "import sys; from dag_parser.timetables import parse_schedule;"
        "parse_schedule(['@daily', '30 9 * * mon']);"
        "print({'croniter', 'pendulum', 'zoneinfo'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
