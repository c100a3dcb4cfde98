"""Dataset events (start with `events`), and their way to the runs that consume them."""
