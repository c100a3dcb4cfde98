"""What users and stored data rely on is still there. `surface.py` says what is pinned, and how."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent
RECORDED = json.loads((HERE / "surface.json").read_text())


def run_module(*arguments):
    command = [sys.executable, "-m", *arguments]
    done = subprocess.run(command, cwd=HERE.parents[1], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def still_holds(old, new):
    """They are equal, except that a tagged union in the API may have gained a member."""
    if not (isinstance(old, dict) and isinstance(new, dict) and old.keys() == new.keys()):
        return old == new
    if "discriminator" in old:
        was, now = old["discriminator"], new["discriminator"]
        mapping = {tag: to for tag, to in now["mapping"].items() if tag in was["mapping"]}
        members = [member for member in new["oneOf"] if member in old["oneOf"]]
        return old == new | {"discriminator": now | {"mapping": mapping}, "oneOf": members}
    return all(still_holds(old[key], new[key]) for key in old)


def breaches(recorded, current):
    for name, old in recorded.items():
        if name not in current:
            yield f"{name} is gone"
        elif isinstance(old, list) and isinstance(new := current[name], list):
            if lost := [item for item in old if item not in new]:
                yield f"{name} has lost {lost}, and gained {[i for i in new if i not in old]}"
        elif not still_holds(old, current[name]):
            yield f"{name} was {old}, and is {current[name]}"


@pytest.fixture(scope="module")
def current():
    """From a process of its own, which no other test has imported anything into."""
    return json.loads(run_module("tests.released.surface"))


def test_nothing_public_is_removed_or_changed(current):
    broken = [
        f"{section}: {breach}"
        for section, recorded in RECORDED.items()
        for breach in breaches(recorded, current[section])
    ]
    assert not broken, "\n".join(broken)


@pytest.mark.parametrize(
    ("now", "expected"),
    [
        ({"f": ["a", "b=1", "c=2"], "g": "property", "h": []}, []),
        ({"f": ["a", "b=1"]}, ["g is gone"]),
        ({"f": ["a", "b=2"], "g": "property"}, ["f has lost ['b=1'], and gained ['b=2']"]),
        ({"f": ["a", "b=1"], "g": []}, ["g was property, and is []"]),
    ],
)
def test_only_additions_pass(now, expected):
    assert list(breaches({"f": ["a", "b=1"], "g": "property"}, now)) == expected


def test_a_tagged_union_may_gain_a_member_and_lose_none():
    def body(*tags):
        mapping = {tag: f"#/{tag}" for tag in tags}
        members = [{"$ref": to} for to in mapping.values()]
        return {"schema": {"discriminator": {"mapping": mapping}, "oneOf": members}}

    assert still_holds(body("a", "c"), body("a", "b", "c"))
    assert not still_holds(body("a", "c"), body("a", "b"))


def test_the_command_runs_as_the_module_that_login_units_name():
    assert run_module("scheduler.cli", "--help").startswith("Usage: dagbeat ")
