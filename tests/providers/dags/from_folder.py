"""gusty makes this Airflow DAG."""

from pathlib import Path

from gusty import create_dag

dag = create_dag(str(Path(__file__).with_suffix("")), schedule=None, latest_only=False)
