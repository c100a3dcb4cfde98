"""The parts of Airflow's core that providers and DAG files call, and that the SDK does not need.

Start at `name_table.LOCATIONS`, which says what each module here defines. A module is imported
when one of its names is first used. Names and arguments are Airflow's.
"""
