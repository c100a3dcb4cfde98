import py_compile
import subprocess
import sys
import time

import psutil
import pytest

from dag_parser.parsing.discovery.scanning import scan
from dag_parser.parsing.fingerprints import blob_hash
from dag_parser.parsing.parse_files import parse
from dag_parser.parsing.parser.value_requests import ValueSource
from dag_parser.parsing.staleness import StalenessCheck
from tests.support.environments import environment
from tests.support.folders import dag_file, write

# file: (content, line, part of the message)
FAILURES = {
    "syntax.py": ("x = 1\ndef f(:\n", 2, "SyntaxError"),
    "raises.py": ("def f():\n    1 / 0\nf()", 2, "ZeroDivisionError: division by zero."),
    "exits.py": ("import sys\nsys.exit(0)", 2, "sys.exit(0)"),
    "quits.py": ("import os\nos._exit(0)", 2, "ended its process with status 0"),
    "crashes.py": ("import os\n\nos.abort()", 3, "crashed with signal 6"),
    "asks.py": ("input()", 1, "cannot ask for input"),
    "lacks.py": ("import not_installed", 1, "Install it"),
    "calls.py": ("import lib\nlib.fail()", 2, "In lib.py:3: KeyError: 'k'"),
    "imports.py": ("\nimport typo", 2, "In typo.py:1: SyntaxError"),
    "odd_text.py": (r"raise ValueError('a\0\ud800' + 'b' * 99999)", 1, r"a\0\ud800b"),
    "wide.py": ("x = 1".encode("utf-16"), None, "UTF-8"),
    "lists.py": ("[1] >> [2]", 1, "use cross_downstream"),
    "uncalled.py": ("from dag_parser.dynamic import task\ntask(len) >> task(abs)", 2, "a() >> b()"),
    "none.py": (dag_file("n", "schedule='None'"), 3, "None without quotes"),
    "cron.py": (dag_file("c", "schedule='0 0 30 2 *'"), 3, "0 0 30 2 *"),
}
MODULES = {"lib.py": "def fail():\n\n    {}['k']", "typo.py": "def"}
STARTS_A_PROCESS = """
import os, pathlib, subprocess
started = subprocess.Popen(["sleep", "600"])
pathlib.Path(__file__ + ".new").write_text(f"{os.getppid()} {os.getpid()} {started.pid}")
os.rename(__file__ + ".new", __file__ + ".pids")
"""


def parsed(folder, *files, timeout=30):
    return parse(scan(folder), files, "", timeout).records


def until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def gone(pid):
    try:
        return psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.fixture(scope="module")
def failed(tmp_path_factory):
    files = {file: content for file, (content, _, _) in FAILURES.items()}
    return parsed(write(tmp_path_factory.mktemp("dags"), files | MODULES), *files)


@pytest.mark.parametrize("file", FAILURES)
def test_a_failure_names_its_place_and_cause(failed, file):
    error, (_, line, said) = failed[file].error, FAILURES[file]
    assert error.file == file
    assert line in (error.line, None)
    assert said in error.message
    assert len(error.message) < 2_100


def test_hung_files_say_where_they_stood_and_what_they_used(tmp_path):
    files = {
        "spins.py": "import re\nre.match('(a+)+$', 'a' * 99 + 'b')",
        "wäits.py": "\n\nimport slow",
        "slow.py": "import time\ntime.sleep(600)",
    }
    records = parsed(write(tmp_path, files), "spins.py", "wäits.py", timeout=1)
    assert str(records["spins.py"].error).startswith("spins.py:2: Loading did not finish in 1 s.")
    assert str(records["wäits.py"].error).startswith("wäits.py:3: In slow.py:2: Loading did not")
    assert records["wäits.py"].code.keys() == {"wäits.py", "slow.py"}


def test_waiting_files_do_not_hold_up_the_rest(tmp_path):
    waits = "import os, time\nwhile not os.path.exists({!r}): time.sleep(0.05)"
    flag = str(tmp_path / "flag")
    files = {f"a{n}.py": waits.format(flag) for n in range(psutil.cpu_count() + 1)}
    files["z.py"] = f"open({flag!r}, 'w')"
    records = parsed(write(tmp_path, files), *files)
    assert [record.error for record in records.values()] == [None] * len(files)


def test_a_file_is_isolated_and_leaves_nothing_behind(tmp_path, capfd, monkeypatch):
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    noisy = "import sys, lib\nassert 'sqlalchemy' not in sys.modules\nprint('{', flush=True)"
    write(tmp_path, {"a.py": dag_file("a", before=STARTS_A_PROCESS + noisy), "lib.py": ""})
    [dag] = parsed(tmp_path, "a.py")["a.py"].dags
    assert dag.head.dag_id == "a"
    assert capfd.readouterr() == ("", "")
    assert not list(tmp_path.rglob("__pycache__"))
    until(lambda: all(map(gone, (tmp_path / "a.py.pids").read_text().split())))


def test_a_library_that_was_installed_without_bytecode_gets_it(tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    python = environment(tmp_path / "env")
    folder = write(tmp_path / "dags", {"a.py": dag_file("a", before="import flavour")})
    record = parse(scan(folder), ["a.py"], "", 30, python=python).records["a.py"]
    assert record.dags
    assert len(list((tmp_path / "env").rglob("flavour.*.pyc"))) == 1
    assert not [probe for probe in record.probes if probe.path.endswith(".pyc")]


@pytest.mark.parametrize("victim", ["ingest", "parser"])
def test_no_process_outlives_a_kill(tmp_path, victim):
    write(tmp_path, {"a.py": STARTS_A_PROCESS + "started.wait()"})
    script = (
        "import sys, pathlib\nfrom dag_parser.parsing import parse_files\n"
        "from dag_parser.parsing.discovery import scanning\n"
        "parse_files.parse(scanning.scan(pathlib.Path(sys.argv[1])), ['a.py'], '', 600)"
    )
    with subprocess.Popen([sys.executable, "-c", script, tmp_path], stderr=-1) as ingest:
        until((tmp_path / "a.py.pids").exists)
        pids = (tmp_path / "a.py.pids").read_text().split()
        psutil.Process(ingest.pid if victim == "ingest" else int(pids[0])).kill()
        until(lambda: all(map(gone, pids)))
        assert (b"ended with status -9" in ingest.stderr.read()) == (victim == "parser")


def test_the_code_reported_is_the_code_that_ran(tmp_path):
    text = dag_file("a", "schedule=None, description=lib.WORD", "import lib")
    write(tmp_path, {"a.py": text, "lib.py": "WORD = 'compiled'"})
    unchecked = py_compile.PycInvalidationMode.UNCHECKED_HASH
    py_compile.compile(str(tmp_path / "lib.py"), invalidation_mode=unchecked)
    found = scan(tmp_path)
    write(tmp_path, {"a.py": dag_file("edited"), "lib.py": (edited := b"WORD = 'edited'")})
    result = parse(found, ["a.py"], "", 30)
    record = result.records["a.py"]
    assert [(dag.head.dag_id, dag.head.description) for dag in record.dags] == [("a", "edited")]
    assert record.code == {"a.py": blob_hash(text.encode()), "lib.py": blob_hash(edited)}
    assert result.blobs == {blob_hash(edited): edited}


def test_a_record_stands_until_something_it_used_changes(tmp_path):
    # What a DAG file does, and the file whose writing makes that stale.
    uses = {
        "import lib.shared": "dags/lib/shared.py",
        "try: import optional\nexcept ImportError: pass": "dags/optional.py",
        "(here / 'config.yaml').read_text()": "dags/config.yaml",
        "(here.parent / 'outside.yaml').read_text()": "outside.yaml",
        "list((here / 'teams').glob('*.yaml'))": "dags/teams/new.yaml",
        "(here / 'flag').exists()": "dags/flag",
        "(here / 'log').write_text('x'); (here / 'log').read_text()": None,
        "import importlib.metadata as m; m.entry_points()": None,
    }
    here = "import pathlib\nhere = pathlib.Path(__file__).resolve().parent\n"
    files = {f"d{n}.py": dag_file(f"d{n}", before=here + use) for n, use in enumerate(uses)}
    inputs = ["lib/shared.py", "config.yaml", "../outside.yaml", "teams/old.yaml"]
    folder = write(tmp_path / "dags", files | dict.fromkeys(inputs, ""))
    records = parsed(folder, *files)

    def stale():
        present = StalenessCheck(scan(folder), "", ValueSource())
        return {file for file, record in records.items() if not present.matches(record)}

    write(folder, {"other.py": "", "rows.csv": "", "log": "y", "config.yaml": ""})
    expected = set()
    assert stale() == expected
    for file, path in zip(files, uses.values(), strict=True):
        assert records[file].error is None
        if path:
            write(tmp_path, {path: "# new"})
            expected.add(file)
            assert stale() == expected


def test_a_file_whose_modules_are_too_large_together_fails(tmp_path):
    write(tmp_path, {"big.py": "import m0, m1, m2, m3, m4"})
    write(tmp_path, {f"m{n}.py": "#" * (13 * 2**20 + n) for n in range(5)})
    error = parsed(tmp_path, "big.py")["big.py"].error
    assert "m4.py brings the modules of one DAG file to more than 64 MiB" in error.message
