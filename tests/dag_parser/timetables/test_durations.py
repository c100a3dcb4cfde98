from datetime import timedelta

import pytest

from dag_parser.spec.errors import DefinitionError
from dag_parser.timetables import format_duration, parse_duration


@pytest.mark.parametrize(
    ("text", "seconds", "formatted"),
    [
        ("0", 0, "0s"),
        ("90", 90, "1m30s"),
        ("500ms", 0.5, "500ms"),
        (" 5 M ", 300, "5m"),
        ("1h30m", 5400, "1h30m"),
        ("1.5h", 5400, "1h30m"),
        ("1 day 2 hours", 93_600, "1d2h"),
        ("2w", 1_209_600, "14d"),
        ("1.000001", 1.000001, "1s1us"),
    ],
)
def test_read_and_written(text, seconds, formatted):
    assert parse_duration(text) == parse_duration(formatted) == timedelta(seconds=seconds)
    assert format_duration(timedelta(seconds=seconds)) == formatted


@pytest.mark.parametrize("text", ["", "m", "-5m", "1h30", "1 5m", "1mo", "nan", "1e3", "9" * 20])
def test_refused(text):
    with pytest.raises(DefinitionError, match=repr(text)):
        parse_duration(text)
