"""Prometheus's own checker, from the system."""

import os
import shutil
import subprocess
import warnings

import pytest

NO_PROMTOOL = "promtool was not found. Install it, as by `apt-get install prometheus`."


def promtool(*args, stdin=None):
    """What it printed, once it has succeeded."""
    if not (program := shutil.which(os.environ.get("PROMTOOL") or "promtool")):
        if os.environ.get("REQUIRE_PROMTOOL"):
            pytest.fail(f"REQUIRE_PROMTOOL is set, and {NO_PROMTOOL}")
        warnings.warn(f"THE CHECKS WITH PROMTOOL WERE SKIPPED: {NO_PROMTOOL}", stacklevel=1)
        pytest.skip(NO_PROMTOOL)
    done = subprocess.run(
        [program, *args], input=stdin, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr
