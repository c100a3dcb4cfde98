"""The phrases that messages are made of."""

import pytest

from scheduler.rules.reasons import as_sentence, command, counted, short_list
from scheduler.rules.schedules.descriptions import format_seconds, local_time
from tests.scheduler.rules.literals import at


@pytest.mark.parametrize(
    ("phrase", "arguments", "expected"),
    [
        (command, ["why", "a b; rm", 3], "dagbeat why 'a b; rm' 3"),
        (local_time, [at("09:00"), "Europe/Paris"], "2026-03-02 10:00:00 CET"),
        (format_seconds, [5400], "1h30m"),
        (short_list, [["a", "b", "c"]], "a, b, c"),
        (short_list, [["a", "b", "c", "d", "e"]], "a, b, c and 2 more"),
        (counted, [1, "run"], "1 run"),
        (counted, [1200, "run"], "1,200 runs"),
        (as_sentence, ["it\n  failed.."], "it failed."),
        (as_sentence, ["did you mean 'a'?"], "did you mean 'a'?"),
    ],
)
def test_phrases(phrase, arguments, expected):
    assert phrase(*arguments) == expected
