"""Processes are forked before a tick, and import their DAG files only after it."""

import os
import signal

import psutil
from msgspec.structs import replace

from dag_parser.spec.code import Libraries
from scheduler.executors.supervisor import early_forks


def fork_early(driver, count):
    """Returns the ids of the new processes."""
    driver.executor.prepare_tick(Libraries(None, str(driver.folder), ()), count)
    ready = driver.executor._layers._early._ready
    driver.until(lambda: len(ready) == min(count, early_forks.MAX_EARLY_FORKS))
    return [child.process.pid for child in ready]


def test_each_serves_one_dag_as_its_attempt_or_its_warm_process(make_driver):
    driver = make_driver()
    first, killed, second = fork_early(driver, 3)
    os.kill(killed, signal.SIGKILL)
    driver.until(lambda: not psutil.pid_exists(killed))

    def pids(**changes):
        code = driver.code("return [os.getpid(), os.getppid()]")
        return driver.value(replace(code, **changes))

    assert pids(has_one_task=True)[0] == first
    assert pids()[1] == second
    assert not {*pids(has_one_task=True)} & {first, killed, second}


def test_they_are_limited_and_end_if_no_dag_comes(make_driver, monkeypatch):
    monkeypatch.setattr(early_forks, "MAX_EARLY_FORKS", 1)
    monkeypatch.setattr(early_forks, "_KEPT_SECONDS", 0.2)
    driver = make_driver()
    [pid] = fork_early(driver, 5)
    driver.until(lambda: not psutil.pid_exists(pid))
    assert not driver.executor._layers._early._ready
    assert driver.value(driver.code("return 1")) == 1
