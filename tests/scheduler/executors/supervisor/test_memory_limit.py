"""The memory and CPU time of attempts, and the limit on memory."""

import os
import signal

import pytest

from scheduler.settings import ProcessSettings

MIB = 2**20
SPIN = "while time.process_time() < 0.3: pass"


def forking(each, children=3, first="pass", then="time.sleep(60)"):
    return f"""
        {first}
        for _ in range({children}):
            if not os.fork():
                {each}
                time.sleep(60)
        {then}
    """


@pytest.mark.parametrize(
    "body",
    [
        "held = b'x' * 200 * 2**20; time.sleep(60)",
        "b'x' * 200 * 2**20",  # and it has ended before any sample
        forking("held = b'x' * 60 * 2**20"),
        "os.system(f'''setsid {sys.executable} -c 'b = b\"x\" * 200 * 2**20; import time; "
        "time.sleep(60)' &'''); time.sleep(60)",
    ],
    ids=["itself", "briefly", "forks together", "a detached program"],
)
def test_an_attempt_that_passes_its_limit_fails_and_says_so(driver, body):
    token = driver.start(driver.reserve(driver.code(body)), max_memory=150 * MIB)
    result = driver.result(token)
    assert (result.state, result.retryable) == ("failed", True)
    assert "of memory, and its max_memory is 150 MiB" in result.error
    assert result.error in driver.log(token)
    assert 150 * MIB < result.usage.peak_memory < 300 * MIB


def test_pages_that_forks_share_count_once(driver):
    body = forking("pass", 6, "held = b'x' * 100 * 2**20", "time.sleep(0.5)")
    result = driver.run(driver.code(body), max_memory=250 * MIB)
    assert result.state == "success" and 100 * MIB < result.usage.peak_memory < 200 * MIB


def test_the_default_limit_holds_unless_the_task_has_its_own(make_driver):
    driver = make_driver(settings=ProcessSettings(max_memory=100 * MIB))
    code = driver.code("b'x' * 120 * 2**20")
    assert "the default max_memory is 100 MiB" in driver.run(code).error
    assert driver.run(code, max_memory=500 * MIB).state == "success"
    assert driver.run(code, max_memory=0).state == "success"


def test_the_cpu_time_of_children_counts_and_sleep_does_not(driver):
    spinner = f"os.system(f'{{sys.executable}} -c \"import time\\n{SPIN}\"')"
    assert 0.3 <= driver.run(driver.code(spinner)).usage.cpu_seconds < 1
    idle = driver.run(driver.code("time.sleep(0.3)")).usage
    assert idle.cpu_seconds < 0.2 and MIB < idle.peak_memory < 100 * MIB


@pytest.mark.parametrize("killer", ["supervisor", "system"])
def test_a_killed_attempt_has_its_usage(driver, killer):
    body = f"b'x' * 120 * 2**20\n{SPIN}\nprint('up')\ntime.sleep(60)"
    token = driver.start(driver.reserve(driver.code(body)))
    driver.until(lambda: "up" in driver.log(token))
    if killer == "supervisor":
        driver.executor.stop(token, at_once=True)
    else:
        os.kill(driver.ready[token].pid, signal.SIGKILL)
    result = driver.result(token)
    assert result.state == "interrupted"
    assert result.usage.cpu_seconds >= 0.25 and result.usage.peak_memory > 120 * MIB
