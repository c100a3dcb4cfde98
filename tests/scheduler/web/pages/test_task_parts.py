"""The functions behind a task's page: searching a log, trends and Markdown."""

from types import SimpleNamespace

import pytest

from dag_parser.spec.limits import MAX_DOC_LENGTH
from scheduler.web.pages import markdown
from scheduler.web.pages.views.tasks import log_search, log_window, task_history
from tests.support.sdk import load


def log_of(text):
    data = text.encode()
    return SimpleNamespace(exists=True, size=len(data), read=lambda at, n: data[at : at + n])


def marked(log, found, words=""):
    pieces = log_window.read(log, None, found.position, words).pieces
    signs = {None: "{}", "match": "({})", "current": "[{}]", "error": "[{}]"}
    return "".join(signs[piece.mark].format(piece.text) for piece in pieces)


@pytest.mark.parametrize(
    ("text", "words", "number", "shown"),
    [
        ("a.c abc A.C", "a.c", 2, "(a.c) abc [A.C]"),
        ("aaaaa", "aa", 9, "(aa)[aa]a"),
        ("Ошибка ОШИБКА", "ошибкА", 2, "(Ошибка) [ОШИБКА]"),
        ("\x1b[31mred\x1b[0m 31m", "31m", 1, "red [31m]"),
        ("\x1b[31mred\x1b[0m sky", "red sky", 1, "[red sky]"),
        ("nothing", "x", 1, "nothing"),
    ],
)
def test_a_search_is_for_plain_text_in_any_case(text, words, number, shown):
    log = log_of(text)
    assert marked(log, log_search.find(log, words, number), words) == shown


@pytest.mark.parametrize("separator", ["\n", " "])
def test_a_search_in_parts_finds_each_match_once(separator, monkeypatch):
    monkeypatch.setattr(log_search, "_BLOCK", 32)
    monkeypatch.setattr(log_search, "MAX_BYTES", 100)
    text = separator.join(f"{'.' * (n % 7)}word" for n in range(60))
    log, start, positions = log_of(text), 0, []
    while start is not None:
        found = log_search.find(log, "word", 1, start)
        positions += [
            log_search.find(log, "word", n + 1, start).position for n in range(found.total)
        ]
        assert found.total < 60
        start = found.rest
    assert positions == [n for n in range(len(text)) if text.startswith("word", n)]


@pytest.mark.parametrize(
    "line",
    [
        "Traceback (most recent call last):",
        "2026-01-01 00:00:00,000 ERROR it broke",
        "java.io.IOException: closed",
        "KeyError: 'a'",
        "fatal: not a git repository",
        "psql: error: no such host",
        '{"level":"error","msg":"no"}',
        "bash: line 1: dbt: command not found",
    ],
)
def test_the_first_error_is_found_among_lines_that_only_mention_errors(line):
    harmless = "PASS=3 ERROR=0\n0 errors, no error found\nON_ERROR_STOP\nexcept ValueError:\n"
    log = log_of(f"{harmless}\x1b[31m{line}\nERROR later")
    assert marked(log, log_search.first_error(log)) == f"{harmless}[{line}]\nERROR later"


@pytest.mark.parametrize(
    ("seconds", "direction"),
    [
        ([10, 10, 10, 20, 20], None),
        ([10, 10, 10, 20, 20, 20], 1),
        ([20, 20, 20, 10, 10, 10], -1),
        ([10, 10, 10, 10, 10, 900], 0),
        ([100, 100, 100, 110, 110, 110], 0),
        ([0.1, 0.1, 0.1, 0.5, 0.5, 0.5], 0),
    ],
)
def test_a_trend_needs_a_lasting_change(seconds, direction):
    trend = task_history.trend(seconds, noise=1)
    assert (trend and trend.direction) == direction


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("# Title", "<h3>Title</h3>"),
        ("<b>x</b>", "<p>&lt;b&gt;x&lt;/b&gt;</p>"),
        ("[a](javascript:x) [b](/sign-out)", "<p>[a](javascript:x) [b](/sign-out)</p>"),
        ("[a](https://x.example)", '<p><a href="https://x.example" rel="noreferrer">a</a></p>'),
        ("![<a>](http://x.example)", '<a href="http://x.example" rel="noreferrer">&lt;a&gt;</a>'),
        ("| a |\n|--:|", '<th class="to-right">a</th>'),
    ],
)
def test_markdown_runs_and_loads_nothing(text, html):
    assert html in markdown.rendered(text)


def test_a_doc_is_stored_once_cut_to_size_and_may_be_a_file(tmp_path):
    (tmp_path / "about.md").write_text("# About", encoding="utf-8-sig")
    source = """
        with DAG("d", doc_md="about.md"):
            for name in "ab":
                EmptyOperator(task_id=name, doc_md="\\n    one\\n    two")
            EmptyOperator(task_id="c")
            EmptyOperator(task_id="long", doc_md="x" * 10**6)
    """
    spec = load(source, tmp_path).specs["d"]
    assert [spec.doc(name) for name in ("", "a", "b", "c")] == ["# About", *["one\ntwo"] * 2, None]
    assert len(spec.docs) == 3
    assert spec.doc("long") == "x" * MAX_DOC_LENGTH + "\n\n… (the rest is left out)"
