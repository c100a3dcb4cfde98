"""Each attempt sees what a fresh import of its file would give, and is warm where that is safe."""

import gzip
import json
import os
import random
import sqlite3
import time
from contextlib import closing
from datetime import UTC, datetime

import psutil
import pytest

from dag_parser.runtime.fork_safety.clock_reads import find_clock_read
from tests.scheduler.executors.supervisor.test_warm_processes import IMPORTER, StillClock

# What the top level makes, what each attempt returns, and its right value. None: a new one.
FRESH = {
    "file": ("SOURCE = open(DATA)", "SOURCE.read()", "abc"),
    "descriptor": ("FD = os.open(DATA, os.O_RDONLY)", "os.read(FD, 9).decode()", "abc"),
    "pipe": ("R, W = os.pipe(); os.write(W, b'ab')", "os.read(R, 1).decode()", "a"),
    "entries": ("ENTRIES = os.scandir(HERE + '/inbox')", "[e.name for e in ENTRIES]", ["a"]),
    "mapping": ("import mmap; M = mmap.mmap(-1, 1)", "[M[0], M.write(b'x')]", [0, 1]),
    "lock": ("import multiprocessing as m; L = m.Lock()", "L.acquire(False)", True),
    "buffer": (
        "OUT = open(HERE + '/out', 'w'); OUT.write('head ')",
        "[OUT.write('row'), OUT.close(), open(OUT.name).read()][2]",
        "head row",
    ),
    "folder": (
        "os.makedirs(HERE + '/work', exist_ok=True)",
        "str(os.rmdir(HERE + '/work'))",
        "None",
    ),
    "seed": ("import random; random.seed(42)", "random.random()", random.Random(42).random()),
    "numpy seed": ("import numpy; numpy.random.seed(1)", "int(numpy.random.randint(99))", 37),
    "generator": ("import random\nclass C: rng = random.Random()", "C.rng.random()", None),
    "numpy generator": ("import numpy; R = numpy.random.default_rng()", "R.random()", None),
    "numpy draw": ("import numpy; X = numpy.random.rand()", "X", None),
    "draw": ("from random import random; X = random()", "X", None),
    "choice": ("from random import randrange; X = randrange(2**60)", "X", None),
    "helper": ("import helper", "helper.TOKEN", None),
    "uuid": ("import uuid; X = uuid.uuid4().hex", "X", None),
    "temporary": ("import tempfile; X = tempfile.mkdtemp(dir=HERE)", "X", None),
    "pid": ("X = os.getpid()", "X == os.getpid()", True),
    "clock": ("X = time.time_ns()", "X", None),
    "program": ("X = os.popen('echo $$').read()", "X", None),
    "thread": (
        "from concurrent.futures import ThreadPoolExecutor as Pool\n"
        "with Pool() as pool: X = pool.submit(os.urandom, 9).result().hex()",
        "X",
        None,
    ),
}


@pytest.fixture
def driver(make_driver, tmp_path):
    (tmp_path / "inbox").mkdir()
    (tmp_path / "inbox/a").write_text("abc")
    clock = StillClock()
    clock.instant = datetime(2026, 1, 1, tzinfo=UTC)
    return make_driver(clock=clock)


def code_of(driver, top, value):
    here = driver.folder.parent
    top = f"HERE = '{here}'; DATA = HERE + '/inbox/a'\n{IMPORTER}{top}"
    helper = b"import secrets\nTOKEN = secrets.token_hex()"
    return driver.code(f"return {value}", top, {"helper.py": helper})


def settle(path):
    """Waits until a second change would get another stamp."""
    while time.time() - os.stat(path).st_ctime < 0.02:
        time.sleep(0.005)


def test_no_attempt_inherits_from_another(driver):
    wrong = {}
    for name, (top, value, right) in FRESH.items():
        code = code_of(driver, top, value)
        got = [driver.value(code), driver.value(code)]
        if got[0] == got[1] if right is None else got != [right, right]:
            wrong[name] = got
    assert wrong == {}


def test_what_attempts_write_to_a_top_level_file_is_kept(driver, tmp_path):
    top = "import gzip\nFILES = open(HERE + '/out', 'a'), gzip.open(HERE + '/out.gz', 'at')"
    code = code_of(driver, top, "[file.write('row ') for file in FILES]")
    assert driver.value(code) == driver.value(code) == [4, 4]
    assert (tmp_path / "out").read_text() == "row row "
    assert gzip.decompress((tmp_path / "out.gz").read_bytes()) == b"row row "


def test_exit_handlers_run_once_for_each_import(driver, tmp_path):
    (library := tmp_path / "site-packages").mkdir()
    (library / "shared.py").write_text("import atexit; atexit.register(print, 'of the library')")
    imports = f"sys.path.append('{library}')\nimport atexit, shared, tempfile\n"
    in_task = "atexit.register(print, 'of the task') and 1"
    warm = code_of(driver, imports, in_task)
    for _ in range(2):
        driver.result(token := driver.start(driver.reserve(warm)))
        assert driver.log(token) == "of the task\n"

    top = "import atexit\nprint('open', file=(LOG := open(HERE + '/log', 'a')))\n"
    top += "atexit.register(lambda: print('close', file=LOG, flush=True))"
    driver.value(code_of(driver, top, "1"))
    assert (tmp_path / "log").read_text() == "open\nclose\n" * 2  # the warm process's try too
    top = "import atexit; atexit.register(os.mkdir, HERE + '/made')"
    assert driver.value(code_of(driver, top, "os.rmdir(HERE + '/made') or 1")) == 1
    assert (tmp_path / "made").exists()


def test_a_query_through_a_compiled_driver_is_made_again(driver, cluster):
    url = cluster.url("postgres")
    top = f"import psycopg\nwith psycopg.connect({url!r}) as c: X = c.info.backend_pid"
    driver.folder = driver.folder.parent / "site-packages/dags"  # its code is no library for that
    code = code_of(driver, top, "X")
    assert driver.value(code) != driver.value(code)


def test_a_file_that_takes_nothing_changing_stays_warm(driver, tmp_path, monkeypatch):
    library = tmp_path / "site-packages"
    library.mkdir()
    (library / "faking.py").write_text(
        "import random, uuid, sqlite3\nID, LOG = uuid.uuid4(), open(__file__)\nrandom.random()\n"
        "rng = random.Random()\nfixed = random.Random(7)"
    )
    top = f"""
sys.path.append('{library}')
import datetime, faking, logging, numpy.random, pandas, pathlib, pickle, random, shutil, tempfile
from os import stat
logging.warning("loading %s", pathlib.Path(__file__).resolve().parent)
TEXT, NAMES, TMP = open(DATA).read(), os.listdir(HERE + "/inbox"), tempfile.gettempdir()
os.makedirs(HERE + "/inbox", exist_ok=True)
DAY = datetime.date.today()
default_args = {{"start_date": datetime.datetime.now()}}
assert shutil.rmtree.avoids_symlink_attacks and stat in os.supports_fd
"""
    value = """[importer, faking.fixed.random(), stat is os.stat, pickle.loads(pickle.dumps(open))
        is open, faking.rng.random(), random.random(), numpy.random.rand(), time.time()]"""
    settle(tmp_path / "inbox/a")
    code = code_of(driver, top, f"({value})")
    first, second = driver.value(code), driver.value(code)
    assert [a == b for a, b in zip(first, second, strict=True)] == [True] * 4 + [False] * 4
    assert first[2:4] == [True, True]


@pytest.mark.parametrize("reserved", [False, True])
def test_an_attempt_sees_what_has_changed_since_the_warm_import(driver, tmp_path, reserved):
    def add_row():
        with closing(sqlite3.connect(tmp_path / "db", isolation_level=None)) as database:
            database.execute("create table t(n)")

    count = "import sqlite3; c = sqlite3.connect(HERE + '/db')\n"
    count += "X = c.execute('select count(*) from sqlite_master').fetchone()[0]; c.close()"
    cases = [
        ("X = open(DATA).read()", lambda: (tmp_path / "inbox/a").write_text("xyz"), "abc", "xyz"),
        ("X = len(os.listdir(HERE + '/inbox'))", (tmp_path / "inbox/b").touch, 1, 2),
        ("X = os.path.exists(HERE + '/flag')", (tmp_path / "flag").touch, False, True),
        (count, add_row, 0, 1),
    ]
    for top, change, before, after in cases:
        settle(tmp_path / "inbox/a")
        top += "\nos.environ['IMPORTS'] = os.environ.get('IMPORTS', '') + '+'"
        code = code_of(driver, top, "print('ran') or [X, os.environ['IMPORTS'], os.getpid()]")
        assert driver.value(code)[0] == before
        if reserved:
            driver.process(token := driver.reserve(code))
        change()
        if not reserved:
            token = driver.reserve(code)
        result = driver.result(driver.start(token))
        right = [after, "+", driver.process(token).pid]
        assert (json.loads(result.xcoms["return_value"]), driver.log(token)) == (right, "ran\n")
        assert driver.value(code)[0] == after


def test_the_libraries_of_a_file_that_is_imported_afresh_stay_loaded(
    make_driver, tmp_path, monkeypatch, caplog
):
    (library := tmp_path / "site-packages").mkdir()
    for name in ("early", "late"):
        (library / f"{name}.py").write_text("import os; PID, MODE = os.getpid(), os.getenv('MODE')")
    monkeypatch.setenv("PYTHONPATH", str(library))
    caplog.set_level("INFO", "dagbeat")
    driver = make_driver()
    top = "import early\nos.environ['MODE'] = 'set'\nimport late\nX = os.urandom(9)"
    token = driver.reserve(driver.code("return [early.PID, late.MODE]", top, libraries=["early"]))
    template = psutil.Process(driver.process(token).pid).ppid()
    result = driver.result(driver.start(token))
    assert json.loads(result.xcoms["return_value"]) == [template, "set"]
    assert "imports dag.py afresh" in caplog.text and "dag.py:7 uses random numbers" in caplog.text


@pytest.mark.parametrize(
    ("source", "reads"),
    [
        ("X = datetime.now().strftime('%H%M%S')", True),
        ("def f(at=datetime.utcnow()): pass", True),
        ("from time import time as clock\nX = clock()", True),
        ("def a(): return b()\ndef b(): return pendulum.now('UTC')\nX = a()", True),
        ("class A:\n def __init__(s): s.t = time.time()\nclass B(A): pass\nB()", True),
        ("@dag(schedule=None)\ndef d(): Op(x=f'{datetime.today():%Y%S}')", True),
        ("Op(op_kwargs={'start_date': datetime.now()})", True),
        ("stamp = lambda: time.strftime('%T')\nX = stamp()", True),
        ("clock = time.time\nX = clock ()", True),
        ("X = pandas.Timestamp('now')", True),
        ("class A: at: datetime = field(default_factory=datetime.now)\nA()", True),
        ("class A:\n @property\n def at(s): return time.time()\nX = A().at", True),
        ("X = list(map(lambda name: name + str(time.time()), 'ab'))", True),
        ("extract(start_date=datetime.now())", True),
        ("op_args = {'start_date': now()}", True),
        ("AT = now()\nDAG(start_date=AT)\ndef work(): return AT", True),
        ("AT = now() - day\nSHARED: dict = {'start_date': AT}\nDAG(default_args=SHARED)", False),
        ("X = datetime.combine(datetime.today(), datetime.min.time())", False),
        ("X = now().replace(second=0, microsecond=0), now().format('YYYY-MM-DD')", False),
        ("class A: at: datetime = field(default_factory=datetime.now)", False),
        ("X = [datetime.now().strftime('%Y-%m-%d'), date.today(), now().year, time(9)]", False),
        ("DAG(start_date=datetime.now() - day, default_args={'start_date': now()})", False),
        ("@dag\ndef d():\n @task.python(x=1)\n def t(): time.time()\n t()\nd()", False),
        ("def f(): time.time()\nOp(f, lambda: now())\nif __name__ == '__main__': f()", False),
        ("class A(Op):\n def execute(s): datetime.now()\nA()", False),
    ],
)
def test_which_code_reads_the_clock_as_it_is_imported(tmp_path, source, reads):
    (tmp_path / "dag.py").write_text(source)
    assert bool(find_clock_read([str(tmp_path / "dag.py")])) is reads
