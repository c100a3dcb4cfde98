"""Virtual environments, each built once for its interpreter and its requirements."""

import fcntl
import hashlib
import json
import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from dag_parser.sdk.exceptions import TaskFailure
from dag_parser.sdk.operators.external_python.caller import run


def default_cache() -> Path:
    """Return the folder that holds the environments, unless a task names another."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "dagbeat", "venvs")


def interpreter(name: str) -> str:
    """Return the path of the interpreter with this name or path."""
    if found := shutil.which(os.path.expanduser(name.strip())):
        return found
    raise TaskFailure(f"There is no interpreter {name!r}. Install it, or give its whole path.")


def ensure_virtualenv(
    cache: Path,
    base: str,
    requirements: Sequence[str],
    pip_options: Sequence[str],
    system_site_packages: bool,
) -> str:
    """Return the environment's interpreter, building it if needed. Other tasks wait meanwhile."""
    real = Path(base).resolve()
    recipe = str(real), real.stat().st_mtime, sorted(requirements), pip_options
    key = hashlib.sha256(json.dumps([*recipe, system_site_packages]).encode()).hexdigest()[:24]
    folder = cache.absolute() / key
    python, ready = str(folder / "bin" / "python"), folder / "ready"
    cache.mkdir(mode=0o700, parents=True, exist_ok=True)
    with (cache / f"{key}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if ready.exists():
            return python
        print(f"Building the environment {folder}.")
        flags = ["--system-site-packages"] * system_site_packages
        flags += [] if requirements else ["--without-pip"]
        # `--clear` removes what a build that was cut short has left.
        if run([base, "-m", "venv", "--clear", *flags, str(folder)]):
            raise TaskFailure(f"{base} could not make an environment. The log says why.")
        if requirements:
            (listed := folder / "requirements.txt").write_text("\n".join(requirements), "utf-8")
            pip = [python, "-m", "pip", "install", "--disable-pip-version-check", "--no-input"]
            if run([*pip, *pip_options, "-r", str(listed)]):
                raise TaskFailure("pip could not install the requirements. The log says why.")
        ready.touch()
    return python


def index_options(index_urls: Sequence[str] | None) -> list[str]:
    """Return pip's options for these package indexes. An empty list means no index at all."""
    if not index_urls:
        return [] if index_urls is None else ["--no-index"]
    return [f"--index-url={index_urls[0]}", *(f"--extra-index-url={url}" for url in index_urls[1:])]
