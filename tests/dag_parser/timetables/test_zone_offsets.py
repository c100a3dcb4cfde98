from datetime import UTC, datetime, timedelta
from itertools import pairwise
from zoneinfo import ZoneInfo

import pytest

from dag_parser.timetables import zone_offsets

ORIGIN = datetime.min.replace(tzinfo=UTC)
YEAR = 31_556_952


# Boa Vista and Gaza have changes only a week apart; Kwajalein's are a day long.
@pytest.mark.parametrize("name", ["America/Boa_Vista", "Asia/Gaza", "Pacific/Kwajalein", "Eire"])
def test_stretches_tile_time_and_agree_with_zoneinfo(name):
    zone = ZoneInfo(name)
    found = list(zone_offsets.forwards(zone, 1950 * YEAR, 2090 * YEAR))
    for earlier, stretch in pairwise(found):
        assert stretch.start == earlier.end
        assert stretch.skipped == max(0, stretch.offset - earlier.offset)
        for second in *range(stretch.start, stretch.end, 5 * 86_400), stretch.end - 1:
            wall = (ORIGIN + timedelta(seconds=second)).astimezone(zone)
            assert (wall.utcoffset().total_seconds(), wall.fold) == (
                stretch.offset,
                stretch.repeated,
            )
