"""Has dagbeat's parser process import slow libraries once, and not in each of its children."""

import os
import sys
from contextlib import suppress
from importlib import import_module

if listing := os.environ.pop("CONFORMANCE_PRELOAD", None):
    with open(listing) as names:
        for name in names.read().split():
            with suppress(Exception):
                import_module(name)
    assert "airflow" not in sys.modules
