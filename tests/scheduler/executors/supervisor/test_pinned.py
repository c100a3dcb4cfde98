"""Imports come from the run's snapshot, whatever is on disk by now."""

import shutil
from importlib.util import find_spec
from pathlib import Path

import pytest

from dag_parser.spec.task_requests import ReadFile


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


@pytest.mark.parametrize("top", ["", "import socket; pair = socket.socketpair()"])
def test_modules_come_from_the_snapshot(driver, top):
    write(driver.folder, dict.fromkeys(["used.py", "lib/__init__.py", "lib/late.py"], "V = 'disk'"))
    driver.snapshot = {
        "lib/__init__.py": b"",
        "lib/late.py": b"from .plain.deep import V",
        "lib/plain/deep.py": b"\xef\xbb\xbfV = 'asked'\r\n",
    }
    code = driver.code(
        "import lib.late; return [used.V, lib.late.V, lib.late.__file__]",
        top=f"import used, lib; {top}",
        files={"used.py": b"V = 'held'"},
    )
    assert driver.value(code) == ["held", "asked", str(driver.folder / "lib/late.py")]
    assert ReadFile("used.py") not in [asked.question for asked in driver.asked]
    assert driver.asked[0].token is None and driver.asked[-1].token is not None


def test_a_module_added_since_is_not_found(driver):
    write(driver.folder, {"newer.py": ""})
    assert "No module named 'newer'" in driver.run(driver.code("import newer")).error


def test_tracebacks_show_the_pinned_source(driver):
    write(driver.folder, dict.fromkeys(["dag.py", "late.py"], "edited\n" * 50))
    driver.snapshot = {"late.py": b"raise KeyError('as' + 'pinned')"}
    token = driver.start(driver.reserve(driver.code("import late  # caller")))
    driver.result(token)
    log = driver.log(token)
    assert "'as' + 'pinned'" in log and "# caller" in log and "edited" not in log


def test_what_snapshots_cannot_hold_comes_from_disk(driver):
    write(driver.folder, {"env/pyvenv.cfg": "", "env/lib/installed.py": ""})
    (driver.folder / "native").mkdir()
    extension = next(
        Path(spec.origin)
        for spec in map(find_spec, ["_lsprof", "_bz2", "_ctypes", "msgspec._core"])
        if spec and spec.has_location
    )
    shutil.copy(extension, driver.folder / "native")
    driver.snapshot = {"kit/__init__.py": b""}
    write(driver.folder, {"kit/data.txt": "7"})
    code = driver.code(f"""
        sys.path.append(os.path.dirname(__file__) + "/env/lib")
        import installed, pkgutil, native.{extension.name.partition(".")[0]}
        return pkgutil.get_data("kit", "data.txt").decode()
    """)
    assert driver.value(code) == "7"
