from datetime import UTC, date, datetime

import pendulum
import pytest

from dag_parser.spec.errors import DefinitionError
from dag_parser.timetables import parse_instant, zone_named

CHICAGO = zone_named("America/Chicago")


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("2026-03-01", "2026-03-01T06:00"),
        (" 2026/3/1   6:05 ", "2026-03-01T12:05"),
        ("2026-03-01t06:00z", "2026-03-01T06:00"),
        ("2026-03-01T06", "2026-03-01T12:00"),
        ("2026-03-01 06:00:01.25 +05:30", "2026-03-01T00:30:01.25"),
        ("20260301T060000-0100", "2026-03-01T07:00"),
        ("2026-W09-7", "2026-03-01T06:00"),
        ("2024-11-03 01:30", "2024-11-03T06:30"),
        ("2024-11-03 02:00", "2024-11-03T08:00"),
        ("2024-03-10 02:30:00.5", "2024-03-10T08:00"),
        (date(2026, 3, 1), "2026-03-01T06:00"),
        (datetime(2024, 11, 3, 1, 30, fold=1, tzinfo=CHICAGO), "2024-11-03T07:30"),
        (pendulum.naive(2024, 11, 3, 1, 30), "2024-11-03T06:30"),
        (pendulum.datetime(2026, 3, 1, 9, 0, 0, 1, tz="Asia/Tokyo"), "2026-03-01T00:00:00.000001"),
        (pendulum.date(2026, 3, 1), "2026-03-01T06:00"),
    ],
)
def test_read(value, expected):
    instant = parse_instant(value, CHICAGO)
    assert instant == datetime.fromisoformat(expected + "Z")
    assert (type(instant), instant.tzinfo) == (datetime, UTC)


@pytest.mark.parametrize(
    ("zone", "value", "expected"),
    [
        ("UTC", "2026-03-01", "2026-03-01T23:59:59.999999"),
        ("UTC", "2026-03-01 00:00", "2026-03-01T00:00"),
        ("UTC", datetime(2026, 3, 1), "2026-03-01T00:00"),
        ("America/Sao_Paulo", date(2018, 2, 17), "2018-02-18T02:59:59.999999"),
        ("America/Sao_Paulo", date(2018, 11, 3), "2018-11-04T02:59:59.999999"),
        ("America/Chicago", date.max, "9999-12-31T23:59:59.999999"),
    ],
)
def test_end_of_day(zone, value, expected):
    instant = parse_instant(value, zone_named(zone), end_of_day=True)
    assert instant == datetime.fromisoformat(expected + "Z")


@pytest.mark.parametrize(
    ("value", "words"),
    [
        ("01/02/2026", "which is day, month and year.*2026-03-01"),
        ("2026-02-30", "not a real date"),
        ("2026-03-01 25:00", "not a real date"),
        ("2026-03-01 06:00+25:00", "offset is out of range"),
        ("2026-03-01+05:00", "not a date"),
        ("2026-03-01 06.30", "not a date"),
        ("tomorrow", "not a date"),
        (20260301, "not a date"),
    ],
)
def test_refused(value, words):
    with pytest.raises(DefinitionError, match=words):
        parse_instant(value, UTC)
