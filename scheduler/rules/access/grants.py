"""Decides whether a run may act: who it runs as, its grants, and whether its writeback is armed.

This is checked at a firing, before each attempt, at each delivery, and by `triggers dry-run`.
"""

from collections.abc import Collection, Iterable, Mapping
from hashlib import sha256
from shlex import join, quote
from typing import Literal, NamedTuple
from urllib.parse import urlsplit

import msgspec

from dag_parser.spec.access import NOT_AS_YOU, AccessSpec, WritebackTarget
from dag_parser.spec.connections import ConnectionInfo
from dag_parser.spec.dag import DagSettings

SYSTEM = "system:scheduler"
ADMINISTRATOR = "user:"  # begins the identity of a run that whoever holds the database asked for
HeldState = Literal["unconfigured_target", "awaiting_arm"]


class AccessRecords(NamedTuple):
    """What the database holds about the access of one DAG and one identity."""

    grants: Collection[str] | None  # None: there is no such principal
    secrets: Collection[str]  # that exist
    connections: Mapping[str, ConnectionInfo]  # those of the targets that exist
    armed_for: str | None  # a fingerprint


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


def identity_of(
    head: DagSettings, triggers_own: str | None, person: str | None = None
) -> str | None:
    """Return who a run acts as, or None for the scheduler. `person` is whoever asked for it."""
    return triggers_own or (head.access and head.access.runs_as) or person


def needs_review(head: DagSettings, identity: str | None) -> bool:
    """Return whether there is any access to check. Most DAGs have none, and cost no query."""
    return head.access is not None or (identity is not None and ":" not in identity)


def review(
    head: DagSettings, identity: str | None, facts: AccessRecords, watched: Iterable[str] = ()
) -> AccessReview:
    """Check a run's arming, grants and secrets. `watched` is the datasets of its trigger."""
    access, who = head.access or AccessSpec(), identity or SYSTEM
    arm = arming_status(head.dag_id, access, facts) if access.writeback else None
    obstacles = [Obstacle(arm.reason, arm.remedy)] if arm and arm.reason and arm.remedy else []
    secrets = secrets_of(access, facts)
    wanted = {f"secret:{name}": f"use the secret {name}" for name in secrets}
    if ":" not in who:
        scheduled_on = head.datasets.condition.uris() if head.datasets else ()
        sources = sorted({*head.inlets, *scheduled_on, *watched})
        wanted |= {f"dataset:{uri}": f"read the dataset {uri}" for uri in sources}
    if access.writeback:
        wanted[f"writeback:{head.dag_id}"] = "run the writeback"
    if access.requires_grant:
        wanted.setdefault(access.requires_grant, "do what the writeback requires")
    needs = [_need(who, grant, reason, facts) for grant, reason in wanted.items()]
    obstacles += _lacks(who, needs, facts)
    obstacles += [_unset(name) for name in secrets if name not in facts.secrets]
    return AccessReview(who, arm, needs, obstacles)


def obstacle_to_secret(identity: str | None, name: str, facts: AccessRecords) -> Obstacle | None:
    """Return what keeps this identity from reading a secret, if anything does."""
    who = identity or SYSTEM
    obstacles = _lacks(who, [_need(who, f"secret:{name}", f"use the secret {name}", facts)], facts)
    return next(iter(obstacles), None if name in facts.secrets else _unset(name))


def _need(who: str, grant: str, reason: str, facts: AccessRecords) -> RequiredGrant:
    if who.startswith(ADMINISTRATOR) or grant in (facts.grants or ()):
        return RequiredGrant(grant, True, reason, None)
    remedy = None if ":" in who else join(["dagbeat", "principals", "grant", who, grant])
    return RequiredGrant(grant, False, reason, remedy)


def _lacks(who: str, needs: list[RequiredGrant], facts: AccessRecords) -> list[Obstacle]:
    missing = [need for need in needs if not need.held]
    if ":" not in who and facts.grants is None:
        reason = f"its identity cannot be resolved: there is no principal {who!r}"
        once_added = _lacks(who, needs, facts._replace(grants=()))
        return [Obstacle(reason, f"dagbeat principals add {quote(who)}"), *once_added]
    if not missing:
        return []
    reason = f"{who} may not {', nor '.join(need.reason for need in missing)}"
    if ":" in who:
        note = f" ({NOT_AS_YOU})" if who == SYSTEM else ""
        return [Obstacle(reason + note, "name a principal with runs_as, and give it the grants")]
    grants = (need.grant for need in missing)
    return [Obstacle(reason, join(["dagbeat", "principals", "grant", who, *grants]))]


def _unset(name: str) -> Obstacle:
    return Obstacle(f"there is no secret {name!r}", f"dagbeat secrets set {quote(name)}")


def secrets_of(access: AccessSpec, facts: AccessRecords) -> list[str]:
    """Return the secrets that a DAG declares, and those that its targets and connections use."""
    presented = (target.secret for target in access.targets)
    passwords = (info.password_secret for info in facts.connections.values())
    return sorted(set(filter(None, (*access.secrets, *presented, *passwords))))


def arming_status(dag_id: str, access: AccessSpec, facts: AccessRecords) -> ArmingStatus:
    """Return whether a writeback is armed, awaits arming, or has an incomplete target."""
    # A new password is no new target, but a new server, database or login is.
    ends = {
        name: (info.conn_type, info.host, info.port, info.schema, info.login)
        for name, info in facts.connections.items()
    }
    fingerprint = sha256(msgspec.json.encode((access.targets, ends), order="sorted")).hexdigest()
    flaws = [_flaw(target, facts) for target in access.targets] or [
        Obstacle("it has no task that delivers", "add a TableWriteback or an HttpWriteback")
    ]
    if flaw := next(filter(None, flaws), None):
        reason = f"the writeback is held (unconfigured_target): {flaw.reason}"
        return ArmingStatus("unconfigured_target", fingerprint, reason, flaw.remedy)
    if facts.armed_for == fingerprint:
        return ArmingStatus("armed", fingerprint)
    cause = "its target has changed" if facts.armed_for else "nobody has armed this target"
    reason = f"the writeback is held (awaiting_arm): {cause}"
    return ArmingStatus(
        "awaiting_arm", fingerprint, reason, f"dagbeat writebacks arm {quote(dag_id)}"
    )


def _flaw(target: WritebackTarget, facts: AccessRecords) -> Obstacle | None:
    task, name = f"task {target.task_id}", target.connection_id
    if name and name not in facts.connections:
        remedy = f"dagbeat connections add {quote(name)} --uri URI"
        return Obstacle(f"{task} uses the connection {name!r}, which does not exist", remedy)
    if target.kind == "table" and not (name and target.place):
        return Obstacle(f"{task} has no destination", "give it connection_id= and table=")
    if target.kind == "table" and name and facts.connections[name].conn_type in ("http", "https"):
        return Obstacle(
            f"{task} writes to a table, and {name!r} is an HTTP connection",
            "give it the connection_id= of a database",
        )
    if target.kind == "http" and not (
        facts.connections[name].host if name else _is_url(target.place)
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
