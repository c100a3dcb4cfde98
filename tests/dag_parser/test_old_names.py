"""The import paths of earlier releases. `tests/released/test_surface.py` imports each of them."""

import subprocess
import sys

import dag_parser
from dag_parser.dynamic import PiFlowFail
from dag_parser.runtime.callbacks.exception_records import rebuild_exception
from dag_parser.spec.attempt import ClassName, ExceptionInfo


def test_a_leftover_folder_does_not_hide_an_old_package(tmp_path):
    (tmp_path / "airflow_names" / "__pycache__").mkdir(parents=True)  # as `git pull` leaves it
    program = (
        f"import dag_parser; dag_parser.__path__.append({str(tmp_path)!r})\n"
        "from dag_parser import airflow_compat, airflow_names\n"
        "print(airflow_names.install is airflow_compat.install)"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout == "True\n", done.stderr


def test_the_hook_for_old_names_takes_keywords_as_other_import_hooks_pass_them():
    assert dag_parser._OldNames.find_spec("json", path=None, target=None) is None


def test_a_callback_gets_the_class_of_an_exception_that_an_earlier_release_recorded():
    name = ClassName("dag_parser.dynamic.exceptions", "PiFlowFail", was_imported=True)
    assert type(rebuild_exception(ExceptionInfo((name,), "no", ("'no'",)))) is PiFlowFail
