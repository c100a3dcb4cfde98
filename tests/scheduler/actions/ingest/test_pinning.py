"""Which files an ingest copies into a version, and what it says of those that it leaves."""

import json
import sqlite3
from contextlib import closing

import pytest

from dag_parser.parsing.pinning import config_files
from dag_parser.spec.code import LAYOUT_FILE
from scheduler.actions.ingest import rollback
from scheduler.actions.ingest.parse_folder import ParseOptions
from scheduler.actions.ingest.pipeline import ingest
from scheduler.store import pruning
from tests.support.folders import dag_file, write
from tests.support.rig import Rig, at

PINNED = {
    "dags/a.yaml": "password: '{{ var.value.p }}'\ntoken: null\nmax_tokens: 5\nsecret: ${S}",
    "dags/primary_keys.json": '{"password_conn_id": "db", "url": "https://host:80/a@b"}',
    "dags/wide.csv": "id;tokens\r\n".encode("utf-16"),
    "dags/Read Me É": "text",
    "dags/padded.csv": "a\0,b",
    "dags/.airflowignore": "old",
    "include/password_resets.sql": "select 1 where token = 'a'",
    "schemas/orders.json": "[]",
}
SILENTLY_LIVE = {
    **{
        name: f"hidden {name}"
        for name in (
            *("dags/.env", "dags/prod.ENV", "dags/.netrc", "dags/.aws/config", "dags/id_rsa"),
            *("include/dbt/profiles.yml", "include/keys/a.json", "config/Client_Secret.json"),
            *("config/api-key.txt", "dags/tls.pem", "include/secrets.py", "config/start.sh.j2.key"),
            *("airflow.cfg", "data/rows.csv", "dags/local.duckdb", "dags/cache/x.yaml"),
            *("dags/pgpass.conf", "config/prod-kubeconfig.yaml", "dags/openai_key.txt"),
            "state/watermark.json",
        )
    },
    "include/project-1234.json": '{"type": "service_account", "private_key": "hidden"}',
    "config/cluster.yaml": "users:\n- user:\n    client-key-data: hidden",
    "dags/deploy.txt": "-----BEGIN OPENSSH PRIVATE KEY-----\nhidden",
}
WARNED = {
    "dags/db.yaml": "host: a\r\nPassword: hidden",
    "dags/db.ini": "[a]\nurl = postgresql://u:hidden@h/db".encode("utf-16"),
    "dags/users.csv": "\ufeffsep=;\npassword;name\nhidden;a",
    "dags/warehouse.yml": "bypass: 1\npass: hidden",
    "dags/app.json": '{"password": "#hidden"}',
    "dags/bot.txt": "xoxb-1234567890-hidden",
    "include/setup.sh": "export DB_PASS=hidden",
    "dags/large.json": "hidden" * 200,
    "dags/z2.txt": "hidden" * 150,
}


@pytest.fixture
def rig(database, tmp_path):
    with closing(Rig(database, tmp_path)) as made:
        yield made


def deploy(rig, files, **options):
    write(rig.folder.parent, files)
    report = ingest(rig.database, rig.clock, rig.folder, ParseOptions(**options))
    assert not report.errors
    return report


def files_of_version(rig):
    return json.loads(max(rig.table("versions"), key=lambda row: row.id).files)


def test_credentials_databases_and_large_files_are_never_copied(rig, tmp_path, monkeypatch):
    monkeypatch.setattr(config_files, "MAX_CODE_FILE_BYTES", 1_000)
    monkeypatch.setattr(config_files, "MAX_PINNED_BYTES", 1_500)
    with closing(sqlite3.connect(rig.folder / "lookup.dat")) as database:
        database.execute("create table hidden (a)")
    (rig.folder / "linked.txt").symlink_to("../include/keys/a.json")
    pinned = PINNED | {"dags/z1.txt": "x" * 900}
    files = pinned | SILENTLY_LIVE | WARNED
    reading = f"for name in {[*files, 'dags/lookup.dat', 'dags/linked.txt']}:\n"
    reading += f"    open({str(tmp_path)!r} + '/' + name, 'rb').read()"
    files |= {
        "dags/d.py": dag_file("d", before=reading),
        "dags/.dagbeatlive": "cache/\r\n!schemas/*",
    }
    report = deploy(rig, files)
    own = {f"../{name}".removeprefix("../dags/") for name in pinned}
    assert files_of_version(rig).keys() == own | {"d.py", LAYOUT_FILE}
    assert not [row for row in rig.table("blobs") if b"hidden" in row.content.replace(b"\0", b"")]
    said = {(w.file, w.line): w.message for w in report.warnings}
    assert said.keys() == {
        *(("db.yaml", 2), ("db.ini", 2), ("users.csv", 2), ("large.json", None), ("z2.txt", None)),
        *(("warehouse.yml", 2), ("app.json", 1), ("bot.txt", 1), ("../include/setup.sh", 1)),
    }
    assert "not pinned: it is larger than" in said["large.json", None]
    assert "MiB in all" in said["z2.txt", None]
    listed = "ware*\napp.json\nbot.txt\ninclude/*.sh\n"
    listed += "db.*\n*.csv\n/large.json\nz?.txt\n!db.yaml\n!deploy.txt"
    assert not deploy(rig, {"dags/.dagbeatlive": listed}).warnings
    assert files_of_version(rig).keys() & {"db.yaml", "db.ini", "deploy.txt"} == {"db.yaml"}


def test_only_what_a_dag_is_built_from_makes_a_version(rig):
    listing = "import os; here = os.path.dirname(__file__)\n"
    listing += (
        "os.listdir(here + '/inbox'); os.listdir(here + '/conf'); open(here + '/conf/a.json')"
    )
    plain = "import airflow\nairflow.DAG('d', schedule=None)"
    deploy(rig, {"dags/d.py": plain, "plugins/x.py": "", "include/q.sql": ""})
    assert files_of_version(rig).keys() == {"d.py"}
    files = {
        "dags/d.py": dag_file("d", before=listing),
        "dags/conf/a.json": "1",
        "dags/inbox/a": "",
    }
    deploy(rig, files)
    for name, is_input in {
        "conf/a.json": True,
        "conf/b.json": True,
        "conf/c.yaml": True,
        "conf/out.csv": False,
        "inbox/b.json": False,
    }.items():
        assert deploy(rig, {f"dags/{name}": "2"}).changed == ["d"] * is_input, name
    assert deploy(rig, {}).parsed == 0
    changes = rollback.listing(rig.installation, rig.dag())[2]["changes"]
    assert changes == [{"kind": "code", "detail": "conf/a.json"}]
    with rig.database.write() as conn:
        pruning.delete_code(conn, pruning.pins_in_use(conn), at("2027-01-01"))
    assert {*files_of_version(rig).values()} <= {row.hash for row in rig.table("blobs")}


def test_what_a_shell_command_writes_is_not_pinned(rig):
    command = """cat a.txt >"{{ params.d }}/b.txt" && mv -f c.txt $x/d.txt; sort e.txt |tee -a f.txt
        curl -o g.txt u; sed -i s/a/b/ h.txt; cp a.txt /elsewhere/a.txt"""
    names = [f"{letter}.txt" for letter in "abcdefgh"]
    source = dag_file("d", before=f"for n in {names}: open(__file__[:-4] + n)")
    files = {f"dags/{name}": name for name in names}
    deploy(rig, files | {"dags/d.py": source.replace("'true'", repr(command))})
    assert files_of_version(rig).keys() - {"d.py", LAYOUT_FILE} == {"a.txt", "c.txt", "e.txt"}


def test_a_rollback_from_before_files_were_pinned_holds(rig, monkeypatch):
    source = dag_file("d", before="open(__file__ + '.yaml')")
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr(
            config_files.Pinner, "pins", lambda *_: config_files.Pins({}, None, [])
        )
        for text in "12":
            deploy(rig, {"dags/d.py": source, "dags/d.py.yaml": text})
        rollback.roll_back(rig.installation, rig.dag(), None)
    assert deploy(rig, {}, force=True).rolled_back == ["d"]
    assert deploy(rig, {"dags/d.py.yaml": "3"}).rollbacks_ended == ["d"]
