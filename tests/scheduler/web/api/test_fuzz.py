"""Generated requests, valid and not. `FUZZ_EXAMPLES=100` makes a long run, on both databases."""

import os

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode

from tests.support import api

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 0))
QUICK = [("/api/v1", "sqlite"), ("/api/v2", "postgres")]  # which refuses more values
OTHERS = [("/api/v1", "postgres"), ("/api/v2", "sqlite")]


@pytest.mark.parametrize(("prefix", "engine_name"), QUICK + (OTHERS if EXAMPLES else []))
def test_no_request_is_a_server_error(tmp_path, database_url, prefix):
    with api.site(tmp_path, database_url) as site:
        admin, operate = site.key("admin"), site.key("operate")
        admin("POST", "/dags/daily/runs")
        hook = admin("POST", "/dags/plain/triggers", {"kind": "webhook"})["id"]
        real = {"dag_id": "daily", "run_id": "latest", "task_id": "greet", "trigger_id": hook}
        airflow = site.key("admin", name="airflow", prefix="/api/v2")
        airflow("POST", "/dags/daily/dagRuns", {"logical_date": None, "dag_run_id": "one"})
        airflow("POST", "/variables", {"key": "v", "value": 1})
        airflow("POST", "/connections", {"connection_id": "c", "conn_type": "http"})
        airflow("POST", "/pools", {"name": "p", "slots": 1})
        real |= {"dag_run_id": "one", "variable_key": "v", "connection_id": "c", "pool_name": "p"}
        real["asset_id"] = airflow("GET", "/assets")["assets"][0]["id"]
        failures = {}

        def send(case, number):
            if number % 4 != 3:  # made-up ids alone would never get past a 404
                names = case.path_parameters or {}
                case.path_parameters = {name: real.get(name, names[name]) for name in names}
                if case.path.endswith("/list"):
                    case.path_parameters = dict.fromkeys(names, "~")
                if isinstance(case.body, dict) and prefix == "/api/v2":
                    named = {"key": "v", "pool": "p", **real}
                    case.body = {name: named.get(name, case.body[name]) for name in case.body}
            # A generated shell command or path must never be stored as a trigger.
            key = operate if "triggers" in case.path else admin
            sent = case.as_transport_kwargs(base_url=str(site.client.base_url))
            body = {name: sent[name] for name in ("params", "json") if name in sent}
            try:
                status = site.client.request(
                    case.method, sent["url"], headers=key.headers, **body
                ).status_code
            except Exception as error:
                if type(error).__name__ == "InvalidURL":  # too long for the client to send
                    return
                status = repr(error)[:300]
            if not (isinstance(status, int) and status < 500):
                failures[case.operation.label] = status, sent["url"], str(body)[:300]

        document = site.client.get(f"{prefix}/openapi.json", headers=admin.headers).json()
        description = schemathesis.openapi.from_dict(document)
        operations = [result.ok() for result in description.get_all_operations()]
        # Deletions go last, so that the others find what they name.
        for operation in sorted(operations, key=lambda each: each.method.upper() == "DELETE"):
            modes = GenerationMode if EXAMPLES else [GenerationMode.POSITIVE]
            cases = st.one_of([operation.as_strategy(generation_mode=mode) for mode in modes])

            @seed(1)
            @settings(
                max_examples=EXAMPLES or 3,
                deadline=None,
                database=None,
                phases=[Phase.generate],
                suppress_health_check=list(HealthCheck),
            )
            @given(cases, st.integers(0, 3))
            def fuzz(case, number):
                send(case, number)

            fuzz()
        assert not failures, "\n".join(map(str, failures.items()))
