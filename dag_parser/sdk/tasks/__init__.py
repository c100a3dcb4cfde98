"""What every task has, whatever its operator. Start with `base_operator`."""
