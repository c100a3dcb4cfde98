"""Runs installed Airflow providers on the SDK. Start at `registry`, which lists what they offer."""
