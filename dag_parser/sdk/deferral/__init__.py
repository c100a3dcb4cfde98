"""Deferral: how a task gives up its slot to wait, and resumes later. Start at `task_deferred`."""
