"""The fork server, and the task processes that it forks. Start with `main`, then `child`.

Every import here slows each fork.
"""
