"""Stand-ins for vendors' services: as much of each API as its real client needs in these tests."""

import gzip
import json
import re
import socket
import socketserver
import struct
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

from tests.support.servers import LOOPBACK, self_signed


class _Handler(BaseHTTPRequestHandler):
    def answer(self):
        path, _, query = self.path.partition("?")
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = gzip.decompress(body) if self.headers["Content-Encoding"] == "gzip" else body
        self.query, self.json = dict(parse_qsl(query)), json.loads(body or "null")
        stand_in, call = self.server.stand_in, f"{self.command} {path}"
        stand_in.calls.append((call, self.json))
        for pattern, name in stand_in.routes.items():
            if match := re.fullmatch(pattern, call):
                if (reply := getattr(stand_in, name)(self, *match.groups())) is not None:
                    self.reply(200, reply)
                return
        self.reply(404, {"message": f"The stand-in has no {call}."})

    do_GET = do_POST = do_PATCH = do_DELETE = answer

    def start(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def reply(self, status, value):
        content = json.dumps(value).encode()
        self.start(status, {"Content-Type": "application/json", "Content-Length": len(content)})
        self.wfile.write(content)

    def log_message(self, *_):
        pass


class _Serving:
    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()


class StandIn(_Serving):
    """`routes` maps a pattern of "METHOD /path" to a method, which gives JSON or answers itself."""

    def __init__(self, routes):
        self.routes, self.calls = routes, []
        self._server = ThreadingHTTPServer((LOOPBACK, 0), _Handler)
        self._server.stand_in, self.port = self, self._server.server_port
        self.url = f"http://{LOOPBACK}:{self.port}"

    def sent(self, pattern):
        """The bodies of the calls that match."""
        return [body for call, body in self.calls if re.search(pattern, call)]


class BigQuery(StandIn):
    """A job is done when next looked at. A query finds one row, 42, unless it is "nonsense"."""

    def __init__(self):
        project = "/bigquery/v2/projects/[^/]+"
        super().__init__(
            {
                f"POST {project}/jobs": "insert",
                f"GET {project}/jobs/([^/]+)": "job",
                f"GET {project}/queries/([^/]+)": "rows",
            }
        )
        self.jobs = {}

    def insert(self, request):
        self.jobs[request.json["jobReference"]["jobId"]] = request.json
        return request.json | {"status": {"state": "RUNNING"}}

    def job(self, request, job_id):
        status = {"state": "DONE"}
        if "nonsense" in str(self.jobs[job_id]):
            status["errorResult"] = {"reason": "invalidQuery", "message": "Syntax error"}
        return self.jobs[job_id] | {"status": status}

    def rows(self, request, job_id):
        return {
            "jobReference": self.jobs[job_id]["jobReference"],
            "jobComplete": True,
            "schema": {"fields": [{"name": "n", "type": "INTEGER"}]},
            "rows": [{"f": [{"v": "42"}]}],
            "totalRows": "1",
        }


class Databricks(StandIn):
    """A run succeeds at once, but one whose name has "endless" goes on until it is cancelled."""

    def __init__(self):
        runs = r"/api/[\d.]+/jobs/runs"
        super().__init__(
            {
                f"POST {runs}/submit": "submit",
                f"GET {runs}/get": "run",
                f"POST {runs}/cancel": "cancel",
            }
        )
        self.names = []

    def submit(self, request):
        self.names.append(request.json["run_name"])
        return {"run_id": len(self.names)}

    def run(self, request):
        run_id = int((request.json or request.query)["run_id"])
        state = {"life_cycle_state": "TERMINATED", "result_state": "SUCCESS", "state_message": ""}
        if "endless" in self.names[run_id - 1]:
            state = {"life_cycle_state": "RUNNING", "state_message": ""}
        return {"run_id": run_id, "run_page_url": f"{self.url}/run/{run_id}", "state": state}

    def cancel(self, request):
        return {}


class Snowflake(StandIn):
    """A statement's one row holds its own text. It speaks HTTPS, and is its own authority."""

    def __init__(self, ca_file):
        super().__init__(
            {
                "POST /session/v1/login-request": "log_in",
                "POST /queries/v1/query-request": "query",
                "POST /(?:session|telemetry/send)": "accept",
            }
        )
        self.ca_file = ca_file
        self._server.socket = self_signed(ca_file).wrap_socket(self._server.socket, True)

    def accept(self, request, **data):
        return {"success": True, "data": data}

    def log_in(self, request):
        return self.accept(request, token="t", masterToken="m", sessionId=1, parameters=[])

    def query(self, request):
        column = dict.fromkeys(["length", "precision", "scale", "nullable"])
        return self.accept(
            request,
            queryId="1",
            queryResultFormat="json",
            rowtype=[column | {"name": "TEXT", "type": "text"}],
            rowset=[[request.json["sqlText"]]],
            total=1,
        )


class Redshift(_Serving):
    """Postgres, behind a proxy that takes Redshift's greeting and keeps each COPY in `copies`.

    A COPY does nothing, and fails if its text has "absent".
    """

    def __init__(self, postgres_port):
        self.copies, self._postgres = [], (LOOPBACK, postgres_port)
        self._server = socketserver.ThreadingTCPServer((LOOPBACK, 0), self._serve)
        self._server.daemon_threads, self.port = True, self._server.server_address[1]

    def _serve(self, client, *_):
        with (
            suppress(OSError),
            socket.create_connection(self._postgres) as postgres,
            client.makefile("rb") as asked,
        ):
            threading.Thread(target=_relay, args=[postgres, client], daemon=True).start()
            greeting = _message(asked)
            words = greeting[4:].split(b"\0")
            kept = b"".join(
                b"%s\0%s\0" % pair
                for pair in zip(words[::2], words[1::2], strict=False)
                if pair[0] in (b"user", b"database")
            )
            postgres.sendall(_sized(greeting[:4] + kept + b"\0"))
            while kind := asked.read(1):
                body = _message(asked)
                if kind == b"P" and (text := body.split(b"\0")[1]).split()[:1] == [b"COPY"]:
                    self.copies.append(" ".join(text.decode().split()))
                    body = body.replace(text, b"SELECT 1 / %d" % (b"absent" not in text))
                postgres.sendall(kind + _sized(body))
            postgres.shutdown(socket.SHUT_RDWR)


def _message(stream):
    return stream.read(struct.unpack("!i", stream.read(4))[0] - 4)


def _sized(body):
    return struct.pack("!i", len(body) + 4) + body


def _relay(postgres, client):
    with suppress(OSError), postgres.makefile("rb") as answered:
        while kind := answered.read(1):
            body = _message(answered)
            if body.startswith(b"server_version\0"):
                body = b"server_version\x008.0.2\0"  # Redshift's. The client cannot read Debian's.
            client.sendall(kind + _sized(body))
