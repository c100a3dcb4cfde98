"""All that a task has started ends with it, in whatever process group or session."""

import os
import signal
import sys
from subprocess import PIPE, Popen, run

import pytest

from scheduler.executors.supervisor import process_trees, reaper
from scheduler.executors.supervisor.children import Timeouts
from scheduler.executors.supervisor.process_identity import identify, is_alive, kill_recorded

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux tags processes")

SLEEPER = "sh -c 'trap \"\" TERM; echo $$; exec sleep 60'"
ESCAPES = [
    f"timeout 100 {SLEEPER} &",
    f"setsid {SLEEPER} &",
    f"(setsid env -i {SLEEPER} &) ;",  # its parent is gone at once
    # Without the tag, and below a parent that waits for it, as under `su`.
    f"(trap '' TERM; (ulimit -S -x unlimited; exec setsid {SLEEPER}); true) &",
]
SCRIPT = " ".join(ESCAPES) + " wait"


@pytest.fixture
def escaped(request):
    """Starts a task that runs SCRIPT, and returns its token and the processes that sleep."""

    def start(driver, then="time.sleep(60)", **options):
        code = driver.code(
            f"import subprocess\nsubprocess.Popen(['bash', '-c', {SCRIPT!r}])\n{then}"
        )
        token = driver.start(driver.reserve(code), **options)
        driver.until(lambda: driver.log(token).count("\n") >= len(ESCAPES))
        sleepers = [identify(int(line)) for line in driver.log(token).split()[: len(ESCAPES)]]
        for each in sleepers:
            request.addfinalizer(lambda each=each: is_alive(each) and os.kill(each.pid, 9))
        return token, sleepers

    return start


def test_a_stopped_task_leaves_nothing_and_spares_its_neighbour(make_driver, escaped):
    driver = make_driver(timeouts=Timeouts(stop=0.1))
    deaf = "signal.signal(signal.SIGTERM, signal.SIG_IGN); time.sleep(60)"
    (token, sleepers), (_, others) = escaped(driver, deaf), escaped(driver)
    driver.executor.stop(token)
    assert driver.result(token).state == "interrupted"
    driver.until(lambda: not any(map(is_alive, sleepers)))
    assert all(map(is_alive, others))


@pytest.mark.parametrize("killer", ["itself", "abort", "successor", "reaper", "close"])
def test_whoever_kills_a_task_kills_all_that_it_started(driver, escaped, killer):
    token, sleepers = escaped(driver)
    {
        "itself": lambda: os.kill(driver.ready[token].pid, signal.SIGKILL),
        "abort": lambda: driver.executor.stop(token, at_once=True),
        "successor": lambda: kill_recorded(driver.ready[token]),
        "reaper": lambda: driver.executor.live_until(0.001),
        "close": driver.executor.close,
    }[killer]()
    # Without polling, so that the supervisor does not do another's work.
    wait = driver.until if killer == "itself" else driver.idle_until
    wait(lambda: not any(map(is_alive, sleepers)))


def test_a_successor_finds_what_is_left_once_the_tasks_own_process_is_gone():
    script = f"read _; (setsid {SLEEPER} &)"
    with Popen(["bash", "-c", script], stdin=PIPE, stdout=PIPE, start_new_session=True) as shell:
        leader = identify(shell.pid)
        process_trees.apply_tag(process_trees.tag_for(leader.pid, leader.born))
        shell.stdin.close()
        sleeper = identify(int(shell.stdout.readline()))
    kill_recorded(leader)
    assert not is_alive(sleeper)


@pytest.mark.parametrize(("ending", "lives"), [("return", True), ("raise ValueError", False)])
def test_a_detached_server_outlives_only_a_task_that_ends_well(
    driver, escaped, tmp_path, ending, lives
):
    go = tmp_path / "go"
    token, sleepers = escaped(
        driver, f"while not os.path.exists('{go}'): time.sleep(0.01)\n{ending}"
    )
    go.touch()
    driver.result(token)
    if lives:
        driver.run(driver.code("raise ValueError"))
        driver.executor.close()
    driver.idle_until(lambda: [is_alive(each) for each in sleepers] == [lives] * len(sleepers))


def test_a_tasks_own_child_is_found_without_its_tag_or_session(driver):
    command = ["bash", "-c", f"ulimit -S -x unlimited; exec {SLEEPER}"]
    body = f"import subprocess; subprocess.run({command!r}, start_new_session=True)"
    token = driver.start(driver.reserve(driver.code(body)))
    driver.until(lambda: driver.log(token).endswith("\n"))
    sleeper = identify(int(driver.log(token)))
    driver.executor.stop(token, at_once=True)
    driver.until(lambda: not is_alive(sleeper))


def test_the_reaper_spares_a_later_process_with_the_id_of_a_task():
    with Popen(["cat"], stdin=PIPE, start_new_session=True) as stranger:
        earlier = process_trees.tag_for(stranger.pid, identify(stranger.pid).born - 1)
        run([sys.executable, "-I", "-S", reaper.__file__, str(earlier)], input=b"", check=True)
    assert stranger.returncode == 0


def test_a_server_that_an_import_has_detached_outlives_its_template(driver, tmp_path):
    top = f"""
        import subprocess
        pid = subprocess.Popen(["sleep", "60"], start_new_session=True).pid
        os.system(f"echo {{pid}} >> {tmp_path}/pids")
    """
    code = driver.code(top=top)
    assert driver.run(code).state == "success"
    servers = [identify(int(pid)) for pid in (tmp_path / "pids").read_text().split()]
    assert len(servers) == 2  # of the template, which is not kept, and of the attempt
    alive = [each for each in servers if is_alive(each)]
    for each in alive:
        os.kill(each.pid, signal.SIGKILL)
    assert alive == servers


def test_a_short_task_that_succeeds_costs_no_look_at_all_processes(driver, monkeypatch):
    looks, pids = [], process_trees._pids
    monkeypatch.setattr(process_trees, "_pids", lambda: looks.append(1) or pids())
    monkeypatch.setattr("scheduler.executors.supervisor.monitor._SAMPLE_SECONDS", 30)
    code = driver.code("os.system('true')")
    assert [driver.run(code).state for _ in range(20)] == ["success"] * 20
    assert not looks
