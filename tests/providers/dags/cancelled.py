from airflow.providers.cncf.kubernetes.operators.pod import KubernetesPodOperator
from airflow.providers.docker.operators.docker import DockerOperator
from airflow.sdk import DAG

from dag_parser.dynamic import DatabricksSubmitRunOperator

with DAG("cancelled", schedule=None):
    DockerOperator(task_id="docker", image="shell", container_name="endless", command="sleep 900")
    KubernetesPodOperator(
        task_id="pod",
        name="endless",
        random_name_suffix=False,
        image="shell",
        cmds=["sleep", "900"],
    )
    DatabricksSubmitRunOperator(
        task_id="endless",
        connection_id="databricks",
        notebook_path="/endless",
        cluster_id="c",
        poll_interval=1,
    )
