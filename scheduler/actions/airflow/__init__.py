"""Taking over from Airflow: copying its data, and serving the clients of its REST API.

For the first, start with `import_database`. `api_reads` and `api_edits` serve `web.airflow_api`.
"""
