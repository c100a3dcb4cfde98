"""Two hosts and a database, each in a network namespace, joined by a bridge that can be cut.

Nothing is added to the machine's own network. The calling thread moves into the database's
namespace, so it and what it starts reach Postgres on loopback, and both hosts over the bridge.
"""

import ctypes
import os
import secrets
import subprocess
from contextlib import ExitStack, contextmanager
from functools import cache

NO_NAMESPACES = (
    "NO NETWORK WAS PARTITIONED: network namespaces cannot be made here (it takes root on Linux, "
    "and `ip` from iproute2). Rounds for two hosts ran on one, with a frozen leader instead."
)

HOSTS = {"east": "10.14.0.2", "west": "10.14.0.3"}
DATABASE = "10.14.0.1"

# The arguments of `ip link set` that cut a host off, and those that join it again.
CUTS = {
    "link down": (["down"], ["up"]),
    "packets dropped": (["nomaster"], ["master", "bridge0"]),  # the link stays up
}

# Each host has its own state folder under one path, so neither finds the other's sockets.
_BECOME_HOST = 'hostname "$0" && mount --bind "home-$0" home && exec "$@"'


def _ip(*args):
    done = subprocess.run(["ip", *args], capture_output=True, text=True)
    if done.returncode:
        raise OSError(f"ip {' '.join(args)}: {done.stderr}")


@contextmanager
def _namespace():
    name = f"dagbeat-{secrets.token_hex(6)}"
    _ip("netns", "add", name)
    try:
        _ip("-n", name, "link", "set", "lo", "up")
        yield name
    finally:
        _ip("netns", "delete", name)


@cache
def has_namespaces():
    try:
        with _namespace() as name:
            _ip("-n", name, "link", "add", "bridge0", "type", "bridge")
            _ip("-n", name, "link", "add", "one", "type", "veth", "peer", "name", "other")
            subprocess.run(["unshare", "--uts", "--mount", "true"], capture_output=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return False
    return True


@contextmanager
def _inside(name):
    def enter(file):
        if ctypes.CDLL(None, use_errno=True).setns(file.fileno(), 0):  # os.setns needs Python 3.12
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))

    with open("/proc/thread-self/ns/net") as outer, open(f"/run/netns/{name}") as inner:
        enter(inner)
        try:
            yield
        finally:
            enter(outer)


@contextmanager
def _appended(path, line):
    before = path.read_text()
    path.write_text(f"{before}{line}\n")
    try:
        yield
    finally:
        path.write_text(before)


class Network:
    """Within its `with`, the cluster runs in the database's namespace."""

    def __init__(self, cluster, folder):
        self._cluster, self._folder = cluster, folder
        self._namespaces = {}

    def __enter__(self):
        with ExitStack() as stack:
            self._hub = stack.enter_context(_namespace())
            self._link("add", "bridge0", "up", "type", "bridge")
            _ip("-n", self._hub, "address", "add", f"{DATABASE}/24", "dev", "bridge0")
            # Or the bridge would take a port's address, and change it when that port is cut.
            self._link("set", "bridge0", "address", "02:00:00:00:00:01")
            (self._folder / "home").mkdir()
            for host in HOSTS:
                self._add(host, stack.enter_context(_namespace()))
            self._move_cluster(stack)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_):
        self._stack.close()

    def _link(self, *args):
        _ip("-n", self._hub, "link", *args)

    def _add(self, host, namespace):
        self._namespaces[host] = namespace
        self._link("add", host, "type", "veth", "peer", "name", "eth0", "netns", namespace)
        self._link("set", host, "master", "bridge0", "up")
        _ip("-n", namespace, "address", "add", f"{HOSTS[host]}/24", "dev", "eth0")
        _ip("-n", namespace, "link", "set", "eth0", "up")
        (self._folder / f"home-{host}").mkdir()

    def _move_cluster(self, stack):
        cluster = self._cluster
        cluster.stop()
        stack.callback(cluster.start)
        stack.enter_context(_inside(self._hub))
        stack.enter_context(_appended(cluster.data / "postgresql.conf", "listen_addresses = '*'"))
        stack.enter_context(_appended(cluster.data / "pg_hba.conf", "host all all samenet trust"))
        cluster.start()
        stack.callback(cluster.stop)

    def launcher(self, host):
        """What to put before a command, for it to run on that host. It keeps its process id."""
        enter = "nsenter", f"--net=/run/netns/{self._namespaces[host]}"
        return [*enter, "unshare", "--uts", "--mount", "sh", "-c", _BECOME_HOST, host]

    def environment(self, database_url):
        over_the_bridge = database_url.replace("127.0.0.1", DATABASE)
        return {"DAGBEAT_DATABASE_URL": over_the_bridge, "DAGBEAT_HOME": str(self._folder / "home")}

    @contextmanager
    def cut_off(self, host, how):
        cut, join = CUTS[how]
        self._link("set", host, *cut)
        yield
        self._link("set", host, *join)
