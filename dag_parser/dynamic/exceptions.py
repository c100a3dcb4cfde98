"""What a task raises to decide how its attempt ends."""


class PiFlowSkip(Exception):
    """Ends the attempt as skipped. The message goes to the log."""


class TaskFailure(Exception):
    """Fails the attempt with a message that says it all, so the log shows no traceback."""
