"""What a second ingest makes of the DAG `a`, which the first found in `one.py`."""

import pytest
from msgspec import Raw

from dag_parser.parsing.records import ParsedDag, ParseRecord, Probe, Problem
from dag_parser.spec.dag import DagSettings
from scheduler.rules.ingest.moving_dates import keep_first_dates, keep_first_start
from scheduler.rules.ingest.reconcile import KnownDag, reconcile
from tests.scheduler.rules.literals import at

BROKEN = Problem("one.py", 3, "SyntaxError")


def file(dag_ids="", code="v1", dates=None, **outcome):
    heads = [DagSettings(name, **dates or {}) for name in dag_ids.split()]
    dags = tuple(ParsedDag(head, Raw(b"[]"), 1) for head in heads)
    return ParseRecord("setting", {"file": code}, dags=dags, **outcome)


def digest(record):
    return reconcile("main", "/dags", {"one.py": record}, [], {}).added[0].digest


def outcome(files, source="main", retired=False, rolled_back_from=None, force=False):
    first = digest(file("a"))
    known = KnownDag(
        source, "one.py", DagSettings("a"), first, retired, None, "/dags", rolled_back_from
    )
    changes = reconcile("main", "/dags", files, [], {"a": known}, force=force)
    parts = {
        "added": [new.head.dag_id for new in changes.added],
        "changed": [new.file for new in changes.changed],
        "retired": changes.retired,
        "returned": changes.returned,
        "rolled back": changes.rolled_back,
        "kept": list(changes.load_errors),
        "error in": [problem.file for problem in changes.errors],
        "warning in": [problem.file for problem in changes.warnings],
    }
    return ", ".join(f"{what} {name}" for what, names in parts.items() for name in names)


@pytest.mark.parametrize(
    ("files", "options", "expected"),
    [
        ({"one.py": file("a")}, {}, ""),
        ({"one.py": file("a", "v2")}, {}, "changed one.py"),
        ({"two.py": file("a")}, {}, "changed two.py"),
        ({"one.py": file("b")}, {}, "added b, retired a"),
        ({}, {}, "retired a"),
        ({}, {"source": "other"}, ""),
        ({"one.py": file("a")}, {"retired": True}, "returned a"),
        ({"one.py": file("a")}, {"source": "other"}, "error in one.py"),
        ({"one.py": file(error=BROKEN)}, {}, "kept a, error in one.py"),
        ({"one.py": file(logged=BROKEN)}, {}, "kept a, warning in one.py"),
        ({"one.py": file(logged=BROKEN)}, {"force": True}, "retired a, warning in one.py"),
        ({"one.py": file("a"), "two.py": file("a")}, {}, "changed two.py, warning in one.py"),
    ],
)
def test_changes(files, options, expected):
    assert outcome(files, **options) == expected


@pytest.mark.parametrize(("code", "expected"), [("v2", "rolled back a"), ("v3", "changed one.py")])
def test_a_rollback_lasts_until_the_file_changes(code, expected):
    undone = digest(file("a", "v2"))
    assert outcome({"one.py": file("a", code)}, rolled_back_from=undone) == expected


@pytest.mark.parametrize("field", ["start_date", "end_date"])
@pytest.mark.parametrize(
    ("code", "date", "expected", "warnings"),
    [("v1", "09:00", "09:00", 0), ("v1", "10:00", "09:00", 1), ("v2", "10:00", "10:00", 0)],
)
def test_a_date_that_moves_in_an_unchanged_file_stays(field, code, date, expected, warnings):
    before = file("a", "v1", {field: at("09:00")})
    record = keep_first_dates("one.py", file("a", code, {field: at(date)}), before)
    assert (getattr(record.dags[0].head, field), len(record.warnings)) == (at(expected), warnings)


@pytest.mark.parametrize(
    ("moved", "moves", "expected"),
    [(True, True, "09:00"), (True, False, "10:00"), (False, True, "10:00")],
)
def test_a_start_computed_from_the_present_stays_through_edits(moved, moves, expected):
    stored = DagSettings("a", start_date=at("09:00"), start_moves=moved)
    edited = DagSettings("a", start_date=at("10:00"), start_moves=moves)
    assert keep_first_start(edited, stored).start_date == at(expected)


@pytest.mark.parametrize(
    ("added", "expected"),
    [
        (b',"groups":["g"],"labels":[["u","yes"]]', "rolled back a"),
        (b',"groups":["g"],"retries":1', "changed one.py"),
    ],
)
def test_a_rollback_outlasts_an_upgrade_that_stores_more_for_the_pages(added, expected):
    def parsed(more):
        tasks = Raw(b'[{"task_id":"g.t","operator":"O","retry_delay":300.0%s}]' % more)
        return ParseRecord("setting", {"file": "v2"}, dags=(ParsedDag(DagSettings("a"), tasks, 1),))

    assert outcome({"one.py": parsed(added)}, rolled_back_from=digest(parsed(b""))) == expected


def test_a_rollback_outlasts_an_upgrade_that_reads_the_file_of_a_doc_md():
    for path, expected in (("/dags/about.md", "rolled back a"), ("/dags/a.yml", "changed one.py")):
        files = {"one.py": file("a", "v2", probes=(Probe("content", path, "hash"),))}
        assert outcome(files, rolled_back_from=digest(file("a", "v2"))) == expected
