"""A sensor and deferral triggers that wait for a file."""

import os
from collections.abc import AsyncIterator, Sequence
from typing import Any, Unpack

from dag_parser.sdk.context import Context
from dag_parser.sdk.deferral.base_trigger import BaseEventTrigger, BaseTrigger, TriggerEvent
from dag_parser.sdk.definition import checks
from dag_parser.sdk.definition.checks import Duration
from dag_parser.sdk.sensors.base import BaseSensorOperator, SensorArguments


def _has_arrived(pattern: str, recursive: bool) -> bool:
    """Return whether the pattern names or matches a file, or a folder that holds one."""
    import glob

    paths = [pattern] if os.path.exists(pattern) else glob.iglob(pattern, recursive=recursive)
    return any(os.path.isfile(p) or any(files for *_, files in os.walk(p)) for p in paths)


class FileSensor(BaseSensorOperator):
    """Waits for `filepath`, such as `"incoming/{{ ds }}/*.csv"`. `**` needs `recursive=True`.

    A relative path starts from the `path` in the extra of the connection `fs_conn_id`.
    """

    keeps_state = False
    template_fields: Sequence[str] = ("filepath", "fs_conn_id")

    def __init__(
        self,
        *,
        filepath: str | os.PathLike[str],
        fs_conn_id: str | None = "fs_default",
        recursive: bool = False,
        start_from_trigger: bool = False,
        trigger_kwargs: dict[str, Any] | None = None,
        **kwargs: Unpack[SensorArguments],
    ) -> None:
        super().__init__(**kwargs)
        self.filepath = os.fspath(filepath) if isinstance(filepath, os.PathLike) else filepath
        self.fs_conn_id, self.recursive = fs_conn_id, checks.flag("recursive", recursive)
        self.start_from_trigger, self.trigger_kwargs = start_from_trigger, trigger_kwargs

    @property
    def path(self) -> str:
        """The path or pattern to look for: `filepath`, joined to the connection's folder."""
        path = checks.one_line("filepath", self.filepath)
        if os.path.isabs(path):
            return path
        from dag_parser.sdk.integrations.local_hooks import FSHook

        return os.path.join(FSHook(self.fs_conn_id).get_path(), path)

    def poke(self, context: Context) -> bool:
        path = self.path
        self._waiting_for_ = f"the file {os.path.abspath(path)}"
        return _has_arrived(path, self.recursive)


class FileTrigger(BaseTrigger):
    """A deferral trigger that fires, with True, once `filepath` names or matches a file."""

    def __init__(
        self, filepath: str | os.PathLike[str], recursive: bool = False, poke_interval: Duration = 5
    ) -> None:
        self.filepath, self.recursive = os.fspath(filepath), checks.flag("recursive", recursive)
        self.poke_interval = checks.seconds("poke_interval", poke_interval)

    async def run(self) -> AsyncIterator[TriggerEvent]:
        import asyncio

        while not _has_arrived(self.filepath, self.recursive):
            await asyncio.sleep(self.poke_interval)
        yield TriggerEvent(True)


class FileDeleteTrigger(BaseEventTrigger):
    """A deferral trigger that deletes `filepath` once it exists, and then fires with True."""

    def __init__(self, filepath: str | os.PathLike[str], poke_interval: Duration = 5) -> None:
        self.filepath = os.fspath(filepath)
        self.poke_interval = checks.seconds("poke_interval", poke_interval)

    async def run(self) -> AsyncIterator[TriggerEvent]:
        import asyncio

        while not os.path.isfile(self.filepath):
            await asyncio.sleep(self.poke_interval)
        os.unlink(self.filepath)
        yield TriggerEvent(self._payload_())

    def _payload_(self) -> object:
        return True


class DirectoryFileDeleteTrigger(FileDeleteTrigger):
    """A deferral trigger that deletes `filename` from `directory`, and then fires with its path."""

    def __init__(
        self, *, directory: str | os.PathLike[str], filename: str, poke_interval: Duration = 5
    ) -> None:
        super().__init__(os.path.join(directory, filename), poke_interval)
        self.directory, self.filename = os.fspath(directory), filename

    def _payload_(self) -> object:
        return {"filepath": self.filepath}
