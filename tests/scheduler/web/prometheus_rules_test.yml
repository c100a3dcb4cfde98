# For `promtool test rules`. Time starts at 0, and each series has one value a minute.
rule_files:
  - ../../../docs/examples/prometheus-rules.yml
tests:
  - name: a standby that does not answer is no outage, and a scheduler that stops leading is one
    interval: 1m
    input_series:
      - {series: 'dagbeat_scheduler_up{job="dagbeat", instance="a"}', values: 1x4 stale}
      - {series: 'dagbeat_scheduler_up{job="dagbeat", instance="b"}', values: _x5 1x4 0x4 1 stale}
    alert_rule_test:
      - {eval_time: 9m, alertname: DagbeatDown, exp_alerts: []}
      - {eval_time: 11m, alertname: DagbeatDown, exp_alerts: []}
      - eval_time: 13m
        alertname: DagbeatDown
        exp_alerts: &down
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "No dagbeat scheduler leads, or none can be reached."}
      - {eval_time: 15m, alertname: DagbeatDown, exp_alerts: []}
      - {eval_time: 19m, alertname: DagbeatDown, exp_alerts: *down}

  - name: a DAG in trouble is named once, whatever the targets, unless it is paused
    interval: 1m
    input_series:
      - {series: 'dagbeat_dag_paused{dag_id="bad", instance="a"}', values: 0x400}
      - {series: 'dagbeat_dag_paused{dag_id="paused", instance="a"}', values: 1x400}
      - {series: 'dagbeat_dag_last_run_state{dag_id="bad", state="failed", instance="a"}', values: 1x9 0x9}
      - {series: 'dagbeat_dag_last_run_state{dag_id="bad", state="failed", instance="b"}', values: 1x9 0x9}
      - {series: 'dagbeat_dag_last_run_state{dag_id="paused", state="failed"}', values: 1x20}
      - {series: 'dagbeat_dag_last_run_state{dag_id="good", state="failed"}', values: 0x20}
      - {series: 'dagbeat_dag_last_run_state{dag_id="good", state="success"}', values: 1x20}
      - {series: 'dagbeat_dag_next_run_due_timestamp_seconds{dag_id="bad"}', values: 60x20}
      - {series: 'dagbeat_dag_next_run_due_timestamp_seconds{dag_id="paused"}', values: 60x20}
      - {series: 'dagbeat_dag_next_run_due_timestamp_seconds{dag_id="good"}', values: 60+60x20}
      - {series: 'dagbeat_dag_oldest_unfinished_run_timestamp_seconds{dag_id="bad"}', values: 0x400}
      - {series: 'dagbeat_dag_oldest_unfinished_run_timestamp_seconds{dag_id="paused"}', values: 0x400}
      - {series: 'dagbeat_dag_broken{dag_id="bad"}', values: 1x9}
      - {series: 'dagbeat_dag_broken{dag_id="good"}', values: 1 1 0x7}
    alert_rule_test:
      - eval_time: 1m
        alertname: DagbeatDagFailed
        exp_alerts:
          - exp_labels: {severity: warning, dag_id: bad}
            exp_annotations: {summary: The last run of bad failed.}
      - {eval_time: 11m, alertname: DagbeatDagFailed, exp_alerts: []}
      - {eval_time: 16m, alertname: DagbeatDagOverdue, exp_alerts: []}
      - eval_time: 17m
        alertname: DagbeatDagOverdue
        exp_alerts:
          - exp_labels: {severity: warning, dag_id: bad}
            exp_annotations: {summary: A run of bad is overdue. `dagbeat why` gives the cause.}
      - {eval_time: 6h, alertname: DagbeatRunStuck, exp_alerts: []}
      - eval_time: 6h1m
        alertname: DagbeatRunStuck
        exp_alerts:
          - exp_labels: {severity: warning, dag_id: bad}
            exp_annotations: {summary: A run of bad is unfinished after 6 hours.}
      - {eval_time: 1m, alertname: DagbeatDagBroken, exp_alerts: []}
      - eval_time: 6m
        alertname: DagbeatDagBroken
        exp_alerts:
          - exp_labels: {severity: warning, dag_id: bad}
            exp_annotations: {summary: "The file of bad fails to load, or a part of the DAG is set aside."}

  - name: files, pools, destinations and the bound on series
    interval: 1m
    input_series:
      - {series: dagbeat_files_failing, values: 0x9 2x9}
      - {series: 'dagbeat_pool_slots{pool="full"}', values: 2x40}
      - {series: 'dagbeat_pool_used_slots{pool="full"}', values: 2x40}
      - {series: 'dagbeat_pool_queued_slots{pool="full"}', values: 5x40}
      - {series: 'dagbeat_pool_slots{pool="roomy"}', values: 9x40}
      - {series: 'dagbeat_pool_used_slots{pool="roomy"}', values: 2x40}
      - {series: 'dagbeat_pool_queued_slots{pool="roomy"}', values: 5x40}
      - {series: 'dagbeat_pool_slots{pool="enough"}', values: 2x40}
      - {series: 'dagbeat_pool_used_slots{pool="enough"}', values: 2x40}
      - {series: 'dagbeat_pool_queued_slots{pool="enough"}', values: 0x40}
      - {series: 'dagbeat_alert_destination_failing{destination="slack:ops"}', values: 1x20}
      - {series: 'dagbeat_alert_destination_failing{destination="a@example.com"}', values: 1 0x19}
      - {series: dagbeat_ingest_failing, values: 1 0x9 1x9}
      - {series: 'dagbeat_metrics_left_out{kind="dags"}', values: 8000x20}
      - {series: 'dagbeat_metrics_left_out{kind="dags_in_trouble"}', values: 0x9 7x9}
    alert_rule_test:
      - {eval_time: 9m, alertname: DagbeatFilesFailing, exp_alerts: []}
      - eval_time: 16m
        alertname: DagbeatFilesFailing
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "DAG files that fail to load: 2."}
      - {eval_time: 12m, alertname: DagbeatIngestFailing, exp_alerts: []}
      - eval_time: 17m
        alertname: DagbeatIngestFailing
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: The DAG folder cannot be ingested. The scheduler's log gives the cause.}
      - {eval_time: 29m, alertname: DagbeatPoolFull, exp_alerts: []}
      - eval_time: 31m
        alertname: DagbeatPoolFull
        exp_alerts:
          - exp_labels: {severity: warning, pool: full}
            exp_annotations: {summary: Tasks have waited for the pool full for 30 minutes.}
      - eval_time: 11m
        alertname: DagbeatAlertsNotSent
        exp_alerts:
          - exp_labels: {severity: critical, destination: "slack:ops"}
            exp_annotations: {summary: "Alerts do not reach slack:ops. `dagbeat alerts list` gives the cause."}
      - {eval_time: 9m, alertname: DagbeatTroubleLeftOut, exp_alerts: []}
      - eval_time: 11m
        alertname: DagbeatTroubleLeftOut
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "DAGs in trouble that no other alert can name: 7."}
