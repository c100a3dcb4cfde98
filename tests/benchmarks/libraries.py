"""The workloads whose files import pandas, boto3 and the amazon provider.

Both systems load the very same files, with the same packages: dagbeat by `--python`. Airflow's
services have the libraries imported before they start, and then prepare botocore, OpenSSL and
`inspect` as dagbeat's layers do. S3 is moto, on loopback.
"""

import json
import socket
import statistics
import subprocess
import time
from contextlib import contextmanager, suppress

from dag_parser.interpreter import LAUNCHER
from dag_parser.runtime.fork_safety import botocore_models
from dag_parser.runtime.fork_server import module_index
from tests.benchmarks import workloads
from tests.benchmarks.airflow_driver import Airflow
from tests.benchmarks.dagbeat_driver import VENV, Dagbeat
from tests.benchmarks.deployment import Failure
from tests.support.postgres import free_port

IMPORTS = "import boto3\nimport pandas\nfrom airflow.providers.amazon.aws.hooks.s3 import S3Hook\n"
_S3_TASK = """
def use_s3(ti, params):
    began, hook, key = time.time(), S3Hook(), f"{ti.dag_id}/{ti.run_id}/{ti.task_id}"
    text = pandas.DataFrame({"task": [ti.task_id]}).to_csv()
    hook.load_string(text, key, "bench")
    assert hook.read_key(key, "bench") == text
    with open(os.path.join(os.environ["HOME"], "began"), "a") as file:
        file.write(f"{began}\\n")
    stamp(ti)
    while params["hold"] and not os.path.exists(os.path.join(os.environ["HOME"], "release")):
        time.sleep(0.2)

def s3(name):
    return PythonOperator(task_id=name, python_callable=use_s3)
"""


@contextmanager
def moto(venv):
    """Yields the variables that lead boto3 and `S3Hook` to a new server, and to nothing else."""
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    connection = {"conn_type": "aws", "login": "testing", "password": "moto-secret"}
    connection["extra"] = {"endpoint_url": url, "region_name": "us-east-1"}
    variables = {
        "AIRFLOW_CONN_AWS_DEFAULT": json.dumps(connection),
        "AWS_ACCESS_KEY_ID": connection["login"],
        "AWS_SECRET_ACCESS_KEY": connection["password"],
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_ENDPOINT_URL": url,
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    python, quiet = venv / "bin/python", subprocess.DEVNULL
    command = [python, "-m", "moto.server", "-H", "127.0.0.1", "-p", str(port)]
    with subprocess.Popen(command, env=variables, stdout=quiet, stderr=quiet) as server:
        try:
            while server.poll() is None:
                with suppress(ConnectionError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.1)
            make = "import boto3; boto3.client('s3').create_bucket(Bucket='bench')"
            subprocess.run([python, "-c", make], env=variables, check=True)
            yield variables
        finally:
            server.kill()


class AirflowWithLibraries(Airflow):
    usual_boot_seconds = 60
    preloaded = (
        f"{Airflow.imports}\n{IMPORTS}import runpy, ssl\nssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)\n"
        f"runpy.run_path({botocore_models.__file__!r})['parse_ahead']()\n"
        f"runpy.run_path({module_index.__file__!r})['index_layer']()"
    )


class DagbeatWithLibraries(Dagbeat):
    usual_boot_seconds = 10
    imports = Airflow.imports

    def __init__(self, cluster, venv, template=None):
        super().__init__(cluster, VENV, template)
        self.source_arguments = ("--python", str(venv / "bin/python"))
        self.ingest_arguments += self.source_arguments
        self.environment["AIRFLOW__CORE__DAGS_ARE_PAUSED_AT_CREATION"] = "False"


SYSTEMS = {"dagbeat": DagbeatWithLibraries, "airflow": AirflowWithLibraries}


def one_import(venv):
    """Seconds for those imports alone, with dagbeat's SDK in place of Airflow's slower one."""
    program = (
        f"import runpy, time\nrunpy.run_path({LAUNCHER!r})\n"
        "from dag_parser import airflow_compat\nairflow_compat.install()\n"
        f"{Airflow.imports}\nbegan = time.perf_counter()\n{IMPORTS}"
        "print(time.perf_counter() - began)"
    )
    command = [venv / "bin/python", "-c", program]
    return workloads.median_of(3, lambda: float(subprocess.check_output(command, env={})))


class Tick(workloads.Tick):
    figure = "library tick"

    def __init__(self, dags, not_before):
        super().__init__(dags, not_before)
        self.files = {name: IMPORTS + source for name, source in self.files.items()}


def ingest(system, files):
    """The whole command, on the tick's files, none of which it has seen."""
    expected = system.stored_dags() + files
    system.write(Tick(files, time.time() + 86400).files)
    seconds = system.command(*system.ingest_arguments)
    if (stored := system.stored_dags()) != expected:
        raise Failure(f"Ingest stored {stored} DAGs of {expected}.")
    return {"library ingest": seconds}


class S3Chain:
    """From the end of one task's callable to the start of the next one's, on average."""

    def __init__(self, tasks):
        self.tasks = tasks
        self.files = {
            "s3_chain": f"{IMPORTS}{_S3_TASK}\n"
            "with DAG('s3_chain', params={'hold': False}):\n"
            "    last = s3('t0')\n"
            f"    for n in range(1, {tasks}):\n"
            "        last = last >> s3(f't{n}')"
        }

    def measure(self, system):
        (began := system.home / "began").write_text("")
        system.forget_runs()
        system.trigger("s3_chain")
        system.await_runs(1)
        starts, ends = sorted(map(float, began.read_text().split())), system.stamps(self.tasks)
        between = (start - end for start, end in zip(starts[1:], ends, strict=False))
        within = (end - start for start, end in zip(starts, ends, strict=True))
        return {
            "s3 chain": 1000 * statistics.mean(between),
            "s3 task": 1000 * statistics.mean(within),
        }


class S3Memory:
    """All of the system's processes, while each task has used S3 and waits to be released."""

    def __init__(self, tasks):
        self.tasks = tasks
        self.files = {
            "s3_memory": f"{IMPORTS}{_S3_TASK}\n"
            f"with DAG('s3_memory', params={{'hold': True}}, max_active_tasks={tasks}):\n"
            f"    [s3(f't{{n}}') for n in range({tasks})]"
        }

    def measure(self, system):
        (began := system.home / "began").write_text("")
        system.forget_runs()
        system.trigger("s3_memory")

        def all_wait():
            if any(state == "failed" for _, state, *_ in system.runs()):
                raise Failure("A run of s3_memory failed.")
            return len(began.read_text().split()) == self.tasks

        system.wait_until(all_wait, f"{self.tasks} tasks to run at once", every=0.5)
        memory = system.memory_mib()
        (system.home / "release").touch()
        system.await_runs(1)
        system.stamps(self.tasks)
        return {"s3 memory": memory}
