"""Random crons, checked by watching a wall clock minute by minute.

The check never parses a cron: each field is drawn as its text together with its meaning.
"""

import random
from bisect import bisect_left, bisect_right
from calendar import monthrange
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from dag_parser.timetables import build, parse_schedule

MINUTE, DAY = timedelta(minutes=1), timedelta(days=1)

TRANSITIONS = {
    "Africa/Casablanca": ["2019-05-05", "2019-06-09"],
    "America/Chicago": ["2024-03-10", "2024-11-03", "2099-03-08"],
    "America/Havana": ["2023-03-12", "2023-11-05"],
    "America/Nuuk": ["2024-03-31", "2024-10-27"],
    "America/Sao_Paulo": ["2018-02-18", "2018-11-04"],
    "America/St_Johns": ["2006-04-02", "2006-10-29"],
    "Antarctica/Troll": ["2023-03-26", "2023-10-29"],
    "Asia/Kathmandu": ["1985-12-31"],
    "Australia/Lord_Howe": ["2023-04-01", "2023-09-30"],
    "Europe/Dublin": ["2022-03-27", "2022-10-30"],
    "Pacific/Apia": ["2011-12-30"],
    "Pacific/Chatham": ["2023-04-01", "2023-09-23"],
    "Pacific/Kwajalein": ["1969-09-30", "1993-08-21"],
}


def draw_field(rng, low, high, likely):
    a, b = sorted((rng.choice(likely), rng.randint(low, high)))
    one, step = rng.choice(likely), rng.randint(2, 7)
    return rng.choice(
        [
            ("*", range(low, high + 1)),
            (f"{one}", [one]),
            (f"{a},{b}", [a, b]),
            (f"{a}-{b}", range(a, b + 1)),
            (f"{a}-{b}/{step}", range(a, b + 1, step)),
            (f"*/{step}", range(low, high + 1, step)),
        ]
    )


def draw_days(rng, near):
    """The last three fields, and a test of a date."""
    day, days = draw_field(rng, 1, 31, [near.day])
    weekday, weekdays = draw_field(rng, 0, 6, [near.isoweekday() % 7])
    month, months = draw_field(rng, 1, 12, [near.month])
    named, nth = near.isoweekday(), rng.randint(1, 5)
    choices = [
        (f"{day} * *", lambda d: d.day in days),
        (f"* {month} {weekday}", lambda d: d.month in months and d.isoweekday() % 7 in weekdays),
        (f"{near.day} * {named}", lambda d: d.day == near.day or d.isoweekday() == named),
        ("L * ?", lambda d: d.day == monthrange(d.year, d.month)[1]),
        (f"* * {named}L", lambda d: d.isoweekday() == named and (d + 7 * DAY).month != d.month),
        (f"? * {named}#{nth}", lambda d: d.isoweekday() == named and (d.day - 1) // 7 == nth - 1),
    ]
    return rng.choice(choices) if rng.random() < 0.5 else ("* * *", lambda d: True)


def draw_cron(rng, near):
    minute, minutes = draw_field(rng, 0, 59, [0, 1, 15, 30, 45, 59])
    hour, hours = draw_field(rng, 0, 23, [0, 1, 2, 3, 23])
    days, on = draw_days(rng, near)
    return (
        f"{minute} {hour} {days}",
        len(set(hours)) == 24,
        lambda wall: wall.minute in minutes and wall.hour in hours and on(wall),
    )


def watch_clock(zone, start, end):
    """For each minute: its instant, its wall time, and the wall times first reached by then."""
    rows, instant = [], start
    latest = start.astimezone(zone).replace(tzinfo=None) - MINUTE
    while instant <= end:
        wall, reached = instant.astimezone(zone).replace(tzinfo=None), []
        while latest < wall:
            latest += MINUTE
            reached.append(latest)
        rows.append((instant, wall, reached))
        instant += MINUTE
    return rows


def check(rng, zone, rows, landmark, rounds):
    start, end = rows[0][0], rows[-1][0]
    for _ in range(rounds):
        near = landmark + rng.randint(-1, 1) * DAY
        crons = [draw_cron(rng, near) for _ in range(rng.choice([1, 1, 2, 3]))]
        found = set()
        for _text, every_hour, matches in crons:
            if every_hour:
                found.update(instant for instant, wall, _ in rows if matches(wall))
            else:
                found.update(instant for instant, _, new in rows for wall in new if matches(wall))
        ticks, texts = sorted(found), [text for text, _, _ in crons]
        timetable = build(parse_schedule(texts)[0], zone, start)

        points = [landmark + step * 30 * MINUTE for step in range(-4, 6)]
        points += [start + (end - start) * rng.random() for _ in range(8)]
        points += rng.sample(ticks, min(len(ticks), 6))
        points += [point + timedelta(microseconds=by) for point in points for by in (-1, 1)]
        points = [point for point in points if start <= point <= end]
        for t in points:
            case = (texts, t)
            through, before = bisect_right(ticks, t), bisect_left(ticks, t)
            if through < len(ticks):
                assert timetable.next_after(t) == ticks[through], case
            else:
                assert timetable.next_after(t) > end, case
            if before:
                assert timetable.previous_before(t) == ticks[before - 1], case
            else:
                assert timetable.previous_before(t) < start, case
            other = rng.choice(points)
            expected = max(0, bisect_right(ticks, other) - through)
            assert timetable.count_between(t, other) == expected, (*case, other)


@pytest.mark.parametrize(
    ("zone", "day"), [(zone, day) for zone, days in TRANSITIONS.items() for day in days]
)
def test_around_a_transition(zone, day):
    midnight = datetime.fromisoformat(day).replace(tzinfo=UTC)
    rows = watch_clock(ZoneInfo(zone), midnight - DAY, midnight + 2 * DAY)
    transition = next(instant for instant, _, reached in rows if len(reached) != 1)
    check(random.Random(f"{zone} {day}"), zone, rows, transition, rounds=20)


@pytest.mark.parametrize(("zone", "day"), [("UTC", "2023-12-28"), ("Europe/Dublin", "2024-02-25")])
def test_across_months(zone, day):
    start = datetime.fromisoformat(day).replace(tzinfo=UTC)
    rows = watch_clock(ZoneInfo(zone), start, start + 38 * DAY)
    check(random.Random(zone), zone, rows, start + 4 * DAY, rounds=15)
