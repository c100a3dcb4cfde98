"""Logs keep within their cap, and leave room on their disk."""

import os
import re
import shutil
import signal
import sys
from subprocess import PIPE, Popen

import pytest

from dag_parser.runtime.log_files import log_limits
from scheduler.settings import ProcessSettings
from tests.faults.disks import small_disk

CAP = 300_000
LINES = "b''.join(b'%09d\\n' % n for n in range(200_000))"
PRINTERS = {
    "print": "for n in range(200_000): sys.stdout.buffer.write(b'%09d\\n' % n)",
    "one write": f"sys.stdout.write({LINES}.decode())",
    "os.write": f"os.write(1, {LINES})",
    "program": "os.system('seq -f %09g 0 199999')",
    "fork": f"os.fork() or (os.write(1, {LINES}), os._exit(0)); os.wait(); time.sleep(0.2)",
    "large task": f"held = b'x' * 2**27; os.write(1, {LINES})",
    "compiled code": f"import posix; posix.write(1, {LINES})",
}


def parts(log):
    head, left_out, tail = re.split(r"\n\[The .* ([\d,]+) bytes are left out here.\]\n", log)
    return head, int(left_out.replace(",", "")), tail


@pytest.fixture
def capped(make_driver):
    return make_driver(settings=ProcessSettings(max_log_size=CAP))


def test_a_long_log_keeps_its_start_and_its_end_and_counts_the_rest(capped):
    printed = "".join(f"{n:09d}\n" for n in range(200_000))
    for name, printer in PRINTERS.items():
        token = capped.start(capped.reserve(capped.code(f"{printer}\nraise ValueError('last')")))
        assert capped.result(token).error == "ValueError: last"
        log = capped.log(token)
        head, left_out, tail = parts(log)
        assert CAP - 200 < len(log) <= CAP and "max_log_size" in log, name
        assert printed.startswith(head) and log.endswith("ValueError: last\n"), name
        assert printed[len(head) + left_out :] == tail.partition("Traceback")[0], name


@pytest.mark.parametrize(("cap", "size"), [(CAP, CAP - 200), (0, 20 * 2**20)])
def test_a_log_within_the_cap_is_whole(make_driver, cap, size):
    driver = make_driver(settings=ProcessSettings(max_log_size=cap))
    token = driver.start(driver.reserve(driver.code(f"print('x' * {size - 1})")))
    driver.result(token)
    assert driver.log(token) == "x" * (size - 1) + "\n"


def test_the_cap_holds_across_the_processes_of_a_try(capped):
    for letter in "abc":
        capped.run(capped.code(f"print('{letter}' * 199_999)"), log=capped.logs / "try")
    head, left_out, tail = parts(capped.log("try"))
    assert set(head) == {"a"} and set(tail) == {"c", "\n"}
    assert len(head) + left_out + len(tail) == 600_000


def test_the_end_of_a_killed_tasks_log_is_there_when_its_end_is_reported(capped, tmp_path):
    done = tmp_path / "done"
    body = f"print('x' * 10**6, 'last'); open('{done}', 'w'); time.sleep(60)"
    token = capped.start(capped.reserve(capped.code(body)))
    capped.until(lambda: done.exists() and "max_log_size" in capped.log(token))
    os.kill(capped.ready[token].pid, signal.SIGKILL)
    capped.result(token)
    assert capped.log(token).endswith("x last\n")


def test_the_supervisor_leaves_alone_a_log_that_another_process_is_cutting(tmp_path):
    (log := tmp_path / "log").write_bytes(b"x" * 2 * CAP)
    hold = f"import fcntl; f = open('{log}', 'r+'); fcntl.lockf(f, fcntl.LOCK_EX, 1); input('.')"
    with Popen([sys.executable, "-Sc", hold], stdin=PIPE, stdout=PIPE) as cutter:
        cutter.stdout.read(1)
        log_limits.trim(bytes(log), CAP)
        assert log.stat().st_size == 2 * CAP
        cutter.communicate(b"\n")
    log_limits.trim(bytes(log), CAP)
    assert log.stat().st_size <= CAP


def test_logs_leave_a_third_of_a_small_disk(driver, caplog):
    with small_disk(driver.logs, "6m") as mounted:
        if not mounted:
            pytest.skip("mounting a tmpfs takes root on Linux")
        code = driver.code("for _ in range(10**4): print('x' * 999)\nprint('last')")
        token = driver.start(driver.reserve(code))
        assert driver.result(token).state == "success"
        assert "disk is nearly full" in driver.log(token) and driver.log(token).endswith("last\n")
        assert shutil.disk_usage(driver.logs).free > 3 * 2**20

        code = driver.code("print('x' * 30_000)")
        assert {driver.run(code).state for _ in range(150)} == {"success"}
        assert shutil.disk_usage(driver.logs).free > 2**20
        assert "nearly full" in caplog.text
