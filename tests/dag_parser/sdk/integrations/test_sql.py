from datetime import date

import pytest

from dag_parser.dynamic import DbApiHook, PostgresHook
from dag_parser.sdk.exceptions import TaskFailure
from dag_parser.sdk.integrations.sql import drivers as databases  # noqa: F401  (once, and not in each fork)
from dag_parser.sdk.integrations.sql.statements import statements
from tests.support.sdk import attempt, dag_of

AWKWARD = "it's 100% :x; -- {{ ds }}"


@pytest.fixture
def hook(empty_url, monkeypatch):
    monkeypatch.setenv("AIRFLOW_CONN_DB", empty_url)
    made = DbApiHook("db")
    made.run("CREATE TABLE t (id int PRIMARY KEY, name text); INSERT INTO t VALUES (1, 'a;b');")
    return made


@pytest.mark.parametrize(
    ("sql", "count"),
    [
        ("\ufeffSELECT ';';\r\n-- a; b\r\nSELECT 2; /* ; */ ;", 2),
        ("DO $x$ BEGIN a; b; END $x$; SELECT E'\\';'", 2),
        ("CREATE TRIGGER g AFTER INSERT ON t BEGIN SELECT CASE WHEN 1 THEN 2 END; b; END; c", 2),
        ("CREATE PROCEDURE p() BEGIN IF a THEN b; END IF; END; BEGIN; c; END", 4),
        ("CREATE TABLE event (begin int); b", 2),
    ],
)
def test_statements_are_split_outside_quotes_and_bodies(sql, count):
    assert len(statements(sql, None, "postgresql", "pyformat")) == count


@pytest.mark.parametrize(
    ("dialect", "sql", "expected"),
    [
        ("postgresql", "a /* /* b */ ; c */; d", ["a /* /* b */ ; c */", "d"]),
        ("postgresql", "/* /* /**/ */ it's; */ a; b", ["/* /* /**/ */ it's; */ a", "b"]),
        ("postgresql", "a /*/ ; /* */*/; b; /* /* */ c */", ["a /*/ ; /* */*/", "b"]),
        ("postgresql", "a '/*'; -- /*\nb /* '*/; c", ["a '/*'", "-- /*\nb /* '*/", "c"]),
        ("mssql", "a /* /* b */ ; c */; d", ["a /* /* b */ ; c */", "d"]),
        ("sqlite", "a /* in/*.csv */; b", ["a /* in/*.csv */", "b"]),
        ("mysql", "a /* in/*.csv */; b", ["a /* in/*.csv */", "b"]),
        ("oracle", "a /* in/*.csv */; b", ["a /* in/*.csv */", "b"]),
    ],
)
def test_block_comments_nest_only_in_some_dialects(dialect, sql, expected):
    assert [each.text for each in statements(sql, None, dialect, "qmark")] == expected


@pytest.mark.parametrize("engine_name", ["postgres"])
def test_postgres_ignores_a_nested_comment_and_refuses_an_unclosed_one(hook):
    sql = "/* /* old */ SELECT :gone; DELETE FROM t; */ SELECT count(*) + :n FROM t"
    assert hook.get_first(sql, {"n": 1}) == (2,)
    hook.run(sql, parameters={"n": 1}, split_statements=True)
    with pytest.raises(hook.driver_error, match="unterminated"):
        hook.run("SELECT 1; /* in/*.csv */ DELETE FROM t", split_statements=True)
    assert hook.get_first("SELECT count(*) FROM t") == (1,)


def test_every_style_of_placeholder_is_bound(hook):
    for sql, parameters in [
        ("SELECT %(x)s, '5%%' WHERE 1 IN %(ids)s", {"x": AWKWARD, "ids": [1, 2]}),
        ("SELECT :x, '5%' -- :y", {"x": AWKWARD}),
        ("SELECT %s; SELECT %s, '5%%'", [0, AWKWARD]),
        ("SELECT ?, '5%'", [AWKWARD]),
        ("SELECT $2, $1", ["5%", AWKWARD]),
    ]:
        assert hook.get_first(sql, parameters) == (AWKWARD, "5%")
    assert hook.get_records("SELECT id FROM t WHERE name LIKE '%s%' OR name LIKE 'a%'") == [(1,)]
    with pytest.raises(TaskFailure, match=r"has no 'nme'\. Did you mean 'name'"):
        hook.run("SELECT :nme", parameters={"name": 1})
    with pytest.raises(TaskFailure, match="places for 0 values"):
        hook.run("SELECT 1", parameters=[1])
    assert hook.get_first("SELECT 'n-%s', %s", [3, AWKWARD]) == ("n-3", AWKWARD)
    with pytest.raises(TaskFailure, match="inside quotes, where only a number can go"):
        hook.run("SELECT 'n-%(n)s'", parameters={"n": AWKWARD})


def test_a_text_fails_as_a_whole_even_with_autocommit(hook):
    for sql in "DELETE FROM t; SELECT nope", "DROP TABLE t; SELECT nope":
        with pytest.raises(hook.driver_error):
            hook.run(sql, autocommit=True)
    hook.run(["BEGIN", "DELETE FROM t", "ROLLBACK"], autocommit=True)
    assert hook.get_first("SELECT count(*) FROM t") == (1,)
    with pytest.raises(hook.driver_error):
        hook.run("DELETE FROM t; SELECT nope", autocommit=True, split_statements=True)
    assert hook.get_first("SELECT count(*) FROM t") == (0,)


def test_a_file_runs_with_conf_as_data_and_a_failure_rolls_back(hook, run):
    script = (
        b"\xef\xbb\xbfINSERT INTO t VALUES (2, :n);\r\nSELECT name, '{{ ds }}' FROM t WHERE id=2;"
    )
    arguments = "connection_id='db', sql='q.sql', parameters={'n': '{{ params.n }}'}"
    done = run("SQLExecuteQueryOperator", arguments, {"n": AWKWARD}, files={"q.sql": script})
    assert done.value == [[AWKWARD, "2026-03-02"]]
    failed = run("PostgresOperator", "postgres_conn_id='db', sql=['DELETE FROM t', 'SELECT nope']")
    assert "nope" in failed.result.error and "Traceback" not in failed.log
    assert hook.get_first("SELECT count(*) FROM t") == (2,)


def test_rows_are_inserted_and_replaced(hook):
    hook.insert_rows("t", iter([(1, AWKWARD), (2, None)]), ["id", "name"], replace=True)
    hook.insert_rows(table="t", schema=None, rows=[])  # as S3ToSqlOperator calls it
    with pytest.raises(TaskFailure, match=r"'raw\.t'"):
        hook.insert_rows(table="t", schema="raw", rows=[(3, "c")])
    hook.run("VACUUM", autocommit=True)
    with hook.get_conn() as conn:
        assert conn.execute("SELECT * FROM t ORDER BY id").fetchall() == [(1, AWKWARD), (2, None)]


@pytest.mark.parametrize("engine_name", ["postgres"])
def test_postgres_copies_files_and_keeps_its_syntax(hook, empty_url, tmp_path):
    postgres, file = PostgresHook(postgres_conn_id="db"), tmp_path / "t.csv"
    file.write_text("\ufeff2,é\r\n")
    postgres.copy_expert("COPY t FROM STDIN WITH CSV", file)
    with postgres.get_conn() as conn, file.open("w") as text:
        conn.cursor().copy_expert("COPY t TO STDOUT WITH CSV", text)
    assert file.read_text() == "1,a;b\n2,é\n"
    assert postgres.get_first("SELECT :d::date", {"d": "2026-01-02"}) == (date(2026, 1, 2),)
    assert postgres.get_uri() == empty_url


@pytest.mark.parametrize("engine_name", ["sqlite"])
@pytest.mark.parametrize(
    ("operator", "arguments", "good", "bad"),
    [
        ("SQLCheckOperator", "sql='SELECT 1, %s'", 1, 0),
        ("SQLValueCheckOperator", "sql='SELECT 105', pass_value='100', tolerance=%s", 0.1, 0.01),
        (
            "SQLThresholdCheckOperator",
            "sql='SELECT 5', min_threshold=1, max_threshold=%r",
            "SELECT 5",
            4,
        ),
        (
            "SQLColumnCheckOperator",
            "table='t', column_mapping={'id': {'max': {'leq_to': %s}}}",
            1,
            0,
        ),
        (
            "SQLTableCheckOperator",
            "table='t', checks={'n': {'check_statement': 'COUNT(*) = %s'}}",
            1,
            2,
        ),
        (
            "SQLIntervalCheckOperator",
            "table='t', date_filter_column='name', "
            "metrics_thresholds={'COUNT(*)': 2}, ignore_zero=%s",
            True,
            False,
        ),
        ("SqlSensor", "sql='SELECT %s', failure=lambda cell: cell < 0", 1, -1),
    ],
)
def test_checks(hook, run, operator, arguments, good, bad):
    assert run(operator, "conn_id='db', " + arguments % good).value is None
    failed = run(operator, "conn_id='db', " + arguments % bad)
    assert failed.result.state == "failed" and "Traceback" not in failed.log


@pytest.mark.parametrize("engine_name", ["sqlite"])
def test_a_sensor_gives_up_its_slot_and_a_branch_skips(hook, run):
    assert run("SqlSensor", "connection_id='db', sql='SELECT 0'").result.state == "waiting"
    dag = dag_of("""
        with DAG("d", schedule=None, default_args={"conn_id": "db"}):
            BranchSQLOperator(task_id="t", sql="SELECT 'No'", follow_task_ids_if_true="a",
                follow_task_ids_if_false=["b"]) >> [EmptyOperator(task_id=n) for n in "ab"]
    """)
    assert attempt(dag.task_dict["t"]).result.skips == ("a",)


def test_runtime_parameters_are_the_sessions_settings(hook, run):
    if not hook.get_uri().startswith("postgresql"):
        pytest.skip("only Postgres has them")
    arguments = (
        "postgres_conn_id='db', sql='SHOW application_name', "
        "runtime_parameters={'application_name': 'a b'}"
    )
    assert run("PostgresOperator", arguments).value == [["a b"]]
