"""Loads the providers' example DAGs on Airflow and on dagbeat, and compares tasks and edges.

    python -m tests.conformance.provider_examples AIRFLOW_ENVIRONMENT SCRATCH_FOLDER

The examples come from the source distributions of the installed versions, which pip downloads.
They import helpers of Airflow's own test suite, for which both sides get `inside/helpers`.
"""

import re
import subprocess
import sys
import tarfile
from pathlib import PurePosixPath

from tests.conformance.dag_folder import compare
from tests.conformance.isolation import INSIDE, command_line
from tests.conformance.providers import installed, print_table

SETTINGS = {
    "PYTHONPATH": str(INSIDE / "helpers"),
    "SYSTEM_TESTS_ENV_ID": "dummy",
    "SYSTEM_TESTS_GCP_PROJECT": "dummy-project",
}


def download(distribution, scratch):
    folder = scratch / "sources" / f"{distribution.name}-{distribution.version}"
    if not any(folder.glob("*.tar.gz")):
        pip = [sys.executable, "-m", "pip", "download", "-qq", "--no-deps", "--dest", folder]
        wanted = f"{distribution.name}=={distribution.version}"
        subprocess.run([*pip, "--no-binary", distribution.name, wanted], check=True)
    return next(folder.glob("*.tar.gz"))


def unpack(source, folder):
    """Returns the examples' paths. System tests lie under `system`, by which they are imported."""
    listing = source.with_name("examples.txt")
    if not listing.exists():
        examples = []
        with tarfile.open(source) as archive:
            for member in archive:
                place = re.search(r"/tests/(system/.*)|/airflow/(.*/example_dags/.*)", member.name)
                if place and member.isfile():
                    member.name = place[1] or place[2]
                    archive.extract(member, folder, filter="data")
                    if PurePosixPath(member.name).match("example*.py"):
                        examples.append(member.name)
        listing.write_text("\n".join(examples))
    return listing.read_text().splitlines()


def main(options):
    folder = options.scratch / "examples"
    examples = {
        name: unpack(download(distribution, options.scratch), folder)
        for name, distribution in installed(options.environment).items()
    }
    if none := [name for name, files in examples.items() if not files]:
        print(f"No examples in: {', '.join(none)}.")
    files = [file for own in examples.values() for file in own]
    judged, failed = compare(options, folder, SETTINGS, files, schedules=False)
    print_table({name: set(own) & set(judged) for name, own in examples.items()}, failed, "files")
    return bool(failed) or not judged


if __name__ == "__main__":
    sys.exit(main(command_line(__doc__).parse_args()))
