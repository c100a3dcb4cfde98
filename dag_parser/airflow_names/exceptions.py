"""Airflow's exceptions that files raise and catch themselves. Each fails an attempt as any does."""

from dag_parser.dynamic.exceptions import PiFlowError


class AirflowBadRequest(PiFlowError): ...


class AirflowClusterPolicyViolation(PiFlowError): ...


class AirflowConfigException(PiFlowError): ...


class AirflowOptionalProviderFeatureException(PiFlowError): ...


class DagNotFound(PiFlowError): ...


class DagRunAlreadyExists(PiFlowError): ...


class DagRunNotFound(PiFlowError): ...


class TaskInstanceNotFound(PiFlowError): ...


class XComNotFound(PiFlowError): ...
