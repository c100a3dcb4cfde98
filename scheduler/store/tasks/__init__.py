"""Task instances and their attempts (start with `task_instances`), XComs and pools."""
