"""`import airflow`, on databases that Airflow 2.10.5 and 3.3.2 made."""

import pickle
import re
import sqlite3
from contextlib import closing
from datetime import timedelta

import psycopg
import pytest
from cryptography.fernet import Fernet

from scheduler.actions.airflow.import_database import import_airflow
from scheduler.errors import UserError
from scheduler.rules import requests
from scheduler.store import airflow_database
from scheduler.store.access import connections, variables
from scheduler.store.tasks import pools
from tests.airflow_databases import FERNET_KEY, FOLDER
from tests.support.commands import Dagbeat
from tests.support.rig import Rig, at, short

DAGS = """
    from dag_parser.dynamic import task
    common = dict(timezone="Europe/Berlin", start_date=datetime(2024, 3, 29), date_by={dating!r})
    with DAG("daily", schedule={cron!r}, catchup={catchup}, **common | dict(start_date={start!r})):
        op("first", depends_on_past=True) >> op("second")
    with DAG("twice", schedule=timedelta(hours=12), end_date=datetime(2024, 3, 30), **common):
        op("only")
    with DAG("once", schedule="@once", **common):
        op("only")
    with DAG("stuck", schedule="@daily", max_active_runs=1, **common):
        op("first") >> op("second")
    with DAG("resting", schedule="@daily", **common):
        op("only")
    with DAG("by_hand"):
        numbers = task(lambda: [1], task_id="numbers")()
        task(lambda number: 1, task_id="invert").expand(number=numbers) >> op("total")
"""


class Move:
    """An Airflow database, and an installation that takes over from it."""

    def __init__(self, rig, path, major):
        self.rig, self.path, self.major = rig, path, major
        self.date = "execution_date" if major == 2 else "logical_date"
        self.script = (FOLDER / f"airflow{major}.sql").read_text()
        self.edit(self.script)
        # The day after Airflow's last tick of `daily`, whose logical date is April 2.
        self.now = f"2024-04-0{6 - major} 12:00"

    def edit(self, sql):
        with closing(sqlite3.connect(self.path)) as conn:
            conn.executescript(sql)

    def forget(self, day):
        self.edit(f"DELETE FROM dag_run WHERE dag_id = 'daily' AND {self.date} LIKE '2024-{day}%'")

    def define(self, cron="0 6 * * *", catchup=True, start="2024-03-31"):
        dating = "interval_start" if self.major == 2 else "tick"
        self.rig.define(
            DAGS.format(dating=dating, cron=cron, catchup=catchup, start=start), self.now
        )

    def take(self, url=None, key=FERNET_KEY, skip_encrypted=False, dry_run=False):
        rig = self.rig
        rig.lead.release()
        try:
            options = {"skip_encrypted": skip_encrypted, "dry_run": dry_run}
            self.report = import_airflow(
                rig.installation, url or f"sqlite:///{self.path}", key, **options
            )
        finally:
            assert rig.lead.acquire()
            rig.restart()
        return {tally.dag_id: tally for tally in self.report.dags}

    def executed(self, dag_id="daily"):
        """The logical days of the runs that a scheduler now executes."""
        self.rig.finish()
        runs = (each.run for each in self.rig.executor.started if each.run.dag_id == dag_id)
        return sorted({short(run.logical_date)[:5] for run in runs})


@pytest.fixture
def move(database, tmp_path):
    """Airflow 2 moves to SQLite and 3 to Postgres: the two choices do not bear on each other."""
    with closing(Rig(database, tmp_path)) as rig:
        yield Move(rig, tmp_path / "air flow#.db", 3 if database.postgres else 2)


def test_history_goes_on_where_airflow_stopped(move):
    rig, before = move.rig, move.path.read_bytes()
    move.define()
    planned = move.take(dry_run=True)
    assert rig.table("runs") == rig.table("variables") == []
    assert move.take() == planned
    assert move.path.read_bytes() == before
    assert [run["run_type"] for run in rig.runs("daily")].count("backfill") >= 1
    assert rig.tasks(dag_id="by_hand") == {
        "numbers": "success",
        "invert[0]": "success",
        "invert[1]": "failed",
        "total": "upstream_failed",
    }
    assert rig.runs("by_hand")[0]["conf"] == {"who": "ann"}
    assert {row.value for row in rig.table("xcoms") if row.task_id == "numbers"} == {"[1,0]"}
    with rig.database.read() as conn:
        encryptor = rig.database.encryptor
        assert variables.get(conn, encryptor, "region") == "eu-wëst"
        info = connections.get(conn, encryptor, "warehouse")
        assert (info.password, info.port, "require" in info.extra) == ("s3cret@x", 5433, True)
        assert pools.sizes(conn) == {"default_pool": 128, "shut": 0}

    rig.step()
    assert [each.task_id for each in rig.live("stuck").values()] == ["second"]
    assert move.executed() == ["04-03"]
    assert move.executed("once") == move.executed("twice") == move.executed("resting") == []
    assert len(rig.runs("daily")) == {2: 4, 3: 6}[move.major]

    rig.pause(False, "resting")
    rig.finish()
    stored = [rig.table(name) for name in ("runs", "tasks", "cursors", "dags", "variables")]
    assert not any(tally.added or tally.updated for tally in move.take().values())
    for name, rows in zip(("runs", "tasks", "cursors", "dags", "variables"), stored, strict=True):
        assert set(rig.table(name)) == set(rows)


def test_a_gap_is_caught_up_but_cleaned_history_is_not(move):
    move.edit("UPDATE dag_run SET run_type = 'scheduled' WHERE run_type = 'backfill'")
    for day in ("03-29", "03-30", "04-01"):
        move.forget(day)
    move.define(start="2024-03-29")
    assert move.take()["daily"].gaps == 1
    assert "daily: 2 tick(s) before Airflow's oldest" in "".join(move.report.warnings)
    assert move.executed() == ["04-01", "04-03"]


def test_ticks_that_airflow_2_passed_over_after_a_backfill_are_caught_up(move):
    move.define(start="2024-03-29")
    move.take()
    assert move.executed() == {2: ["03-29", "03-30", "04-03"], 3: ["04-03"]}[move.major]


def test_without_catchup_a_gap_stays(move):
    move.forget("04-01")
    move.define(catchup=False)
    assert move.take()["daily"].gaps == 0
    assert move.executed() == ["04-03"]


def test_a_new_schedule_owes_nothing_to_the_old_ones_time(move):
    move.define(cron="0 9 * * *")
    move.take()
    move.executed()
    last, following = move.rig.runs("daily")[-3:-1]
    assert following["data_interval_start"] == last["data_interval_end"]
    assert following["data_interval_end"] == last["data_interval_end"] + timedelta(hours=3)


def test_a_manual_run_that_airflow_took_for_a_tick_keeps_it(move):
    move.edit("UPDATE dag_run SET run_type = 'manual' WHERE run_type = 'backfill'")
    move.define()
    move.take()
    assert move.executed() == ["04-03"]


def test_an_imported_failure_holds_the_next_run_until_it_is_cleared(move):
    rig, last = move.rig, "dag_id = 'daily' AND run_id LIKE '%04-02T%'"
    move.edit(f"UPDATE dag_run SET state = 'failed' WHERE {last}")
    move.edit(f"UPDATE task_instance SET state = 'failed' WHERE {last}")
    move.define()
    move.take()
    assert move.executed() == []
    rig.edit(requests.Clear, "2024-04-02", "daily", failed=True)
    assert [each.try_number for each in rig.live("daily").values()] == [2]
    assert move.executed() == ["04-02", "04-03"]


def test_a_run_that_airflow_finishes_later_is_updated(move):
    move.edit("UPDATE dag SET is_paused = 1")
    move.define()
    assert move.take()["stuck"].cancelled == 1
    move.edit("UPDATE dag_run SET state = 'success'; UPDATE task_instance SET state = 'success'")
    assert move.take()["stuck"].updated == 1
    assert move.rig.states("stuck") == ["success"]
    assert move.rig.tasks(dag_id="stuck") == {"first": "success", "second": "success"}


def test_a_wrong_key_stores_nothing(move):
    move.define()
    other = Fernet.generate_key().decode()
    for key, cause in ((None, "no Fernet key"), (other, "another Fernet key"), ("x", "32 bytes")):
        with pytest.raises(UserError, match=cause):
            move.take(key=key)
    assert move.rig.table("runs") == []
    move.take(key=None, skip_encrypted=True)
    assert list(move.report.stored["connections"].left_out) == ["warehouse"]
    move.take(key=f" {other},{FERNET_KEY}\r\n")
    assert move.report.stored["connections"].added == ["warehouse"]


def test_from_postgres_in_small_pages(move, cluster, monkeypatch):
    monkeypatch.setattr(airflow_database, "RUNS_AT_ONCE", 2)
    url = cluster.url(cluster.create_database())
    kinds = {"TIMESTAMP": "timestamptz", "BLOB": "bytea", "JSON": "jsonb"}
    with psycopg.connect(url) as conn, closing(sqlite3.connect(move.path)) as source:
        conn.execute("SET TIME ZONE UTC")
        for statement, table in re.findall(r"(?m)^(CREATE TABLE (\w+).*)", move.script):
            conn.execute(re.sub("|".join(kinds), lambda kind: kinds[kind[0]], statement))
            with conn.cursor().copy(f"COPY {table} FROM STDIN") as copy:
                for row in source.execute(f"SELECT * FROM {table}"):
                    copy.write_row(row)
    move.define()
    expected = move.take(dry_run=True)
    assert move.take(url.replace("postgresql", "postgresql+psycopg2")) == expected
    assert move.rig.run_row("2024-03-31", "daily").logical_date == at("2024-03-31 04:00")
    assert move.rig.runs("by_hand")[0]["conf"] == {"who": "ann"}
    assert move.executed() == ["04-03"]


def test_a_pickle_is_read_only_as_plain_data():
    assert airflow_database.decoded(pickle.dumps({"a": [1]})) == {"a": [1]}
    with pytest.raises(ValueError, match="plain data"):
        airflow_database.decoded(pickle.dumps(timedelta(1)))


def test_the_command_on_airflows_own_files(tmp_path):
    with closing(sqlite3.connect(tmp_path / "airflow.db")) as conn:
        conn.executescript((FOLDER / "airflow2.sql").read_text())
        conn.executescript("INSERT INTO dag VALUES ('gone', 0)")
    command = "import", "airflow", "--fernet-key", FERNET_KEY, "--from-db"
    with Dagbeat(tmp_path) as dagbeat:
        dagbeat.write({"flows.py": (FOLDER / "dags.py").read_text()})
        dagbeat.call("ingest")
        for url, cause in {
            "mysql://ann:s3cret@127.0.0.1/airflow": "Only a Postgres or SQLite",
            "sqlite:///missing.db": "There is no file",
            "sqlite:///dags/flows.py": "not a database",
            "sqlite:///.dagbeat/dagbeat.db": "not Airflow's",
        }.items():
            said = dagbeat.call(*command, url, status=1).err
            assert cause in said
            assert "s3cret" not in said
        serve = dagbeat.serve()
        assert "Stop it" in dagbeat.call(*command, "sqlite:///airflow.db", status=1).err
        report = dagbeat.json(*command, "sqlite:///airflow.db", "--dry-run")
        assert report["not_ingested"] == ["gone"]
        serve.kill()
        assert "s3cret" not in "".join(dagbeat.call(*command, "sqlite:///airflow.db"))
        assert dagbeat.states("daily") == ["success"] * 3
        assert [d["dag_id"] for d in dagbeat.json("dags", "list") if d["paused"]] == ["resting"]


def test_runs_at_the_ends_of_the_calendar_are_left_out(move):
    move.define()
    whole = move.take(dry_run=True)["daily"].added
    for day, year in (("03-31", "0001-01-01"), ("04-01", "9999-12-31")):
        move.edit(
            f"UPDATE dag_run SET {move.date} = '{year} 00:00:00.000000' "
            f"WHERE dag_id = 'daily' AND {move.date} LIKE '2024-{day}%'"
        )
    assert move.take()["daily"].added == whole - 2
    warning = "daily: 2 run(s) are left out: they have dates outside 1601 to 8999."
    assert warning in move.report.warnings
