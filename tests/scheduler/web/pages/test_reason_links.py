"""Which words of a reason become links."""

import re

import pytest

from scheduler.web.pages.reason_links import marked_up

PAGES = dict.fromkeys(("a", "run", "load.v1", "s3://lake/x", "m__01T00:00+00:00", "<i>"), "/")


@pytest.mark.parametrize(
    ("message", "linked"),
    [
        ("run runs on a & s3://lake/x, and waits for a.", ["run", "a", "s3://lake/x", "a"]),
        ("It waits for a run of load.v1 to end.", ["load.v1"]),
        ("It gets a from run.", ["a", "run"]),
        ("Run m__01T00:00+00:00 of run failed: no.", ["m__01T00:00+00:00", "run"]),
        ("`dagbeat dags retry load.v1` retries <i>, <b>.", ["&lt;i&gt;"]),
    ],
)
def test_names_are_links_and_ordinary_words_are_not(message, linked):
    marked = marked_up(message, PAGES)
    assert re.findall('<a href="/">(.*?)</a>', marked) == linked
    assert marked.striptags() == message.replace("`", "")
