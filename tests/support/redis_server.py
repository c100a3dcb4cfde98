"""A throwaway Redis, started from the system's binary. It keeps nothing on disk."""

import os
import shutil
import subprocess
import warnings
from contextlib import suppress

import pytest
import redis

from tests.support.commands import until
from tests.support.postgres import free_port

NO_REDIS = "redis-server was not found. Install it, as by `apt-get install redis-server`."


def has_redis():
    return shutil.which("redis-server") is not None


def require_redis():
    if not has_redis():
        if os.environ.get("REQUIRE_REDIS"):
            pytest.fail(f"REQUIRE_REDIS is set, and {NO_REDIS}")
        warnings.warn(f"THE CELERY TESTS WERE SKIPPED: {NO_REDIS}", stacklevel=1)
        pytest.skip(NO_REDIS)


class Redis:
    def __init__(self, *flags):
        self.port, self._flags = free_port(), flags
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.client = redis.Redis("127.0.0.1", self.port, retry=None)
        self.environment = {"DAGBEAT_EXECUTOR": "celery", "DAGBEAT_BROKER_URL": self.url}

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        flags = "--port", str(self.port), "--bind", "127.0.0.1", "--save", "", *self._flags
        self.server = subprocess.Popen(["redis-server", *flags], stdout=subprocess.DEVNULL)
        until(self._answers)

    def _answers(self):
        assert self.server.poll() is None, "redis-server has ended"
        with suppress(redis.ConnectionError):
            return self.client.ping()

    def stop(self):
        self.server.kill()
        self.server.wait()
        self.client.close()

    def messages(self, queue):
        return self.client.lrange(f"dagbeat.{queue}", 0, -1)
