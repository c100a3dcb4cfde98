"""Pickles the values that a task keeps across a wait, such as a trigger's arguments.

Only processes that run the DAG's own code unpack them. The scheduler stores the text unread.
"""

from typing import Any

from dag_parser.sdk.stored_values.secrets import holds_granted_secret
from dag_parser.spec.errors import DefinitionError

MAX_PACKED_BYTES = 2**20


def pack(value: object, what: str) -> str:
    """Return the value as text, unless it is too large or holds a secret. `what` is for errors."""
    import base64
    import pickle

    try:
        packed = pickle.dumps(value)
    except (pickle.PicklingError, TypeError, AttributeError, RecursionError) as error:
        raise DefinitionError(
            f"{what} cannot be kept while the task waits: {error}. "
            "Use plain values, such as strings, numbers, dates, lists and dicts."
        ) from None
    if holds_granted_secret(packed):  # masking it would resume the task with a wrong value
        raise DefinitionError(
            f"{what} would be stored with a secret in it. Call Secret.get again after the wait."
        )
    if len(packed) > MAX_PACKED_BYTES:
        raise DefinitionError(
            f"{what} would take {len(packed):,} bytes, and the limit is {MAX_PACKED_BYTES:,}. "
            "Put the data in a file or table, and pass its location."
        )
    return base64.b64encode(packed).decode()


def unpack(text: str) -> Any:
    """Return the value that `pack` turned into this text."""
    import base64
    import pickle

    return pickle.loads(base64.b64decode(text))
