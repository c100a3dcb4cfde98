"""A task's context, and the objects in it, such as `ti` and `dag_run`. Start at `task_context`."""
