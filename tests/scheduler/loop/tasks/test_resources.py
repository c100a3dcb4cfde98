"""What the leader does about memory and CPU time, and about slots that wait for a process."""

from datetime import timedelta

import pytest

from dag_parser.spec.attempt import Usage, Wait
from scheduler.executors.supervisor.protocol import Process, Ready
from scheduler.rules import requests
from scheduler.rules.tasks.concurrency import Claim
from tests.support.rig import HEADER, NO_SUCH_PID


def usage(rig):
    tries = rig.show()["tasks"][0]["attempts"]
    return [(each["peak_memory"], each["cpu_seconds"]) for each in tries]


def test_a_try_that_waits_has_its_highest_peak_and_all_its_cpu_time(rig):
    rig.define("with DAG('d', schedule=None): op(retries=1, retry_delay=0, max_memory='1GiB')")
    rig.trigger()
    assert usage(rig) == [(None, None)]
    for used in (Usage(3 * 2**32, 1.5), Usage(200, 0.25)):
        rig.end(state="waiting", wait=Wait(rig.clock.now() + timedelta(hours=1)), usage=used)
        rig.restart()
        rig.step(timedelta(hours=1))
    assert usage(rig) == [(3 * 2**32, 1.75)]
    assert [each.max_memory for each in rig.live().values()] == [2**30]
    rig.end(state="failed", usage=Usage(100, 2.0))
    rig.end(usage=Usage(50, 0.5))
    assert usage(rig) == [(3 * 2**32, 3.75), (50, 0.5)]


def test_a_cancelled_attempt_gets_its_usage_when_its_process_has_gone(rig):
    rig.define("with DAG('d', schedule=None): op()")
    rig.trigger()
    rig.edit(requests.Cancel)
    rig.end(state="interrupted", usage=Usage(100, 2.0))
    assert usage(rig) == [(100, 2.0)]
    assert rig.show()["tasks"][0]["attempts"][0]["state"] == "cancelled"


@pytest.mark.parametrize("hung", [["x"], ["x", "y"]])
def test_reservations_that_wait_for_an_import_yield_to_another_dag(rig, hung):
    rig.restart(slots=4)
    rig.define("""
        with DAG("d", schedule=None): op()
        for name in "xy":
            with DAG(name, schedule=None): [op(f"t{n}") for n in range(6)]
    """)
    executor, reserve = rig.executor, rig.executor.reserve
    executor.reserve = lambda token, code: (reserve(token, code), None)[code.dag_id in hung]
    for dag_id in hung:
        rig.trigger(dag_id)
    for _ in range(3):
        assert rig.engine.slots.free == 0
        rig.trigger()
        rig.end("d")
    assert rig.states() == ["success"] * 3

    executor.reserve = reserve
    waiting = [slot.token for slot in rig.engine.slots]
    executor.reports += [Ready(token, Process(NO_SUCH_PID, 0.0)) for token in waiting]
    rig.finish()
    for dag_id in hung:
        assert [task["try_number"] for task in rig.show(dag_id=dag_id)["tasks"]] == [1] * 6
        assert rig.states(dag_id) == ["success"]


@pytest.mark.parametrize("on_workers", [False, True])
def test_the_many_dags_of_a_file_that_hangs_yield_to_another_file(rig, on_workers):
    rig.restart(slots=100 if on_workers else 4)
    if on_workers:
        rig.engine.slots.executor.claim_on = lambda queue: Claim(("queue", queue), 1, 4)
    daily = "schedule='@daily', start_date=datetime(2026, 1, 2)"
    (rig.folder / "many.py").write_text(
        f"{HEADER}for n in range(9):\n    with DAG(f'a{{n}}', {daily}): op()"
    )
    rig.define(f"with DAG('d', {daily}): op('one'), op('two')")
    executor, reserve, hung = rig.executor, rig.executor.reserve, []

    def reserve_without_process(token, code):
        process = reserve(token, code)
        return process if code.dag_id == "d" else hung.append(token)

    executor.reserve = reserve_without_process
    rig.step("2026-01-02")
    assert not rig.live() and rig.engine.seconds_to_next_pass() < 1
    rig.step(timedelta(seconds=0.9))
    executor.reports.append(Ready(hung[0], Process(NO_SUCH_PID, 0.0)))
    rig.step()
    rig.end("a0")
    rig.step(timedelta(seconds=0.9))
    assert len(hung) == 5 and not rig.live()  # so far the file may just be busy
    assert rig.engine.seconds_to_next_pass() < 1
    rig.step(timedelta(seconds=0.1))
    assert sorted(slot.dag_id[0] for slot in rig.engine.slots) == ["a", "a", "d", "d"]
    rig.end("d")
    assert rig.states() == ["success"]

    asked = len(hung)
    rig.step(timedelta(seconds=1))
    assert len(hung) == asked  # the file's own DAGs do not take slots from each other
    assert rig.engine.seconds_to_next_pass() > 1

    executor.reserve = reserve
    executor.reports += [Ready(slot.token, Process(NO_SUCH_PID, 0.0)) for slot in rig.engine.slots]
    rig.finish()
    assert [rig.states(f"a{n}") for n in range(9)] == [["success"]] * 9
