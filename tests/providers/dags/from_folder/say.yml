operator: airflow.providers.standard.operators.bash.BashOperator
bash_command: echo 21
