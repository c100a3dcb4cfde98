"""What a release stored opens whole, and goes on working."""

import json
import re
import sqlite3
import zlib
from ast import literal_eval
from base64 import b64decode, b64encode
from contextlib import closing, contextmanager

import psycopg
import pytest
from cryptography.fernet import Fernet

from tests.released.make import HERE, KEY, MIDRUN_STATES, NOW, task_states
from tests.support.commands import Dagbeat

FORMATS = sorted({path.name.partition("-")[0] for path in HERE.glob("*.sql")})


def as_far_as(value, old):
    """The value without the fields that have been added since."""
    if isinstance(old, dict) and isinstance(value, dict):
        return {name: as_far_as(value[name], old[name]) for name in old if name in value}
    if isinstance(old, list) and isinstance(value, list) and len(old) == len(value):
        return [as_far_as(*pair) for pair in zip(value, old, strict=True)]
    return value


def moved(dump, folder):
    """The dump as if it had been made in this folder.

    The pickle of a class from a DAG file names a package, which is named after the DAG folder.
    """
    package = b"dagbeat_%08x" % zlib.crc32(bytes(folder / "dags"))

    def repickled(text):
        if (token := text.removeprefix("sealed ")) != text:
            clear = repickled(Fernet(KEY).decrypt(token).decode())
            return f"sealed {Fernet(KEY).encrypt(clear.encode()).decode()}"
        return b64encode(re.sub(rb"dagbeat_[0-9a-f]{8}", package, b64decode(text))).decode()

    dump = re.sub(r'(?<="trigger":")[^"]+', lambda trigger: repickled(trigger[0]), dump)
    return dump.replace("/srv/dagbeat", str(folder))


def restore(stem, engine_name, url, folder):
    dump = moved((HERE / f"{stem}-{engine_name}.sql").read_text(), folder)
    if engine_name == "sqlite":
        with closing(sqlite3.connect(url.removeprefix("sqlite:///"))) as conn:
            conn.executescript(dump)
    else:
        with psycopg.connect(url) as conn:
            conn.execute(dump)


@contextmanager
def upgraded(stem, engine_name, url, folder):
    """The installation of a fixture, once the commands have said of it what they said then."""
    restore(stem, engine_name, url, folder)
    said = json.loads((HERE / f"{stem}-{engine_name}.json").read_text())

    with Dagbeat(folder, url, NOW) as dagbeat:
        dagbeat.environment["DAGBEAT_KEY"] = KEY
        dagbeat.call("db", "upgrade")
        for listing, old in said.items():
            assert as_far_as(dagbeat.json(*listing.split()), old) == old, listing
        yield dagbeat


@pytest.mark.parametrize("version", FORMATS)
def test_a_released_database_opens_whole(version, engine_name, empty_url, tmp_path):
    with upgraded(version, engine_name, empty_url, tmp_path) as dagbeat:
        # With no DAG file, so the queued run and the next tick use the stored code.
        (tmp_path / "dags").mkdir()
        dagbeat.environment["DAGBEAT_NOW"] = "2026-01-04 12:00"
        dagbeat.run("serve", "--until-idle")
        runs = dagbeat.json("runs", "list")
    assert {run["state"] for run in runs} == {"success"}
    assert sum(run["dag_id"] == "load" for run in runs) == 4


@pytest.mark.parametrize("version", FORMATS)
def test_deferred_and_half_done_mapped_tasks_go_on(version, engine_name, empty_url, tmp_path):
    with upgraded(f"{version}-midrun", engine_name, empty_url, tmp_path) as dagbeat:
        assert task_states(dagbeat) == MIDRUN_STATES
        (tmp_path / "dags").mkdir()
        (tmp_path / "go").touch()
        dagbeat.environment["DAGBEAT_NOW"] = "2026-01-03 14:00"
        dagbeat.run("serve", "--until-idle")
        assert dagbeat.states("midrun") == ["success"], task_states(dagbeat)
    assert literal_eval((tmp_path / "result.txt").read_text()) == [
        ["literal-a", "literal-b", "literal-c"],
        ["fed-x", "fed-b", "fed-y"],
        [[7, {"job": "export"}], [7, True], [7, "2026-01-03"]],
    ]
    done_since = sorted((tmp_path / "done.txt").read_text().splitlines())
    assert done_since == ["fed b", "fed y", "literal b", "literal c"]
