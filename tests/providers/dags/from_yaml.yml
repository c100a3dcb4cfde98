from_yaml:
  schedule: null
  default_args: {start_date: 2026-01-01}
  tasks:
    - task_id: say
      operator: airflow.providers.standard.operators.bash.BashOperator
      bash_command: echo 21
    - task_id: double
      operator: airflow.providers.common.sql.operators.sql.SQLExecuteQueryOperator
      conn_id: warehouse
      sql: SELECT 2 * {{ ti.xcom_pull(task_ids='say') }}
      dependencies: [say]
