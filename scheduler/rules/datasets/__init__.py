"""Scheduling on datasets: when events start a run (`event_queue`), and which DAGs feed which."""
