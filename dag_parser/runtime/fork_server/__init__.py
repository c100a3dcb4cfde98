"""The fork server, and the task processes that it forks. Every import here slows each fork."""
