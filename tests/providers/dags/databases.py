from airflow.providers.common.sql.hooks.sql import DbApiHook
from airflow.providers.common.sql.operators.sql import (
    SQLColumnCheckOperator,
    SQLExecuteQueryOperator,
)
from airflow.providers.common.sql.sensors.sql import SqlSensor
from airflow.providers.postgres.hooks.postgres import PostgresHook
from airflow.sdk import DAG, BaseHook, task

from dag_parser import dynamic

with DAG("databases", schedule=None):

    @task
    def fill():
        hook = BaseHook.get_connection("warehouse").get_hook()
        hook.insert_rows("sales", [(1,), (2,)], ["n"])
        return type(hook) is PostgresHook, type(hook).__module__

    @task
    def with_iam():
        hook = dynamic.PostgresHook("warehouse_iam")
        return hook.get_first("SELECT 1")[0], "X-Amz-Signature" in hook.sqlalchemy_url.password

    (
        SQLExecuteQueryOperator(
            task_id="make", conn_id="warehouse", sql="CREATE TABLE sales (n int)"
        )
        >> fill()
        >> [
            SQLExecuteQueryOperator.partial(
                task_id="read", conn_id="warehouse", sql="SELECT sum(n) * %(by)s FROM sales"
            ).expand(parameters=[{"by": 1}, {"by": 10}]),
            SqlSensor(task_id="see", conn_id="warehouse", sql="SELECT count(*) FROM sales"),
            SQLColumnCheckOperator(
                task_id="check",
                conn_id="warehouse",
                table="sales",
                column_mapping={"n": {"max": {"leq_to": 1}}},
            ),
        ]
    )

    @task
    def base_hook():
        return DbApiHook("lite").get_first("SELECT 4")[0]

    with_iam()
    base_hook()
    SQLExecuteQueryOperator(task_id="no_provider", conn_id="lite", sql="SELECT 1; SELECT 2")
    SQLExecuteQueryOperator(
        task_id="own_arguments", connection_id="warehouse", sql="SELECT :n", parameters={"n": 3}
    )
