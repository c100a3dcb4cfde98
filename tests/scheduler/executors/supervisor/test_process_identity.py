import os
import signal
from contextlib import contextmanager
from subprocess import PIPE, Popen

import pytest

from scheduler.executors.supervisor.process_identity import identify, is_alive, kill_recorded
from scheduler.executors.supervisor.protocol import Process


@contextmanager
def group(**placement):
    """A shell that leaves when its input closes, and the child that it leaves behind."""
    script = "sleep 60 & echo $!; read _"
    with Popen(["sh", "-c", script], stdin=PIPE, stdout=PIPE, **placement) as shell:
        member = identify(int(shell.stdout.readline()))
        try:
            yield shell, identify(shell.pid), member
        finally:
            if is_alive(member):
                os.kill(member.pid, signal.SIGKILL)


def test_a_zombie_is_dead():
    with group(start_new_session=True) as (shell, leader, _):
        assert is_alive(leader)
        kill_recorded(leader)
        assert not is_alive(leader)
        assert shell.wait() == -signal.SIGKILL
    with pytest.raises(ProcessLookupError):
        identify(leader.pid)


def test_members_are_killed_after_their_leader_has_gone():
    with group(start_new_session=True) as (shell, leader, member):
        shell.stdin.close()
        shell.wait()
        kill_recorded(leader)
        assert not is_alive(member)


def test_a_process_that_reused_the_id_is_spared():
    with group(start_new_session=True) as (_, leader, member):
        earlier = Process(leader.pid, leader.born - 1)
        kill_recorded(earlier)
        assert not is_alive(earlier)
        assert is_alive(leader) and is_alive(member)


@pytest.mark.parametrize(
    ("placement", "age"),
    [({"process_group": 0}, 1), ({"start_new_session": True}, 2**40)],
    ids=["a shell's job", "a record from another boot"],
)
def test_a_leaderless_group_that_reused_the_id_is_spared(placement, age):
    with group(**placement) as (shell, leader, member):
        shell.stdin.close()
        shell.wait()
        kill_recorded(Process(leader.pid, leader.born - age))
        assert is_alive(member)
