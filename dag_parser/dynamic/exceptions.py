"""The exceptions that decide how an attempt ends."""


class PiFlowError(Exception):
    """Fails the attempt like any other exception. The SDK's own exceptions derive from it."""


class PiFlowFail(PiFlowError):
    """Fails the task at once, whatever retries it has left."""


class PiFlowSkip(PiFlowError):
    """Ends the attempt as skipped. The message goes to the log."""


class TaskFailure(PiFlowError):
    """Fails the attempt with a message that says it all, so the log shows no traceback."""


class Pause(BaseException):
    """Gives up the slot, to go on later in the same try. `running.waiting` makes it a `Wait`."""


class Stop(BaseException):
    """Not an `Exception`, so that a task's `except Exception` cannot swallow it."""


class TaskTimeout(Stop):
    pass


class TaskInterrupted(Stop):
    pass
