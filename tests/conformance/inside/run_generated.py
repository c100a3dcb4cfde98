"""Runs generated DAG files on Airflow, all in this process. See `generated.py`.

As in `dag.test()`, the scheduler's own `DagRun.update_state` decides, and the Task SDK runs each
task against the execution API. This loop does not sleep or parse the folder for each DAG, runs
tasks in a fixed order, and gives up on a run that has stopped moving.
"""

import json
import sys
from datetime import UTC, datetime
from pathlib import Path

from airflow import settings
from airflow.dag_processing.bundles.manager import DagBundlesManager
from airflow.dag_processing.dagbag import DagBag, sync_bag_to_db
from airflow.models.dagbag import DBDagBag
from airflow.models.xcom import XComModel
from airflow.sdk import serde
from airflow.sdk.definitions.dag import _run_task
from airflow.utils import db
from airflow.utils.types import DagRunTriggeredByType, DagRunType

IDLE_ROUNDS = 20  # more than a DAG has tasks, since a skip can take a round for each edge


def run(dag, session):
    now = datetime.now(UTC)
    stored = DBDagBag().get_latest_version_of_dag(dag.dag_id, session=session)
    run = stored.create_dagrun(
        run_id=f"manual__{now.isoformat()}",
        run_after=now,
        run_type=DagRunType.MANUAL,
        triggered_by=DagRunTriggeredByType.TEST,
        state="running",
        start_date=now,
        session=session,
    )
    idle = 0
    while run.state == "running" and idle < IDLE_ROUNDS:
        session.expire_all()
        ready, _ = run.update_state(session=session, execute_callbacks=False)
        run.schedule_tis(ready, session=session)
        session.commit()
        idle = 0 if ready else idle + 1
        for task_id, index in sorted((ti.task_id, ti.map_index) for ti in ready):
            ti = run.get_task_instance(task_id, map_index=index)
            if ti.state == "scheduled":
                _run_task(ti=ti, task=dag.task_dict[ti.task_id])
    session.expire_all()
    xcoms = session.query(XComModel).filter_by(dag_id=dag.dag_id, run_id=run.run_id)
    return {
        "state": run.state,
        "states": [[ti.task_id, ti.map_index, ti.state] for ti in run.get_task_instances()],
        "xcoms": [[x.task_id, x.map_index, x.key, serde.deserialize(x.value)] for x in xcoms],
        "parents": {task.task_id: sorted(task.upstream_task_ids) for task in dag.tasks},
    }


def main(orders):
    if not Path(settings.AIRFLOW_HOME, "airflow.db").exists():
        db.initdb()
    session = settings.Session()
    DagBundlesManager().sync_bundles_to_db(session=session)
    session.commit()
    for name, file in orders["files"].items():
        bag = DagBag(file)
        assert not bag.import_errors, bag.import_errors
        [dag] = bag.dags.values()
        sync_bag_to_db(bag, "dags-folder", None)
        with settings.NonScopedSession() as session:  # tasks close the shared one
            result = {"name": name} | run(dag, session)
        with open(orders["results"], "a") as stream:
            print(json.dumps(result), file=stream)


if __name__ == "__main__":
    main(json.loads(Path(sys.argv[1]).read_text()))
