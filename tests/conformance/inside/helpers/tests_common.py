"""The least of Airflow's test helpers that lets the providers' examples load.

This one module stands for the package and each of its modules.
"""

import sys
from contextlib import contextmanager

from airflow import __version__

AIRFLOW_V_3_0_PLUS = int(__version__.split(".")[0]) >= 3

if AIRFLOW_V_3_0_PLUS:
    from airflow.providers.standard.operators.empty import EmptyOperator
    from airflow.sdk import task
else:
    from airflow.decorators import task
    from airflow.operators.empty import EmptyOperator  # noqa: F401


def _only_loaded(*_, **__):
    raise NotImplementedError("These helpers only let the examples load.")


create_airflow_connection = delete_airflow_connection = _only_loaded
make_authenticated_rest_api_request = _only_loaded
conf_vars = contextmanager(_only_loaded)


def get_test_run(dag, **_):
    return _only_loaded


@task(trigger_rule="one_failed", retries=0)
def watcher():
    _only_loaded()


__path__ = []
test_utils = sys.modules["tests_common.test_utils"] = sys.modules[__name__]
for _name in (
    "api_client_helpers",
    "compat",
    "config",
    "system_tests",
    "version_compat",
    "watcher",
):
    sys.modules[f"tests_common.test_utils.{_name}"] = test_utils
