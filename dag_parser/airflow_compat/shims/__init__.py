"""The parts of Airflow's core that providers and DAG files call, and that the SDK has no use for.

Each module is imported when one of its names is first asked for: see `table`.
"""
