"""The exceptions that decide how an attempt ends."""


class PiFlowError(Exception):
    """The base class of the SDK's exceptions. It fails the attempt as any other exception does."""


class PiFlowFail(PiFlowError):
    """Raise this to fail the task at once, whatever retries it has left."""


class PiFlowSkip(PiFlowError):
    """Raise this to end the task as skipped. The message goes to the log."""


class TaskFailure(PiFlowError):
    """Fails the attempt with a message that is enough by itself, so the log shows no traceback."""


class SensorTimeout(PiFlowFail, TaskFailure):
    """The sensor's `timeout` has passed. A retry would only start the same wait again."""


class TaskSuspended(BaseException):
    """Gives up the task's slot, to resume later in the same try. It is stored as a `Wait`."""


class TaskStopped(BaseException):
    """Raised in a task to stop it. A task's `except Exception` cannot swallow it."""


class TaskTimeout(TaskStopped):
    """The task has passed its `execution_timeout`."""


class TaskInterrupted(TaskStopped):
    """The task's process has been told to stop."""


# {class: (its own name, Airflow's)}
_NAMES = {
    kind: (kind.__name__, airflow_name)
    for kind, airflow_name in (
        (PiFlowError, "AirflowException"),
        (PiFlowFail, "AirflowFailException"),
        (PiFlowSkip, "AirflowSkipException"),
        (SensorTimeout, "AirflowSensorTimeout"),
        (TaskTimeout, "AirflowTaskTimeout"),
        (TaskInterrupted, "AirflowTaskTerminated"),
    )
}


def use_airflow_names(wanted: bool) -> None:
    """Make these exceptions print under Airflow's names, or under their own again."""
    # Airflow raises its base class in these cases. Pickle uses `__qualname__`, which stays.
    TaskFailure.__name__ = "AirflowException" if wanted else TaskFailure.__qualname__
    for kind, names in _NAMES.items():
        if kind.__name__ != names[wanted]:
            kind.__name__ = kind.__qualname__ = names[wanted]
            kind.__module__ = "airflow.exceptions" if wanted else __name__
