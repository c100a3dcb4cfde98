"""A task that copies a file between file systems."""

from collections.abc import Sequence
from typing import Any, Unpack

from dag_parser.sdk.context import Context
from dag_parser.sdk.definition import checks
from dag_parser.sdk.exceptions import TaskFailure
from dag_parser.sdk.object_storage.lazy_path import ObjectStoragePath
from dag_parser.sdk.tasks.arguments import TaskArguments
from dag_parser.sdk.tasks.base_operator import BaseOperator


class FileTransferOperator(BaseOperator):
    """Copies the file `src` to `dst`. It replaces an existing file only with `overwrite`."""

    template_fields: Sequence[str] = ("src", "dst")

    def __init__(
        self,
        *,
        src: str | ObjectStoragePath,
        dst: str | ObjectStoragePath,
        source_conn_id: str | None = None,
        dest_conn_id: str | None = None,
        overwrite: bool = False,
        **kwargs: Unpack[TaskArguments],
    ) -> None:
        super().__init__(**kwargs)
        self.src, self.dst = src, dst
        self.source_conn_id, self.dest_conn_id = source_conn_id, dest_conn_id
        self.overwrite = checks.flag("overwrite", overwrite)

    def execute(self, context: Context) -> None:
        source: Any = ObjectStoragePath(self.src, conn_id=self.source_conn_id)
        target: Any = ObjectStoragePath(self.dst, conn_id=self.dest_conn_id)
        written = target / source.name if target.is_dir() else target
        if written.is_file() and not self.overwrite:
            raise TaskFailure(f"{written} exists already. Pass overwrite=True to replace it.")
        source.copy(written)
