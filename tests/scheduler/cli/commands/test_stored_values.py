"""Variables, connections and pools through the command, and what files and tasks make of them."""

import json
import stat

from cryptography.fernet import Fernet
from sqlalchemy import select

from scheduler.store.db import schema
from tests.support.folders import dag_file, write

SDK = "from dag_parser.dynamic.dag_context import *\n"
PASSWORD, TOKEN, EXTRA = "pa55/w0rd", "t0ken-value", "extra-k3y"


def dump(database):
    with database.read() as conn:
        return repr([conn.execute(select(table)).all() for table in schema.metadata.sorted_tables])


def test_values_are_set_shown_masked_and_removed(dagbeat, database):
    call = dagbeat.call
    call("variables", "set", " region ", "somewhere", "--description", "Where")
    call("variables", "set", "region", "elsewhere")
    call("variables", "set", "api_token", stdin=f"\ufeff{TOKEN}\r\n".encode())
    uri = f"postgres://me@h:1/d?api_key={EXTRA}&mode=fast"
    call("connections", "add", "db", "--uri", uri, "--port", 2, "--password", "-", stdin=PASSWORD)
    call("connections", "add", "web", "--host", f"https://me:{TOKEN}@h/x")
    assert call("variables", "get", "region").out == "elsewhere\n"
    assert call("variables", "get", "api_token", "--reveal").out == f"{TOKEN}\n"
    assert dagbeat.json("variables", "show", "region")["description"] == "Where"
    db = dagbeat.json("connections", "get", "db")
    assert (db["port"], db["password"], db["extra"]) == (
        2,
        "***",
        {"api_key": "***", "mode": "fast"},
    )
    assert dagbeat.json("connections", "show", "db", "--reveal")["password"] == PASSWORD

    dagbeat.environment |= {"AIRFLOW_VAR_REGION": "here", "DAGBEAT_CONN_E": f"x://u:{TOKEN}@h"}
    listed = [(v["key"], v["value"], v["source"]) for v in dagbeat.json("variables", "list")]
    assert listed == [("api_token", "***", "database"), ("region", "here", "AIRFLOW_VAR_REGION")]
    assert [c["conn_id"] for c in dagbeat.json("connections", "list")] == ["db", "e", "web"]
    seen = dump(database)
    for command in (
        "variables list",
        "variables get api_token",
        "connections list",
        "connections show e",
    ):
        seen += "".join([*call(*command.split()), *call(*command.split(), "--json")])
    assert not [text for text in (PASSWORD, TOKEN, EXTRA, "elsewhere") if text in seen]

    call("connections", "remove", "db")
    assert "Did you mean 'web'" in call("connections", "delete", "webb", status=1).err
    assert "connections add db" in call("connections", "show", "db", status=1).err
    assert "limit" in call("variables", "set", "big", stdin="x" * (2**20 + 1), status=1).err


def test_airflows_exports_are_imported_whole_or_not_at_all(dagbeat):
    def load(kind, content, status=0):
        (dagbeat.folder / "f.json").write_text(json.dumps(content), "utf-16")
        return dagbeat.call(kind, "import", "f.json", status=status)

    load("variables", {"a": "x", "b": {"k": 1}, "c": {"value": 2, "description": "Two"}})
    a, b, c = dagbeat.json("variables", "list")
    assert (a["value"], json.loads(b["value"])) == ("x", {"k": 1})
    assert (c["value"], c["description"]) == ("2", "Two")
    assert "'e'" in load("variables", {"d": "fine", "e": "\0"}, status=1).err
    assert len(dagbeat.json("variables", "list")) == 3
    load("connections", {"a": "http://h", "b": {"conn_type": "ftp", "port": None, "extra": ""}})
    assert [c["conn_type"] for c in dagbeat.json("connections", "list")] == ["http", "ftp"]
    assert "Did you mean 'host'" in load("connections", {"c": {"hots": "h"}}, status=1).err
    load("pools", {"p": {"slots": 3, "description": "Three", "include_deferred": False}})
    dagbeat.call("pools", "set", "p", 4)
    shown = {"name": "p", "slots": 4, "running": 0, "queued": 0, "free": 4, "description": "Three"}
    assert dagbeat.json("pools", "list") == [shown]
    dagbeat.call("pools", "remove", "p")
    assert dagbeat.json("pools", "list") == []


def test_a_missing_or_wrong_key_fails_only_what_needs_it(dagbeat):
    call, key = dagbeat.call, dagbeat.folder / ".dagbeat" / "key"
    call("variables", "set", "v", "1")
    assert stat.S_IMODE(key.stat().st_mode) == 0o600
    text = key.read_text()
    key.unlink()
    for command in (("get", "v"), ("set", "w", "2")):
        assert "it is missing" in call("variables", *command, status=1).err
    task = "with DAG('mixed', schedule=None):\n"
    task += "    PythonOperator(task_id='needs', python_callable=lambda: Variable.get('v'))\n"
    task += "    PythonOperator(task_id='free', python_callable=lambda: Variable.get('no', 1))\n"
    dagbeat.write({"top.py": dag_file("top", before=SDK + "Variable.get('v')"), "m.py": SDK + task})
    report = dagbeat.json("ingest", status=1)
    assert report["dags"] == ["mixed"] and "DAGBEAT_KEY" in report["errors"][0]["message"]
    run = dagbeat.run("dags", "trigger", "mixed", "--wait", "--json", status=1).json
    assert {t["task_id"]: t["state"] for t in run["tasks"]} == {
        "needs": "failed",
        "free": "success",
    }
    assert "it is missing" in call("logs", "mixed", "latest", "needs").out
    assert not key.exists()

    for wrong, said in (
        (Fernet.generate_key().decode(), "another"),
        ("nonsense", "not hold a key"),
    ):
        dagbeat.environment["DAGBEAT_KEY"] = wrong
        assert said in call("variables", "get", "v", status=1).err
    dagbeat.environment["DAGBEAT_KEY"] = text
    assert call("variables", "get", "v").out == "1\n"
    dagbeat.environment["DAGBEAT_KEY"] = None
    assert dagbeat.json("variables", "list")[0]["value"] is None
    call("variables", "remove", "v")
    call("variables", "set", "v", "2")
    assert key.read_text() != text


def test_a_file_is_stale_when_a_value_or_a_plugin_that_it_read_changes(dagbeat, database):
    before = SDK + "import plug\nname = plug.NAME + Variable.setdefault('v', 'a')"
    reader = dag_file("d", "schedule=None, description=name", before)
    dagbeat.write({"reader.py": reader, "other.py": dag_file("other")})

    def ingested():
        parsed = dagbeat.json("ingest", "--reparse", "changed")["parsed"]
        return parsed, dagbeat.json("dags", "show", "d")["description"]

    dagbeat.call("ingest", status=1)
    write(dagbeat.folder, {"plugins/plug.py": "NAME = '1'"})
    assert ingested() == (1, "1a")
    dagbeat.call("variables", "set", "unread", "x")
    assert ingested() == (0, "1a")
    dagbeat.call("variables", "set", "v", "b")
    assert ingested() == (1, "1b")
    dagbeat.environment["DAGBEAT_VAR_V"] = "c"
    assert ingested() == (1, "1c")
    write(dagbeat.folder, {"plugins/plug.py": "NAME = '2'"})
    assert ingested() == (1, "2c")

    dagbeat.environment["DAGBEAT_CONN_C"] = f"x://u:{TOKEN}@h"
    dagbeat.write({"bad.py": SDK + "raise ValueError(Connection.get('c').password)"})
    assert "ValueError: ***" in dagbeat.call("ingest", status=1).err
    assert TOKEN not in dump(database)


def test_a_dry_run_tells_of_each_file_with_only_the_environment(embedded):
    embedded.environment["AIRFLOW_VAR_SET"] = "1"
    files = {f"{v}.py": dag_file(v, before=f"{SDK}Variable.get('{v}')") for v in ("set", "lacking")}
    embedded.write(files)
    lines = embedded.call("ingest", "--dry-run", status=1).out.splitlines()
    assert lines[:2] == ["works  set.py: set", "FAILS  lacking.py"]
    assert "line 2: There is no variable 'lacking'" in lines[2] and "1 of 2" in lines[4]
    assert not (embedded.folder / ".dagbeat").exists()


def test_a_dialect_stays_until_the_setting_overrides_it(dagbeat, database):
    body = "import DAG\nfrom dag_parser.dynamic import PythonOperator\n"
    body += "with DAG('d', schedule=None) as dag:\n"
    body += "    PythonOperator(task_id='t', python_callable=lambda: print(dag.dialect.catchup))\n"

    def dialect(module, *flags):
        dagbeat.write({"d.py": f"from {module} {body}", "own.py": dag_file("own")})
        dagbeat.call("ingest", *flags)
        with database.read() as conn:
            heads = dict(conn.execute(select(*schema.dags.c["dag_id", "head"])).all())
        assert "dialect" not in json.loads(heads["own"])
        return json.loads(heads["d"])["dialect"]

    assert dialect("airflow.sdk") == dialect("airflow.models") == "airflow3"
    assert dialect("airflow.sdk", "--dialect", "Airflow2") == dialect("airflow.sdk") == "airflow2"
    dagbeat.call("dags", "unpause", "d")
    dagbeat.run("dags", "trigger", "d", "--wait")
    assert dagbeat.call("logs", "d", "latest", "t").out == "all\n"


LIVE = """
import os, plug
top = Variable.get("stage")

def first():
    import late
    print(top, plug.NAME, late.NAME, os.environ.get("DAGBEAT_KEY"))
    Variable.set("stage", "two")

def leak():
    db = Connection.get("db")
    print(top, db.get_uri(), Variable.get("api_token"))
    raise ValueError(db.password)

with DAG("live", schedule=None, description=top):
    PythonOperator(task_id="first", python_callable=first) >> [
        PythonOperator(task_id="leak", python_callable=leak),
        BashOperator(task_id="bash", bash_command="echo '{{ conn.db.password }}' >&2"),
    ]
"""


def test_changes_reach_a_live_scheduler_and_no_credential_leaks(dagbeat, database):
    call = dagbeat.call
    dagbeat.environment["DAGBEAT_KEY"] = Fernet.generate_key().decode()
    dagbeat.write({"live.py": SDK + LIVE})
    write(dagbeat.folder, {"plugins/plug.py": "NAME = 'p'", "plugins/late.py": "NAME = 'l'"})
    call("variables", "set", "api_token", TOKEN)
    extra = json.dumps({"secret": EXTRA})
    call("connections", "add", "db", "--login", "me", "--password", PASSWORD, "--extra", extra)
    server = dagbeat.serve()
    call("variables", "set", "stage", "one")
    server.says("Added: live")
    seen = "".join(dagbeat.run("dags", "trigger", "live", "--wait", "--json", status=1))
    dagbeat.until(lambda: dagbeat.json("dags", "show", "live")["description"] == "two")

    logs = {task: call("logs", "live", "latest", task).out for task in ("first", "leak", "bash")}
    assert logs["first"] == "one p l None\n" and "***" in logs["bash"]
    assert logs["leak"].startswith("two generic://me:***@/?secret=*** ***\n")
    assert "ValueError: ***" in seen
    seen += "".join([dump(database), *server.output, *logs.values()])
    assert not [text for text in (PASSWORD, "pa55%2F", TOKEN, EXTRA) if text in seen]
    assert not (dagbeat.folder / ".dagbeat" / "key").exists()
