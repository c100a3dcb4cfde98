"""Airflow's exceptions that files and providers raise. Each fails an attempt like any other."""

from dag_parser.sdk.exceptions import PiFlowError


class AirflowBadRequest(PiFlowError):
    """A request could not be handled."""


class AirflowClusterPolicyViolation(PiFlowError):
    """A cluster policy refuses a DAG, which fails its file."""


class AirflowConfigException(PiFlowError):
    """A setting is missing or invalid."""


class AirflowOptionalProviderFeatureException(PiFlowError):
    """A provider's feature needs a package that is not installed."""


class DagNotFound(PiFlowError):
    """There is no such DAG."""


class DagRunAlreadyExists(PiFlowError):
    """The DAG already has a run with that id."""


class DagRunNotFound(PiFlowError):
    """There is no such run."""


class TaskInstanceNotFound(PiFlowError):
    """There is no such task instance."""


class XComNotFound(PiFlowError):
    """There is no such XCom."""


class AirflowClusterPolicySkipDag(PiFlowError):
    """A cluster policy leaves a DAG out, without an error."""


class PodMutationHookException(PiFlowError):
    """The policy `pod_mutation_hook` failed."""


class PodReconciliationError(PiFlowError):
    """Two definitions of a pod could not be merged."""


class AirflowPluginException(PiFlowError):
    """A plugin could not be loaded."""


class ExternalTaskFailedError(PiFlowError):
    """An awaited task of another DAG failed."""


class ExternalTaskGroupFailedError(PiFlowError):
    """An awaited task group of another DAG failed."""


class ExternalDagFailedError(PiFlowError):
    """An awaited run of another DAG failed."""


class DuplicateStateError(PiFlowError):
    """A sensor was given one state in two of its lists."""
