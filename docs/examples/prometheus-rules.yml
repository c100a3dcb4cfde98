# Example alert rules for dagbeat. docs/how-to/monitor-with-prometheus.md says how to use them.
#
# Every target of one installation gives the same values, so `without (instance)` makes one alert
# of them, which also lasts through a change of leader.
groups:
  - name: dagbeat
    rules:
      - alert: DagbeatDown
        expr: absent(dagbeat_scheduler_up{job="dagbeat"} == 1)
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: No dagbeat scheduler leads, or none can be reached.

      - alert: DagbeatDagFailed
        expr: >
          max without (instance, state) (dagbeat_dag_last_run_state{state="failed"}) == 1
          unless max without (instance) (dagbeat_dag_paused) == 1
        labels:
          severity: warning
        annotations:
          summary: The last run of {{ $labels.dag_id }} failed.

      - alert: DagbeatDagOverdue
        expr: >
          time() - max without (instance) (dagbeat_dag_next_run_due_timestamp_seconds) > 15 * 60
          unless max without (instance) (dagbeat_dag_paused) == 1
        labels:
          severity: warning
        annotations:
          summary: A run of {{ $labels.dag_id }} is overdue. `dagbeat why` gives the cause.

      - alert: DagbeatRunStuck
        expr: >
          time() - max without (instance) (dagbeat_dag_oldest_unfinished_run_timestamp_seconds) > 6 * 3600
          unless max without (instance) (dagbeat_dag_paused) == 1
        labels:
          severity: warning
        annotations:
          summary: A run of {{ $labels.dag_id }} is unfinished after 6 hours.

      - alert: DagbeatDagBroken
        expr: max without (instance) (dagbeat_dag_broken) == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The file of {{ $labels.dag_id }} fails to load, or a part of the DAG is set aside.

      # A file that has never loaded has no DAG to name.
      - alert: DagbeatFilesFailing
        expr: max without (instance) (dagbeat_files_failing) > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "DAG files that fail to load: {{ $value }}."

      - alert: DagbeatIngestFailing
        expr: max without (instance) (dagbeat_ingest_failing) == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The DAG folder cannot be ingested. The scheduler's log gives the cause.

      - alert: DagbeatPoolFull
        expr: >
          max without (instance) (dagbeat_pool_queued_slots) > 0
          and max without (instance) (dagbeat_pool_used_slots - dagbeat_pool_slots) >= 0
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: Tasks have waited for the pool {{ $labels.pool }} for 30 minutes.

      - alert: DagbeatAlertsNotSent
        expr: max without (instance) (dagbeat_alert_destination_failing) == 1
        for: 10m
        labels:
          severity: critical
        annotations:
          summary: Alerts do not reach {{ $labels.destination }}. `dagbeat alerts list` gives the cause.

      - alert: DagbeatTroubleLeftOut
        expr: max without (instance, kind) (dagbeat_metrics_left_out{kind="dags_in_trouble"}) > 0
        labels:
          severity: critical
        annotations:
          summary: "DAGs in trouble that no other alert can name: {{ $value }}."
