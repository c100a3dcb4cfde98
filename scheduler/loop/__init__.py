"""The scheduling service: one module per duty, run in order by `engine`."""
