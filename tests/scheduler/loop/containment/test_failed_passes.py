"""A pass that fails loses nothing, whether or not its commit went through."""

import pytest
from sqlalchemy import event

from dag_parser.spec.attempt import EmittedEvent, Result
from scheduler.errors import UserError
from scheduler.rules.requests import Request, StartRun


class Lost(Exception):
    pass


def fail_a_pass(rig, *, committed):
    def lose(conn):
        if committed:
            conn.connection.commit()
        raise Lost

    rig.engine.poll()
    event.listen(rig.conn, "commit", lose)
    with pytest.raises(Lost):
        rig.engine.run_pass(rig.conn)
    rig.conn.close()
    rig.conn = rig.database.engine.connect()


@pytest.mark.parametrize("committed", [False, True])
@pytest.mark.parametrize("state", ["success", "failed"])
def test_each_result_counts_once_and_each_attempt_starts_once(rig, committed, state):
    rig.define('with DAG("d"): op("x", outlets=[a], retries=1) >> op("y")\nDAG("c", schedule=[a])')
    rig.trigger()
    rig.executor.end(*rig.live(), Result(state, events=(EmittedEvent("a"),)))
    fail_a_pass(rig, committed=committed)
    rig.finish()
    tries = [("x", 1), *[("x", 2)] * (state == "failed"), ("y", 1)]
    assert [(each.task_id, each.try_number) for each in rig.executor.started] == tries
    assert len(rig.table("attempts")) == len(tries)
    assert (rig.states(), rig.consumed("c"), len(rig.engine.slots)) == (["success"], ["a"], 0)


def test_a_request_from_a_later_version_is_refused_and_blocks_no_other(rig):
    class Novel(Request, frozen=True):
        pass

    rig.define('with DAG("d"): op()')
    with pytest.raises(UserError, match="another version"):
        rig.ask(Novel())
    rig.trigger()
    assert rig.states() == ["running"]


def test_a_request_that_breaks_its_pass_is_refused_and_blocks_no_other(rig):
    rig.define('with DAG("d", schedule="@daily", start_date="2027-01-01"): op()')
    rig.trigger()
    with pytest.raises(UserError, match="could not do that"):
        rig.ask(StartRun("unknown", None, "{}", "ann"))
    rig.trigger()
    rig.finish()
    assert (rig.states(), len(rig.table("attempts"))) == (["success"] * 2, 2)
