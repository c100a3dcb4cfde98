"""A deferral's arguments are stored encrypted, with the real engine and real task processes."""

import base64
import json
import re

from scheduler.store.db.encryption import Encryptor

DAG = """
    import asyncio, os

    class Echo(BaseTrigger):
        def __init__(self, token, gate):
            self.token, self.gate = token, gate

        async def run(self):
            while not os.path.exists(os.path.join(HERE, self.gate)):
                await asyncio.sleep(0.02)
            yield TriggerEvent(self.token)

    class Job(BaseOperator):
        def execute(self, context):
            self.defer(trigger=Echo("hunter2", context["run_id"]), kwargs={"word": "hunter3"})

        def execute_complete(self, context, event, word):
            return [event, word]

    with DAG("d", schedule=None):
        Job(task_id="job")
"""


def test_a_deferral_is_encrypted_if_there_is_a_key(
    live, tmp_path, monkeypatch, engine_name, caplog
):
    def use(key):
        monkeypatch.setenv("DAGBEAT_KEY", key and key * 42 + "A=")
        live.database.encryptor = Encryptor(None)
        live.restart()

    def defer(day):
        """What can be read of the stored wait without a key."""
        live.trigger("d", day)
        live.settle()
        (wait,) = (json.loads(row.wait) for row in live.table("tasks") if row.wait)
        parts = (wait["trigger"], json.loads(wait["memo"])["kwargs"])
        clear = (base64.b64decode(part) for part in parts if not part.startswith("sealed "))
        return re.findall(rb"hunter\d", b"".join(clear))

    def finish():
        (tmp_path / live.run_row().run_id).touch()
        live.until(lambda: "running" not in live.states())

    live.define(DAG)
    use("")
    assert defer("2025-01-01") == [b"hunter2", b"hunter3"]
    # On SQLite, only `dags test` has no state folder, and it keeps nothing.
    assert ("stored unencrypted" in caplog.text) == (engine_name != "sqlite")
    use("+")  # as `openssl rand -base64 32` may print. A row in clear is still read
    finish()
    assert defer("2025-01-02") == []
    live.restart()
    finish()
    assert [json.loads(row.value) for row in live.table("xcoms")] == [["hunter2", "hunter3"]] * 2
    defer("2025-01-03")
    use("/")
    finish()
    assert "a key that this scheduler lacks" in live.errors()["job"]

    monkeypatch.delenv("DAGBEAT_KEY")
    live.database.encryptor = Encryptor(tmp_path)
    assert (defer("2025-01-04") == []) == (tmp_path / "key").exists() == (engine_name == "sqlite")
