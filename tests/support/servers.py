"""An HTTP server and an SMTP server on loopback, which keep what they are sent."""

import email
import email.policy
import ipaddress
import json
import ssl
import threading
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.support.postgres import free_port

LOOPBACK = "127.0.0.1"


class Request(NamedTuple):
    method: str
    path: str  # with its query
    headers: object
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class HttpServer:
    """`replies` maps a path to `(status, body[, headers])`, or to a function that gives that."""

    def __init__(self):
        self.requests, self.replies = [], {}
        owner = self

        class Handler(BaseHTTPRequestHandler):
            def answer(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                owner.requests.append(
                    request := Request(self.command, self.path, self.headers, body)
                )
                reply = owner.replies.get(self.path.partition("?")[0], (200, "ok"))
                status, content, *headers = reply(request) if callable(reply) else reply
                content = content if isinstance(content, bytes) else content.encode()
                self.send_response(status)
                for name, value in dict(*headers, **{"Content-Length": len(content)}).items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(content)

            do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = answer

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer((LOOPBACK, 0), Handler)
        self.port = self._server.server_port
        self.url = f"http://{LOOPBACK}:{self.port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()


class Letter(NamedTuple):
    recipients: list
    message: object
    login: str | None


class SmtpServer:
    """`security` is None, "starttls" or "ssl". With either, it is its own authority, `ca_file`."""

    def __init__(self, folder=None, security=None):
        self.letters, self.port, options = [], free_port(), {}
        if security:
            self.ca_file = str(folder / "smtp.pem")
            context = self_signed(folder / "smtp.pem")
            options = {"ssl_context" if security == "ssl" else "tls_context": context}
        self._controller = Controller(
            self, LOOPBACK, self.port, server_hostname="test", authenticator=_admit, **options
        )

    async def handle_DATA(self, server, session, envelope):
        message = email.message_from_bytes(envelope.content, policy=email.policy.default)
        self.letters.append(Letter(envelope.rcpt_tos, message, session.auth_data))
        return "250 OK"

    def connection(self, **fields):
        return json.dumps({"conn_type": "smtp", "host": LOOPBACK, "port": self.port, **fields})

    def __enter__(self):
        self._controller.start()
        return self

    def __exit__(self, *_):
        self._controller.stop()


def _admit(server, session, envelope, mechanism, given):
    return AuthResult(success=True, auth_data=f"{given.login.decode()}:{given.password.decode()}")


def self_signed(path):
    """A server's TLS context. Its certificate, which clients must trust, is written to `path`."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name, day = x509.Name.from_rfc4514_string("CN=test"), timedelta(days=1)
    hosts = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address(LOOPBACK))])
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    certificate = builder.add_extension(hosts, False).sign(key, hashes.SHA256())
    pem, plain = serialization.Encoding.PEM, serialization.NoEncryption()
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, plain)
    path.write_bytes(certificate.public_bytes(pem) + private)
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(path)
    return context
