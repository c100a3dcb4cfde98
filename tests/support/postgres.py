"""A throwaway Postgres cluster, started from the system's binaries."""

import os
import pwd
import shutil
import socket
import subprocess
import tempfile
import uuid
from glob import glob
from pathlib import Path

import psycopg

_USUAL_PLACES = (
    "/usr/lib/postgresql/*/bin",
    "/usr/pgsql-*/bin",
    "/opt/homebrew/opt/postgresql*/bin",
    "/usr/local/opt/postgresql*/bin",
)


def find_binaries():
    """The folder that holds `initdb` and `pg_ctl`, or None."""
    folders = [folder for place in _USUAL_PLACES for folder in sorted(glob(place), reverse=True)]
    found = shutil.which("initdb", path=os.pathsep.join([os.environ["PATH"], *folders]))
    return Path(found).resolve().parent if found else None


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Cluster:
    """Listens on loopback. `durable=False` trades crash safety for quicker tests."""

    def __init__(self, *, durable=False):
        self.binaries = find_binaries()
        self.folder = Path(tempfile.mkdtemp(prefix="dagbeat-postgres-"))
        self.data = self.folder / "data"
        self.port = free_port()
        self._as_owner = {}
        if os.geteuid() == 0:  # Postgres refuses to run as root
            nobody = pwd.getpwnam("nobody")
            os.chown(self.folder, nobody.pw_uid, nobody.pw_gid)
            self._as_owner = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        self._run("initdb", "-U", "dagbeat", "-A", "trust", "-E", "UTF8", "--no-locale", "-N")
        with (self.data / "postgresql.conf").open("a") as conf:
            conf.write(f"port = {self.port}\nlisten_addresses = '127.0.0.1'\n")
            conf.write("unix_socket_directories = ''\n" + ("" if durable else "fsync = off\n"))

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        if (self.data / "postmaster.pid").exists():
            self.stop("immediate")
        shutil.rmtree(self.folder)

    def _run(self, program, *args):
        command = [self.binaries / program, "-D", self.data, *args]
        done = subprocess.run(
            command, cwd=self.folder, capture_output=True, text=True, **self._as_owner
        )
        assert done.returncode == 0, f"{program} failed: {done.stdout}{done.stderr}"

    def start(self):
        self._run("pg_ctl", "start", "-w", "-l", self.folder / "log")

    def stop(self, mode="fast"):
        self._run("pg_ctl", "stop", "-w", "-m", mode)

    def url(self, name="postgres"):
        return f"postgresql://dagbeat@127.0.0.1:{self.port}/{name}"

    def create_database(self, template="template0", encoding="UTF8"):
        name = f"db_{uuid.uuid4().hex}"
        options = f"TEMPLATE {template} ENCODING '{encoding}'"
        if int((self.data / "PG_VERSION").read_text()) >= 15:
            options += " STRATEGY FILE_COPY"  # as before 15. The default logs every page
        self._administer(f"CREATE DATABASE {name} {options}")
        return name

    def drop_database(self, name):
        self._administer(f"DROP DATABASE {name} WITH (FORCE)")

    def _administer(self, statement):
        with psycopg.connect(self.url(), autocommit=True) as conn:
            conn.execute(statement)
