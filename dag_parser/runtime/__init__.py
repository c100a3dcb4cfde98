"""What happens inside a task's own process."""
