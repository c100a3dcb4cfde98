"""dag-factory makes this Airflow DAG."""

from pathlib import Path

from dagfactory import load_yaml_dags

load_yaml_dags(globals(), config_filepath=str(Path(__file__).with_suffix(".yml")))
