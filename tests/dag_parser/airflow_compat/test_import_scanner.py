"""The scanner reads a project's own modules, and no installed package."""

import os
import subprocess
import sys

import pytest

from tests.support.folders import write

SCAN = """
from dag_parser.airflow_compat.import_scanner import scan_modules

print(*(module.path for module in scan_modules("dag.py", b"def f(): import library, own")))
"""


@pytest.mark.parametrize("name", ["site-packages", "dist-packages"])
def test_the_packages_of_another_environment_are_not_scanned(tmp_path, name):
    write(tmp_path, {f"{name}/library.py": "", "project/own.py": ""})
    path = os.pathsep.join(str(tmp_path / folder) for folder in (name, "project"))
    printed = subprocess.check_output(
        [sys.executable, "-c", SCAN], env=os.environ | {"PYTHONPATH": path}, text=True
    )
    assert printed.split() == ["dag.py", str(tmp_path / "project/own.py")]
