"""Gives a task the code and files of its run's version of the DAG. Start with `dag_import`."""
