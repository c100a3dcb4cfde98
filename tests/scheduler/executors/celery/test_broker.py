"""The way to Redis: its URL, and the leader's end."""

import base64
import json
import logging
from contextlib import closing
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from scheduler.actions.operations.executors import for_kombu
from scheduler.errors import UserError
from scheduler.executors.celery import broker
from scheduler.executors.celery.broker import Sender
from tests.support.commands import until
from tests.support.postgres import free_port
from tests.support.redis_server import Redis, require_redis


@pytest.fixture
def redis(monkeypatch):
    require_redis()
    monkeypatch.setattr(broker, "RESEND_SECONDS", 0.02)
    with Redis() as started:
        yield started


def tokens(redis):
    bodies = (json.loads(message)["body"] for message in redis.messages("q"))
    return [json.loads(base64.b64decode(body))[0][0] for body in bodies]


def self_signed(path):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=broker")
    draft = x509.CertificateBuilder(name, name, key.public_key(), 1, now, now + timedelta(days=1))
    host = x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))])
    certificate = draft.add_extension(host, critical=False).sign(key, hashes.SHA256())
    pem, form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
    private = key.private_bytes(pem, form, serialization.NoEncryption())
    path.write_bytes(certificate.public_bytes(pem) + private)
    return str(path)


@pytest.mark.parametrize(
    ("url", "said"),
    [
        ("redis://:hunter2@h/0/", "not that of a Redis server"),
        ("redis://u:1#hunter2@h", "not that of a Redis server"),
        ("redis://u:1?hunter2@h", "only rediss:// takes any"),
        ("redis://h?ssl_cert_reqs=required", "only rediss:// takes any"),
        ("rediss://h?password=hunter2", "It takes ssl_ca_certs=FILE"),
        ("rediss://h?ssl_cert_reqs=hunter2", "ssl_cert_reqs=required|none"),
        ("rediss://h?ssl_ca_certs=hunter2", "ssl_ca_certs names no file"),
    ],
)
def test_a_url_that_kombu_would_misread_is_refused(url, said):
    with pytest.raises(UserError) as refusal:
        for_kombu(url)
    assert said in str(refusal.value) and "hunter2" not in str(refusal.value)


def test_a_password_may_hold_a_semicolon(redis):
    redis.client.config_set("requirepass", "a;b")
    with closing(Sender(for_kombu(redis.url.replace("//", "//:a;b@")))) as sender:
        sender.update({"token": "q"}, ())
        assert until(lambda: tokens(redis)) == ["token"]


def test_a_certificate_is_checked_unless_the_url_says_otherwise(tmp_path, caplog):
    require_redis()
    pem, port = self_signed(tmp_path / "broker.pem"), free_port()
    flags = "--tls-cert-file", pem, "--tls-key-file", pem, "--tls-auth-clients", "no"
    url = f"rediss://127.0.0.1:{port}/0"
    with Redis("--tls-port", str(port), *flags) as redis:
        with closing(Sender(for_kombu(url))):
            until(lambda: "certificate verify failed" in caplog.text)
        with closing(Sender(for_kombu(f"rediss://localhost:{port}?ssl_ca_certs={pem}"))):
            until(lambda: "Hostname mismatch" in caplog.text)
        for token, option in ("a", f"ssl_ca_certs={pem}"), ("b", "ssl_cert_reqs=none"):
            with closing(Sender(for_kombu(f"{url}?{option}"))) as sender:
                sender.update({token: "q"}, ())
                until(lambda token=token: token in tokens(redis))


def test_a_lost_message_is_sent_again_though_newer_ones_fill_its_queue(redis, monkeypatch):
    monkeypatch.setattr(broker, "RESEND_SECONDS", 0.3)
    with closing(Sender(redis.url)) as sender:
        sender.update({"lost": "q", "0": "q"}, ())
        until(lambda: len(tokens(redis)) == 2)
        redis.client.rpop("dagbeat.q")

        def busy():
            """One message always waits, and none for long."""
            newest, *_ = waiting = tokens(redis)
            if "lost" not in waiting:
                sender.update({(following := str(int(newest) + 1)): "q"}, [newest])
                until(lambda: following in tokens(redis))
                redis.client.rpop("dagbeat.q")
            return "lost" in waiting

        until(busy)


def test_a_broker_that_refuses_messages_is_complained_of_once(redis, caplog):
    caplog.set_level(logging.INFO, "dagbeat")
    redis.client.config_set("maxmemory", 1)
    with closing(Sender(redis.url)) as sender:
        sender.update({"token": "q"}, ())
        until(lambda: redis.client.info("errorstats").get("errorstat_OOM", {}).get("count", 0) > 3)
        redis.client.config_set("maxmemory", 0)
        until(lambda: "is back" in caplog.text)
    assert len(caplog.messages) == 2 and "maxmemory" in caplog.messages[0]
    assert tokens(redis) == ["token"]
