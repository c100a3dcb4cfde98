from datetime import datetime, timedelta

import pytest

from dag_parser.spec.errors import DefinitionError
from dag_parser.timetables import canonical_zone, zone_named


@pytest.mark.parametrize(
    ("name", "canonical", "hours"),
    [
        (" utc ", "UTC", 0),
        ("-00:00", "UTC", 0),
        ("america / new york", "America/New_York", -5),
        ("etc/gmt+5", "Etc/GMT+5", -5),
        ("+05:30", "+05:30", 5.5),
        ("-0030", "-00:30", -0.5),
        ("UTC-3", "-03:00", -3),
    ],
)
def test_known(name, canonical, hours):
    assert canonical_zone(name) == canonical
    assert zone_named(name).utcoffset(datetime(2026, 1, 1)) == timedelta(hours=hours)


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("Europe/Lodnon", "Did you mean 'Europe/London'"),
        ("tokyo", "Did you mean 'Asia/Tokyo'"),
        ("localtime", "no time zone"),
        ("America", "no time zone"),
        ("+24:00", "no time zone"),
        ("", "no time zone"),
    ],
)
def test_unknown(name, words):
    with pytest.raises(DefinitionError, match=words):
        zone_named(name)
