"""A file that loaded at ingest, and later hangs on import."""

import time

import pytest
from msgspec.structs import replace

from scheduler.executors.supervisor.children import Timeouts
from scheduler.settings import ProcessSettings

LOAD = 1.5


def hanging(driver, flag, first="pass"):
    """Each import that hangs adds a character to the flag's file."""
    top = f"""
        {first}
        if os.path.exists('{flag}'):
            with open('{flag}', 'a') as file: file.write('.')
            time.sleep(60)
    """
    return driver.code(top=top)


def run_together(driver, code, count):
    unstarted = {driver.reserve(code) for _ in range(count)}
    tokens = set(unstarted)
    while unstarted:
        driver.until(lambda: unstarted & driver.ready.keys())
        unstarted.difference_update(map(driver.start, unstarted & driver.ready.keys()))
    return {token: driver.result(token) for token in tokens}


@pytest.mark.parametrize("how", ["template", "outdated template", "unforkable", "fresh"])
def test_all_who_wait_fail_with_the_one_import_that_hangs(make_driver, tmp_path, caplog, how):
    settings = ProcessSettings(fresh_interpreters=how == "fresh")
    # New interpreters must start in that time too.
    load = 3 * LOAD if how == "fresh" else LOAD
    driver, flag = make_driver(timeouts=Timeouts(load=load), settings=settings), tmp_path / "flag"
    code = hanging(driver, flag, "os.getpid()" if how == "unforkable" else "pass")
    if how != "template":
        assert driver.run(code).state == "success"
        time.sleep(0.6)  # for which a successful import is trusted
    flag.touch()
    for token, result in run_together(driver, code, 3 if how == "fresh" else 16).items():
        assert result.state == "failed" and result.retryable
        assert f"Importing dag.py took more than {load:g} s" in result.error
        assert result.error in driver.log(token)
    assert flag.read_text() == "."
    assert caplog.text.count("Importing dag.py took more than") == 1


def test_only_two_dags_of_a_file_start_while_its_import_hangs(driver, tmp_path):
    flag = tmp_path / "flag"
    flag.touch()
    top = f"""
        with open('{flag}', 'a') as file: file.write('.')
        while not os.path.exists('{flag}.mended'): time.sleep(0.01)
    """
    codes = [replace(driver.code(top=top), has_one_task=True) for _ in range(5)]
    started = [driver.start(driver.reserve(code)) for code in codes[:2]]
    waiting = [driver.reserve(code) for code in codes[2:]]
    driver.until(lambda: flag.read_text() == "..")
    assert driver.run(replace(driver.code(), folder=str(tmp_path))).state == "success"
    assert driver.ready.keys().isdisjoint(waiting)

    flag.with_suffix(".mended").touch()
    for token in (*started, *map(driver.start, waiting)):
        assert driver.result(token).state == "success"


def test_the_file_is_tried_again_after_a_pause(make_driver, tmp_path):
    driver, flag = make_driver(timeouts=Timeouts(load=LOAD, respawn=0.3)), tmp_path / "flag"
    flag.touch()
    code = hanging(driver, flag)
    assert driver.run(code).state == "failed"
    flag.unlink()
    time.sleep(0.35)
    assert driver.run(code).state == "success"


def test_a_longer_parse_timeout_gives_a_slow_file_longer(make_driver):
    driver = make_driver(timeouts=Timeouts(load=0.1), settings=ProcessSettings(parse_timeout=30))
    assert driver.run(driver.code(top="time.sleep(0.3)")).state == "success"


def test_an_import_that_waits_for_the_scheduler_does_not_hang(make_driver):
    driver = make_driver(timeouts=Timeouts(load=LOAD))
    driver.snapshot = {"helper.py": b""}
    answer, held = driver.executor.answer, []
    driver.executor.answer = lambda *reply: held.append(reply)
    token = driver.reserve(driver.code(top="import helper"))
    driver.until(lambda: held)
    back_at = time.monotonic() + LOAD + 0.2
    driver.until(lambda: time.monotonic() > back_at)
    driver.executor.answer = answer
    answer(*held[0])
    assert driver.result(driver.start(token)).state == "success"
