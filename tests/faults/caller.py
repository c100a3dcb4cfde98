"""A webhook caller that behaves as a careful one does: it retries under one idempotency key."""

import hmac
import json
import secrets
import threading
import time
from contextlib import closing
from http.client import HTTPConnection, HTTPException

from tests.support.commands import PATIENCE

PAUSE_SECONDS = 0.03
SLOW_PAUSE_SECONDS = 0.3  # while a round only waits, since calls are most of what it costs
HURRY_SECONDS = 1
ALONE = (0, 4)  # these calls get a run each. The rest fold, so that many calls cost few runs


class Caller:
    """Calls until it is told to finish. `address` gives the leader's, if it has one yet."""

    def __init__(self, address):
        self.environment = {name: secrets.token_hex() for name in ("FAULT_WAIT", "FAULT_QUEUE")}
        self.answers = []  # of each delivery that was settled: the key, the status and the run
        self._address = address
        self._hurry_until = 0.0
        self._finishing, self._abandoned = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._finishing.set()
        self._abandoned.set()

    def hurry(self):
        self._hurry_until = time.monotonic() + HURRY_SECONDS

    def _pause(self):
        return PAUSE_SECONDS if time.monotonic() < self._hurry_until else SLOW_PAUSE_SECONDS

    def finish(self):
        self._finishing.set()
        self._thread.join(PATIENCE)
        assert not self._thread.is_alive(), "a webhook call was never accepted"

    def _run(self):
        count = 0
        while not self._finishing.wait(self._pause()):
            self._deliver(count)
            if count % 3 == 0:  # as if an old answer had been lost, maybe under another leader
                self._deliver(count // 2)
            count += 1

    def _deliver(self, number):
        key = f"call-{number}"
        secret = self.environment["FAULT_WAIT" if number in ALONE else "FAULT_QUEUE"]
        while not (answer := self._post(key, secret)):
            if self._abandoned.wait(PAUSE_SECONDS):
                return
        self.answers.append((key, *answer))

    def _post(self, key, secret):
        if not (address := self._address()):
            return None
        body = json.dumps({"key": key}).encode()
        signature = hmac.digest(secret.encode(), body, "sha256").hex()
        headers = {"Idempotency-Key": key, "X-Hub-Signature-256": f"sha256={signature}"}
        try:
            with closing(HTTPConnection(address, timeout=5)) as connection:
                connection.request("POST", "/webhook/hooked", body, headers)
                response = connection.getresponse()
                status, text = response.status, response.read()
        except (OSError, HTTPException):
            return None
        if status == 503:
            return None
        return status, json.loads(text)["run_id"] if status == 202 else text.decode()
