from airflow.providers.cncf.kubernetes.operators.pod import KubernetesPodOperator
from airflow.sdk import DAG, task

with DAG("in_kubernetes", schedule=None):

    @task.kubernetes(image="python", do_xcom_push=True)
    def double(text):
        return {"twice": text * 2}

    say = KubernetesPodOperator(
        task_id="say",
        image="shell",
        cmds=["sh", "-c"],
        arguments=[
            'echo I am $WHO; mkdir -p /airflow/xcom; echo \\"$WHO\\" >/airflow/xcom/return.json;'
        ],
        env_vars={"WHO": "{{ task.task_id }}"},
        do_xcom_push=True,
    )
    double(say.output)
    KubernetesPodOperator(task_id="fail", image="shell", cmds=["false"])
