"""Running a script of `inside/` in another environment, with no network but loopback."""

import argparse
import json
import os
import subprocess
from pathlib import Path

CHECKOUT = Path(__file__).parents[2]
INSIDE = Path(__file__).with_name("inside")
SETTINGS = {
    "LANG": "C.UTF-8",
    "PYTHONHASHSEED": "0",
    "DO_NOT_TRACK": "1",
    "SCARF_ANALYTICS": "false",
    "OPENBLAS_NUM_THREADS": "1",
    "AIRFLOW__CORE__LOAD_EXAMPLES": "False",
    "AWS_ACCESS_KEY_ID": "dummy",
    "AWS_SECRET_ACCESS_KEY": "dummy",
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_MAX_ATTEMPTS": "1",
    "NO_GCE_CHECK": "true",
}


def offline(*command):
    """The command, in a network namespace of its own."""
    unshare = ["unshare", "--net", *(["--map-root-user"] if os.getuid() else [])]
    return [*unshare, "sh", "-c", 'ip link set lo up && exec "$@"', "sh", *command]


def settings_for(environment, scratch):
    """All the environment variables of a process that runs others' code. None is inherited."""
    (scratch / "home/airflow").mkdir(parents=True, exist_ok=True)
    return SETTINGS | {
        "PATH": f"{environment / 'bin'}:/usr/sbin:/usr/bin:/sbin:/bin",
        "HOME": str(scratch / "home"),
        "AIRFLOW_HOME": str(scratch / "home/airflow"),
    }


def absolute(text):
    return Path(text).absolute()


def command_line(description, *paths):
    """The arguments that the comparisons share."""
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    for name in ("environment", *paths, "scratch"):
        parser.add_argument(name, type=absolute)
    add = parser.add_argument
    add("--checkout", type=absolute, default=CHECKOUT, help="the dagbeat to measure")
    add("--only", default="", metavar="REGEX", help="only the files or modules that match")
    add("--failing", action="store_true", help="only those that failed when last tried")
    add("--all", action="store_true", help="list every failure, and Airflow's own")
    add("--cold", action="store_true", help="import nothing ahead of each file or module: slow")
    add("--airflow-only", action="store_true", help="record Airflow's results, and stop")
    return parser


class Sandbox:
    """An environment and its variables, the same for Airflow and for dagbeat."""

    def __init__(self, environment, scratch, settings=None):
        self.environment, self.scratch = environment, scratch
        self.settings = settings_for(environment, scratch) | (settings or {})
        self.python = environment / "bin/python"
        self._forget_if_changed()

    def _forget_if_changed(self):
        packages = sorted(map(str, self.environment.glob("lib/*/site-packages/*.dist-info")))
        now = json.dumps([self.settings, packages], sort_keys=True)
        kept = self.scratch / "conditions.json"
        if not kept.exists() or kept.read_text() != now:
            for side in ("airflow", "dagbeat"):
                (self.scratch / f"{side}.jsonl").unlink(missing_ok=True)
            kept.write_text(now)

    def sdk_of(self, checkout):
        """A folder with only its dag_parser: its `dags` and `tests` would hide a project's own."""
        link = self.scratch / "sdk/dag_parser"
        link.parent.mkdir(exist_ok=True)
        link.unlink(missing_ok=True)
        link.symlink_to((checkout / "dag_parser").resolve(strict=True))
        return link.parent

    def results(self, side):
        """{name: its latest result}"""
        file = self.scratch / f"{side}.jsonl"
        lines = file.read_text().splitlines() if file.exists() else []
        return {result["name"]: result for result in map(json.loads, lines)}

    def run(self, side, script, orders, first_on_path=(), python=None):
        """The script reads its orders from a file, and appends to the side's results."""
        orders_file, log = self.scratch / f"{side}-orders.json", self.scratch / f"{side}.log"
        results = str(self.scratch / f"{side}.jsonl")
        orders_file.write_text(json.dumps(orders | {"results": results}))
        path = [*map(str, first_on_path), self.settings.get("PYTHONPATH")]
        settings = self.settings | {"PYTHONPATH": os.pathsep.join(filter(None, path))}
        with log.open("wb") as stream:
            status = subprocess.call(
                offline(python or self.python, INSIDE / script, orders_file),
                env=settings,
                cwd=self.scratch / "home",
                stdin=subprocess.DEVNULL,
                stdout=stream,
                stderr=stream,
            )
        if status:
            ending = log.read_text(errors="replace")[-2000:]
            raise SystemExit(f"{ending}\n{script} ended with status {status}. See {log}.")
        return self.results(side)
