import gzip
import json
import threading

import httpx
import pytest
import requests

from dag_parser.dynamic import HttpHook
from dag_parser.sdk.exceptions import TaskFailure
from dag_parser.sdk.integrations.http import client
from tests.support.postgres import free_port
from tests.support.servers import HttpServer


@pytest.fixture
def api(web, monkeypatch):
    fields = {"conn_type": "http", "host": f"{web.url}/v1", "login": "ann", "password": "sesame"}
    monkeypatch.setenv("AIRFLOW_CONN_API", json.dumps(fields | {"extra": {"X-Key": "k-123"}}))
    return web


def test_a_url_needs_no_connection(web, run):
    assert run("HttpOperator", f"url='{web.url}/a?d={{{{ .DS }}}}'").value == "ok"
    assert run("SimpleHttpOperator", f"url='{web.url}/b', body={{'d': '{{{{ ds }}}}'}}").value
    read, written = web.requests
    assert (read.method, read.path) == ("GET", "/a?d=2026-03-02")
    assert (written.method, written.json) == ("POST", {"d": "2026-03-02"})


def test_pages_are_checked_and_filtered(api, run):
    zipped = {"Content-Encoding": "gzip"}
    api.replies["/v1/rows"] = lambda r: (200, gzip.compress(b"[%d]" % ("p=2" in r.path)), zipped)
    arguments = """http_conn_id='api', endpoint='rows?a=1', method='GET', data={'q': 'x&y'},
        pagination_function=lambda r: None if r.json()[0] else {'data': {'p': 2}},
        response_check=lambda rs: rs[0].ok and rs[0].reason == 'OK',
        response_filter=lambda rs, ds: [ds, *(r.json() for r in rs)]"""
    assert run("HttpOperator", arguments).value == ["2026-03-02", [0], [1]]
    last = api.requests[-1]
    assert last.path == "/v1/rows?a=1&q=x%26y&p=2"
    assert (last.headers["X-Key"], last.headers["Authorization"]) == (
        "k-123",
        "Basic YW5uOnNlc2FtZQ==",
    )


def test_httpxs_authentication_is_taken_too(api):
    HttpHook("GET", "api").run("a", auth=httpx.BasicAuth("ann", "other"))
    assert api.requests[-1].headers["Authorization"] == "Basic YW5uOm90aGVy"


def test_credentials_stay_with_their_server(api):
    with HttpServer() as other:
        api.replies["/v1/go"] = (302, "", {"Location": other.url})
        assert HttpHook("GET", "api").run("go").text == "ok"
        assert not {"x-key", "authorization"} & set(map(str.lower, other.requests[0].headers))
        with pytest.raises(TaskFailure, match="credentials are not sent"):
            HttpHook("GET", "api").run(other.url)


def test_limits_and_failures_are_named(web, monkeypatch):
    hook, released = HttpHook("GET"), threading.Event()
    monkeypatch.setattr(client, "MAX_RESPONSE_BYTES", 10)
    web.replies = {
        "/big": (200, "x" * 11),
        "/bad": (500, "oops"),
        "/loop": (302, "", {"Location": "/loop"}),
        "/slow": lambda _: released.wait() and (200, ""),
    }
    for path, options, message in [
        ("/big", {}, "past the limit of 10 bytes"),
        ("/bad", {}, "500:Internal Server Error.*oops"),
        ("/loop", {}, "redirected more than"),
        ("/", {"headers": {"A": "b\r\nC: d"}}, "HTTP forbids"),
        ("/slow", {"timeout": 0.05}, "did not answer"),
    ]:
        with pytest.raises(TaskFailure, match=message):
            hook.run(web.url + path, **options)
    released.set()


def test_a_failure_hides_the_path_and_is_an_error_of_requests():
    with pytest.raises(requests.ConnectionError, match="Connection refused") as caught:
        HttpHook("GET").run(f"http://127.0.0.1:{free_port()}/sesame", trust_env=False)
    assert isinstance(caught.value, TaskFailure) and "sesame" not in str(caught.value)


def test_a_response_keeps_the_attributes_of_httpx(web):
    web.replies["/"] = (404, "a\nb")
    got = HttpHook("GET").run(web.url, check_response=False)
    assert (got.is_success, got.is_client_error, got.reason_phrase) == (False, True, "Not Found")
    assert ([*got.iter_bytes(2)], [*got.iter_lines()]) == ([b"a\n", b"b"], ["a", "b"])
    with pytest.raises(TaskFailure, match="404:Not Found"):
        got.raise_for_status()


@pytest.mark.parametrize(
    ("reply", "whole_url", "state"),
    [
        ((200, "ready"), True, "success"),
        ((200, "soon"), True, "waiting"),
        ((503, "ready"), True, "waiting"),
        ((404, "ready"), False, "waiting"),
        ((500, "ready"), False, "failed"),
    ],
)
def test_sensor(api, run, reply, whole_url, state):
    api.replies["/v1/s"] = reply
    where = f"endpoint='{api.url}/v1/s'" if whole_url else "endpoint='s', http_conn_id='api'"
    done = run("HttpSensor", f"{where}, response_check_regex='re.dy', poke_interval=5")
    assert done.result.state == state, done.log
