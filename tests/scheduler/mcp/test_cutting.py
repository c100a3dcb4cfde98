"""An answer of any shape is bounded, and its cuts lead to all the rest."""

import json

import pytest

from scheduler.errors import UserError
from scheduler.mcp import answers, cutting

ROOM = 1_000


def deep(levels):
    return {"k" * 150: deep(levels - 1), "n": levels} if levels else "end"


VALUES = {
    "text": "x" * 5_000,
    "escapes": '\x1b"é\ud800' * 900,
    "long list": list(range(2_000)),
    "large items": [{"id": n, "error": "e" * 700} for n in range(9)],
    "wide object": {f"key{n}": n for n in range(700)},
    "odd keys": {"a/b~1#2": "y" * 3_000, "": ["z" * 3_000], "0": None},
    "deep": deep(40),
    "deep lists": json.loads("[" * 30 + '"' + "x" * 2_000 + '"' + ",1]" * 30),
}


def read_whole(answer, part):
    """As an agent would, which follows every cut."""
    value, pointer, start = cutting.find(answer, part)
    shown, cuts = cutting.fitted(value, ROOM, pointer, start)
    assert len(cutting.as_text(shown).encode().decode()) <= ROOM
    box = {"": dict(enumerate(shown, start)) if isinstance(shown, list) else shown}
    for cut in reversed(cuts):
        holder, key = box, ""
        for step in cut.pointer.removeprefix(pointer).split("/")[1:]:
            holder, key = holder[key], step.replace("~1", "/").replace("~0", "~")
            is_list = isinstance(holder, list) or (holder is box[""] and isinstance(shown, list))
            key = int(key) if is_list else key
        rest = read_whole(answer, cut.part)
        if holder is box and isinstance(shown, list):
            rest = dict(enumerate(rest, cut.end))
        holder[key] = holder[key] | rest if isinstance(rest, dict) else holder[key] + rest
    return list(box[""].values()) if isinstance(shown, list) else box[""]


@pytest.mark.parametrize("name", VALUES)
def test_the_cuts_lead_to_the_whole_value(name):
    answer = {"value": VALUES[name], "fingerprint": "f" * 32}
    shown, cuts = cutting.fitted(answer, ROOM)
    assert cuts and len(cutting.as_text(shown)) <= ROOM
    assert shown["fingerprint"] == "f" * 32
    assert read_whole(answer, "/value") == VALUES[name]


def test_a_value_under_a_huge_key_can_be_reached():
    answer = {"k" * 9_000 + end: end * 900 for end in "ab"}
    shown, cuts = cutting.fitted(answer, ROOM)
    assert len(shown) == 2 and len(cutting.as_text(shown)) <= ROOM
    assert [cutting.find(answer, cut.part)[0] for cut in cuts] == ["a" * 900, "b" * 900]


@pytest.mark.parametrize("part", ["", "tasks", "/none", "/tasks/1", "/tasks/-1", "/tasks/0/x"])
def test_a_part_that_is_not_there_is_refused(part):
    with pytest.raises(UserError, match="has no part"):
        cutting.find({"tasks": [1]}, part)


def test_a_page_that_is_cut_goes_on_at_its_first_unshown_item():
    page = {"items": [{"n": n, "error": "e" * 900} for n in range(40, 90)], "next_offset": None}
    shown = json.loads(answers.bounded(page, {"offset": 40}, can_repeat=True))
    following = shown["items"][-1]["n"] + 1
    assert shown["next_offset"] == following < 90
    assert shown["cut"] == [f"There are more items. Call again with offset={following}."]


def test_the_notes_are_bounded_too_and_never_ask_to_repeat_a_change():
    text = answers.bounded({f"{n}" * 99: "x" * 9_000 for n in range(30)}, {}, can_repeat=False)
    notes = json.loads(text)["cut"]
    assert len(text) < 16_000 and "part=" not in text
    assert "do not repeat it" in notes[0] and "later values were cut too" in notes[-1]


def test_the_tail_of_a_log_keeps_its_end_when_escapes_make_it_long():
    text, asked = "\x1b" * 3_997 + "END", {"offset": -4_000, "limit": 4_000}
    read = answers.log({"text": text, "size": 9_000, "next_offset": 9_000}, asked)
    shown = json.loads(answers.bounded(read, asked, can_repeat=True))
    [note] = shown["cut"]
    assert shown["text"].endswith("END") and f"at byte {9_000 - len(shown['text'])} " in note
