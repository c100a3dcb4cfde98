"""`make test-lowest` is a test of the lower bounds only while its files agree with them."""

import os
import tomllib
from importlib.metadata import version
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

ROOT = Path(__file__).parents[1]


def versions(lines, operator):
    found = {}
    for requirement in map(Requirement, lines):
        [only] = requirement.specifier
        assert only.operator == operator, requirement
        found[canonicalize_name(requirement.name)] = Version(only.version)
    return found


def test_the_lowest_constraints_are_the_bounds():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    bounds = versions(project["dependencies"] + project["optional-dependencies"]["celery"], ">=")
    lines = (ROOT / "constraints-lowest.txt").read_text().splitlines()
    pins = versions([line for line in lines if not line.startswith("#")], "==")
    assert {name: pins.get(name) for name in bounds} == bounds
    if os.environ.get("REQUIRE_LOWEST"):
        assert {name: Version(version(name)) for name in bounds} == bounds


def test_the_selection_names_files_that_exist():
    assert [
        f for f in (ROOT / "tests/lowest.txt").read_text().split() if not (ROOT / f).exists()
    ] == []
