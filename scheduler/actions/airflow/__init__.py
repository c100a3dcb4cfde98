"""Taking over from Airflow: its metadata database (`import_database`) and its export files."""
