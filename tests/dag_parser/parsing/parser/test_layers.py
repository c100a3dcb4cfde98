"""Files that begin with the same imports are parsed by one layer, with the same results."""

import sys
from collections import Counter

import pytest
from msgspec.structs import replace

from dag_parser.parsing.discovery.scanning import scan
from dag_parser.parsing.parse_files import parse
from dag_parser.parsing.parser import leading_imports
from dag_parser.parsing.parser.messages import Job
from tests.support.folders import write

LOCAL = {
    "only_imports.py": "'Doc'\nimport numpy\nLIMIT = 2 * 3\ndef f(a=1): g()",
    "sets.py": "import numpy, os\nos.environ['A'] = '1'\nimport pyarrow",
    "package/__init__.py": "from .inner import x",
    "package/inner.py": "import numpy\nx = 1",
    "plain/part.py": "import pyarrow",
    "pandas.py": "import pyarrow",  # which the installed one hides
}


@pytest.mark.parametrize(
    ("source", "libraries", "unshared"),
    [
        ("import os, pendulum\nfrom airflow.sdk import DAG\nDAG('d')", "", None),
        ("'Doc'\nimport os, pandas as pd\nimport numpy.linalg\nf()", "pandas numpy.linalg", None),
        ("from numpy import a, b as c\nimport numpy", "numpy numpy:a numpy:b", None),
        ("import numpy\nos.environ['A'] = '1'\nimport pandas", "numpy", "pandas: line 2 of d.py"),
        ("import sys\nsys.path.insert(0, 'x')\nimport pandas", "", "pandas: line 2 of d.py"),
        ("import json\njson.dumps = str\nimport pandas", "", "pandas: line 2 of d.py"),
        ("def f():\n import pandas\nf()", "", "pandas: line 3 of d.py"),
        ("import numpy\nA = os.environ['A']\nimport pandas", "numpy", "pandas: line 2 of d.py"),
        ("import numpy\ndef f(a=numpy.A): ...\nimport pandas", "numpy", "pandas: line 2 of d.py"),
        ("import numpy\ndef f(*, a: numpy.A, b=B): ...\nimport pandas", "numpy pandas", None),
        ("if TYPE_CHECKING:\n import numpy\nimport pandas", "pandas", None),
        ("try:\n import numpy\nexcept ImportError:\n numpy = None", "numpy", None),
        ("try:\n import os.x, numpy\nexcept ImportError:\n pass", "", "numpy: line 1 of d.py"),
        ("try:\n import os\nexcept ImportError:\n import numpy", "", "numpy: line 1 of d.py"),
        ("import only_imports, pandas", "numpy pandas", None),
        ("import sets, pandas", "numpy", "pandas, pyarrow: line 2 of sets.py"),
        ("import package\nfrom plain import part\nimport pandas", "numpy pyarrow pandas", None),
        ("import absent, pandas", "", "pandas: line 1 of d.py imports absent first"),
        ("'Doc'\rimport os\rimport numpy\rf()\rimport pandas", "numpy", "pandas: line 4 of d.py"),
        ("import os\r\nfrom numpy import a\r\n", "numpy numpy:a", None),
        ("\ufeffimport numpy", "numpy", None),
        ("import os; import numpy; import sys", "numpy", None),
        ("import os, \\\r\n  numpy", "numpy", None),
        ("try: import numpy\nexcept ImportError: pass", "numpy", None),
        ("import pandas\n(", "", "pandas: a module cannot be parsed"),
    ],
)
def test_which_imports_lead(tmp_path, source, libraries, unshared):
    job = leading_imports.with_libraries(Job("d.py", source.encode()), str(write(tmp_path, LOCAL)))
    assert job.libraries == tuple(libraries.split())
    assert (job.unshared and job.unshared[: len(unshared or "?")]) == unshared


LIBRARIES = {
    "base": "VALUE = os.environ.get('MODE'), os.getcwd(), sys.argv[1:]",
    "more": "from importlib import metadata; VALUE = [*metadata.distributions(name='none')]",
    "patching": "import json; json.JSONEncoder.item_separator = ';'; VALUE = 1",
    "threaded": "import threading, time\n"
    "threading.Thread(target=time.sleep, args=[99], daemon=True).start()\n"
    "VALUE = 1",
    "failing": "raise ValueError('broken')",
    "exiting": "os._exit(3)",
    "logging_it": "import logging; logging.error('bad'); VALUE = 1",
    "optional": "try:\n from extra import VALUE\nexcept ImportError:\n VALUE = None",
    "reading": "VALUE = open(os.environ['DATA']).read()",
    "dialect": "from airflow.configuration import conf\n"
    "VALUE = conf.get('scheduler', 'catchup_by_default')",
}
FILES = {
    "base": "import base as it",
    "more": "import base\nimport more as it",
    "mode": "import os\nos.environ['MODE'] = 'set'\nimport base as it",
    "patching": "import patching as it",
    "threaded": "import base\nimport threaded as it",
    "failing": "import base\nimport failing as it",
    "exiting": "import exiting as it",
    "logging_it": "import logging_it as it",
    "optional": "import optional as it",
    "sub/optional": "import optional as it",
    "reading": "import reading as it",
    "two": "import dialect as it\nimport airflow.models",
    "three": "import dialect as it\nimport airflow.sdk",
}
REST = """
import json, sys, threading
from airflow import DAG
loaded = sorted(sys.modules.keys() & {libraries})
DAG({name!r}, repr([it.VALUE, loaded, json.JSONEncoder().encode([1, 2]), threading.active_count()]))
"""


@pytest.fixture
def site(tmp_path, monkeypatch):
    """Installs libraries, and returns a function that counts their imports since its last call."""
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site-packages"))
    log = tmp_path / "imports"
    count = f"import os, posix, sys\nposix.write(n := posix.open({str(log)!r}, os.O_APPEND | 1), "
    count += "__name__.encode() + b' '); posix.close(n)\n"

    def install(libraries):
        write(tmp_path / "site-packages", {f"{n}.py": count + s for n, s in libraries.items()})
        log.touch()

        def imports():
            counted = Counter(log.read_text().split())
            log.write_text("")
            return counted

        return imports

    return install


def test_a_layer_changes_no_result(tmp_path, site, monkeypatch):
    imports = site(LIBRARIES)
    monkeypatch.setenv("DATA", str(write(tmp_path, {"data": "abc"}) / "data"))
    files = {
        f"{name}{n}.py": top + REST.format(name=f"d{len(name)}", libraries={*LIBRARIES})
        for name, top in FILES.items()
        for n in (1, 2)
    }
    folder = write(tmp_path / "project/dags", files | {"sub/extra.py": "VALUE = 'beside'"})

    shared = parse(scan(folder), files, "", 30, python=sys.executable).records
    counts = imports()
    alone = parse(scan(folder), files, "", 30, python=sys.executable, share_libraries=False).records
    for name in files:
        assert replace(shared[name], probes=()) == replace(alone[name], probes=()), name
        assert shared[name].same_inputs(alone[name]), name
    assert imports()["base"] == 10
    assert (counts["base"], counts["more"], counts["patching"], counts["reading"]) == (3, 1, 1, 1)
    assert (counts["threaded"], counts["optional"], counts["dialect"]) == (3, 3, 5)

    assert shared["more1.py"].dags[0].head.libraries == ("base", "more")
    assert "'beside'" in shared["sub/optional1.py"].dags[0].head.description
    assert (shared["failing1.py"].error.line, shared["logging_it1.py"].logged.line) == (2, 1)
    # The file is parsed again once the module that the library looked for is there.
    assert str(folder / "extra") in [probe.path for probe in shared["optional1.py"].probes]


def test_a_library_that_hangs_fails_only_its_own_files(tmp_path, site):
    site({"fine": "", "hanging": "import time; time.sleep(99)"})
    files = {f"{name}{n}.py": f"import fine, {name}" for name in ("os", "hanging") for n in (1, 2)}
    records = parse(scan(write(tmp_path / "dags", files)), files, "", 1).records
    errors = {name: record.error and record.error.line for name, record in records.items()}
    assert errors == {"os1.py": None, "os2.py": None, "hanging1.py": 1, "hanging2.py": 1}
