"""The page of a task, with its log and its history across runs. Start with `task`."""
