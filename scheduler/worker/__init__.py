"""A Celery worker, which claims and runs remote jobs but decides nothing. Start with `service`."""
