"""A shim for `DagBag`, with which a project's own tests load its DAGs in their process."""

import os
import time
import traceback
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple

from dag_parser.airflow_compat import search_path
from dag_parser.airflow_compat.shims.configuration import conf
from dag_parser.parsing.discovery.candidates import candidates
from dag_parser.parsing.discovery.scanning import scan
from dag_parser.parsing.importing import import_file
from dag_parser.sdk import current
from dag_parser.sdk.dag.dag import DAG
from dag_parser.spec.errors import DefinitionError


class FileLoadStat(NamedTuple):
    """How long a file took to load, and what it defined."""

    file: str
    duration: timedelta
    dag_num: int
    task_num: int
    dags: str


class DagBag:
    """The DAGs of a folder or of one file, and the error of each file that ingest would refuse.

    DAGs are always read from their files, and Airflow's example DAGs are never included.
    """

    def __init__(
        self,
        dag_folder: str | os.PathLike[str] | None = None,
        include_examples: bool = False,
        safe_mode: bool = True,
        read_dags_from_db: bool = False,
        collect_dags: bool = True,
    ) -> None:
        self.dag_folder = os.path.abspath(dag_folder or conf.get("core", "dags_folder"))
        self.dags: dict[str, DAG] = {}
        self.import_errors: dict[str, str] = {}
        self.dagbag_stats: list[FileLoadStat] = []
        self._ignored: set[str] = set()
        if collect_dags:
            self.collect_dags(safe_mode=safe_mode)

    @property
    def dag_ids(self) -> list[str]:
        """The ids of the DAGs in the bag, in the order in which they were loaded."""
        return list(self.dags)

    def size(self) -> int:
        """Return the number of DAGs in the bag."""
        return len(self.dags)

    def get_dag(self, dag_id: str, session: object = None) -> DAG | None:
        """Return a DAG that is already in the bag, or None. No file is read again."""
        return self.dags.get(dag_id)

    def collect_dags(
        self, dag_folder: str | os.PathLike[str] | None = None, *, safe_mode: bool = True
    ) -> None:
        """Load a folder or a file. Without `safe_mode`, also files that mention no DAG."""
        folder = Path(dag_folder or self.dag_folder)
        if folder.is_file():
            self.process_file(folder)
        elif folder.is_dir():
            found = scan(folder)
            self._ignored = found.ignored
            every = {file for file in found.manifest if file.endswith(".py")} - found.ignored
            for file in sorted(candidates(found) if safe_mode else every):
                self.process_file(folder / file)

    def process_file(self, filepath: str | os.PathLike[str]) -> list[DAG]:
        """Import a file, and add and return its DAGs. An error goes into `import_errors`."""
        path, began = Path(os.path.abspath(filepath)), time.monotonic()
        roots = (search_path.dag_folder, self.dag_folder)
        root = next((Path(r) for r in roots if r and Path(r) in path.parents), path.parent)
        # Importing a file replaces these, and the task or file that made this bag needs its own.
        outer = search_path.dag_folder or str(root), search_path.file_folder, current.dialect_of
        dags: list[DAG] = []
        try:
            file = path.relative_to(root).as_posix()
            imported = import_file(root, file, path.read_bytes(), ignored=self._ignored)
            dags = [imported.dags[dag_id] for dag_id in imported.specs]
            for dag in dags:
                self.bag_dag(dag)
        except DefinitionError as error:
            self.import_errors[str(path)] = str(error)
        except (Exception, SystemExit):
            self.import_errors[str(path)] = traceback.format_exc()
        finally:
            search_path.dag_folder, search_path.file_folder, current.dialect_of = outer
        took, ids = timedelta(seconds=time.monotonic() - began), [dag.dag_id for dag in dags]
        tasks = sum(dag.task_count for dag in dags)
        self.dagbag_stats.append(FileLoadStat(str(path), took, len(dags), tasks, str(ids)))
        return dags

    def dagbag_report(self) -> str:
        """Return a line for each file, with its load time and its DAGs."""
        return "\n".join(f"{s.file} | {s.duration} | {s.dags}" for s in self.dagbag_stats)

    def bag_dag(self, dag: DAG, root_dag: DAG | None = None) -> None:
        """Add a DAG to the bag. Raise if it has a cycle, or another file has used its id."""
        dag.check_cycle()
        if (other := self.dags.get(dag.dag_id)) and other.fileloc != dag.fileloc:
            raise DefinitionError(f"DAG {dag.dag_id!r} is defined in {other.fileloc} too.")
        self.dags[dag.dag_id] = dag


def check_cycle(dag: DAG) -> None:
    """Raise if the DAG's tasks form a cycle."""
    dag.check_cycle()
