"""The supervisor as a process of its own, so that tasks outlive the scheduler that started them.

`server` is that process, `client` is a scheduler's connection to it, and `messages` is what they
say to each other.
"""
