"""Connections' forms, and what counts as a secret."""

import json
import random

import pytest

from dag_parser.dynamic import Connection, NotFound, Variable, mask_secret
from dag_parser.runtime.log import summary
from dag_parser.spec import masking
from dag_parser.spec.connections import ConnectionInfo, from_text, to_uri
from dag_parser.spec.errors import DefinitionError
from dag_parser.spec.masking import redacted


@pytest.fixture(autouse=True)
def alone(monkeypatch):
    monkeypatch.setattr(masking, "secrets", set())
    monkeypatch.setattr("dag_parser.sdk.current.supervisor", None)


def test_the_environment_answers_and_dagbeats_names_win(monkeypatch):
    monkeypatch.setenv("AIRFLOW_VAR_MY_LIST", "[1]")
    assert Variable.get("my-list", deserialize_json=True) == [1]
    monkeypatch.setenv("DAGBEAT_VAR_MY_LIST", "")
    assert Variable.get("my_list", "unused") == ""
    assert Variable.get("other", default_var=None) is None
    with pytest.raises(KeyError, match="dagbeat variables set other VALUE"):
        Variable.get("other")

    monkeypatch.setenv("AIRFLOW_CONN_A", " PostgreSQL://me:p@ss%2F@[::1]:5432/db?n=5&id=007\r\n")
    monkeypatch.setenv("DAGBEAT_CONN_B", '{"host": "h", "port": "80", "extra": {"x": 1}}')
    a, b = Connection.get("a"), Connection.get("b")
    assert (a.conn_type, a.login, a.password, a.host) == ("postgres", "me", "p@ss/", "::1")
    assert (a.port, a.schema, a.extra_dejson) == (5432, "db", {"n": 5, "id": "007"})
    assert (b.host, b.port, b.extra_dejson) == ("h", 80, {"x": 1})
    with pytest.raises(NotFound, match="DAGBEAT_CONN_C"):
        Connection.get("c")


def test_a_uri_keeps_every_field():
    chance = random.Random(1)

    def word():
        return "x" + "".join(chance.choices("a:/@?#%&=+ é1", k=5)).replace("://", "") + "x"

    for _ in range(300):
        host = chance.choice(["", "https://"]) + word()
        extra = json.dumps({word(): chance.choice([word(), "5", 5, [None]])})
        fields = {"login": word(), "password": word(), "schema": word(), "port": 1}
        info = ConnectionInfo(conn_type="my_type", host=host, extra=extra, **fields)
        assert from_text(to_uri(info), "it") == info


@pytest.mark.parametrize(
    "text",
    [
        "hunter2",
        "a://u:hunter2/x@h",
        "a://u:hunter2#@h",
        '{"password": "hunter2"',
        '{"port": "hunter2"}',
    ],
)
def test_a_bad_connection_is_refused_without_being_repeated(text):
    with pytest.raises(DefinitionError) as refusal:
        from_text(text, "It")
    assert "hunter2" not in str(refusal.value)


def test_secrets_are_found_by_name_at_any_depth_and_in_urls():
    value = '{"db": {"Api-Key": ["k"], "url": "x://u:p@h/"}, "author": "me"}'
    shown = {"db": {"Api-Key": ["***"], "url": "x://u:***@h/"}, "author": "me"}
    assert json.loads(redacted(value, "settings")) == shown
    assert (redacted("v", "SLACK_TOKEN"), redacted("{ }", "passenger")) == ("***", "{ }")
    assert redacted({"routing_key": "k", "Cookie": "c"}) == {"routing_key": "***", "Cookie": "***"}


def test_an_error_is_masked_in_every_spelling_before_it_is_cut():
    secret = "p'a\"ss/wörd\\"
    mask_secret(secret)
    mask_secret("visible", "colour")
    assert (
        summary(f"{secret} {secret!r} {json.dumps(secret)} visible") == "*** '***' \"***\" visible"
    )
    assert summary("x" * 492 + secret * 3).count("p") == 0


def test_masking_does_not_depend_on_where_writes_end():
    chance, secrets = random.Random(2), [b"abcd", b"cdab", b"abcdxx", b"xa\nb"]
    for _ in range(500):
        data = b"".join(chance.choices([*secrets, b"ab", b"x", b"cd", b" "], k=10))
        shown, held, rest = b"", b"", data
        while rest:
            size = chance.randint(1, 6)
            part, held = masking.split_masked(held + rest[:size], secrets, more=rest[size:] != b"")
            shown, rest = shown + part, rest[size:]
        assert shown == masking.split_masked(data, secrets, more=False)[0]
        assert not any(secret in shown for secret in secrets)
