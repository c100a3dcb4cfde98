"""The error that commands report as a message and exit status 1."""


class UserError(Exception):
    """What was asked cannot be done. The message says why, and what to do about it."""
