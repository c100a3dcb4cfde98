"""A warning about a request that succeeds is part of its answer."""

import pytest

from scheduler.store.ingest import dags
from tests.support import api


@pytest.fixture
def site(tmp_path, database_url):
    with api.site(tmp_path, database_url) as made:
        yield made


def test_likely_slips_are_remarked_on(site):
    call = site.key("operate")
    [remark] = call("POST", "/dags/daily/runs", {"conf": {"pasword": "x"}})["remarks"]
    assert "Did you mean 'password'?" in remark
    assert "remarks" not in call("POST", "/dags/daily/runs")

    [remark] = call("POST", "/dags/consumer/demand/tap")["remarks"]
    assert "only through inlets" in remark
    assert "remarks" not in call("POST", "/dags/consumer/demand/sleep")
    assert "remarks" not in call("GET", "/dags/consumer/demand")

    [remark] = call("POST", "/datasets/events", {"uri": "s3://me:hunter2@lake/a"})["remarks"]
    assert remark.startswith("No DAG is scheduled on")
    assert "hunter2" not in remark


def test_an_event_that_a_dag_consumes_draws_no_remark(site):
    call = site.key("admin")
    assert "remarks" not in call("POST", "/datasets/events", {"uri": "s3://lake/a"})
    call("POST", "/dags/plain/triggers", {"kind": "change", "datasets": ["s3://lake/b"]})
    assert "remarks" not in call("POST", "/datasets/events", {"uri": "s3://lake/b"})
    with site.installation.database.read() as conn:
        assert sorted(dags.mentioning(conn, "s3://lake/a")) == ["consumer", "daily"]
        assert not dags.mentioning(conn, "s3://lake/_")
