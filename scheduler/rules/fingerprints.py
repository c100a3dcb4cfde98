"""Makes the fingerprint by which a request refers to what a preview has shown."""

from hashlib import sha256

import msgspec


def digest(shown: object) -> str:
    """Return a short digest of a value that JSON can hold.

    Runs store the digests of their idempotency keys, so a value's digest must stay the same.
    """
    return sha256(msgspec.json.encode(shown, order="deterministic")).hexdigest()[:32]
