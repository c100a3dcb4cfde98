from airflow.providers.docker.operators.docker import DockerOperator
from airflow.sdk import DAG, task

with DAG("in_docker", schedule=None):

    @task.docker(image="python", container_name="double")
    def double(text):
        return {"twice": text * 2}

    say = DockerOperator(
        task_id="say",
        image="shell",
        container_name="say",
        command=["sh", "-c", "echo $KEY; echo $WHO"],
        environment={"WHO": "{{ task.task_id }}", "KEY": "{{ conn.warehouse.password }}"},
        auto_remove="success",
    )
    double(say.output)
    DockerOperator(task_id="fail", image="shell", container_name="fail", command="false")
