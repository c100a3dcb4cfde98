"""Libraries are imported once for many DAGs, and no task can tell."""

import os
import signal
import sys
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import psutil
import pytest
from msgspec import json
from msgspec.structs import replace

from dag_parser.runtime.fork_safety.inherited_libraries import UNSETTLED, stamp
from dag_parser.spec.code import LAYOUT_FILE, DiskLayout, Libraries
from scheduler.executors.supervisor import library_layers
from scheduler.executors.supervisor.children import Timeouts
from scheduler.settings import ProcessSettings
from tests.support.folders import write

COLD = "\nX = os.urandom(1)"  # each attempt of such a file imports it


@pytest.fixture
def install(tmp_path, monkeypatch, caplog):
    """Writes libraries, each of which notes the process that imported it."""
    caplog.set_level("INFO", "dagbeat")
    monkeypatch.setenv("PYTHONPATH", str(site := tmp_path / "site-packages"))
    (site / "__pycache__").mkdir(parents=True)  # or making it would count as an installation

    def install(**sources):
        write(
            site, {f"{n}.py": f"import os, sys\nPID = os.getpid()\n{s}" for n, s in sources.items()}
        )
        while UNSETTLED in (stamp(str(each), settled=True) for each in (site, *site.iterdir())):
            os.sched_yield()

    return install


def code_of(driver, names, value, more="", **options):
    top = "".join(f"import {name}\n" for name in names.split()) + more
    return driver.code(f"return {value}", top, libraries=names.split(), **options)


def importers(driver, names, more=""):
    pids = ", ".join(f"{name}.PID" for name in names.split())
    return driver.value(code_of(driver, names, f"[{pids}]", more))


def test_files_share_the_imports_with_which_they_begin(install, make_driver, caplog):
    install(a="", b="import json; json.JSONEncoder.item_separator = ';'", c="")
    driver = make_driver()
    first = importers(driver, "a b")
    assert importers(driver, "a b") == importers(driver, "a b", COLD) == first
    assert "Libraries shared by the files that begin with them: a, b." in caplog.text
    a, c = importers(driver, "a c")
    assert importers(driver, "a") == [a] != [c]
    assert not {*importers(driver, "b a")} & {*first, a}

    seen = "['b' in sys.modules, json.JSONEncoder().encode([1, 2])]"
    for names in ("", "a", "a c"):
        assert driver.value(code_of(driver, names, seen, "import json")) == [False, "[1, 2]"]
    own = replace(code_of(driver, "a b", "a.PID"), python=sys.executable)
    assert driver.value(own) == driver.value(replace(own, version_id=0)) != first[0]


UNSHAREABLE = {
    "leaves a thread running": "import threading, time\n"
    "threading.Thread(target=time.sleep, args=[99], daemon=True).start()",
    "leaves a socket or a pipe open": "import socket; ends = socket.socketpair()",
    "uses the network": "import socket; socket.getaddrinfo('127.0.0.1', 1)",
    "starts a process": "os.system('true')",
    "writes to": "open(os.environ['OUTSIDE'], 'a').write('x')",
    "changes sys.path": "sys.path.append('/nowhere')",
    "reads the clock": "import datetime; AT = datetime.datetime.now().isoformat()",
    "AT is another value": "import time; AT = time.time()",
    "ID is another value": "import uuid; ID = uuid.uuid4()",
    "seeds the generator": "import random; random.seed(1)",
    "replaces json.dumps": "import json; json.dumps = lambda *a, f=json.dumps, **k: f(*a, **k)",
    "reads the dialect": "from airflow.configuration import conf\n"
    "conf.get('scheduler', 'catchup_by_default')",
    "a run may have its own copy": "os.path.exists(os.environ['INSIDE'])",
}


def test_a_library_that_a_fork_would_not_repeat_is_left_out(
    install, make_driver, caplog, tmp_path, tmp_path_factory, monkeypatch
):
    monkeypatch.setenv("OUTSIDE", str(tmp_path_factory.mktemp("outside") / "file"))
    monkeypatch.setenv("INSIDE", str(tmp_path / "settings.yaml"))
    fine = "from datetime import datetime\nnow, text = datetime.now, datetime.now.__doc__"
    install(fine=fine, **{f"lib{n}": source for n, source in enumerate(UNSHAREABLE.values())})
    driver, shared = make_driver(), set()
    for n, reason in enumerate(UNSHAREABLE):
        code = code_of(driver, f"fine lib{n}", f"[fine.PID, lib{n}.PID == os.getpid()]", COLD)
        pid, is_own = driver.value(code)
        shared.add(pid)
        [line] = (line for line in caplog.messages if line.startswith(f"lib{n} is not shared"))
        assert is_own and reason in line
    assert len(shared) == 1


def test_names_from_a_star_and_exit_handlers_are_as_without_a_layer(install, make_driver, tmp_path):
    done = tmp_path / "done"
    install(
        base=f"import atexit; MODE = 'a'; atexit.register(os.mkdir, {str(done)!r})",
        plugin="import base; base.MODE = 'b'",
    )
    driver, top = make_driver(), "from base import *\nimport plugin" + COLD
    code = driver.code("return MODE", top, libraries=("base", "base:*", "plugin"))
    assert driver.value(code) == "a" and done.exists()


def test_a_library_that_fails_does_so_in_the_task(install, make_driver, caplog):
    install(
        raising="raise ValueError('broken')",
        exiting="os._exit(3)",
        hanging="import time; time.sleep(99)",
        forkless="os.register_at_fork(after_in_child=lambda: os._exit(1))",
        sticking="import time; os.register_at_fork(after_in_child=lambda: time.sleep(99))",
    )
    driver = make_driver()
    assert "ValueError: broken" in driver.run(code_of(driver, "raising", "1")).error
    assert "status 3" in driver.run(code_of(driver, "exiting", "1")).error
    assert driver.value(code_of(driver, "forkless", "1")) == 1
    driver.executor._children.timeouts = Timeouts(load=1)
    assert "took more than 1 s" in driver.run(code_of(driver, "hanging", "1")).error
    driver.executor._children.timeouts = Timeouts(load=2)
    driver.process(driver.reserve(code_of(driver, "sticking", "1", COLD)))
    assert caplog.text.count("a fork does not survive it") == 2
    for reason in ("raises ValueError", "ends the process", "takes more than 1 s"):
        assert reason in caplog.text


def test_a_layer_is_replaced_when_its_import_would_differ(install, make_driver, tmp_path):
    install(lib="from airflow.configuration import conf\nV = conf.get('a', 'b', fallback='none')")
    now = [datetime(2026, 1, 1, 12, tzinfo=UTC)]
    driver = make_driver(clock=SimpleNamespace(now=lambda: now[0]))

    def seen():
        return driver.value(code_of(driver, "lib", "[lib.V, lib.PID]"))

    first = seen()
    assert seen() == first and first[0] == "none"
    (tmp_path / "airflow.cfg").write_text("[a]\nb = set")
    assert seen()[0] == "set"
    install(lib="V = 'edited in place'")
    driver.until(lambda: seen()[0] == "edited in place")
    pids = [seen()[1]]
    install(another="")
    pids.append(seen()[1])
    now[0] += timedelta(days=1)
    pids.append(seen()[1])
    os.kill(pids[-1], signal.SIGKILL)
    driver.until(lambda: not psutil.pid_exists(pids[-1]))
    pids.append(seen()[1])
    assert len(set(pids)) == 4
    now[0] += timedelta(minutes=1)  # which ends the warm processes
    seen()
    driver.until(lambda: not any(map(psutil.pid_exists, [first[1], *pids[:-1]])))


DATE_READS = (
    "import datetime\ndef day(): return datetime.date.today()\nV = day()",
    "from datetime import datetime\nread = datetime.now\nV = read()",
    "import time; V = time.strftime('%F')",
    "import time, datetime; V = datetime.date.fromtimestamp(time.time())",
    "from airflow.utils.timezone import utcnow; V = utcnow()",
)


def test_a_layer_passes_midnight_unless_a_library_read_the_date(install, make_driver, caplog):
    fine = "from datetime import datetime\ndef now(): return datetime.now()\n"
    readers = {f"reads{n}": source for n, source in enumerate(DATE_READS)}
    install(fine=fine + "datetime.strptime('2020', '%Y')", above="", **readers)
    midnight, seconds = datetime(2026, 1, 2, tzinfo=UTC), [-40]
    driver = make_driver(clock=SimpleNamespace(now=lambda: midnight + timedelta(0, seconds[0])))

    def layers_at(second, *each):
        seconds[0] = second
        return [importers(driver, names, COLD)[-1] for names in each]

    evening = layers_at(-40, "fine")
    assert layers_at(-31, "fine") == evening
    others = *readers, "reads0 above"
    [ahead, *before] = layers_at(-20, "fine", *others)
    assert layers_at(-1, "fine", *others) == [ahead, *before] and [ahead] != evening
    assert caplog.text.count("imported again at midnight") == len(readers)
    [kept, *after] = layers_at(0, "fine", *reversed(others))
    assert kept == ahead and not {*before} & {*after}
    assert layers_at(29, "fine") == [ahead] != layers_at(30, "fine")


def test_a_library_sees_the_runs_own_modules_and_files(install, make_driver):
    install(
        optional="try:\n from extra import V\nexcept ImportError:\n V = None",
        holding="from os import stat, urandom\nfrom io import open\n"
        "read = lambda path: [stat(path).st_size, open(path).read()]\n"
        "draw = lambda: urandom(9).hex()",
    )
    driver = make_driver()
    assert driver.value(code_of(driver, "optional", "[optional.V]")) == [None]
    own = code_of(driver, "optional", "optional.V", files={"extra.py": b"V = 'own'"})
    assert driver.value(own) == "own"

    layout = json.encode(DiskLayout(("a.txt",), {}, {}, str(driver.folder), "", ""))
    files = {"a.txt": b"abc", LAYOUT_FILE: layout}
    top = f"V = holding.read({str(driver.folder / 'a.txt')!r})"
    for more in ("", COLD):
        assert driver.value(code_of(driver, "holding", "V", top + more, files=files)) == [3, "abc"]
    drawing = code_of(driver, "holding", "V", "V = holding.draw()")
    assert driver.value(drawing) != driver.value(drawing)


def test_layers_are_bounded_and_go_when_unused(install, make_driver, monkeypatch):
    monkeypatch.setattr(library_layers, "MAX_LAYERS", 6)
    install(**dict.fromkeys("abcdxyz", ""))
    driver = make_driver()
    for names in ("a", "b", "c", "d", "x y", "x z"):
        importers(driver, names)
    assert importers(driver, "b") == importers(driver, "b")
    assert importers(driver, "c") != importers(driver, "c")  # for which there is no room
    assert importers(driver, "x y")[0] == importers(driver, "x z")[0]

    driver = make_driver(timeouts=Timeouts(idle=0.2))
    [pid] = importers(driver, "a", COLD)
    driver.until(lambda: not psutil.pid_exists(pid))


def test_libraries_are_imported_ahead_unless_sharing_is_off(install, make_driver, caplog):
    install(a="")
    driver = make_driver()
    driver.executor.prepare_tick(Libraries(None, str(driver.folder), ("a",)))
    driver.until(lambda: "Libraries shared" in caplog.text)
    importers(driver, "a")
    assert caplog.text.count("Libraries shared") == 1

    driver = make_driver(settings=ProcessSettings(share_libraries=False))
    assert importers(driver, "a") != importers(driver, "a")


def test_libraries_with_native_threads_compute_in_a_fork(make_driver, caplog):
    caplog.set_level("INFO", "dagbeat")
    before_midnight = datetime(2026, 1, 1, 23, 59, 40, tzinfo=UTC)
    driver = make_driver(clock=SimpleNamespace(now=lambda: before_midnight))
    body = """
        matrix = numpy.ones((400, 400))  # large enough for OpenBLAS to use its threads
        frame = pandas.DataFrame({"k": ["a", "b"] * 100_000, "v": 1})
        frame.to_parquet(out := io.BytesIO())
        table = pyarrow.parquet.read_table(io.BytesIO(out.getvalue()), use_threads=True)
        sums = table.group_by("k").aggregate([("v", "sum")])["v_sum"].to_pylist()
        return [(matrix @ matrix).sum().item(), sums, numpy.random.rand()]
    """
    names = "numpy", "pandas", "pyarrow.parquet"
    top = f"import io, {', '.join(names)}"
    codes = [driver.code(body, top + more, libraries=names) for more in ("", COLD)]
    values = [driver.value(code) for code in codes * 2]
    assert all(value[:2] == [400**3, [100_000] * 2] for value in values)
    assert len({value[2] for value in values}) == 4
    assert "begin with them: numpy, pandas, pyarrow.parquet." in caplog.text
    assert "may read the date" not in caplog.text
