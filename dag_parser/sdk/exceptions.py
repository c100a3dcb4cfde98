"""The exceptions that decide how an attempt ends."""


class PiFlowError(Exception):
    """Fails the attempt like any other exception. The SDK's own exceptions derive from it."""


class PiFlowFail(PiFlowError):
    """Fails the task at once, whatever retries it has left."""


class PiFlowSkip(PiFlowError):
    """Ends the attempt as skipped. The message goes to the log."""


class TaskFailure(PiFlowError):
    """Fails the attempt with a message that says it all, so the log shows no traceback."""


class SensorTimeout(PiFlowFail, TaskFailure):
    """The sensor's `timeout` has passed. A retry would only start the same wait again."""


class TaskSuspended(BaseException):
    """Gives up the slot, to go on later in the same try. `running.waiting` makes it a `Wait`."""


class TaskStopped(BaseException):
    """Not an `Exception`, so that a task's `except Exception` cannot swallow it."""


class TaskTimeout(TaskStopped):
    pass


class TaskInterrupted(TaskStopped):
    pass


# {class: (its own name, Airflow's)}
_NAMES = {
    kind: (kind.__name__, theirs)
    for kind, theirs in (
        (PiFlowError, "AirflowException"),
        (PiFlowFail, "AirflowFailException"),
        (PiFlowSkip, "AirflowSkipException"),
        (SensorTimeout, "AirflowSensorTimeout"),
        (TaskTimeout, "AirflowTaskTimeout"),
        (TaskInterrupted, "AirflowTaskTerminated"),
    )
}


def use_airflow_names(wanted: bool) -> None:
    """Makes these exceptions print under the names by which the loaded file knows them."""
    # Airflow's operators raise its base class. Pickle still finds this by its qualified name.
    TaskFailure.__name__ = "AirflowException" if wanted else TaskFailure.__qualname__
    for kind, names in _NAMES.items():
        if kind.__name__ != names[wanted]:
            kind.__name__ = kind.__qualname__ = names[wanted]
            kind.__module__ = "airflow.exceptions" if wanted else __name__
