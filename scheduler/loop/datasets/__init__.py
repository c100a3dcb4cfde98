"""Dataset events, from the task that emits one to its consumer's run. Start with `publishing`."""
