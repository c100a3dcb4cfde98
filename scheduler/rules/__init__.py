"""The scheduler's decisions, as functions of state and `now`, with no I/O and no clock.

There is a folder for each subject. Start with `states`, `runs.gate` and `tasks.progress`.
"""
