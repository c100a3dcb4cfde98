"""The package as users get it, in a new virtual environment far from the checkout."""

import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from pathspec import GitIgnoreSpec

from tests.support.commands import EXAMPLES, Dagbeat
from tests.support.containers import Image, stages

pytestmark = pytest.mark.install

CHECKOUT = Path(__file__).parents[1]


def run(*command, cwd):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def wheel(source):
    run(sys.executable, "-m", "build", cwd=source)  # by way of the sdist, which tests that too
    return next(source.glob("dist/*.whl"))


def git_url(source):
    settings = "-c", "user.name=test", "-c", "user.email=test@localhost", "-c", "commit.gpgsign=no"
    for step in (["init"], ["add", "."], ["commit", "-m", "Everything"]):
        run("git", *settings, *step, cwd=source)
    return f"git+{source.as_uri()}"


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    """One environment for both forms, so that the dependencies are installed once."""
    folder = tmp_path_factory.mktemp("install")
    run(sys.executable, "-m", "venv", "--without-pip", "venv", cwd=folder)
    return folder


@pytest.fixture(scope="module", params=[wheel, git_url])
def program(request, root):
    # A copy, so that uncommitted changes are tested, and so that it can be gone when dagbeat runs.
    left_out = shutil.ignore_patterns(".*", "__pycache__", "dist")
    source = shutil.copytree(CHECKOUT, root / "source", ignore=left_out)
    pip = sys.executable, "-m", "pip", "--python", "venv/bin/python"
    pinned = "--constraint", CHECKOUT / "constraints.txt"
    run(*pip, "install", "--no-compile", *pinned, request.param(source), cwd=root)
    shutil.rmtree(source)
    yield root / "venv/bin/dagbeat"
    run(*pip, "uninstall", "--yes", "dagbeat", cwd=root)


def test_the_examples_run(program, engine_name, empty_url, tmp_path):
    shutil.copytree(EXAMPLES, tmp_path / "dags")
    url = empty_url if engine_name == "postgres" else None
    with Dagbeat(tmp_path, url, now="2026-01-02 12:00", program=[program]) as dagbeat:
        dagbeat.environment["PYTHONPATH"] = None
        assert len(dagbeat.run("ingest", "--json").json["dags"]) == 9
        dagbeat.run("serve", "--until-idle")
        dagbeat.run("backfill", "month_end_close", "--from", "2025-11-01", "--to", "2025-12-31")
        runs = dagbeat.run("runs", "list", "--json").json
    assert {(run["dag_id"], run["run_type"], run["state"]) for run in runs} == {
        ("daily_load", "scheduled", "success"),
        ("new_york_morning", "scheduled", "success"),
        ("revenue_report", "dataset", "success"),
        ("month_end_close", "backfill", "success"),
    }


def test_the_dockerfile_installs_from_what_it_copies(root, tmp_path):
    """It comes last, since it adds the extras to the environment that the others share."""
    build, source = stages()[0], tmp_path / "src"
    source.mkdir()
    ignored = GitIgnoreSpec.from_lines((CHECKOUT / ".dockerignore").read_text().splitlines())
    assert all(map(ignored.match_file, (".env", ".dagbeat", "dags")))
    for *names, target in map(shlex.split, build["COPY"]):
        for name in names:
            assert not ignored.match_file(name)
            copy = shutil.copytree if (CHECKOUT / name).is_dir() else shutil.copy
            copy(CHECKOUT / name, source / target)
    create, (pip, *arguments) = map(shlex.split, build["RUN"])
    assert pip == f"{create[-1]}/bin/pip" and f"{create[-1]}/bin" in Image().environment["PATH"]
    python = root / "venv/bin/python"
    run(sys.executable, "-m", "pip", "--python", python, *arguments, "--no-compile", cwd=source)
    shutil.rmtree(source)
    run(python, "-c", "import authlib, celery, redis", cwd=tmp_path)
    shutil.copytree(EXAMPLES, tmp_path / "dags")
    run(root / "venv/bin" / Image().entrypoint[-1], "ingest", cwd=tmp_path)
