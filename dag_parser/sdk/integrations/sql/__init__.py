"""SQL hooks, operators and data checks for users' databases. Start at `hooks`."""
