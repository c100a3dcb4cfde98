"""What the scripts of this folder share."""

import json
import os
import signal
import sys
import traceback
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryFile

# Slow to import, and they know nothing of Airflow, so importing them ahead changes no result.
LIBRARIES = {
    *("aiobotocore", "aiohttp", "azure", "boto3", "botocore", "docker", "google"),
    *("googleapiclient", "kubernetes", "kubernetes_asyncio", "looker_sdk", "msgraph", "numpy"),
    *("pandas", "pandas_gbq", "paramiko", "pyarrow", "ray", "requests", "sagemaker_studio"),
    *("slack_sdk", "snowflake", "sqlalchemy", "vertexai"),
}


def read_orders():
    """Also hides this folder and the arguments from the code that is measured."""
    del sys.path[0]
    return json.loads(Path(sys.argv.pop()).read_text())


def record(orders, name, **result):
    with open(orders["results"], "a") as stream:
        print(json.dumps({"name": name, **result}), file=stream)


def libraries_among(modules):
    return [name for name in modules if name.partition(".")[0] in LIBRARIES]


def preload(modules):
    for name in modules:
        with suppress(Exception):
            import_module(name)


def in_a_fork(work, seconds):
    """What `work` returns, as JSON carries it, or None if its process ends first."""
    with TemporaryFile("w+") as answer:
        sys.stdout.flush()
        if (pid := os.fork()) == 0:
            try:
                signal.alarm(seconds)
                answer.write(json.dumps(work()))
                answer.flush()
            except BaseException:
                traceback.print_exc()
            finally:
                os._exit(0)
        os.waitpid(pid, 0)
        answer.seek(0)
        return json.loads(answer.read() or "null")
