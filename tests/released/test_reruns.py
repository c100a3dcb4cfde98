"""History from before intervals had states shows them after the upgrade, and can be repaired.

`RERUNS_STEPS` in make.py says what happened. Each interval here is named by its first and last day.
"""

from contextlib import contextmanager

import pytest
from alembic import command
from alembic.config import Config

from scheduler.store import migrate
from scheduler.store.db.database import Database, parse_url
from tests.released.make import KEY
from tests.released.test_released import FORMATS, restore, upgraded
from tests.support.commands import Dagbeat

FIXTURE, NOW, RANGE = "0001-reruns", "2026-03-06 12:00", ("--from", "2026-02-01")

# The days up to 03-02 were pruned, and are neither listed nor missing.
STATES = {
    "load": {
        "02-26 02-27": "fresh",
        "03-02 03-03": "fresh",
        "03-03 03-04": "fresh",
        "03-04 03-05": "failed",
        "03-05 03-06": "fresh",
    },
    "clean": {
        "02-26 02-27": "stale",  # a backfill's run of `load` was cleared
        "03-02 03-03": "fresh",  # a live one was, which started it again
        "03-03 03-04": "stale",  # a backfill reprocessed `load`
        "03-04 03-05": "missing",
        "03-05 03-06": "fresh",
    },
    "report": {
        "02-26 02-27": "stale",
        "03-02 03-04": "stale",  # it had the event of a failed run too
        "03-04 03-05": "missing",
        "03-05 03-06": "fresh",
    },
    "digest": {
        "03-01 03-02": "fresh",
        "03-02 03-03": "stale",
        "03-03 03-04": "stale",  # it ran again, but without the task that reads
        "03-04 03-05": "fresh",
        "03-05 03-06": "fresh",
    },
    "balance": {
        "03-02 03-03": "fresh",
        "03-03 03-04": "fresh",  # it was cleared, and has depends_on_past
        "03-04 03-05": "stale",
        "03-05 03-06": "stale",
    },
    "points": dict.fromkeys(
        ["02-09 02-10", "02-19 02-20", "03-02 03-03", "03-03 03-04", "03-04 03-05", "03-05 03-06"],
        "fresh",
    ),
    "totals": {
        "02-09 02-10": "fresh",
        "02-19 02-20": "fresh",
        "03-02 03-03": "fresh",
        "03-03 03-04": "stale",
        "03-04 03-05": "fresh",
        "03-05 03-06": "fresh",
    },
}
PLAN = [
    "balance 03-04 03-05 stale",
    "balance 03-05 03-06 stale",
    "load 03-04 03-05 failed",
    "clean 02-26 02-27 stale",
    "clean 03-03 03-04 stale",
    "digest 03-02 03-03 stale",
    "digest 03-03 03-04 stale",
    "digest 03-04 03-05 stale",  # it will be, once `load` has written that day
    "report 02-26 02-27 stale",
    "report 03-02 03-04 stale",
    "totals 03-03 03-04 stale",
]


def days(interval):
    bounds = interval["data_interval_start"], interval["data_interval_end"]
    return " ".join(at.removeprefix("2026-").removesuffix("T00:00:00+00:00") for at in bounds)


def states(dagbeat, dag_id):
    return {days(each): each["state"] for each in dagbeat.json("intervals", dag_id, *RANGE)}


def plan(dagbeat):
    planned = dagbeat.json("repair", *RANGE, "--dry-run")
    return [f"{each['dag_id']} {days(each)} {each['reason']}" for each in planned]


@pytest.fixture
def edited(engine_name, empty_url, tmp_path):
    """Upgrades the fixture, with some statements run on it at format 0004."""

    @contextmanager
    def edit(*statements):
        restore(FIXTURE, engine_name, empty_url, tmp_path)
        database = Database(parse_url(empty_url))
        with database.write() as conn:
            config = Config(attributes={"connection": conn})
            config.set_main_option("script_location", str(migrate.scripts_folder()))
            command.upgrade(config, "0004")
            for statement in statements:
                conn.exec_driver_sql(statement)
        database.close()
        with Dagbeat(tmp_path, empty_url, NOW) as dagbeat:
            dagbeat.environment["DAGBEAT_KEY"] = KEY
            dagbeat.call("db", "upgrade")
            yield dagbeat

    return edit


@pytest.mark.parametrize("version", FORMATS)
def test_old_history_shows_its_states_and_is_repaired(version, engine_name, empty_url, tmp_path):
    with upgraded(f"{version}-reruns", engine_name, empty_url, tmp_path) as dagbeat:
        dagbeat.environment["DAGBEAT_NOW"] = NOW
        assert {name: states(dagbeat, name) for name in STATES} == STATES
        assert plan(dagbeat) == PLAN
        assert "in run scheduled__2026-03-04T00:00:00+00:00 of load" in dagbeat.call(
            "why", "clean"
        ).out.replace("\n", " ")

        (tmp_path / "dags").mkdir()
        repair = dagbeat.run("repair", *RANGE, "--local", "--json").json
        assert (repair["state"], repair["succeeded"]) == ("success", len(PLAN))
        assert plan(dagbeat) == []
        for name, before in STATES.items():
            after = {day: state if state == "missing" else "fresh" for day, state in before.items()}
            assert states(dagbeat, name) == after


def test_writes_that_came_in_order_are_not_recorded_as_late(edited, empty_url):
    with edited():
        database = Database(parse_url(empty_url))
        with database.read() as conn:
            times = conn.exec_driver_sql("SELECT at FROM late_writes").scalars().all()
        database.close()
    assert min(map(str, times)).startswith("2026-03-06 02:00")  # the first backfill


def test_a_run_covers_the_events_that_were_carried_to_it(edited):
    runs = "FROM runs WHERE dag_id = 'report' AND data_interval_start < data_interval_end"
    failed = f"(SELECT min(id) {runs} AND state = 'failed')"
    following = f"(SELECT min(id) {runs} AND id > {failed})"
    event = f"(SELECT event_id FROM consumed_events WHERE run = {failed})"
    with edited(
        f"DELETE FROM consumed_events WHERE run = {following} AND event_id = {event}",
        "INSERT INTO carried_events (event_id, dag_id, first_run, last_run) "
        f"VALUES ({event}, 'report', {following}, {following})",
    ) as dagbeat:
        assert states(dagbeat, "report") == STATES["report"]


def test_what_was_written_through_an_alias_keeps_its_producer(edited):
    with edited(
        """UPDATE dags SET head = replace(head, '"outlets":["', '"outlets":["alias:') """
        "WHERE dag_id = 'clean'"
    ) as dagbeat:
        assert states(dagbeat, "report") == STATES["report"]


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE runs SET data_interval_start = '{early}' WHERE dag_id = 'points'",
        "UPDATE runs SET tick = '{late}' WHERE dag_id = 'points' AND tick < '2026-02-15'",
        "UPDATE runs SET created_at = '{late}' WHERE dag_id = 'totals'",
        "UPDATE events SET data_interval_end = '{late}' WHERE uri = 'points'",
        "UPDATE events SET at = '{late}' WHERE uri = 'points'",
        "UPDATE tasks SET ended_at = '{late}' WHERE run IN "
        "(SELECT id FROM runs WHERE dag_id = 'balance')",
        "UPDATE versions SET spec = 'depends_on_past' WHERE dag_id IN ('points', 'balance')",
        "UPDATE dags SET head = '[' WHERE dag_id = 'points'",
    ],
)
def test_a_damaged_row_stops_neither_the_upgrade_nor_other_dags(damage, edited):
    with edited(damage.format(early="-infinity", late="infinity")) as dagbeat:
        assert states(dagbeat, "report") == STATES["report"]


def test_ticks_whose_clock_is_lost_begin_at_the_run_before(edited):
    with edited(
        "UPDATE runs SET clock = 'cron-removed' WHERE dag_id = 'points' AND tick > '2026-03-01'"
    ) as dagbeat:
        assert states(dagbeat, "totals")["03-03 03-04"] == "stale"
