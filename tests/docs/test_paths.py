"""The source files, folders and modules that the pages name exist."""

import re

import pytest

from tests.docs.manual import PAGES, ROOT, code, spans

TOP_FOLDERS = ("dag_parser", "scheduler", "migrations", "tests", "docs")
# In these, every path is one of the source's. Other pages also name a user's own files.
ABOUT_THE_SOURCE = [ROOT / "docs/architecture.md", ROOT / "docs/contributing.md"]


def missing_paths(text):
    paths = re.findall(rf"(?<![\w/.-])(?:{'|'.join(TOP_FOLDERS)})/[\w./-]*", text)
    return [path for path in paths if not (ROOT / path).exists()]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_source_paths_exist(page):
    assert missing_paths(code(page)) == []


def test_a_wrong_path_would_be_found():
    text = "scheduler/loop/ scheduler/gone.py pytest tests/gone/ /var/scheduler/log"
    assert missing_paths(text) == ["scheduler/gone.py", "tests/gone/"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_modules_that_are_run_exist(page):
    names = re.findall(rf"-m ((?:{'|'.join(TOP_FOLDERS)})\.[\w.]+)", code(page))
    paths = [ROOT / name.replace(".", "/") for name in names]
    assert [p for p in paths if not (p.is_dir() or p.with_suffix(".py").exists())] == []


@pytest.mark.parametrize("page", ABOUT_THE_SOURCE, ids=lambda page: page.name)
def test_shortened_paths_are_parts_of_source_paths(page):
    known = [f"/{p.relative_to(ROOT)}" for top in TOP_FOLDERS for p in (ROOT / top).rglob("*.py")]
    named = [span for span in spans(page) if re.fullmatch(r"\w[\w/]*(\.py|/)", span)]
    assert named
    assert [name for name in named if not any(f"/{name}" in path for path in known)] == []
