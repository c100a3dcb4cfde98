"""What both benchmarks print, and the arguments that they share."""

import argparse
import os
import platform
import signal
import statistics
import subprocess
import sys

import psutil
import psycopg

from tests.support.postgres import find_binaries


def parse_arguments(parser, noun, names):
    """Adds the names to choose from, as `chosen`, and `--size`."""
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.add_argument("chosen", nargs="*", metavar=noun, help=f"{', '.join(names)}. Default: all")
    parser.add_argument("--size", type=float, default=1, help="scale every count, for a trial run")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.chosen if name not in names]:
        parser.error(f"there is no {noun.lower()} {unknown[0]!r}. Choose from {', '.join(names)}")
    if not arguments.size > 0:
        parser.error("--size must be above 0")
    if sys.platform != "linux":
        parser.exit(1, "The benchmarks need Linux, which alone reports memory as PSS.\n")
    if find_binaries() is None:
        parser.exit(1, "The benchmarks need Postgres. Install it, or put `initdb` on the PATH.\n")
    arguments.chosen = [name for name in names if name in (arguments.chosen or names)]
    # So that a run that is cut off has shown its figures, and still ends its processes.
    sys.stdout.reconfigure(line_buffering=True)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    return arguments


def print_setting(cluster, venvs, size):
    with psycopg.connect(cluster.url()) as conn:
        [(postgres, fsync)] = conn.execute(
            "SELECT current_setting('server_version'), current_setting('fsync')"
        )
    with open("/proc/cpuinfo") as lines:
        models = [line.split(":", 1)[1].strip() for line in lines if line.startswith("model name")]
    print(
        f"{len(os.sched_getaffinity(0))} cores of {models[0] if models else platform.machine()}, "
        f"{psutil.virtual_memory().total / 2**30:.0f} GiB, Linux {platform.release()}, "
        f"load {os.getloadavg()[0]:.2f}\nPostgres {postgres}, fsync {fsync}"
    )
    for system, venv in venvs.items():
        probe = (
            "import importlib.metadata as m, platform\n"
            f"print(m.version({system.distribution!r}), 'on Python', platform.python_version())"
        )
        version = subprocess.check_output([venv / "bin/python", "-c", probe], text=True)
        print(system.distribution, version.strip())
    if size != 1:
        print(f"A trial at {size:g} of the stated sizes: no target is judged.")
    print()


def number(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def with_range(values, show=number, middle=None):
    """The median, or `middle`, and beside it the least and the greatest of several values."""
    text = show(statistics.median(values) if middle is None else middle)
    return f"{text} ({show(min(values))} to {show(max(values))})" if len(values) > 1 else text


def verdict(met, size):
    return "" if size != 1 else "met" if met else "MISSED"


def print_table(rows):
    """In Markdown, as the docs have it. The first row is the heading."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    print()
    for row in (rows[0], ["-" * width for width in widths], *rows[1:]):
        print("|", " | ".join(map(str.ljust, row, widths)), "|")
