"""Stand-ins for the APIs of Docker and Kubernetes. A container is a local process."""

import base64
import hashlib
import io
import json
import os
import re
import struct
import subprocess
import sys
import tarfile
import tempfile
import threading
from datetime import UTC, datetime
from pathlib import Path

from tests.providers.stand_ins import StandIn

_WEBSOCKET_GUID = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"  # RFC 6455


class Container:
    """Its /tmp and /airflow are in a folder of its own, and its Python has no packages."""

    def __init__(self, folder, command, environment):
        self.root, self.started = Path(tempfile.mkdtemp(dir=folder)), threading.Event()
        (self.root / "tmp").mkdir()
        for name in "python", "python3":
            (self.root / name).symlink_to(os.path.realpath(sys.executable))
        self._command = [re.sub(r"/(tmp|airflow)/", rf"{self.root}/\1/", w) for w in command]
        self._environment = environment | {"PATH": f"{self.root}:{os.defpath}"}

    def start(self):
        self.process = subprocess.Popen(
            self._command,
            env=self._environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        self.started.set()

    def stop(self):
        if self.started.is_set():
            self.process.kill()
            self.process.wait()


class _Runtime(StandIn):
    def __init__(self, folder, routes):
        super().__init__(routes)
        self.folder, self.containers = folder, {}

    def __exit__(self, *_):
        for container in self.containers.values():
            container.stop()
        super().__exit__()


class Docker(_Runtime):
    def __init__(self, folder):
        one = r"/v[\d.]+/containers/([^/]+)"
        routes = {"GET /version": "version", "GET .*/_ping": "ping", "GET .*/images/json": "images"}
        routes |= {"POST .*/containers/create": "create", f"GET {one}/json": "inspect"}
        routes |= {f"POST {one}/{name}": name for name in ("attach", "start", "wait", "stop")}
        super().__init__(
            folder, routes | {f"GET {one}/archive": "archive", f"DELETE {one}": "stop"}
        )

    def version(self, request):
        return {"ApiVersion": "1.45"}

    def ping(self, request):
        request.start(200, {})
        request.wfile.write(b"OK")

    def images(self, request):
        return [{"Id": "present"}]

    def create(self, request):
        environment = dict(each.split("=", 1) for each in request.json["Env"])
        name = request.query["name"]
        self.containers[name] = Container(self.folder, request.json["Cmd"], environment)
        return {"Id": name}

    def inspect(self, request, name):
        return {"Config": {"Tty": False}}

    def attach(self, request, name):
        request.start(200, {"Content-Type": "application/vnd.docker.raw-stream"})
        self.containers[name].started.wait()
        for line in self.containers[name].process.stdout:
            request.wfile.write(struct.pack(">BxxxL", 1, len(line)) + line)

    def start(self, request, name):
        self.containers[name].start()
        return {}

    def wait(self, request, name):
        return {"StatusCode": self.containers[name].process.wait()}

    def stop(self, request, name):
        self.containers[name].stop()
        return {}

    def archive(self, request, name):
        file = self.containers[name].root / request.query["path"].lstrip("/")
        with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w") as tar:
            tar.add(file, file.name)
        stat = json.dumps({"name": file.name, "size": file.stat().st_size}).encode()
        request.start(200, {"X-Docker-Container-Path-Stat": base64.b64encode(stat).decode()})
        request.wfile.write(packed.getvalue())


class Kubernetes(_Runtime):
    """A pod runs its first container. Any other is the XCom sidecar, which `exec` reads from."""

    def __init__(self, folder):
        pods = "/api/v1/namespaces/[^/]+/pods"
        routes = {f"POST {pods}": "create", f"GET {pods}": "find", "GET .*/events": "events"}
        routes |= {f"(?:GET|PATCH) {pods}/([^/]+)": "read", f"DELETE {pods}/([^/]+)": "delete"}
        routes |= {f"GET {pods}/([^/]+)/log": "log", f"GET {pods}/([^/]+)/exec": "execute"}
        super().__init__(folder, routes)
        self.pods, self._sidecars = {}, set()

    @property
    def config(self):
        return {
            "current-context": "c",
            "contexts": [{"name": "c", "context": {"cluster": "c", "user": "u"}}],
            "clusters": [{"name": "c", "cluster": {"server": self.url}}],
            "users": [{"name": "u", "user": {"token": "dummy"}}],
        }

    def create(self, request):
        name, (main, *others) = request.json["metadata"]["name"], request.json["spec"]["containers"]
        environment = {each["name"]: each["value"] for each in main.get("env", ())}
        command = [*main["command"], *main.get("args", ())]
        container = Container(self.folder, command, environment)
        container.start()
        self.containers[name], self.pods[name] = container, request.json
        if others:
            self._sidecars.add(name)
        return self.read(request, name)

    def find(self, request):
        wanted = dict(re.findall(r"([^,!=]+)=([^,]*)", request.query["labelSelector"]))
        pods = [self.read(request, name) for name in list(self.pods)]
        return {"items": [p for p in pods if wanted.items() <= p["metadata"]["labels"].items()]}

    def events(self, request):
        if request.query.get("watch"):
            return request.start(200, {})
        return {"metadata": {"resourceVersion": "1"}, "items": []}

    def read(self, request, name):
        if not (pod := self.pods.get(name)):
            return request.reply(404, {"reason": "NotFound"})
        code = self.containers[name].process.poll()
        codes = [code, None if name in self._sidecars else 0][: len(pod["spec"]["containers"])]
        statuses = [
            {"name": spec["name"], "image": spec["image"], "imageID": "", "restartCount": 0}
            | {"ready": True, "state": _state(own)}
            for spec, own in zip(pod["spec"]["containers"], codes, strict=True)
        ]
        phase = "Running" if None in codes else "Failed" if code else "Succeeded"
        return pod | {"status": {"phase": phase, "containerStatuses": statuses}}

    def delete(self, request, name):
        self.containers[name].stop()
        pod = self.read(request, name)
        self.pods.pop(name, None)
        return pod

    def log(self, request, name):
        request.start(200, {"Content-Type": "text/plain"})
        for line in self.containers[name].process.stdout:
            request.wfile.write(f"{_now()} ".encode() + line)
        self.containers[name].process.wait()

    def execute(self, request, name):
        digest = hashlib.sha1((request.headers["Sec-WebSocket-Key"] + _WEBSOCKET_GUID).encode())
        headers = {"Upgrade": "websocket", "Connection": "Upgrade"}
        headers["Sec-WebSocket-Protocol"] = "v4.channel.k8s.io"
        headers["Sec-WebSocket-Accept"] = base64.b64encode(digest.digest()).decode()
        request.start(101, headers)
        if request.query["command"] == "/bin/sh":  # the shell that is told to end the sidecar
            request.rfile.read1()
            self._sidecars.discard(name)
        else:
            output = b"\1" + (self.containers[name].root / "airflow/xcom/return.json").read_bytes()
            assert len(output) < 126, "a longer frame has another header"
            request.wfile.write(bytes([0x82, len(output)]) + output)
        request.wfile.write(b"\x88\0")
        request.rfile.read1()


def _now():
    return datetime.now(UTC).isoformat()


def _state(code):
    if code is None:
        return {"running": {"startedAt": _now()}}
    return {"terminated": {"exitCode": code, "finishedAt": _now()}}
