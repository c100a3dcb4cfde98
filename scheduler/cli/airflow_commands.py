"""Airflow's commands that dagbeat has under other names, for those who type them from habit."""

_REPLACED = {
    "`dagbeat serve`": ["scheduler", "webserver", "api-server", "standalone", "triggerer"],
    "`dagbeat dags show`, `runs show`, `runs clear --task` or `logs`": ["tasks"],
    "`dagbeat datasets`": ["assets"],
    "`dagbeat worker`": ["celery"],
    "`dagbeat keys`": ["users"],
    "`dagbeat backfill`": ["dags backfill"],
    "`dagbeat runs list`": ["dags list-runs", "dags state"],
    "`dagbeat dags next`": ["dags next-execution"],
    "`dagbeat dags show`": ["dags details"],
    "`dagbeat ingest`": ["dags list-import-errors", "dags reserialize", "dag-processor", "db init"],
    "`dagbeat db upgrade`": ["db migrate"],
    "`dagbeat db prune`": ["db clean"],
}

INSTEAD = {theirs: ours for ours, commands in _REPLACED.items() for theirs in commands}
