"""Copies Airflow's variables, connections and pools. One that exists here is left as it is."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import partial

from cryptography.fernet import Fernet, InvalidToken, MultiFernet
from sqlalchemy import Connection

from dag_parser.spec.connections import ConnectionInfo
from dag_parser.spec.errors import DefinitionError
from dag_parser.spec.limits import MAX_POOL_SLOTS
from dag_parser.spec.variables import StoredKind, StoredName, check_text, checked_name
from scheduler.actions.installation import Installation
from scheduler.errors import UserError
from scheduler.rules.requests import ValuesChanged
from scheduler.store.access import connections, variables
from scheduler.store.airflow_database import AirflowDatabase
from scheduler.store.db.batches import AnyRow
from scheduler.store.tasks import pools


@dataclass
class Imported:
    """The names of one kind that were added, were here already, or were left out."""

    added: list[str] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)  # with the reason


class _CannotDecrypt(Exception):
    pass


class FernetKeys:
    """Airflow's Fernet keys. No message here holds a key, or anything that one protects."""

    def __init__(self, text: str | None, *, skip: bool) -> None:
        self.skip = skip
        parts = [key for part in (text or "").split(",") if (key := part.strip(" \t\r\n\ufeff'\""))]
        try:
            self._cipher = MultiFernet(map(Fernet, parts)) if parts else None
        except ValueError:
            raise UserError(
                "The Fernet key is not 32 bytes in base64. "
                "`airflow config get-value core fernet_key` prints it."
            ) from None

    def decrypt(self, text: str | None, is_encrypted: bool | None) -> str | None:
        """Return a column's value in clear. If no key opens it, raise an error that says why."""
        if not (text and is_encrypted):
            return text
        if self._cipher is None:
            raise _CannotDecrypt("It is encrypted, and no Fernet key was given.")
        try:
            return self._cipher.decrypt(text.encode()).decode()
        except InvalidToken:
            raise _CannotDecrypt("It was encrypted with another Fernet key.") from None


def import_stored_values(
    installation: Installation,
    conn: Connection,
    airflow: AirflowDatabase,
    keys: FernetKeys,
    *,
    dry_run: bool,
) -> dict[str, Imported]:
    """Copy all three kinds, and return what was done with each."""
    encryptor, changed = installation.database.encryptor, []

    def variable(key: str, row: AnyRow) -> Callable[[], None]:
        check_text(value := keys.decrypt(row.val, row.is_encrypted) or "", "Its value")
        return partial(variables.put, conn, encryptor, key, value, row.description)

    def connection(conn_id: str, row: AnyRow) -> Callable[[], None]:
        fields = {n: v for n, v in row._mapping.items() if n in ConnectionInfo.__struct_fields__}
        for name, flag in (("password", row.is_encrypted), ("extra", row.is_extra_encrypted)):
            fields[name] = keys.decrypt(fields[name], flag) or None
            check_text(fields[name], f"Its {name}")
        return partial(connections.put, conn, encryptor, conn_id, ConnectionInfo(**fields))

    def copy(
        kind: StoredKind,
        column: str,
        here: Collection[str],
        prepare: Callable[[str, AnyRow], Callable[[], None]],
    ) -> Imported:
        imported = Imported()
        for row in airflow.rows(kind):
            key = str(row._mapping[column])
            try:
                key = checked_name(kind, key).key
                if key in here:
                    imported.kept.append(key)
                    continue
                put = prepare(key, row)
            except (_CannotDecrypt, DefinitionError) as problem:
                if isinstance(problem, _CannotDecrypt) and not keys.skip:
                    raise UserError(
                        f"Airflow's {kind} {key!r} cannot be read. {problem} Give the key in "
                        "AIRFLOW__CORE__FERNET_KEY or --fernet-key, or add --skip-encrypted."
                    ) from None
                imported.left_out[key] = str(problem)
                continue
            imported.added.append(key)
            if not dry_run:
                put()
                changed.append(StoredName(kind, key))
        return imported

    report = {
        "variables": copy("variable", "key", variables.descriptions(conn), variable),
        "connections": copy("connection", "conn_id", connections.all_encrypted(conn), connection),
        "pools": _copy_pools(conn, airflow, dry_run),
    }
    if changed:
        installation.post(conn, ValuesChanged(tuple(changed)))
    return report


def _copy_pools(conn: Connection, airflow: AirflowDatabase, dry_run: bool) -> Imported:
    imported, here = Imported(), pools.sizes(conn)
    for row in airflow.rows("slot_pool"):
        if row.pool in here:
            imported.kept.append(row.pool)
        elif row.pool:
            imported.added.append(row.pool)
            slots = MAX_POOL_SLOTS if row.slots == -1 else row.slots or 0  # -1 is no limit
            if not dry_run:
                pools.put(conn, row.pool, slots, row.description)
    return imported
