from airflow.sdk import DAG, BaseHook, Variable, task

with DAG("stored_elsewhere", schedule=None):

    @task
    def read(rendered):
        connection = BaseHook.get_connection("shop")
        print("The password is", connection.password)
        return [connection.host, rendered, Variable.get("local"), Variable.get("absent", "default")]

    read("{{ var.value.colour }}")
