"""Starts `serve` at login, through a systemd user unit or, on macOS, a launchd agent."""

import os
import plistlib
import sys
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path

from scheduler.actions.installation import Installation
from scheduler.actions.results import Result
from scheduler.errors import UserError

# The service starts with these and no other variables of the shell that installs it.
_INHERITED = ("PATH", "LANG")


class LoginStatus(Result):
    """Whether `serve` starts at login, and the commands that start and stop it now."""

    enabled: bool
    file: str
    start: str
    stop: str


class LoginService:
    """The unit or agent of one state folder."""

    def __init__(self, home: Path, platform: str = sys.platform) -> None:
        self._home, self._macos = home.absolute(), platform == "darwin"
        self.name = f"dagbeat-{zlib.crc32(os.fsencode(self._home)):08x}"
        if self._macos:
            self.file = Path.home() / "Library" / "LaunchAgents" / f"{self.name}.plist"
            self._switch = self.file
        else:
            config = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
            self.file = config / "systemd" / "user" / f"{self.name}.service"
            # The link that `systemctl --user enable` would make, which needs no running systemd.
            self._switch = self.file.parent / "default.target.wants" / self.file.name

    def status(self) -> LoginStatus:
        """Return whether the service is installed, judging by its files, and its commands."""
        if self._macos:
            domain = f"gui/{os.getuid()}"
            start = f"launchctl bootstrap {domain} ~/Library/LaunchAgents/{self.file.name}"
            stop = f"launchctl bootout {domain}/{self.name}"
        else:
            start = f"systemctl --user daemon-reload && systemctl --user start {self.name}"
            stop = f"systemctl --user stop {self.name}"
        return LoginStatus(
            enabled=self._switch.exists(), file=str(self.file), start=start, stop=stop
        )

    def install(self, installation: Installation, folder: Path) -> None:
        """Write a service that serves this DAG folder from the next login, replacing any other."""
        if not folder.is_dir():
            raise UserError(f"There is no folder {folder}. Name the one with the DAG files.")
        command = [sys.executable, "-P", "-m", "scheduler.cli", "serve", os.path.abspath(folder)]
        environment = {name: os.environ[name] for name in _INHERITED if name in os.environ} | {
            "DAGBEAT_HOME": str(self._home),
            "DAGBEAT_DATABASE_URL": installation.database_url,
        }
        if not all(map(str.isprintable, (*command, *environment.values(), os.getcwd()))):
            raise UserError("A path or variable holds a control character. Rename it.")
        self.remove()
        self._switch.parent.mkdir(parents=True, exist_ok=True)
        self.file.touch(0o600)  # the URL may hold a password
        self.file.write_bytes((self._agent if self._macos else self._unit)(command, environment))
        if self._switch != self.file:
            self._switch.symlink_to(self.file)

    def remove(self) -> None:
        """Delete the service's files, if any. A `serve` that is running goes on."""
        self._switch.unlink(missing_ok=True)
        self.file.unlink(missing_ok=True)

    def _agent(self, command: Sequence[str], environment: Mapping[str, str]) -> bytes:
        return plistlib.dumps(
            {
                "Label": self.name,
                "ProgramArguments": command,
                "EnvironmentVariables": environment,
                "WorkingDirectory": os.getcwd(),
                "RunAtLoad": True,
                "KeepAlive": {"SuccessfulExit": False},
                "StandardErrorPath": str(self._home / "serve.log"),
            }
        )

    def _unit(self, command: Sequence[str], environment: Mapping[str, str]) -> bytes:
        def quoted(word: str) -> str:
            return '"' + word.replace("\\", "\\\\").replace('"', '\\"') + '"'

        lines = [
            "[Unit]",
            "Description=dagbeat scheduler",
            "[Service]",
            "ExecStart=" + " ".join(map(quoted, command)).replace("$", "$$"),
            *(f"Environment={quoted(f'{name}={value}')}" for name, value in environment.items()),
            f"WorkingDirectory={os.getcwd()}",
            "KillMode=process",  # only `serve` is signalled, and its successor adopts the tasks
            "OOMPolicy=continue",  # or one task that runs out of memory would stop the service
            "RestartKillSignal=SIGKILL",  # a restart does not wait for the tasks
            "Restart=on-failure",
            "RestartSec=5",
            "[Install]",
            "WantedBy=default.target",
        ]
        return "".join(f"{line.replace('%', '%%')}\n" for line in lines).encode()
