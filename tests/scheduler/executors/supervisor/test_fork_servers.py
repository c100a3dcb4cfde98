import sys

import psutil
from msgspec.structs import replace

from scheduler.executors.supervisor.children import Timeouts
from tests.support.environments import environment, script


def test_a_broken_interpreter_fails_its_own_tasks_until_it_is_mended(make_driver, tmp_path):
    driver = make_driver(timeouts=Timeouts(respawn=0.2, restart=0))
    python = script(tmp_path / "python", "echo no libpython >&2; exit 127")
    code = replace(driver.code("return 1"), python=python)
    tokens = [driver.start(token) for token in [driver.reserve(code) for _ in range(3)]]
    for token in tokens:
        result = driver.result(token)
        assert result.state == "failed" and result.error in driver.log(token)
        assert result.error == f"The interpreter {python} cannot be used: no libpython."
    assert driver.value(driver.code("return 2")) == 2
    script(python, f'exec "{sys.executable}" "$@"')
    driver.until(lambda: driver.run(code).state == "success")


def test_an_interpreter_that_hangs_is_given_up(make_driver, tmp_path):
    driver = make_driver(timeouts=Timeouts(load=3, respawn=0.2, restart=0))
    python = script(tmp_path / "python", "sleep 600; true")
    code = replace(driver.code(), python=python)
    token = driver.reserve(code)
    assert "did not start in 3 s" in driver.result(driver.start(token)).error
    # Once it is being tried again, tasks fail without waiting for the outcome.
    driver.until(lambda: (left := driver.executor.seconds_to_next_poll()) is None or left > 0.2)
    assert "did not start" in driver.run(code).error
    assert any(python in child.cmdline() for child in psutil.Process().children())


def test_a_fork_server_stops_when_idle_and_its_tasks_can_spawn(make_driver, tmp_path):
    driver = make_driver(timeouts=Timeouts(idle=0.1), python=environment(tmp_path / "red"))
    body = """
        import multiprocessing, flavour
        from dag_parser.timetables import parse_duration
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            return flavour.NAME, pool.apply(parse_duration, ["1m"]).seconds
    """
    # An import that breaks forks makes its attempts children of the fork server itself.
    top = "os.register_at_fork(after_in_child=lambda: os._exit(1))"
    token = driver.reserve(driver.code(body, top=top))
    server = psutil.Process(driver.process(token).pid).parent()
    result = driver.result(driver.start(token))
    assert result.state == "success" and '"red"' in result.xcoms["return_value"]
    assert "60" in result.xcoms["return_value"]
    driver.until(lambda: not server.is_running())
