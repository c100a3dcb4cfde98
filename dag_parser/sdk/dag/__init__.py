"""The `DAG` class, the decorators that make one, and the spec that ingest makes of a finished DAG.

Start with `dag`, and then `dag_spec`, which calls `task_specs`, `access_spec` and `task_checks`.
"""
