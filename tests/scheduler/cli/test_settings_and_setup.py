"""Settings, and finding or setting up the database."""

import socket
import stat

import pytest
from sqlalchemy import text

from scheduler.store.migrate import VERSION_TABLE
from tests.support.commands import Dagbeat
from tests.support.folders import dag_file


def test_only_ingest_and_serve_create_state(embedded):
    embedded.write({"a.py": dag_file("a")})
    for command in ("dags list", "dags trigger a", "runs list", "history", "datasets emit x"):
        done = embedded.call(*command.split(), "--json", status=1)
        assert done.out == "" and "`dagbeat ingest`" in done.err
    assert "`dagbeat ingest`" in embedded.call("db", "upgrade").err
    assert "no folder" in embedded.call("serve", "mistyped", status=1).err
    assert embedded.json("ingest", "--dry-run")["dags"] == ["a"]
    assert [path.name for path in embedded.folder.iterdir()] == ["dags"]

    assert "Created the state folder" in embedded.call("ingest").err
    assert stat.S_IMODE((embedded.folder / ".dagbeat").stat().st_mode) == 0o700


def test_several_commands_set_up_one_empty_database_at_once(folder, empty_url):
    with Dagbeat(folder, empty_url) as dagbeat:
        dagbeat.write({"a.py": dag_file("a")})
        started = [dagbeat.start("ingest", "--json") for _ in range(3)]
        done = [process.wait() for process in started]
    assert sum("Set up a new database" in each.err for each in done) == 1
    assert sorted(each.json["added"] for each in done) == [[], [], ["a"]]


def test_a_flag_beats_the_environment_which_beats_the_file(embedded, monkeypatch):
    def looks_in(*args):
        return embedded.call(*args, status=1).err

    monkeypatch.setenv("HOME", str(embedded.folder))
    (embedded.folder / "dagbeat.toml").write_text('\ufeffHome = "~/file"\r\nfolder = "~/mine"\r\n')
    assert f"{embedded.folder}/file/dagbeat.db" in looks_in("dags", "list")
    assert f"no folder {embedded.folder}/mine" in looks_in("ingest")
    embedded.environment |= {"DAGBEAT_HOME": "variable", "DAGBEAT_FOLDER": "theirs"}
    assert "/variable/dagbeat.db" in looks_in("dags", "list")
    assert "no folder theirs" in looks_in("ingest")
    assert "/flag/dagbeat.db" in looks_in("dags", "list", "--home", "flag")
    assert "/flag/dagbeat.db" in looks_in("--home", "flag", "dags", "list")
    assert "no folder typed" in looks_in("ingest", "typed")


@pytest.mark.parametrize(
    ("content", "status", "message"),
    [
        ("slot = 3", 1, "Did you mean 'slots'?"),
        ("slots = ", 1, "dagbeat.toml cannot be read"),
        ("slots = 'many'", 2, "slots in dagbeat.toml"),
        ("reingest-every = 'often'", 2, "reingest_every in dagbeat.toml"),
        ("now = 'yesterday'", 1, "DAGBEAT_NOW: 'yesterday' is not a date"),
        ('folder = "a\\u0000"', 1, "folder in dagbeat.toml holds a NUL"),
        ("executor = 'other'", 1, "no executor 'other'"),
        ("database_url = 'user:hunter2@'", 1, "URL cannot be read"),
    ],
)
def test_a_bad_setting_is_named(embedded, content, status, message):
    (embedded.folder / "dagbeat.toml").write_text(content)
    complaint = embedded.call("serve", status=status).err
    assert message in complaint and "hunter2" not in complaint


@pytest.mark.parametrize(
    "url", ["postgres://me:hunter2@{}/db", "postgres://me@{}?password=hunter2"]
)
def test_an_unreachable_database_is_named_without_its_password(embedded, url):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        for command in ("serve", "ingest", "dags list", "db upgrade"):
            complaint = embedded.call(*command.split(), "--db", url.format(address), status=1).err
            assert address in complaint and "hunter2" not in complaint
    assert not any(embedded.folder.iterdir())


def test_a_corrupt_file_is_reported_and_left_as_it_is(embedded):
    path = embedded.write({"dagbeat.db": "not a database " * 100}) / "dagbeat.db"
    for command in ("ingest", "runs list", "db upgrade"):
        complaint = embedded.call(*command.split(), "--home", path.parent, status=1).err
        assert str(path) in complaint and "backup" in complaint
    assert path.read_text() == "not a database " * 100


def test_a_schema_of_another_version_is_refused(dagbeat, database):
    assert dagbeat.call("db", "upgrade").out == "Nothing to upgrade.\n"
    for revision, remedy in (("0000", "dagbeat db upgrade"), ("9999", "Upgrade dagbeat")):
        with database.write() as conn:
            conn.execute(text(f"UPDATE {VERSION_TABLE} SET version_num = '{revision}'"))
        for command in ("serve", "ingest", "dags list"):
            assert remedy in dagbeat.call(*command.split(), status=1).err
    assert "Upgrade dagbeat" in dagbeat.call("db", "upgrade", status=1).err
