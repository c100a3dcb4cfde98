"""Polls the outside world for a trigger, in a process of its own. Start with `registry`.

A poll keeps nothing. It compares what it sees with the stored cursor, so downtime loses nothing.
"""
