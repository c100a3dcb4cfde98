"""What parsed DAG files mean for the stored DAGs. Start with `reconcile`."""
