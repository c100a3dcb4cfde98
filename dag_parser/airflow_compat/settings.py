"""Reads Airflow's settings, from `AIRFLOW__SECTION__KEY` variables and from `airflow.cfg`.

The secrets back end is built here too, since settings name it and it can supply settings.
"""

import json
import os
import threading
from functools import cache, partial
from typing import Any

from dag_parser.airflow_compat import search_path
from dag_parser.sdk.exceptions import TaskFailure
from dag_parser.spec.errors import DefinitionError
from dag_parser.spec.masking import mask_secret

_USUAL_ADDRESS = "http://127.0.0.1:8787"
_asking = threading.local()


class BackendFailed(TaskFailure, DefinitionError):
    """The secrets back end failed. This is no `NotFound`, so that no default hides the failure."""


def home() -> str:
    """Return `AIRFLOW_HOME`, by default the project's folder, where files expect their data."""
    if search_path.dag_folder and "AIRFLOW_HOME" not in os.environ:
        return os.path.dirname(search_path.dag_folder)
    return os.path.expanduser(os.environ.get("AIRFLOW_HOME", "~/airflow"))


def base_url() -> str:
    """Return the address of dagbeat's web pages."""
    return os.environ.get("DAGBEAT_BASE_URL", _USUAL_ADDRESS).rstrip("/")


@cache
def variable_for(section: str, key: str) -> str:
    """Return the name of a setting's environment variable."""
    return f"AIRFLOW__{section}__{key}".replace(".", "_").upper()


def option(section: str, key: str) -> str | None:
    """Return the setting's text, or None if the user has not given it. The environment wins."""
    forms = ("", str), ("_cmd", _output_of), ("_secret", partial(ask_backend, "get_config"))
    for suffix, read in forms:
        if (text := os.environ.get(variable_for(section, key + suffix))) is not None:
            return read(text)
    for suffix, read in forms:
        if (text := from_file().get((section.lower(), key.lower() + suffix))) is not None:
            return read(text)
    return None


def given() -> dict[tuple[str, str], str]:
    """Return all the settings that the user has given, by section and key."""
    names = ((name.lower().split("__", 2), value) for name, value in os.environ.items())
    return from_file() | {
        (parts[1], parts[2]): value
        for parts, value in names
        if len(parts) == 3 and parts[0] == "airflow"
    }


@cache
def from_file() -> dict[tuple[str, str], str]:
    """Return the settings in `$AIRFLOW_CONFIG`, or else in the project's `airflow.cfg`."""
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
    # These name folders on the machines where Airflow ran, and not on this one.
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


@cache
def _backend(path: str, arguments: str, pid: int) -> Any:
    """Build one for each process, since a fork must not share its client's sockets."""
    from dag_parser.airflow_compat.shims.utils import import_string

    try:
        keywords = json.loads(arguments.strip() or "{}")
    except ValueError as error:
        raise ValueError(f"backend_kwargs is not JSON: {error}") from None
    mask_secret(keywords)
    return import_string(path)(**keywords)


def get_custom_secret_backend() -> Any:
    """Return the secrets back end that the settings name, or None."""
    # Airflow 3 may have one for tasks alone.
    for section, key in ("workers", "secrets_backend"), ("secrets", "backend"):
        if path := (option(section, key) or "").strip():
            return _backend(path, option(section, f"{key}_kwargs") or "", os.getpid())
    return None


def ask_backend(method: str, name: str) -> Any:
    """Return what the secrets back end has under the name, or None. Raise `BackendFailed`."""
    if vars(_asking):  # the back end is reading a connection or a setting of its own
        return None
    _asking.busy = True
    try:
        backend = get_custom_secret_backend()
        return backend and getattr(backend, method)(name)
    except Exception as error:
        path = option("workers", "secrets_backend") or option("secrets", "backend")
        raise BackendFailed(
            f"The secrets back end {path} failed when asked for {name!r}: "
            f"{type(error).__name__}: {error}"
        ) from error
    finally:
        del _asking.busy
