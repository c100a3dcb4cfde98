"""Tasks that wait: sensors, deferral, and runs of other DAGs."""
