"""Running the `dagbeat` command as a person would, in a folder of its own."""

import json
import os
import subprocess
import sys
import time
from contextlib import chdir, suppress
from itertools import count
from pathlib import Path
from typing import NamedTuple

import psutil
from click.testing import CliRunner

from scheduler.cli import main
from tests.support.folders import write

EXAMPLES = Path(__file__).parents[2] / "dags"
PATIENCE = 60


def until(condition, explain=lambda: ""):
    """The condition's first true value."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, f"the condition never came true\n{explain()}"
        time.sleep(0.05)
    return value


def is_alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


class Done(NamedTuple):
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def _checked(status, expected, done):
    assert status == expected, f"exit status {status}, not {expected}\n{done.out}{done.err}"
    assert "Traceback (most recent call last)" not in done.err, done.err
    return done


class Process:
    """A command that is running, with its output going to files."""

    def __init__(self, command, folder, environment, stem):
        self._paths = stem.with_suffix(".out"), stem.with_suffix(".err")
        with self._paths[0].open("wb") as out, self._paths[1].open("wb") as err:
            self.popen = subprocess.Popen(
                command,
                cwd=folder,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
                start_new_session=True,
            )

    @property
    def output(self):
        return Done(*(path.read_text(errors="replace") for path in self._paths))

    def says(self, text):
        """Waits for the text to appear on stdout or stderr."""

        def said():
            ended = self.popen.poll() is not None
            seen = "".join(self.output)
            assert text in seen or not ended, f"it ended without saying {text!r}\n{seen}"
            return text in seen

        until(said, lambda: "".join(self.output))
        return self

    def signal(self, number):
        """To its process group, as a terminal sends Ctrl-C."""
        os.killpg(self.popen.pid, number)
        return self

    def wait(self, status=0):
        with suppress(subprocess.TimeoutExpired):
            self.popen.wait(PATIENCE)
        return _checked(self.popen.returncode, status, self.output)

    def kill(self):
        """Leaves nothing of it behind. To rehearse a crash, use `signal(SIGKILL)`."""
        if self.popen.poll() is None:
            family = psutil.Process(self.popen.pid).children(recursive=True)
            self.popen.kill()
            for member in family:
                with suppress(psutil.NoSuchProcess):
                    member.kill()
        self.popen.wait()


class Dagbeat:
    """One installation. Use it in a `with`, which kills whatever it started.

    `start` and `run` make real processes. `call` and `json` stay in this one, which is much
    quicker, and suits every command that executes no task.
    """

    def __init__(self, folder, database_url=None, now=None, program=None):
        self.folder = folder
        self.program = program or [sys.executable, "-P", "-m", "scheduler.cli"]
        self.environment = {"DAGBEAT_DATABASE_URL": database_url, "DAGBEAT_NOW": now}
        self.environment["DAGBEAT_WEB"] = "false"  # a listener costs a second; `--web` asks for it
        self._processes = []
        self._numbers = count(1)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self._processes:
            process.kill()

    def write(self, files):
        """Into the folder `dags`."""
        return write(self.folder / "dags", files)

    def start(self, *args):
        users_shell = {"PYTHONUNBUFFERED": None, "PYTHONDONTWRITEBYTECODE": None}
        merged = os.environ | users_shell | self.environment
        environment = {name: value for name, value in merged.items() if value is not None}
        stem = self.folder / f"command-{next(self._numbers)}"
        self._processes.append(Process([*self.program, *args], self.folder, environment, stem))
        return self._processes[-1]

    def serve(self, *args):
        """A scheduler that has taken the lead."""
        return self.start("serve", *args).says("Scheduling from")

    def run(self, *args, status=0):
        return self.start(*args).wait(status)

    def call(self, *args, status=0, stdin=None):
        with chdir(self.folder):
            result = CliRunner().invoke(
                main, list(map(str, args)), stdin, self.environment, catch_exceptions=False
            )
        return _checked(result.exit_code, status, Done(result.stdout, result.stderr))

    def json(self, *args, status=0):
        return self.call(*args, "--json", status=status).json

    def states(self, dag_id):
        return [run["state"] for run in self.json("runs", "list", dag_id)]

    def until(self, condition):
        """As `until`, but a failure shows what the processes printed."""
        return until(condition, lambda: "\n".join("".join(p.output) for p in self._processes))
