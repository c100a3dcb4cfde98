"""The commands, a module for each. Each module lists its own in `COMMANDS`. Start with `dags`."""
