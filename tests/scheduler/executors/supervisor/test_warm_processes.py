"""Where attempts' processes come from."""

import os
import signal
from datetime import UTC, datetime, timedelta

import psutil
import pytest
from msgspec.structs import replace

from dag_parser.spec.attempt import Callback
from scheduler.executors.supervisor import warm_process
from scheduler.executors.supervisor.process_identity import identify, is_alive
from scheduler.executors.supervisor.warm_process_cache import MAX_WARM_PROCESSES

IMPORTER = "importer = getattr(os, 'getpid')()  # in a way that is not noticed\n"


class StillClock:
    instant = datetime(2026, 1, 1, 12, 0, 59, 990_000, tzinfo=UTC)

    def now(self):
        return self.instant


@pytest.fixture
def clock():
    return StillClock()


@pytest.fixture
def driver(make_driver, clock):
    return make_driver(clock=clock)


def parent(driver, token):
    return psutil.Process(driver.process(token).pid).parent()


def test_one_import_serves_until_the_minute_ends(driver, clock):
    code = driver.code("return importer", top=IMPORTER)
    first = driver.value(code)
    assert driver.value(code) == first
    driver.executor.warm(code)
    clock.instant += timedelta(seconds=1)
    assert driver.value(code) != first


def test_a_dag_of_one_task_gets_a_warm_process_for_its_second_attempt_in_a_minute(driver, clock):
    code = replace(driver.code("return importer == os.getpid()", top=IMPORTER), has_one_task=True)
    for _ in range(2):
        assert [driver.value(code) for _ in range(3)] == [True, False, False]
        clock.instant += timedelta(minutes=1)


def test_a_waiting_reservation_is_served_past_the_minute_and_then_all_is_idle(driver, clock):
    code = driver.code("os._exit(3)")
    token = driver.reserve(code)
    driver.executor.warm(code)
    clock.instant += timedelta(seconds=1)
    server = parent(driver, token).parent()
    assert "status 3" in driver.result(driver.start(token)).error
    driver.until(lambda: not server.children() and driver.executor.seconds_to_next_poll() is None)


def test_warming_again_and_again_keeps_two_spares(driver):
    code = driver.code()
    template = parent(driver, driver.reserve(code))
    for _ in range(5):
        driver.executor.warm(code)

    def spare_is_given_at_once():
        token = driver.reserve(code)
        if token not in driver.ready:
            driver.executor.release(token)
            driver.executor.warm(code)
        return token in driver.ready

    driver.until(spare_is_given_at_once)
    assert len(template.children()) <= 3  # two reserved, and at most the other spare


def test_in_a_slow_chain_with_libraries_a_spare_is_replaced_later(driver, monkeypatch):
    monkeypatch.setattr(warm_process, "_CHAIN_SECONDS", 0)
    monkeypatch.setattr(warm_process, "_SLOW_CHAIN_FORK_SECONDS", 99)
    code = driver.code(libraries=["msgspec"])
    driver.executor.warm(code)
    warm = driver.executor._warm_processes.serving(code.key)

    def forks_after_taking_one():
        assert warm.take_spare()
        warm.prepare_spares()
        return len(warm._forking)

    driver.until(lambda: len(warm._spares) == 2)
    assert [forks_after_taking_one(), forks_after_taking_one()] == [0, 2]
    monkeypatch.setattr(warm_process, "_SLOW_CHAIN_FORK_SECONDS", 0.02)
    driver.until(lambda: len(warm._spares) == 2)
    forks_after_taking_one()
    driver.until(lambda: len(warm._spares) == 2)


def test_a_released_process_is_used_again(driver):
    code = driver.code()
    first = driver.reserve(code)
    process = driver.process(first)
    driver.executor.release(first)
    assert driver.ready[driver.reserve(code)] == process


def test_a_reservation_released_while_waiting_is_never_ready(driver):
    code = driver.code()
    unwanted = driver.reserve(code)
    driver.executor.release(unwanted)
    assert driver.run(code).state == "success"
    assert unwanted not in driver.ready


@pytest.mark.parametrize(
    ("top", "cold"),
    [
        ("import threading; threading.Thread(target=time.sleep, args=[60]).start()", True),
        ("import _thread; _thread.start_new_thread(time.sleep, (60,))", True),
        ("import socket; pair = socket.socketpair()", True),
        ("os.register_at_fork(after_in_child=lambda: os._exit(1))", True),
        ("import threading; t = threading.Thread(); t.start(); t.join()", False),
        ("import socket; socket.setdefaulttimeout(0.001)", False),
        (
            "import threading; over = threading.Event(); t = threading.Thread(target=over.wait)\n"
            "t.start(); os.register_at_fork(before=lambda: (over.set(), t.join()))",
            False,
        ),
    ],
)
def test_an_import_that_a_fork_would_break_is_done_by_each_attempt(driver, top, cold):
    assert driver.value(driver.code("return importer == os.getpid()", top=IMPORTER + top)) is cold


def test_an_import_error_fails_the_attempt_with_its_traceback(driver):
    token = driver.start(driver.reserve(code := driver.code(top="ratio = 1 / 0")))
    result = driver.result(token)
    assert result.state == "failed" and "dag.py failed: ZeroDivisionError" in result.error
    assert "ratio = 1 / 0" in driver.log(token) and "/fork_server/" not in driver.log(token)

    # Its callback fails too, and adds a traceback only if the try failed in another way.
    for error, tracebacks in ((result.error, 1), ("KeyError", 2)):
        driver.run(code, log=driver.logs / token, callback=Callback("failure", error=error))
        assert driver.log(token).count("ratio = 1 / 0") == tracebacks
    assert driver.log(token).count(f"No callback is called on failure. {result.error}") == 2


def test_a_crashing_import_and_a_missing_dag_fail_by_name(driver):
    assert "status 7" in driver.run(driver.code(top="os._exit(7)")).error
    assert "'gone'" in driver.run(driver.code(dag_id="gone")).error


def test_more_dags_than_templates_all_run_at_once(driver):
    tokens = [driver.reserve(driver.code()) for _ in range(100)]
    parents = {parent(driver, token).pid for token in tokens}
    assert len(parents) <= MAX_WARM_PROCESSES + 1
    for token in tokens:
        driver.start(token)
    assert {driver.result(token).state for token in tokens} == {"success"}


def test_the_least_recently_used_template_makes_room(driver, monkeypatch):
    monkeypatch.setattr("scheduler.executors.supervisor.warm_process_cache.MAX_WARM_PROCESSES", 2)
    monkeypatch.setattr("scheduler.executors.supervisor.warm_process_cache._IN_USE_SECONDS", 0)
    a, b, c = (driver.code("return os.getppid()") for _ in range(3))
    of_a, of_b, _, _ = (identify(driver.value(code)) for code in (a, b, a, c))
    driver.until(lambda: not is_alive(of_b))
    assert driver.value(a) == of_a.pid


def test_an_attempt_outlives_its_template(driver):
    code = driver.code("return ti.xcom_pull(task_ids='t')")
    token = driver.reserve(code)
    os.kill(parent(driver, token).pid, signal.SIGKILL)
    assert driver.result(driver.start(token)).state == "success"
    assert driver.run(code).state == "success"


def test_code_outside_a_task_has_a_context_that_reaches_the_scheduler(driver):
    top = "from dag_parser.sdk import current\ncan_ask = hasattr(current.context.supervisor, 'ask')"
    assert driver.value(driver.code("return can_ask", top=top)) is True
