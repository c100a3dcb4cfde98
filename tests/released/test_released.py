"""What a release stored opens whole, and goes on working."""

import json
import sqlite3
from contextlib import closing

import psycopg
import pytest

from tests.released.make import HERE, KEY, NOW
from tests.support.commands import Dagbeat

FORMATS = sorted({path.name.partition("-")[0] for path in HERE.glob("*.sql")})


def as_far_as(value, old):
    """The value without the fields that have been added since."""
    if isinstance(old, dict) and isinstance(value, dict):
        return {name: as_far_as(value[name], old[name]) for name in old if name in value}
    if isinstance(old, list) and isinstance(value, list) and len(old) == len(value):
        return [as_far_as(*pair) for pair in zip(value, old, strict=True)]
    return value


@pytest.mark.parametrize("version", FORMATS)
def test_a_released_database_opens_whole(version, engine_name, empty_url, tmp_path):
    dump = (
        (HERE / f"{version}-{engine_name}.sql").read_text().replace("/srv/dagbeat", str(tmp_path))
    )
    if engine_name == "sqlite":
        with closing(sqlite3.connect(empty_url.removeprefix("sqlite:///"))) as conn:
            conn.executescript(dump)
    else:
        with psycopg.connect(empty_url) as conn:
            conn.execute(dump)
    said = json.loads((HERE / f"{version}-{engine_name}.json").read_text())

    with Dagbeat(tmp_path, empty_url, NOW) as dagbeat:
        dagbeat.environment["DAGBEAT_KEY"] = KEY
        dagbeat.call("db", "upgrade")
        for listing, old in said.items():
            assert as_far_as(dagbeat.json(*listing.split()), old) == old, listing
        # With no DAG file, so the queued run and the next tick use the stored code.
        (tmp_path / "dags").mkdir()
        dagbeat.environment["DAGBEAT_NOW"] = "2026-01-04 12:00"
        dagbeat.run("serve", "--until-idle")
        runs = dagbeat.json("runs", "list")
    assert {run["state"] for run in runs} == {"success"}
    assert sum(run["dag_id"] == "load" for run in runs) == 4
