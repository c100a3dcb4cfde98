"""Has a real Airflow run dags.py, and reduces its database to what `import airflow` reads.

python -m tests.airflow_databases.make PATH/TO/bin/airflow [--keep FOLDER]

airflow2.sql is from 2.10.5 (which needs cryptography<45), and airflow3.sql from 3.3.2. Airflow 2
schedules on from the backfill, so its `daily` never ran on March 29 and 30.
"""

import argparse
import os
import shutil
import sqlite3
import subprocess
import tempfile
import time
from contextlib import closing
from pathlib import Path

from tests.airflow_databases import FERNET_KEY, FOLDER

# Columns that can hold a path, a user or a host are left out.
KEPT = {
    "dag": "dag_id is_paused",
    "dag_run": "id dag_id run_id run_type state execution_date logical_date run_after queued_at "
    "data_interval_start data_interval_end start_date end_date conf",
    "task_instance": "dag_id run_id task_id map_index state try_number start_date end_date",
    "xcom": "dag_run_id dag_id run_id task_id map_index key value",
    "variable": "key val description is_encrypted",
    "connection": "conn_id conn_type description host schema login password port extra "
    "is_encrypted is_extra_encrypted",
    "slot_pool": "pool slots description",
}
SETTLED = """
    SELECT EXISTS (SELECT 1 FROM dag_run WHERE run_id LIKE 'scheduled__2024-04-02T04%')
    AND (SELECT count(*) FROM dag_run WHERE dag_id = 'twice' AND state = 'success') >= 3
    AND (SELECT count(*) FROM dag_run WHERE state IN ('queued', 'running')) = 1
    AND EXISTS (SELECT 1 FROM task_instance WHERE dag_id = 'stuck' AND state = 'scheduled')
"""


def fill(program, home):
    (home / "dags").mkdir(parents=True)
    shutil.copy(FOLDER / "dags.py", home / "dags")
    environment = os.environ | {
        "PATH": f"{program.parent}{os.pathsep}{os.environ['PATH']}",
        "AIRFLOW_HOME": str(home),
        "AIRFLOW__CORE__FERNET_KEY": FERNET_KEY,
        "AIRFLOW__CORE__LOAD_EXAMPLES": "False",
        "AIRFLOW__CORE__PARALLELISM": "1",
        "AIRFLOW__CORE__DAGS_ARE_PAUSED_AT_CREATION": "False",
        "AIRFLOW__USAGE_DATA_COLLECTION__ENABLED": "False",
    }

    def airflow(line, check=True):
        command = [program, *line.split()]
        return subprocess.run(command, env=environment, check=check, stdout=subprocess.PIPE).stdout

    major = int(airflow("version").splitlines()[-1][:1])
    airflow("db migrate")
    airflow("pools set shut 0 Closed")
    airflow("variables set region eu-wëst")
    uri = "postgres://ann:s3cret%40x@warehouse.example:5433/sales?sslmode=require"
    airflow(f"connections add warehouse --conn-uri {uri}")
    airflow("dags reserialize")
    airflow("dags pause resting")
    airflow('dags test by_hand 2024-04-01T12:34:00+00:00 --conf {"who":"ann"}', check=False)
    if major == 2:
        airflow("dags backfill daily -s 2024-03-31 -e 2024-04-01")
    else:
        airflow("backfill create --dag-id daily --from-date 2024-03-31 --to-date 2024-04-01")
    with subprocess.Popen([program, "scheduler", "--skip-serve-logs"], env=environment) as running:
        try:
            with closing(sqlite3.connect(home / "airflow.db", timeout=60)) as database:
                deadline = time.monotonic() + 120
                while not database.execute(SETTLED).fetchall()[0][0]:
                    assert time.monotonic() < deadline, "the expected runs were not all made"
                    time.sleep(1)
        finally:
            running.terminate()
    return major


def reduced(path):
    with closing(sqlite3.connect(path)) as database:
        for table, wanted in KEPT.items():
            columns = database.execute(f"PRAGMA table_info({table})").fetchall()
            kept = {f'"{name}"': kind for _, name, kind, *_ in columns if name in wanted.split()}
            yield f"CREATE TABLE {table} ({', '.join(map(' '.join, kept.items()))});\n"
            values = " || ', ' || ".join(f"quote({name})" for name in kept)
            for (row,) in database.execute(f"SELECT {values} FROM {table} ORDER BY 1"):
                yield f"INSERT INTO {table} VALUES ({row});\n"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("--keep", type=Path, help="A new folder to leave Airflow's home in.")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        home = (given.keep or Path(scratch)).absolute()
        major = fill(given.program.absolute(), home)
        (FOLDER / f"airflow{major}.sql").write_text("".join(reduced(home / "airflow.db")))
