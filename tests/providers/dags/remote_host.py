import os

from airflow.providers.sftp.operators.sftp import SFTPOperator
from airflow.providers.sftp.sensors.sftp import SFTPSensor
from airflow.providers.ssh.operators.ssh import SSHOperator
from airflow.sdk import DAG

FOLDER = os.environ["SCRATCH"]
CONNECTIONS = {"ssh_conn_id": "ssh_default", "sftp_conn_id": "sftp_default", "cmd_timeout": 60}

with DAG("remote_host", schedule=None, default_args=CONNECTIONS):
    (
        SSHOperator(task_id="write", command=f"printf {{{{ dag.dag_id }}}} | tee {FOLDER}/there")
        >> SFTPSensor(task_id="see", path=f"{FOLDER}/there", poke_interval=1)
        >> SFTPOperator(
            task_id="fetch",
            operation="get",
            remote_filepath=f"{FOLDER}/there",
            local_filepath=f"{FOLDER}/here",
        )
    )
    SSHOperator(task_id="skip", command="exit 3", skip_on_exit_code=3)
    SSHOperator(task_id="fail", command="exit 4")
