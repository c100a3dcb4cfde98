"""Tasks that call a function in another Python interpreter. Start at `operators`."""
