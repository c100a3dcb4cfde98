"""The error that a command reports with exit status 1, and the API with status 400."""

from dag_parser.spec.errors import ErrorWithArguments


class UserError(ErrorWithArguments):
    """What was asked for cannot be done. The message says why, and what to do about it.

    If the API can give the error, name its arguments as parts of their own:
    `UserError("Narrow ", Argument("--from"), " and ", Argument("--to"), ".")`.
    """


class Conflict(UserError):
    """Things have changed since the caller looked, so nothing was done. Its status is 409."""
