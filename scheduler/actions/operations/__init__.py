"""Looking after an installation: executors, workers, metrics, pruning and what is set aside."""
