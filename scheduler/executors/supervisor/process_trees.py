"""Finding and killing all that a process has started, in whatever process group or session.

On Linux the process is given a tag, as its soft limit on file locks. The kernel has ignored that
limit since 2.4.25, and unlike an environment variable it is inherited through every fork, `exec`
and `env -i`. So a process is found even when its parents have gone. Elsewhere, only the members of
the leader's session are found, and their descendants.

The reaper imports this without `site`, so on Linux it uses only the standard library.
"""

import os
import resource
import signal
import sys
from collections.abc import Collection, Iterable
from contextlib import suppress

_RLIMIT_LOCKS = 10
_PID_BITS = 22  # Linux's ids are below 2**22
_BIRTH_BITS = 40
TICK_BITS = 36  # on Linux, the low bits of a birth: the clock ticks since boot
_MOST_ROUNDS = 20  # of killing, for processes that keep starting others


def tag_for(pid: int, born: float) -> int:
    """Return a number that names this process, and no later one with the same id."""
    birth = int(born) & ((1 << _BIRTH_BITS) - 1)
    return (((1 << _BIRTH_BITS) | birth) << _PID_BITS) | pid


def leader_of(tag: int) -> int:
    """Return the process id within a tag."""
    return tag & ((1 << _PID_BITS) - 1)


if sys.platform == "linux":

    def stat_of(pid: int) -> list[bytes]:
        """The fields of `/proc/PID/stat` that follow the program's name."""
        with open(f"/proc/{pid}/stat", "rb", buffering=0) as file:
            return file.read(1024).rpartition(b")")[2].split()

    def is_reused(tag: int) -> bool:
        """Whether the id of the tree's leader now belongs to a later process."""
        with suppress(OSError, IndexError):
            return int(stat_of(leader_of(tag))[19]) != (tag >> _PID_BITS) % (1 << TICK_BITS)
        return False

    def apply_tag(tag: int) -> None:
        """Give a process its tag. Call it before the process starts any other."""
        with suppress(OSError, ValueError):  # it has died, or the limit is not ours to set
            resource.prlimit(leader_of(tag), _RLIMIT_LOCKS, (tag, resource.RLIM_INFINITY))

    def _tag_on(pid: int) -> int:
        return resource.prlimit(pid, _RLIMIT_LOCKS)[0]

    def _pids() -> Iterable[int]:
        return map(int, filter(str.isdigit, os.listdir("/proc")))

    def _children(pid: int) -> list[int]:
        found: list[int] = []
        with suppress(OSError):
            for thread in os.listdir(f"/proc/{pid}/task"):
                with suppress(OSError), open(f"/proc/{pid}/task/{thread}/children", "rb") as file:
                    found += map(int, file.read().split())
        return found

else:
    import psutil

    def is_reused(tag: int) -> bool:
        """Return False, since only on Linux can a tag be checked against its process's start."""
        return False

    def apply_tag(tag: int) -> None:
        """Do nothing, since other systems have no limit to spare for a tag."""

    def _tag_on(pid: int) -> int:
        return 0

    def _pids() -> Iterable[int]:
        return filter(None, psutil.pids())

    def _children(pid: int) -> list[int]:
        with suppress(psutil.Error):
            return [child.pid for child in psutil.Process(pid).children()]
        return []


def members(
    tags: Collection[int], *, by_session: bool = True, sparing: Collection[int] = ()
) -> dict[int, set[int]]:
    """Return the process ids in each tree, from one scan of all processes.

    `by_session` is for leaders whose ids are known not to have been reused. `sparing` has the ids
    of children that lead trees of their own, as a fork server's do.
    """
    trees: dict[int, set[int]] = {tag: set() for tag in tags}
    sessions = {leader_of(tag): tag for tag in tags} if by_session else {}
    for pid in _pids():
        try:
            tag = sessions.get(os.getsid(pid)) or _tag_on(pid)
        except OSError:
            continue
        if tag in trees and pid not in sparing:
            trees[tag].add(pid)
    for tree in trees.values():
        parents = list(tree)  # whose children may have lost the tag, as under `su`
        while parents:
            new = set(_children(parents.pop())).difference(tree, sparing)
            tree |= new
            parents += new
    return trees


def signal_group(pid: int, number: int) -> None:
    """Signal a group that is known to be ours. macOS refuses where only zombies are left."""
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(pid, number)


def signal_tree(tag: int, number: int) -> None:
    """Send the signal once to each process in the tree."""
    tree, leader = members([tag])[tag], leader_of(tag)
    signal_group(leader, number)
    for pid in tree:
        with suppress(OSError):
            if os.getpgid(pid) != leader:
                os.kill(pid, number)


def kill_trees(
    tags: Collection[int], *, by_session: bool = True, sparing: Collection[int] = ()
) -> set[int]:
    """Kill every process in these trees, and return their ids. They may take a moment to exit."""
    killed: set[int] = set()
    for _ in range(_MOST_ROUNDS):
        trees = members(tags, by_session=by_session, sparing=sparing)
        found = set().union(*trees.values()) - killed
        for tag in tags if by_session else ():
            signal_group(leader_of(tag), signal.SIGKILL)  # in one step, which no fork can escape
        for pid in found:
            with suppress(OSError):
                os.kill(pid, signal.SIGKILL)
        killed |= found
        if found <= set(map(leader_of, tags)):
            break
    return killed
