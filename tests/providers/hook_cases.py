"""Gives hooks and operators a list of inputs, and prints what came of each, as JSON.

`python hook_cases.py dagbeat` uses the built-in ones, and `python hook_cases.py airflow` the
providers' on Airflow itself. The connections are in the environment.
"""

import contextlib
import datetime
import decimal
import io
import json
import os
import sqlite3
import sys
import uuid

import pendulum
import requests
from psycopg2.extras import execute_batch, execute_values

if sys.argv[1] == "dagbeat":
    from dag_parser.dynamic import (
        HttpHook,
        HttpOperator,
        PostgresHook,
        SlackWebhookHook,
        SmtpHook,
        SQLExecuteQueryOperator,
        SqliteHook,
    )
else:
    sys.modules["psycopg"] = None  # the provider then uses psycopg2, as most DAG files expect
    from airflow.providers.common.sql.hooks.sql import DbApiHook
    from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
    from airflow.providers.http.hooks.http import HttpHook
    from airflow.providers.http.operators.http import HttpOperator
    from airflow.providers.postgres.hooks.postgres import PostgresHook
    from airflow.providers.slack.hooks.slack_webhook import SlackWebhookHook
    from airflow.providers.smtp.hooks.smtp import SmtpHook

    class SqliteHook(DbApiHook):
        """The sqlite provider is not installed here. Its rows go through this base class."""

        conn_name_attr = "sqlite_conn_id"
        _placeholder = "?"

        def get_conn(self):
            return sqlite3.connect(self.get_connection(self.get_conn_id()).host)


def rows(cursor):
    return cursor.description and cursor.fetchall()


def left_after(sql, **options):
    hook = PostgresHook("pg")
    hook.run("DROP TABLE IF EXISTS t; CREATE TABLE t AS SELECT 1 AS n")
    with contextlib.suppress(Exception):
        hook.run(sql, **options)
    return hook.get_records("SELECT n FROM t ORDER BY n")


def select(sql, parameters=None, conn_id="pg", **options):
    return PostgresHook(conn_id).run(sql, parameters=parameters, handler=rows, **options)


def on_cursor(use):
    with contextlib.closing(PostgresHook("pg").get_conn()) as conn:
        cursor = conn.cursor()
        cursor.execute("CREATE TEMP TABLE c (n int, s text)")
        made = use(cursor)
        cursor.execute("SELECT * FROM c ORDER BY n")
        return made, cursor.fetchall()


def query(sql, **options):
    return SQLExecuteQueryOperator(task_id="t", conn_id="pg", sql=sql, **options).execute({})


def stored_in_sqlite(*row):
    hook = SqliteHook("lite")
    hook.run(["DROP TABLE IF EXISTS t", "CREATE TABLE t (a text, b text, c numeric, d text)"])
    hook.insert_rows("t", [row])
    return hook.get_records("SELECT * FROM t")


def http(method, *args, conn_id="web", **options):
    return HttpHook(method, conn_id).run(*args, **options)


def sent(method, *args, **options):
    return http(method, "echo?a=1", *args, **options).json()


def text_as(encoding):
    response = http("GET", "utf8.csv")
    response.encoding = encoding
    return response.text


def caught(call):
    try:
        call()
    except Exception as error:
        kinds = requests.HTTPError, requests.ConnectionError, requests.TooManyRedirects
        status = getattr(getattr(error, "response", None), "status_code", None)
        return [isinstance(error, kind) for kind in kinds], status == 404


def pages():
    changes = iter([{"endpoint": None, "data": {"page": 2}}, {"data": None, "headers": {}}, None])
    return HttpOperator(
        task_id="t",
        http_conn_id="web",
        method="GET",
        endpoint="echo",
        data={"q": "x"},
        pagination_function=lambda _: next(changes),
    ).execute({})


def mail(**message):
    with SmtpHook("mail") as hook:
        hook.send_email_smtp(to="a@example.com", **message)


def slack():
    hook = SlackWebhookHook(slack_webhook_conn_id="slack")
    hook.send(text="é", unfurl_links=False, blocks=None, headers={"X-Mark": "1"})
    hook.send_dict('{"text": "as JSON"}')


FAILING = "DELETE FROM t; INSERT INTO t SELECT 1/0;"
PAIRS = [(1, "it's"), (2, "5%")]
CASES = {
    "autocommit": lambda: left_after(FAILING, autocommit=True),
    "autocommit, split": lambda: left_after(FAILING, autocommit=True, split_statements=True),
    "autocommit, list": lambda: left_after(["INSERT INTO t VALUES (2)", FAILING], autocommit=True),
    "own transaction": lambda: left_after(["BEGIN", "DELETE FROM t", "ROLLBACK"], autocommit=True),
    "last rows": lambda: select("SELECT 1; /* a /* b */ ; */ SELECT 2; -- c"),
    "rows of a list": lambda: select(["SELECT 1; SELECT 2", "SELECT 3"], split_statements=True),
    "all rows": lambda: select("SELECT 1; SELECT 2", split_statements=True, return_last=False),
    "operator, not last": lambda: query("SELECT 1; SELECT 2", return_last=False),
    "operator, list": lambda: query(["SELECT 1; SELECT 2", "SELECT %(n)s"], parameters={"n": 3}),
    "in quotes": lambda: select("SELECT 'batch-%(n)s', '%%(n)s', %(s)s", {"n": 3, "s": "a'"}),
    "interval": lambda: select("SELECT interval '%(n)s days'", {"n": 3}),
    "interval by position": lambda: select("SELECT interval '%s days', %s", [3, "a"]),
    "unknown name in quotes": lambda: caught(lambda: select("SELECT '%(m)s'", {"n": 3})),
    "percent, no placeholder": lambda: select("SELECT '5%%'", {"n": 3}),
    "tuples": lambda: select("SELECT 1 WHERE (1, 'a') IN %s", [((1, "a"), (2, "b"))]),
    "tuple as a row": lambda: select("VALUES %s", [(1, "a")]),
    "array": lambda: select("SELECT 1 WHERE 1 = ANY(%s)", [[1, 2]]),
    "cursor, tuple": lambda: on_cursor(
        lambda c: c.execute("INSERT INTO c SELECT 1 WHERE 'a' IN %s", [("a", "b'")]) and None
    ),
    "execute_values": lambda: on_cursor(
        lambda c: execute_values(c, "INSERT INTO c VALUES %s RETURNING n", PAIRS, fetch=True)
    ),
    "execute_batch": lambda: on_cursor(
        lambda c: execute_batch(c, "INSERT INTO c VALUES (%s, %s)", PAIRS)
    ),
    "mogrify": lambda: on_cursor(lambda c: c.mogrify("(%s, %s)", PAIRS[0]).decode()),
    "dictcursor": lambda: select("SELECT 1 AS n", conn_id="pg_dictcursor")[0]["n"],
    "realdictcursor": lambda: select("SELECT 1 AS n", conn_id="pg_realdictcursor"),
    "namedtuplecursor": lambda: select("SELECT 1 AS n", conn_id="pg_namedtuplecursor")[0].n,
    "sqlite, pendulum": lambda: stored_in_sqlite(
        pendulum.datetime(2026, 1, 2, 3), pendulum.date(2026, 1, 2), decimal.Decimal("1.5"), None
    ),
    "sqlite, others": lambda: stored_in_sqlite(
        datetime.datetime(2026, 1, 2, 3), datetime.time(3), 2, uuid.UUID(int=1)
    ),
    "latin-1": lambda: http("GET", "latin1.csv").text,
    "encoding": lambda: [text_as("utf-8"), text_as("cp1251")],
    "query": lambda: sent("GET", {"cursor": None, "a": 2, "on": True, "ids": [1, 2]}),
    "query as text": lambda: sent("GET", "b=2&c=3"),
    "query as pairs": lambda: sent("GET", [("b", 1), ("b", 2)]),
    "form": lambda: sent("POST", {"cursor": None, "on": True, "s": "é &"}),
    "form as pairs": lambda: sent("POST", [("b", 1), ("b", 2)]),
    "text": lambda: sent("PUT", "é"),
    "file": lambda: sent("POST", io.BytesIO(b"a,b")),
    "json": lambda: sent("POST", json={"a": [None, "é"]}),
    "header of None": lambda: sent("GET", headers={"X-Key": None, "Accept": None}),
    "options in the extra": lambda: caught(lambda: http("GET", "loop", conn_id="web_options")),
    "options are no headers": lambda: sent("GET", conn_id="web_options"),
    "history": lambda: [each.status_code for each in http("POST", "moved", {"a": 1}).history],
    "bad status": lambda: caught(lambda: http("GET", "absent")),
    "raise_for_status": lambda: caught(
        http("GET", "absent", extra_options={"check_response": False}).raise_for_status
    ),
    "server down": lambda: caught(lambda: http("GET", conn_id="web_down")),
    "pages": pages,
    "image": lambda: mail(
        subject="s", html_content='<img src="cid:chart.png">', files=[os.environ["CHART"]]
    ),
    "mail templates": mail,
    "slack": slack,
}

with contextlib.redirect_stdout(sys.stderr):
    outcomes = {name: case() for name, case in CASES.items()}
print(json.dumps(outcomes, default=repr))
