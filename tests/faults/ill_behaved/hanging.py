"""It loads at ingest, and hangs when a round's scheduler imports it for its task."""

import os
import time

from dag_parser.dynamic.dag_context import DAG, PythonOperator

if "FAULT_SERVE" in os.environ:
    time.sleep(600)

with DAG("ill_import", schedule="@once", start_date="2026-01-01", is_paused_upon_creation=True):
    PythonOperator(task_id="t", python_callable=lambda: None)
