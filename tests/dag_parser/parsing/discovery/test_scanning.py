import os
import random
import subprocess

import pytest

from dag_parser.parsing.discovery.candidates import candidates
from dag_parser.parsing.discovery.scanning import scan
from dag_parser.spec.errors import DefinitionError
from dag_parser.spec.limits import MAX_CODE_FILE_BYTES
from tests.support.folders import write

FILES = ["a.py", "a_old.py", "latest.py", "test_a.py", "lib/b.py", "lib/keep.py", "x/lib/c.py"]
LIB = {"lib/b.py", "lib/keep.py", "x/lib/c.py"}


def test_only_code_and_templates_outside_tool_folders_are_read(tmp_path):
    kept = ["a.py", "sql/q.sql", "sql/UPPER.SQL", "deep/er/t.j2"]
    skipped = ["rows.csv", ".#a.py", ".git/a.py", "__pycache__/a.py", "node_modules/a.py"]
    write(tmp_path, dict.fromkeys([*kept, *skipped, "env/pyvenv.cfg", "env/a.py"], "dag"))
    os.mkfifo(tmp_path / "pipe.py")
    assert scan(tmp_path).manifest.keys() == {*kept}


@pytest.mark.parametrize(
    ("name", "text", "ignored"),
    [
        (".dagbeatignore", "lib/\n", LIB),
        (".dagbeatignore", "\ufeff /lib/* \r\n# note\r\n!lib/keep.py\r\n", {"lib/b.py"}),
        (".dagbeatignore", "lib/**\n!lib/keep.py", {"lib/b.py"}),
        (".dagbeatignore", "*\n!*/\n!*.py\na.py", {"a.py"}),
        ("x/.dagbeatignore", "/lib", {"x/lib/c.py"}),
        (".airflowignore", "test_*\n*_old.py", {"test_a.py", "a_old.py"}),
        (".airflowignore", "**/b.py\ntest", {"lib/b.py"}),
        (".airflowignore", r".*_old\.py  # gone", {"a_old.py"}),
        (".airflowignore", "lib/.*", LIB),
        (".airflowignore", "test_.*", {"test_a.py"}),
        (".airflowignore", "^lib$\ntest", {"lib/b.py", "lib/keep.py", "latest.py", "test_a.py"}),
        (".airflowignore", "lib", LIB),
    ],
)
def test_ignored_files_are_no_candidates_but_stay_in_the_snapshot(tmp_path, name, text, ignored):
    found = scan(write(tmp_path, dict.fromkeys(FILES, "dag") | {name: text}))
    assert candidates(found) == {*FILES} - ignored
    assert (found.manifest.keys(), found.warnings) == ({*FILES}, [])


def test_dag_in_the_middle_of_a_word_makes_no_candidate(tmp_path):
    texts = ["géocodage()", "import mydagfactory", "lib.makeDagNow()", "lib.makedags()", "dag_id"]
    found = scan(write(tmp_path, {f"{number}.py": text for number, text in enumerate(texts)}))
    assert candidates(found) == {"1.py", "2.py", "3.py", "4.py"}


def test_globs_hide_what_git_hides(tmp_path):
    """Each folder has the same files, under another ignore file."""
    parts = ["*", "**", "*.py", "lib", "x", "keep.py", "l?b", "[a-b].py", "[!a]*", "a*", "x/lib"]
    dice = random.Random(1)

    def line():
        body = "/".join(dice.choices(parts, k=dice.choice([1, 1, 2, 3])))
        return dice.choice(["", "", "/", "!", "!", "!/"]) + body + dice.choice(["", "", "/"])

    texts = ["*.py\n!*/\n!/keep.py", "*.py\n!lib", "*\n!x\n!x/*", "lib\n!lib/keep.py"]
    texts += ["\n".join(line() for _ in range(dice.randint(1, 4))) for _ in range(100)]
    for number, text in enumerate(texts):
        ignores = dict.fromkeys([".dagbeatignore", ".gitignore"], text)
        write(tmp_path / str(number), dict.fromkeys([*FILES, "keep.py"], "dag") | ignores)
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    listing = ["git", "ls-files", "--others", "--exclude-per-directory=.gitignore", "*.py"]
    seen_by_git = subprocess.check_output(listing, cwd=tmp_path, text=True).split()
    differing = candidates(scan(tmp_path)) ^ {*seen_by_git}
    assert [(path, texts[int(path.partition("/")[0])]) for path in differing] == []


def test_a_line_that_airflow_2_and_3_read_differently_gets_a_warning(tmp_path):
    found = scan(write(tmp_path, {"common_etl.py": "dag", ".airflowignore": "\ncommon"}))
    [warning] = found.warnings
    assert candidates(found) == set()
    assert str(warning).startswith(".airflowignore:2: 'common' hides common_etl.py")


@pytest.mark.parametrize(
    ("text", "said"), [("ok\n(a", ":2: the pattern"), ("a".encode("utf-16"), "not UTF-8")]
)
def test_an_unreadable_ignore_file_stops_the_scan(tmp_path, text, said):
    with pytest.raises(DefinitionError, match=said):
        scan(write(tmp_path, {".airflowignore": text}))


def test_links_are_followed_once(tmp_path):
    write(tmp_path, {"top/real/a.py": "dag", "away/b.py": "dag", "beside.py": "dag"})
    links = {"top/alias": "real", "top/out": "../away", "top/up": "..", "away/back": "../top"}
    for link, target in (links | {"top/gone.py": "nothing", "top/self": "self"}).items():
        (tmp_path / link).symlink_to(target)
    found = scan(tmp_path / "top")
    assert found.manifest.keys() == {"real/a.py", "alias/a.py", "out/b.py"}
    assert candidates(found) == {"real/a.py", "out/b.py"}
    assert [error.file for error in found.errors] == ["gone.py"]


def test_oversized_code_is_reported_unread(tmp_path):
    for name in ("big.py", "dump.sql"):
        with (tmp_path / name).open("w") as file:
            file.truncate(MAX_CODE_FILE_BYTES + 1)
    found = scan(tmp_path)
    assert [p.file for p in found.errors + found.warnings] == ["big.py", "dump.sql"]
    assert found.manifest == {}


def test_candidates_mention_dags_or_import_what_does(tmp_path):
    wanted = {
        "email.py": "AIRFLOW",
        "wide.py": "dag".encode("utf-16"),
        "direct.py": "from lib.factory import make",
        "listed.py": "from lib import (\n  other,\n  factory,\n)",
        "lib/near.py": "from . import factory",
        "indirect.py": "import os, lib.near as near",
        "broken.py": "from lib import factory\nfactory.make(",
    }
    others = {
        "lib/factory.py": "DAG",
        ".dagbeatignore": "factory.py",
        "script.py": "import email",
        "quoted.py": "'import lib.factory'",
        "namesake.py": "import factory",
    }
    assert candidates(scan(write(tmp_path, wanted | others))) == wanted.keys()
