"""How attempts run and end."""

import json
import os
import signal
from pathlib import Path

import pytest

from scheduler.executors.supervisor.children import Timeouts
from scheduler.executors.supervisor.process_identity import identify, is_alive

CHANNEL = "[fd] = [n for n in range(3, 99) if os.path.exists(f'/dev/fd/{n}')]\n"
STUBBORN = """
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM, signal.SIGALRM])
    print("up")
    time.sleep(60)
"""


def running(driver, body, **options):
    token = driver.start(driver.reserve(driver.code(body)), **options)
    driver.until(lambda: "up\n" in driver.log(token))
    return token


def test_an_attempt_runs_in_its_recorded_process_with_the_schedulers_surroundings(
    make_driver, monkeypatch, tmp_path
):
    monkeypatch.setenv("DAGBEAT_DATABASE_URL", "sqlite:///secret")
    monkeypatch.setenv("COLOUR", "teal")
    monkeypatch.chdir(tmp_path)
    driver = make_driver()
    code = driver.code("""
        return [os.getsid(0), os.getcwd(), os.getenv("COLOUR"), os.getenv("DAGBEAT_DATABASE_URL"),
                sys.stdin.read(), "sqlalchemy" in sys.modules]
    """)
    token = driver.start(driver.reserve(code))
    seen = json.loads(driver.result(token).xcoms["return_value"])
    assert seen == [driver.ready[token].pid, str(tmp_path), "teal", None, "", False]


def test_attempts_share_no_random_state(driver):
    code = driver.code("return random.random()", top="import random")
    assert driver.value(code) != driver.value(code)


def test_the_log_gets_all_of_the_tasks_output_and_none_of_the_templates(driver):
    code = driver.code(
        r"""
        print("caf\u00e9 \ud800")
        os.system("echo shell >&2")
        print("early handle", file=early)
        print("unfinished", end="")
        """,
        top="early = sys.stderr; print('at import', end='')",
    )
    token = driver.start(driver.reserve(code))
    driver.result(token)
    assert "caf\u00e9 \\ud800\nshell\nearly handle\nunfinished" in driver.log(token)
    assert "at import" not in driver.log(token)


@pytest.mark.parametrize("log", ["/dev/full", "/dev/null/no/folder"])
def test_a_log_that_cannot_be_written_fails_no_task(driver, log):
    assert driver.run(driver.code("print('x' * 100_000)"), log=Path(log)).state == "success"


def test_an_error_is_storable(driver):
    error = driver.run(driver.code(r"raise ValueError('a\0b\ud800' + 'c' * 100_000)")).error
    assert "ValueError" in error and len(error.encode()) <= 2_000 and "\0" not in error


def test_large_messages_cross_both_ways(driver):
    driver.xcom = json.dumps("x" * 5_000_000)
    assert driver.value(driver.code("return ti.xcom_pull(task_ids='t') + '!'")) == (
        "x" * 5_000_000 + "!"
    )


def test_threads_get_their_own_answers(driver):
    driver.xcom = None
    code = driver.code("""
        from concurrent.futures import ThreadPoolExecutor
        names = map(str, range(200))
        return list(ThreadPoolExecutor(8).map(lambda name: ti.xcom_pull(task_ids=name), names))
    """)
    assert driver.value(code) == list(map(str, range(200)))


@pytest.mark.parametrize(
    ("body", "state", "cause"),
    [
        ("os._exit(3)", "failed", "status 3"),
        ("os._exit(0)", "failed", "status 0"),
        ("os.kill(os.getpid(), signal.SIGSEGV)", "failed", "SIGSEGV"),
        ("os.kill(os.getpid(), signal.SIGKILL)", "interrupted", "SIGKILL"),
        # Under nohup it would be ignored.
        ("signal.signal(1, signal.SIG_DFL); os.kill(os.getpid(), 1)", "interrupted", "SIGHUP"),
        ("os.fork() or time.sleep(60); os._exit(4)", "failed", "status 4"),
        (CHANNEL + "os.write(fd, b'hello there'); time.sleep(60)", "failed", "wrote to"),
        (CHANNEL + "os.write(fd, b'\\0\\0\\0\\1x'); time.sleep(60)", "failed", "wrote to"),
    ],
)
def test_a_death_without_a_result_names_its_cause(driver, body, state, cause):
    result = driver.run(driver.code(body))
    assert result.state == state and cause in result.error


def test_a_task_that_closes_its_channel_fails(make_driver):
    driver = make_driver(timeouts=Timeouts(status=0.05))
    result = driver.run(driver.code("os.closerange(3, 99); time.sleep(60)"))
    assert result.state == "failed" and "closed its channel" in result.error


def test_what_a_task_leaves_running_is_killed(driver):
    token = running(
        driver,
        """
        import subprocess
        print(subprocess.Popen(["sleep", "60"]).pid, "up")
        time.sleep(60)
        """,
    )
    orphan = identify(int(driver.log(token).split()[-2]))
    os.kill(driver.ready[token].pid, signal.SIGKILL)
    driver.result(token)
    driver.until(lambda: not is_alive(orphan))


def test_a_task_that_ignores_its_timeout_is_killed(make_driver):
    driver = make_driver(timeouts=Timeouts(timeout=0.05))
    result = driver.run(driver.code(STUBBORN), timeout=0.05)
    assert result.state == "failed" and "timeout of 0.05 s" in result.error


def test_stop_lets_a_task_clean_up(driver):
    token = running(driver, "try: print('up'); time.sleep(60)\nfinally: print('tidied')")
    driver.executor.stop(token)
    assert driver.result(token).state == "interrupted"
    assert "tidied\n" in driver.log(token)


@pytest.mark.parametrize(("at_once", "grace"), [(False, 0.05), (True, 60)])
def test_stop_kills_a_task_that_will_not_go(make_driver, at_once, grace):
    driver = make_driver(timeouts=Timeouts(stop=grace))
    token = running(driver, STUBBORN)
    driver.executor.stop(token, at_once=at_once)
    assert driver.result(token).state == "interrupted"
    driver.until(lambda: not is_alive(driver.ready[token]))


def test_a_process_that_died_while_reserved_ends_as_interrupted(driver):
    token = driver.reserve(driver.code())
    os.kill(driver.process(token).pid, signal.SIGKILL)
    assert driver.result(driver.start(token)).state == "interrupted"


def test_a_tasks_own_forks_and_threads_work_as_in_any_process(driver):
    driver.snapshot = {"late.py": b"V = 1"}
    code = driver.code("""
        import logging, multiprocessing, threading
        over = threading.Event()
        threading.Thread(target=over.wait).start()
        if (pid := os.fork()) == 0:
            logging.info("from the fork")
            ti.xcom_pull(task_ids="t")
            os._exit(10 + threading.active_count())
        with multiprocessing.get_context("fork").Pool(2) as pool:
            sizes = pool.map(abs, [-1, -2])
        import late
        return [os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), sizes, late.V]
    """)
    assert driver.value(code) == [11, [1, 2], 1]
