"""The processes that run tasks: supervisors, workers and their jobs. Start with `remote_jobs`."""
