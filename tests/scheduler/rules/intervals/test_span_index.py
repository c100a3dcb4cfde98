"""Finding the rows that overlap a span, against a look at every row."""

from datetime import UTC, datetime, timedelta
from itertools import combinations

import pytest
from sqlalchemy import insert

from scheduler.rules.schedules.schedule import MICROSECOND, RunDates
from scheduler.rules.spans import BEGINNING, END
from scheduler.store.db import schema, span_index
from tests.scheduler.rules.intervals.hours import hour, spans

AT = datetime(2026, 3, 1, tzinfo=UTC)


def test_a_search_finds_every_row_that_overlaps_and_only_rows_that_are_near(database):
    lengths = [r + n * MICROSECOND for r in span_index.REACHES[:-1] for n in (-1, 0, 1)]
    lengths += [MICROSECOND, timedelta()]
    instants = {BEGINNING, END, *(AT + sign * each for each in lengths for sign in (-1, 1))}
    searches = list(combinations(sorted(instants), 2))
    every = [span for span in searches if span[1] < END]
    common = {"spans": "[]", "at": AT}
    rows = [
        {"uri": uri, "span_scale": span_index.scale_of([span], span[1]), "span_end": span[1]}
        for uri in ("a", "other")
        for span in every
    ]
    query = span_index.overlapping(schema.late_writes, "uri", "span_end", "id")
    with database.write() as conn:
        conn.execute(
            insert(schema.late_writes), [row | common | {"id": n} for n, row in enumerate(rows)]
        )
        for low, high in [*searches[::13], (AT - MICROSECOND, AT), (AT, AT + MICROSECOND)]:
            found = conn.scalars(query, span_index.parameters("a", (low, high))).all()
            assert len(found) == len(set(found))
            assert {*found} >= {n for n, own in enumerate(every) if own[0] < high and low < own[1]}
            for start, end in map(every.__getitem__, found):
                assert end > low and (end - high) / 32 <= max(end - start, timedelta(seconds=32))


@pytest.mark.parametrize(
    ("own", "interval", "has_text", "scale"),
    [
        ([(0, 1)], (0, 1), False, 1),
        ([(0, 24)], (0, 24), False, 2),
        ([(0, 1), (743, 744)], (0, 744), True, 3),
        ([(0, 24)], (24, 24), True, 2),  # an interval without length reaches back
        ([], (24, 24), False, None),
    ],
)
def test_spans_are_stored_only_if_they_are_not_the_data_interval(own, interval, has_text, scale):
    start, end = map(hour, interval)
    text, stored_scale = span_index.stored(spans(*own), RunDates(start, start, end))
    assert (text is not None, stored_scale) == (has_text, scale)
    assert span_index.restored(text, start, end) == spans(*own)
