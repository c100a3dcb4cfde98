"""Reads Airflow's settings, from `AIRFLOW__SECTION__KEY` variables and from `airflow.cfg`."""

import os
from functools import cache
from typing import Any

from dag_parser.airflow_compat import search_path
from dag_parser.spec.errors import DefinitionError

_USUAL_ADDRESS = "http://127.0.0.1:8787"


def home() -> str:
    """The project's folder, since files use this to find what lies beside their DAGs."""
    if search_path.dag_folder and "AIRFLOW_HOME" not in os.environ:
        return os.path.dirname(search_path.dag_folder)
    return os.path.expanduser(os.environ.get("AIRFLOW_HOME", "~/airflow"))


def base_url() -> str:
    """Where dagbeat's pages are."""
    return os.environ.get("DAGBEAT_BASE_URL", _USUAL_ADDRESS).rstrip("/")


@cache
def variable_for(section: str, key: str) -> str:
    return f"AIRFLOW__{section}__{key}".replace(".", "_").upper()


def option(section: str, key: str) -> str | None:
    """The setting's text, or None if the user has not given it. The environment wins."""
    forms = ("", str), ("_cmd", _output_of), ("_secret", _secret_named)
    for suffix, read in forms:
        if (text := os.environ.get(variable_for(section, key + suffix))) is not None:
            return read(text)
    for suffix, read in forms:
        if (text := from_file().get((section.lower(), key.lower() + suffix))) is not None:
            return read(text)
    return None


def given() -> dict[tuple[str, str], str]:
    """All the settings that the user has given, by section and key."""
    names = ((name.lower().split("__", 2), value) for name, value in os.environ.items())
    return from_file() | {
        (parts[1], parts[2]): value
        for parts, value in names
        if len(parts) == 3 and parts[0] == "airflow"
    }


@cache
def from_file() -> dict[tuple[str, str], str]:
    """The settings in `$AIRFLOW_CONFIG`, or else in the `airflow.cfg` of the project's folder."""
    path = os.environ.get("AIRFLOW_CONFIG")
    if path is None and (search_path.dag_folder or "AIRFLOW_HOME" in os.environ):
        path = os.path.join(home(), "airflow.cfg")
    if not path or not os.path.isfile(path):
        return {}
    import configparser

    parser = configparser.RawConfigParser(strict=False)
    try:
        with open(path, encoding="utf-8-sig") as file:
            parser.read_file(file)
    except (configparser.Error, OSError, UnicodeDecodeError) as error:
        # The parser's own message quotes the line, which may hold a password.
        kind = type(error).__name__
        raise DefinitionError(f"{path} cannot be read ({kind}). Correct it.") from None
    options = {
        (section.strip().lower(), key): os.path.expandvars(value.replace("%%", "%"))
        for section in parser.sections()
        for key, value in parser.items(section)
    }
    # These are where the files lay on Airflow's machines.
    for key in ("dags_folder", "plugins_folder"):
        options.pop(("core", key), None)
    return options


@cache
def _output_of(command: str) -> str:
    import shlex
    import subprocess

    try:
        done = subprocess.run(shlex.split(command), capture_output=True, text=True, check=True)
    except (OSError, ValueError, subprocess.CalledProcessError) as error:
        raise DefinitionError(f"The command of an Airflow setting failed: {error}") from None
    return done.stdout.strip()


def _secret_named(name: str) -> Any:
    from dag_parser.airflow_compat.shims.secrets import ask_backend

    return ask_backend("get_config", name)
