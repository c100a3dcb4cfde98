"""Reads the Dockerfile and the compose file, so that their commands can run with no container."""

import json
import os
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[2]


def stages():
    """For each stage of the Dockerfile, the arguments of its instructions by their keyword."""
    found = []
    lines = (CHECKOUT / "Dockerfile").read_text().replace("\\\n", " ").splitlines()
    for keyword, rest in (line.split(maxsplit=1) for line in lines if line and line[0] != "#"):
        if keyword == "FROM":
            found.append({})
        if found:
            found[-1].setdefault(keyword, []).append(rest)
    return found


class Image:
    """What the last stage sets."""

    def __init__(self):
        last = stages()[-1]
        self.environment = dict(
            word.split("=", 1) for line in last["ENV"] for word in shlex.split(line)
        )
        self.entrypoint, self.command = (json.loads(last[k][-1]) for k in ("ENTRYPOINT", "CMD"))
        self.health_check = json.loads(last["HEALTHCHECK"][-1].partition(" CMD ")[2])
        self.user, self.group = map(int, last["USER"][-1].split(":"))
        self.folder = last["WORKDIR"][-1]


def required(name):
    """The path of a program that the tests of containers need, which CI must have."""
    if path := shutil.which(os.environ.get(name.upper().replace("-", "_"), name)):
        return path
    missing = pytest.fail if os.environ.get("REQUIRE_COMPOSE") else pytest.skip
    return missing(f"{name} was not found. conda-forge has it.")


def compose_config(env_file):
    """The outcome of the real `docker-compose config`, which needs no engine."""
    files = "--file", CHECKOUT / "compose.yaml", "--env-file", env_file
    command = required("docker-compose"), *files, "config", "--format", "json"
    environment = {"PATH": os.defpath, "HOME": str(env_file.parent)}
    return subprocess.run(command, env=environment, capture_output=True, text=True)
