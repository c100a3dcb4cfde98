"""Second Python environments, made in a moment from links to this one's packages."""

import sysconfig
import venv
from importlib.util import find_spec
from pathlib import Path

from dag_parser.launch import REQUIRED

_WITH_THEIR_DEPENDENCIES = (*REQUIRED, "markupsafe", "dateutil", "six", "pytz")


def environment(folder, *, without=()):
    """Returns its interpreter. Its module `flavour` and program `taste` give its name."""
    venv.create(folder, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": folder}))
    for name in {*_WITH_THEIR_DEPENDENCIES} - {*without}:
        origin = Path(find_spec(name).origin)
        origin = origin.parent if origin.name == "__init__.py" else origin
        (packages / origin.name).symlink_to(origin)
    (packages / "flavour.py").write_text(f"NAME = {folder.name!r}")
    script(folder / "bin" / "taste", f"echo '{folder.name}'")
    return str(folder / "bin" / "python")


def script(path, text):
    path = Path(path)
    path.unlink(missing_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return str(path)
