"""The exceptions that decide how an attempt ends."""


class PiFlowSkip(Exception):
    """Ends the attempt as skipped. The message goes to the log."""


class TaskFailure(Exception):
    """Fails the attempt with a message that says it all, so the log shows no traceback."""


class Stop(BaseException):
    """Not an `Exception`, so that a task's `except Exception` cannot swallow it."""


class TaskTimeout(Stop):
    pass


class TaskInterrupted(Stop):
    pass
