from pathlib import Path

from cosmos import DbtDag, ProfileConfig, ProjectConfig
from cosmos.profiles import PostgresUserPasswordProfileMapping

dag = DbtDag(
    dag_id="dbt_models",
    schedule=None,
    project_config=ProjectConfig(Path(__file__).with_suffix("")),
    profile_config=ProfileConfig(
        profile_name="shop",
        target_name="test",
        profile_mapping=PostgresUserPasswordProfileMapping("warehouse", {"schema": "dbt"}),
    ),
)
