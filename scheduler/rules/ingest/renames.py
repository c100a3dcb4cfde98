"""Decides which stored DAGs an ingest renames, and which renames it refuses."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from dag_parser.parsing.records import ParsedDag, Problem
from dag_parser.spec.dag import DagSettings
from scheduler.rules.reasons import command, short_list


class Stored(Protocol):
    """What these rules need to know of a stored DAG."""

    @property
    def source(self) -> str:
        """The source that it belongs to."""

    @property
    def file(self) -> str:
        """The file that last defined it."""

    @property
    def retired(self) -> bool:
        """Whether it has left its folder."""


class RenameRecords(NamedTuple):
    """What the database holds about renames. The functions are called only for a few ids."""

    present_ids: Mapping[str, str] = {}  # by each id that a DAG has had before
    has_history: Callable[[str], bool] = lambda dag_id: False
    has_runs_under: Callable[[str], bool] = lambda former_id: False


@dataclass(slots=True)
class Renames:
    """The renames that can be made, and the problems with the others."""

    new_ids: dict[str, str] = field(default_factory=dict)  # by the stored id
    refused: dict[str, Problem] = field(default_factory=dict)  # by file
    warnings: list[Problem] = field(default_factory=list)


def ids_named(heads: Iterable[DagSettings], present_ids: Mapping[str, str]) -> set[str]:
    """Return the stored ids whose history these DAGs may be asking for."""
    return {
        present_ids.get(id_, id_) for head in heads for id_ in (head.dag_id, *head.previous_ids)
    }


def after(present_ids: Mapping[str, str], new_ids: Mapping[str, str]) -> dict[str, str]:
    """Return the present id for each former one, once these renames have been made."""
    found = {old: new_ids.get(id_, id_) for old, id_ in present_ids.items()} | dict(new_ids)
    return {old: id_ for old, id_ in found.items() if old != id_}


def find(
    source: str,
    defined: Mapping[str, tuple[str, ParsedDag]],
    failing: Container[str],
    stored: Mapping[str, Stored],
    records: RenameRecords,
) -> Renames:
    """Return what the files' `previous_ids` ask for, and what going back to a former id does.

    `failing` has the DAGs that stay at their last good version, since their files do not load.
    """
    found, present_ids = Renames(), records.present_ids
    claims: defaultdict[str, list[str]] = defaultdict(list)

    def problem(dag_id: str, message: str) -> Problem:
        file, dag = defined[dag_id]
        return Problem(file, dag.line, message)

    def refuse(dag_id: str, message: str) -> None:
        found.refused.setdefault(defined[dag_id][0], problem(dag_id, message))

    def is_free(dag_id: str) -> bool:
        return stored[dag_id].source == source and dag_id not in defined and dag_id not in failing

    for dag_id, (_, dag) in defined.items():
        own = stored.get(dag_id)
        if not dag.head.previous_ids or (own and own.source != source and not own.retired):
            continue  # an id that another source has is an error already
        is_live, olds = own is not None and not own.retired, []
        for old in sorted({present_ids.get(id_, id_) for id_ in dag.head.previous_ids} - {dag_id}):
            lead = f"{dag_id!r} cannot take over the history of {old!r}"
            if old in stored and stored[old].source != source:
                message = f"{lead}, {_of_another_source(stored[old])}"
            elif old in defined:
                refuse(dag_id, f"{lead}, {_still_defined(defined[old][0])}")
                continue
            elif old not in stored:
                continue
            elif old in failing:
                refuse(dag_id, f"{lead}, {_may_be_defined(stored[old].file)}")
                continue
            elif own and (own.source != source or records.has_history(dag_id)):
                message = f"{lead}, {_has_its_own(dag_id, old, is_live=is_live)}"
            else:
                olds.append(old)
                continue
            # A DAG that runs already is not stopped by what another source or the past holds.
            if is_live:
                found.warnings.append(problem(dag_id, message))
            else:
                refuse(dag_id, message)
        olds = [old for old in olds if not stored[old].retired] or olds
        if len(olds) > 1:
            names = short_list([*map(repr, olds)])
            refuse(dag_id, f"{dag_id!r} cannot merge the histories of {names}. List only one.")
        elif olds:
            claims[olds[0]].append(dag_id)

    asked_for, claimants = set(claims), {dag_id for ids in claims.values() for dag_id in ids}
    for dag_id in sorted(defined.keys() & present_ids.keys()):
        holder = present_ids[dag_id]
        if dag_id in claims.get(holder, ()):
            continue
        if holder not in asked_for and dag_id not in claimants and is_free(holder):
            claims[holder].append(dag_id)  # as after `git revert`
        elif holder in defined and dag_id in defined[holder][1].head.previous_ids:
            refuse(dag_id, f"{dag_id!r} has been renamed to {holder!r}. {_ONE_OF_THEM}")
        elif records.has_runs_under(dag_id):
            refuse(dag_id, _reserved(dag_id, holder))

    for old, ids in claims.items():
        if len(ids) == 1:
            found.new_ids[old] = ids[0]
        for dag_id in ids if len(ids) > 1 else ():
            names = short_list([*map(repr, sorted(ids))])
            refuse(dag_id, f"{names} each ask for the history of {old!r}. Only one can have it.")
    return found


_ONE_OF_THEM = "Remove this DAG or, to undo the rename, the other one."


def _of_another_source(old: Stored) -> str:
    return (
        f"which belongs to the source {old.source!r}. Move the DAG here under its old id first, "
        "and rename it in a later ingest, or remove that id from previous_ids."
    )


def _still_defined(file: str) -> str:
    return f"which {file} still defines. Remove it there, or remove its id from previous_ids."


def _may_be_defined(file: str) -> str:
    return f"since {file} fails to load, and may still define it. Mend or remove that file."


def _has_its_own(dag_id: str, old: str, *, is_live: bool) -> str:
    first = f"put the id {old!r} back and ingest, then " if is_live else ""
    return (
        "since it has history of its own, and two are never merged. To keep its own, remove that "
        f"id from previous_ids. To discard its own, {first}run "
        f"`{command('dags', 'delete', dag_id)}` and ingest the rename again."
    )


def _reserved(dag_id: str, holder: str) -> str:
    return (
        f"{dag_id!r} is a former id of the DAG {holder!r}, which still has runs and logs from "
        "that time. Choose another id, or wait until `dagbeat db prune` has deleted those runs."
    )
