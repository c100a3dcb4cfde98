"""Runs attempts on this host, under a supervisor process that outlives the scheduler.

Start with `executor`. `server` is the supervisor's process, `client` is a scheduler's connection
to it, and `messages` is what they send each other.
"""
