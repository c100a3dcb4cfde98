import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from textwrap import dedent

import msgspec
import pytest
from sqlalchemy import select

from dag_parser.spec.dag import DagSpec
from scheduler.actions.ingest.parse_folder import ParseOptions
from scheduler.actions.ingest.pipeline import ingest
from scheduler.actions.ingest.plan import plan
from scheduler.clock import Clock
from scheduler.errors import UserError
from scheduler.store.db import schema
from scheduler.store.leadership import inbox
from tests.support.folders import dag_file, write

BROKEN = "# dag\n1 / 0"


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "dags"


@pytest.fixture
def run(database, folder):
    def ingest_files(files=(), into=folder, atomic=False, label=None, strict=False, **options):
        chosen = write(into, dict(files)), ParseOptions(**options)
        return ingest(database, Clock(), *chosen, atomic=atomic, label=label, strict=strict)

    return ingest_files


@pytest.fixture
def rows(database):
    def read(name):
        table = schema.metadata.tables[name]
        with database.read() as conn:
            return conn.execute(select(table).order_by(*table.primary_key)).all()

    return read


def reloads(database):
    with database.read() as conn:
        return [letter.request.dag_ids for letter in inbox.unanswered(conn)[0]]


def test_a_first_ingest_stores_everything_and_a_second_nothing(run, rows, database, monkeypatch):
    files = {
        "a.py": dag_file("a", before="import lib"),
        "sub/b.py": dag_file("b", "schedule='@daily', is_paused_upon_creation=True"),
        "lib.py": "X = 1",
        "q.sql": "SELECT 1",
    }
    report = run(files | {"rows.csv": "1"}, label="v1")
    assert (report.dags, report.added, report.paused) == (["a", "b"], ["a", "b"], ["b"])
    blobs = {row.hash: row.content.decode() for row in rows("blobs")}
    [source], [snapshot], [a, b] = rows("sources"), rows("snapshots"), rows("dags")
    assert (source.name, source.snapshot) == ("dags", snapshot.hash)
    assert {path: blobs[hash_] for path, hash_ in json.loads(snapshot.manifest).items()} == files
    version = {row.id: row for row in rows("versions")}[a.version_id]
    assert (version.label, json.loads(version.files).keys()) == ("v1", {"a.py", "lib.py"})
    assert msgspec.json.decode(version.spec, type=DagSpec).tasks[0].task_id == "only"
    assert (a.paused_at, b.paused_at) == (None, b.first_ingested_at)
    assert [row[:3] for row in rows("cursors")] == [(d.dag_id, "schedule", d.head) for d in (a, b)]

    monkeypatch.setattr("sys.executable", "/no/parser/can/start")
    again = run(files)
    assert (again.dags, again.added, again.changed, again.parsed) == (["a", "b"], [], [], 0)
    assert run({"q.sql": "SELECT 2"}).changed == []
    assert reloads(database) == [("a", "b"), ()]


def test_only_the_dags_that_used_a_changed_file_get_a_version(run, rows, folder):
    reads = "open(__file__.replace('b.py', 'config.yaml')).read()"
    files = {"a.py": dag_file("a", before="import lib"), "b.py": dag_file("b", before=reads)}
    report = run(files | {"lib.py": "", "config.yaml": ""})
    cursors = rows("cursors")
    assert report.used_paths == [str(folder / "config.yaml")]
    assert run({"lib.py": "X = 2"}).changed == ["a"]
    assert run({"config.yaml": "x: 2"}).changed == ["b"]
    forced = run(force=True)
    assert (forced.parsed, forced.changed, len(rows("versions"))) == (2, [], 4)
    assert rows("cursors") == cursors


def test_a_failing_file_keeps_its_last_good_version(run, rows):
    run({"a.py": dag_file("a")})
    report = run({"a.py": BROKEN, "b.py": dag_file("b")})
    assert (report.dags, [(e.file, e.line) for e in report.errors]) == (["a", "b"], [("a.py", 2)])
    assert rows("dags")[0].load_error.startswith("a.py:2: ZeroDivisionError")
    skipped = run(reparse="changed")
    assert (skipped.parsed, skipped.errors) == (0, report.errors)
    assert run().parsed == run({"new.py": ""}, reparse="changed").parsed == 1
    assert run({"a.py": dag_file("a")}).changed == []
    assert rows("dags")[0].load_error is None


def test_a_file_whose_factory_has_gone_fails_and_is_not_retired(run, folder):
    factory = "from dag_parser.dynamic.dag_context import DAG\ndef make(name): return DAG(name)"
    assert run({"a.py": "import lib\nit = lib.make('a')", "lib.py": factory}).dags == ["a"]
    (folder / "lib.py").unlink()
    report = run()
    assert (report.dags, [error.file for error in report.errors]) == (["a"], ["a.py"])


def test_atomic_stores_nothing_after_an_error_or_a_strict_warning(run, rows):
    assert not run({"a.py": dag_file("a"), "b.py": BROKEN}, atomic=True).stored
    assert not run({"b.py": dag_file("a")}, atomic=True, strict=True).stored
    assert rows("dags") == rows("blobs") == rows("sources") == rows("requests") == []
    assert run(atomic=True).stored


def test_the_later_duplicate_wins_every_time(run, rows, folder):
    [warning] = run({"a.py": dag_file("x"), "z.py": dag_file("x")}).warnings
    assert "a.py and z.py" in warning.message
    assert run({"a.py": dag_file("x", before="# edited")}).changed == []
    assert run({"z.py": BROKEN}).changed == []
    assert rows("dags")[0].file == "z.py"
    (folder / "z.py").unlink()
    report = run()
    assert (report.changed, report.parsed, report.warnings) == (["x"], 0, [])
    assert (rows("dags")[0].file, rows("dags")[0].load_error) == ("a.py", None)


def test_an_id_belongs_to_one_source_until_it_is_retired(run, rows, folder, tmp_path, database):
    other = tmp_path / "other"
    run({"a.py": dag_file("a"), "b.py": dag_file("b")})
    first_seen = rows("dags")[0].first_ingested_at
    [error] = run({"a.py": dag_file("a")}, into=other).errors
    assert "belongs to the source 'dags'" in error.message
    (folder / "a.py").unlink()
    assert run().retired == ["a"]
    assert run(into=other).added == ["a"]
    a = rows("dags")[0]
    assert (a.source, a.retired_at, a.first_ingested_at) == ("other", None, first_seen)
    assert reloads(database) == [("a", "b"), (), ("a",), ("a",)]


def test_a_missing_or_emptied_folder_retires_only_by_force(run, rows, folder):
    run({"a.py": dag_file("a")})
    shutil.rmtree(folder)
    with pytest.raises(UserError, match="does not exist"):
        run()
    with pytest.raises(UserError, match="has no DAG file"):
        run({"lib.py": "# for dags"})
    assert rows("dags")[0].retired_at is None
    shutil.rmtree(folder)
    assert run(force=True).retired == ["a"]
    assert run({"a.py": dag_file("a")}).added == ["a"]
    assert (rows("dags")[0].retired_at, len(rows("versions"))) == (None, 1)


def test_moving_dates_make_one_version(run, rows):
    def dated(dag_id, dates):
        return dag_file(dag_id, f"schedule='@daily', {dates}", "from datetime import *")

    files = {
        "a.py": dated("a", "start_date=datetime.now()"),
        "b.py": dated("b", "start_date=datetime.now() - timedelta(days=999, hours=7)"),
        "c.py": dated("c", "start_date='2024-01-01', end_date=datetime.now() + timedelta(9)"),
    }
    run(files)
    heads = [row.head for row in rows("dags")]
    for _ in range(2):
        assert [warning.file for warning in run(reparse="all").warnings] == [*files]
    assert len(rows("versions")) == 3
    assert run({"a.py": files["a.py"] + "# edited"}).changed == ["a"]
    assert [row.head for row in rows("dags")] == heads


def test_moving_a_link_versions_only_what_differs(run, tmp_path, folder):
    reads = "import pathlib; (pathlib.Path(__file__).resolve().parent / 'c.yaml').read_text()"
    files = {"a.py": dag_file("a", before=reads), "b.py": dag_file("b")}
    folder.symlink_to(write(tmp_path / "1", files | {"c.yaml": "1"}))
    run()
    folder.unlink()
    folder.symlink_to(write(tmp_path / "2", files | {"c.yaml": "2"}))
    assert run().changed == ["a"]


@pytest.mark.parametrize(
    "logs",
    [
        "import logging; log = logging.getLogger('own'); log.propagate = False; "
        "log.addHandler(logging.NullHandler()); log.exception('Cannot read %s', 'b.yml')",
        "import structlog; structlog.get_logger().exception('Cannot read b.yml')",
    ],
    ids=["logging", "structlog"],
)
def test_no_dag_is_retired_because_its_file_swallowed_an_error(run, rows, logs, folder):
    def loader(*names):
        made = "".join(f"DAG({name!r}, schedule=None)\n" for name in names)
        return f"from dag_parser.dynamic import DAG\nimport library\n{made}"

    run({"load.py": loader("a", "b"), "library.py": ""})
    said = "In library.py:2: Cannot read b.yml: KeyError: 'tasks'."
    report = run(
        {"load.py": loader("a"), "library.py": f"try: {{}}['tasks']\nexcept KeyError: {logs}"}
    )
    for each in (report, run(reparse="changed")):
        [warning] = each.warnings
        assert (each.dags, each.retired, warning.line) == (["a", "b"], [], 2)
        assert f"{said} It no longer makes b," in warning.message
    assert [bool(row.load_error) for row in rows("dags")] == [False, True]
    report = run(force=True)
    assert (report.retired, report.warnings) == (["b"], [])
    assert said in plan(None, Clock().now(), folder).notes[0].message
    [warning] = plan(None, Clock().now(), write(folder, {"load.py": loader()})).warnings
    assert f"{said} It made no DAG." in warning.message


def test_a_dag_that_a_swallowed_error_cut_short_is_not_stored(run, rows):
    source = """
        import logging
        from dag_parser.dynamic import DAG, EmptyOperator
        def make(name, task_id):
            dag = DAG(name, schedule=None)
            EmptyOperator(task_id=task_id, dag=dag)
            try: EmptyOperator(task_id="no such id", dag=dag)
            except Exception: logging.exception("optional")
        for name, task_id in {}.items():
            try: make(name, task_id)
            except Exception: logging.exception("failed")
    """
    report = run({"load.py": dedent(source).format({"a": "t", "b": None})})
    assert report.dags == ["a"] and "did not finish making b." in report.warnings[0].message
    report = run({"load.py": dedent(source).format({"a": None, "b": "t"})})
    assert (report.dags, report.changed, len(rows("versions"))) == (["a", "b"], [], 2)


def test_concurrent_ingests_take_turns(run, rows, folder, tmp_path):
    folders = [write(f, {"a.py": dag_file("a")}) for f in (folder, folder, tmp_path / "other")]
    with ThreadPoolExecutor(3) as pool:
        reports = list(pool.map(lambda into: run(into=into), folders))
    assert sum(report.parsed for report in reports) == 2
    assert sorted(report.added for report in reports) == [[], [], ["a"]]
    assert len(rows("versions")) == 1


def test_a_plan_needs_no_database_and_runs_no_script(folder):
    files = {"a.py": dag_file("a"), "b.py": BROKEN, "script.py": "open(__file__ + '.ran', 'w')"}
    report = plan(None, Clock().now(), write(folder, files))
    assert (report.dags, len(report.errors), report.stored) == (["a"], 1, False)
    assert not (folder / "script.py.ran").exists()
    with pytest.raises(UserError, match="is a file"):
        plan(None, Clock().now(), folder / "a.py")
