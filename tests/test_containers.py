"""The commands of the Dockerfile and the compose file, run outside a container."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import warnings
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx
import psutil
import pytest

from tests.support.commands import PATIENCE, until
from tests.support.containers import CHECKOUT, Image, compose_config, required
from tests.support.folders import write
from tests.support.postgres import free_port
from tests.support.redis_server import require_redis

GUIDE = (CHECKOUT / "docs/how-to/run-in-containers.md").read_text()
DAG = """
import os, time
from dag_parser.dynamic import DAG, PythonOperator, Variable

def work():
    with open("started", "w") as file:
        file.write(f"{Variable.get('word')} {os.getuid()}")
    while not os.path.exists("gate"):
        time.sleep(0.02)

with DAG("d", schedule=None):
    PythonOperator(task_id="t", python_callable=work)
"""


def env_file(folder, *, celery):
    """Made by the guide's own commands."""
    blocks = [b for b in re.findall(r"```console\n(.*?)```", GUIDE, re.DOTALL) if ">> .env" in b]
    for block in blocks[: 1 + celery]:
        lines = (line for line in block.splitlines() if not line.startswith("docker "))
        subprocess.run(
            ["sh", "-ec", "\n".join([*lines, "touch later"])], cwd=folder, check=True, umask=0o022
        )
    # The image's user must be able to read the DAG files that are made in that shell afterwards.
    assert [(folder / name).stat().st_mode & 0o777 for name in (".env", "later")] == [0o600, 0o644]
    return folder / ".env"


def test_compose_accepts_the_file_only_with_secrets_of_your_own(tmp_path):
    file = env_file(tmp_path, celery=True)
    done = compose_config(file)
    assert (done.returncode, done.stderr) == (0, "")
    services = json.loads(done.stdout)["services"]
    assert services.keys() == {"postgres", "serve", "redis", "worker"}
    assert Image().user != 0 and all(each.get("user") != "root" for each in services.values())
    assert all("user" in each for each in services.values() if "build" not in each)
    # With no grace, a short stall of the old container in a rolling update would run tasks twice.
    assert "DAGBEAT_TASK_GRACE" not in Image().environment
    published = [port["host_ip"] for each in services.values() for port in each.get("ports", ())]
    assert published == ["127.0.0.1"]
    assert {services[name]["stop_grace_period"] for name in ("serve", "worker")} == {"1h0m0s"}
    text = file.read_text()
    for name in ("POSTGRES_PASSWORD", "REDIS_PASSWORD", "DAGBEAT_KEY"):
        file.write_text(re.sub(f"{name}=.*", f"{name}=", text))
        done = compose_config(file)
        assert done.returncode and name in done.stderr


def programs_for(user, venv):
    """These tests' packages on the system's Python, as the tests' own may be in root's home."""
    name = "python{}.{}".format(*sys.version_info)
    python = shutil.which(name, path=os.defpath) or sys.executable
    subprocess.run([python, "-m", "venv", "--without-pip", venv], check=True)
    packages = CHECKOUT, Path(psutil.__file__).parents[1]
    (venv / f"lib/{name}/site-packages/tests.pth").write_text("\n".join(map(str, packages)))
    script = venv / "bin/dagbeat"
    script.write_text(f"#!{venv}/bin/python\nfrom scheduler.cli import run\nrun()\n")
    script.chmod(0o755)
    with suppress(PermissionError, subprocess.CalledProcessError):
        subprocess.run([venv / "bin/python", "-c", "import scheduler, psutil"], check=True, **user)
        return script.parent
    return None


class Services:
    """Runs compose's services here, with this machine's folders and ports in place of theirs."""

    def __init__(self, root, config, cluster, stack):
        self.root, self.config, self.stack, self.image = root, config, stack, Image()
        programs, self.as_user = Path(sys.executable).parent, {}
        if os.geteuid() == 0:
            user = {"user": self.image.user, "group": self.image.group, "extra_groups": []}
            if usable := programs_for(user, root / "venv"):
                programs, self.as_user = usable, user
            else:
                warnings.warn("No other user can run dagbeat here, so root does.", stacklevel=1)
        database, redis = cluster.create_database(), free_port()
        stack.callback(cluster.drop_database, database)
        own = config["postgres"]["environment"]
        self.local = {
            f"postgres:5432/{own['POSTGRES_DB']}": f"127.0.0.1:{cluster.port}/{database}",
            "redis:6379": f"127.0.0.1:{redis}",
            "5432": str(cluster.port),
            "6379": str(redis),
            "8787": str(free_port()),
            "0.0.0.0": "127.0.0.1",
            "/opt/dagbeat/bin": str(programs),
            "$PATH": f"{cluster.binaries}:{os.environ['PATH']}",
        }
        for path in (self.image.folder, *(each["target"] for each in config["serve"]["volumes"])):
            self.local[path] = str(folder := root / path.strip("/"))
            folder.mkdir(parents=True)
        self.folder = Path(self.local[self.image.folder])
        writable = [
            each["target"] for each in config["serve"]["volumes"] if "read_only" not in each
        ]
        for path in (self.image.folder, *writable) if self.as_user else ():
            os.chown(self.local[path], self.image.user, self.image.group)

    def here(self, text):
        names = "|".join(map(re.escape, self.local))
        return re.sub(rf"(?<!\w)({names})(?!\w)", lambda found: self.local[found[0]], text)

    def options(self, name):
        given = self.image.environment | self.config[name]["environment"]
        environment = {key: self.here(value) for key, value in given.items()}
        environment |= {"HOME": str(self.folder), "TINI_SUBREAPER": "1"}  # as it is not process 1
        return {"env": environment, "cwd": self.folder, **self.as_user}

    def start(self, name):
        words = self.config[name].get("command") or self.image.command
        if "build" in self.config[name]:
            words = [required(self.image.entrypoint[0]), *self.image.entrypoint[1:], *words]
        else:
            words = [*words, "--bind", "127.0.0.1"]
        with (self.root / f"{name}.log").open("w") as log:
            process = subprocess.Popen(
                [*map(self.here, words)], stdout=log, stderr=log, **self.options(name)
            )
        self.stack.callback(kill, process)
        return process

    def logs(self):
        return "\n".join(path.read_text() for path in self.root.glob("*.log"))

    def is_healthy(self, name):
        own = self.config[name].get("healthcheck")
        words = own["test"][1:] if own else self.image.health_check
        command = [*map(self.here, words)]
        return not subprocess.run(command, capture_output=True, **self.options(name)).returncode

    def dagbeat(self, *words):
        """As `docker compose exec serve dagbeat` would."""
        options = self.options("serve")
        done = subprocess.run(["dagbeat", *words], capture_output=True, text=True, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout


def kill(process):
    with suppress(psutil.NoSuchProcess):
        for each in psutil.Process(process.pid).children(True) if process.poll() is None else ():
            with suppress(psutil.NoSuchProcess):
                each.kill()
    process.kill()
    process.wait()


@pytest.mark.parametrize("executor", ["local", "celery"])
def test_the_services_run_a_task_and_drain(executor, cluster, tmp_path):
    config = json.loads(compose_config(env_file(tmp_path, celery=executor == "celery")).stdout)
    with ExitStack() as stack:
        root = Path(tempfile.mkdtemp(prefix="dagbeat-services-"))  # tmp_path is private to root
        stack.callback(shutil.rmtree, root)
        root.chmod(0o755)
        services = Services(root, config["services"], cluster, stack)
        write(Path(services.here(services.image.environment["DAGBEAT_FOLDER"])), {"d.py": DAG})
        assert services.is_healthy("postgres") and not services.is_healthy("serve")
        assert ("worker" in services.config) == (executor == "celery")
        if executor == "celery":
            require_redis()
            assert not services.is_healthy("redis")
            services.start("redis")
            until(lambda: services.is_healthy("redis"), services.logs)
        running = [services.start("serve")]
        until(lambda: services.is_healthy("serve"), services.logs)
        if executor == "celery":
            running.insert(0, services.start("worker"))
        url = services.here("http://127.0.0.1:8787")
        assert services.dagbeat("web", "--link").startswith(url)
        for host, status in {"serve:8787": 200, "localhost:8787": 200, "other": 400}.items():
            answer = httpx.get(f"{url}/healthz", headers={"Host": host}, trust_env=False)
            assert answer.status_code == status, host
        services.dagbeat("variables", "set", "word", "hello")
        services.dagbeat("dags", "trigger", "d")
        started = services.folder / "started"
        said = until(lambda: started.exists() and started.read_text(), services.logs)
        assert said == f"hello {services.as_user.get('user', os.geteuid())}"

        running[0].terminate()  # as Docker does, to the first process alone
        until(lambda: re.search("[Dd]raining|running task", services.logs()), services.logs)
        assert running[0].poll() is None
        (services.folder / "gate").touch()
        assert running[0].wait(PATIENCE) == 0, services.logs()
        for process in running[1:]:
            until(lambda: ": success" in services.logs(), services.logs)
            process.terminate()
            assert process.wait(PATIENCE) == 0, services.logs()
        assert ": success" in services.logs() and not services.is_healthy("serve")
        assert not list(root.rglob("key"))  # the one in the environment was used
