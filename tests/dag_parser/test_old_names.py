"""The import paths of earlier releases. `tests/released/test_surface.py` imports each of them."""

import subprocess
import sys


def test_a_leftover_folder_does_not_hide_an_old_package(tmp_path):
    (tmp_path / "airflow_names" / "__pycache__").mkdir(parents=True)  # as `git pull` leaves it
    program = (
        f"import dag_parser; dag_parser.__path__.append({str(tmp_path)!r})\n"
        "from dag_parser import airflow_compat, airflow_names\n"
        "print(airflow_names.install is airflow_compat.install)"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout == "True\n", done.stderr
