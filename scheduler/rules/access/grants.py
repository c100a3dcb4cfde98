"""Decides whether a run may act: who it runs as, its grants, and whether its writeback is armed.

This is checked at a firing, before each attempt, at each delivery, and by `triggers dry-run`.
"""

from collections.abc import Collection, Iterable, Mapping
from hashlib import sha256
from typing import Literal, NamedTuple
from urllib.parse import urlsplit

import msgspec

from dag_parser.spec.access import NOT_AS_YOU, AccessSpec, WritebackTarget
from dag_parser.spec.connections import ConnectionInfo
from dag_parser.spec.dag import DagSettings
from scheduler.rules.datasets.lineage import scheduled_on
from scheduler.rules.reasons import command

SYSTEM = "system:scheduler"
ADMINISTRATOR = "user:"  # the prefix of the identity of a person who has access to the database
HeldState = Literal["unconfigured_target", "awaiting_arm"]


class AccessRecords(NamedTuple):
    """What the database holds about the access of one DAG and one identity."""

    grants: Collection[str] | None  # None: there is no such principal
    secrets: Collection[str]  # the names of all secrets
    connections: Mapping[str, ConnectionInfo]  # the targets' connections, if they exist
    armed_for: str | None  # the fingerprint of the targets that were armed


class ArmingStatus(NamedTuple):
    """Whether a writeback is armed for its present targets, which `fingerprint` identifies."""

    state: Literal["armed"] | HeldState
    fingerprint: str
    reason: str | None = None
    remedy: str | None = None


class RequiredGrant(NamedTuple):
    """A grant that a run needs, and whether its identity holds it."""

    grant: str
    held: bool
    reason: str
    remedy: str | None


class Obstacle(NamedTuple):
    """Something that keeps a run from acting, and how to mend it."""

    reason: str
    remedy: str

    def __str__(self) -> str:
        return f"{self.reason}. To mend it: {self.remedy}"


class AccessReview(NamedTuple):
    """The result of checking a run's access. The run may act if there are no obstacles."""

    identity: str
    arm: ArmingStatus | None  # None: it is no writeback
    needs: list[RequiredGrant]
    obstacles: list[Obstacle]  # in the order in which they are met


def identity_of(head: DagSettings, of_trigger: str | None, person: str | None = None) -> str | None:
    """Return who a run acts as, or None for the scheduler. `person` is whoever asked for it."""
    return of_trigger or (head.access and head.access.runs_as) or person


def needs_review(head: DagSettings, identity: str | None) -> bool:
    """Return whether there is any access to check. Most DAGs have none, and cost no query."""
    return head.access is not None or (identity is not None and ":" not in identity)


def review(
    head: DagSettings, identity: str | None, records: AccessRecords, watched: Iterable[str] = ()
) -> AccessReview:
    """Check a run's arming, grants and secrets. `watched` is the datasets of its trigger."""
    access, who = head.access or AccessSpec(), identity or SYSTEM
    arm = arming_status(head.dag_id, access, records) if access.writeback else None
    obstacles = [Obstacle(arm.reason, arm.remedy)] if arm and arm.reason and arm.remedy else []
    secrets = _secrets_of(access, records)
    wanted = {f"secret:{name}": f"use the secret {name}" for name in secrets}
    if ":" not in who:
        sources = sorted({*head.inlets, *scheduled_on(head), *watched})
        wanted |= {f"dataset:{uri}": f"read the dataset {uri}" for uri in sources}
    if access.writeback:
        wanted[f"writeback:{head.dag_id}"] = "run the writeback"
    if access.requires_grant:
        wanted.setdefault(access.requires_grant, "do what the writeback requires")
    needs = [_need(who, grant, reason, records) for grant, reason in wanted.items()]
    obstacles += _missing_grants(who, needs, records)
    obstacles += [_missing_secret(name) for name in secrets if name not in records.secrets]
    return AccessReview(who, arm, needs, obstacles)


def obstacle_to_secret(identity: str | None, name: str, records: AccessRecords) -> Obstacle | None:
    """Return what keeps this identity from reading a secret, if anything does."""
    who = identity or SYSTEM
    need = _need(who, f"secret:{name}", f"use the secret {name}", records)
    obstacles = _missing_grants(who, [need], records)
    return next(iter(obstacles), None if name in records.secrets else _missing_secret(name))


def _need(who: str, grant: str, reason: str, records: AccessRecords) -> RequiredGrant:
    if who.startswith(ADMINISTRATOR) or grant in (records.grants or ()):
        return RequiredGrant(grant, True, reason, None)
    remedy = None if ":" in who else command("principals", "grant", who, grant)
    return RequiredGrant(grant, False, reason, remedy)


def _missing_grants(who: str, needs: list[RequiredGrant], records: AccessRecords) -> list[Obstacle]:
    missing = [need for need in needs if not need.held]
    if ":" not in who and records.grants is None:
        reason = f"its identity cannot be resolved: there is no principal {who!r}"
        once_added = _missing_grants(who, needs, records._replace(grants=()))
        return [Obstacle(reason, command("principals", "add", who)), *once_added]
    if not missing:
        return []
    reason = f"{who} may not {', nor '.join(need.reason for need in missing)}"
    if ":" in who:
        note = f" ({NOT_AS_YOU})" if who == SYSTEM else ""
        return [Obstacle(reason + note, "name a principal with runs_as, and give it the grants")]
    grants = (need.grant for need in missing)
    return [Obstacle(reason, command("principals", "grant", who, *grants))]


def _missing_secret(name: str) -> Obstacle:
    return Obstacle(f"there is no secret {name!r}", command("secrets", "set", name))


def _secrets_of(access: AccessSpec, records: AccessRecords) -> list[str]:
    """Return the secrets that a DAG declares, and those that its targets and connections use."""
    presented = (target.secret for target in access.targets)
    passwords = (info.password_secret for info in records.connections.values())
    return sorted(set(filter(None, (*access.secrets, *presented, *passwords))))


def arming_status(dag_id: str, access: AccessSpec, records: AccessRecords) -> ArmingStatus:
    """Return whether a writeback is armed, awaits arming, or has an incomplete target."""
    # Changing the server, database or login needs a new arming. Changing the password does not.
    endpoints = {
        name: (info.conn_type, info.host, info.port, info.schema, info.login)
        for name, info in records.connections.items()
    }
    encoded = msgspec.json.encode((access.targets, endpoints), order="sorted")
    fingerprint = sha256(encoded).hexdigest()
    problems = [_target_problem(target, records) for target in access.targets] or [
        Obstacle("it has no task that delivers", "add a TableWriteback or an HttpWriteback")
    ]
    if problem := next(filter(None, problems), None):
        reason = f"the writeback is held (unconfigured_target): {problem.reason}"
        return ArmingStatus("unconfigured_target", fingerprint, reason, problem.remedy)
    if records.armed_for == fingerprint:
        return ArmingStatus("armed", fingerprint)
    cause = "its target has changed" if records.armed_for else "nobody has armed this target"
    reason = f"the writeback is held (awaiting_arm): {cause}"
    return ArmingStatus("awaiting_arm", fingerprint, reason, command("writebacks", "arm", dag_id))


def _target_problem(target: WritebackTarget, records: AccessRecords) -> Obstacle | None:
    task, name = f"task {target.task_id}", target.connection_id
    if name and name not in records.connections:
        remedy = command("connections", "add", name, "--uri", "URI")
        return Obstacle(f"{task} uses the connection {name!r}, which does not exist", remedy)
    if target.kind == "table" and not (name and target.place):
        return Obstacle(f"{task} has no destination", "give it connection_id= and table=")
    if target.kind == "table" and name and records.connections[name].conn_type in ("http", "https"):
        return Obstacle(
            f"{task} writes to a table, and {name!r} is an HTTP connection",
            "give it the connection_id= of a database",
        )
    if target.kind == "http" and not (
        records.connections[name].host if name else _is_url(target.place)
    ):
        return Obstacle(
            f"{task} has no server", "give it a whole url=, or a connection with a host"
        )
    return None


def _is_url(text: str | None) -> bool:
    try:
        parts = urlsplit(text or "")
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
