"""The executor's own processes die, or the machine runs short."""

import os
import resource
import signal
import sys
from subprocess import PIPE, Popen

import psutil
import pytest

from scheduler.executors.supervisor.children import Timeouts
from scheduler.executors.supervisor.process_identity import identify, is_alive

SUPERVISOR = """
import pathlib, psutil, sys
from scheduler.executors.supervisor.supervisor import LocalSupervisor
from tests.support.executors import Driver

def reapers():
    children = psutil.Process().children()
    return [child for child in children if child.status() != "zombie" and "-S" in child.cmdline()]

driver = Driver(LocalSupervisor(), pathlib.Path(sys.argv[1]))
code = driver.code("os.system('sleep 60 & echo up; wait')")
token = driver.start(driver.reserve(code))
driver.until(lambda: "up\\n" in driver.log(token))
if sys.argv[2] == "second":
    [first] = reapers()
    first.kill()
    driver.until(lambda: reapers() not in ([], [first]))
print(flush=True)
input()
"""


@pytest.mark.parametrize("reaper", ["first", "second"])
def test_nothing_outlives_a_killed_supervisor(driver, tmp_path, request, reaper):
    command = [sys.executable, "-c", SUPERVISOR, tmp_path, reaper]
    with Popen(command, stdin=PIPE, stdout=PIPE, cwd=request.config.rootpath) as supervisor:
        supervisor.stdout.readline()
        children = psutil.Process(supervisor.pid).children(recursive=True)
        assert os.getsid(supervisor.pid) not in [os.getsid(member.pid) for member in children]
        processes = [identify(member.pid) for member in children]
        supervisor.kill()
    assert len(processes) >= 5
    driver.until(lambda: not any(map(is_alive, processes)))


def test_close_leaves_nothing(make_driver):
    before = set(psutil.Process().children(recursive=True))
    driver = make_driver()
    driver.start(driver.reserve(driver.code("time.sleep(60)")))
    made = [identify(new.pid) for new in set(psutil.Process().children(recursive=True)) - before]
    driver.executor.close()
    assert len(made) == 4 and not any(map(is_alive, made))


def test_a_dead_fork_server_is_replaced(make_driver):
    driver = make_driver(timeouts=Timeouts(respawn=0))
    held = driver.reserve(driver.code())
    fork_server = psutil.Process(driver.process(held).pid).parent().ppid()
    os.kill(fork_server, signal.SIGSTOP)
    waiting = driver.reserve(driver.code())
    os.kill(fork_server, signal.SIGKILL)
    assert [driver.result(driver.start(token)).state for token in (held, waiting)] == 2 * [
        "success"
    ]


def test_a_reservation_waits_out_a_shortage_of_descriptors(driver):
    code = driver.code()
    driver.run(code)
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (3, limits[1]))
    try:
        token = driver.reserve(code)
        reports = driver.executor.poll()
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert not reports
    assert driver.result(driver.start(token)).state == "success"


def test_a_reservation_waits_out_failing_forks(driver):
    top = """
        real_fork, failures = os.fork, [False, True, True]
        def fork():
            if failures and failures.pop(0):
                raise BlockingIOError
            return real_fork()
        os.fork = fork
    """
    code = driver.code(top=top)
    assert [driver.run(code).state for _ in range(2)] == 2 * ["success"]
