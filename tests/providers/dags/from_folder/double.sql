---
operator: airflow.providers.common.sql.operators.sql.SQLExecuteQueryOperator
conn_id: warehouse
dependencies: [say]
---
SELECT 2 * {{ ti.xcom_pull(task_ids='say') }}
