"""Encrypts the requests and replies that a worker and the leader exchange through the database.

Each process makes a key pair and keeps it in memory. So a worker needs no copy of the database's
key, and what has passed through a table cannot be read from a backup, even with that key.
"""

import os
from functools import lru_cache

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

_KEY_BYTES = 32
_NONCE_BYTES = 12
_KEPT_PEERS = 1_024


class KeyPair:
    """One process's keys. Its public key is the `address` that others encrypt for."""

    def __init__(self) -> None:
        self._private = X25519PrivateKey.generate()
        self.address = self._private.public_key().public_bytes_raw()
        self._cipher = lru_cache(_KEPT_PEERS)(self._agree)

    def wrap(self, to: bytes, content: bytes) -> bytes:
        """Return an envelope with this sender's address, which only the address `to` can read."""
        nonce = os.urandom(_NONCE_BYTES)
        return self.address + nonce + self._cipher(to).encrypt(nonce, content, None)

    def unwrap(self, envelope: bytes) -> tuple[bytes, bytes]:
        """Return the sender's address and the content, which is empty if it was for another key."""
        sender, rest = envelope[:_KEY_BYTES], memoryview(envelope)[_KEY_BYTES:]
        try:
            nonce, encrypted = rest[:_NONCE_BYTES], rest[_NONCE_BYTES:]
            return sender, self._cipher(sender).decrypt(nonce, encrypted, None)
        except InvalidTag:
            return sender, b""

    def _agree(self, peer: bytes) -> AESGCM:
        shared = self._private.exchange(X25519PublicKey.from_public_bytes(peer))
        return AESGCM(HKDF(SHA256(), _KEY_BYTES, None, b"dagbeat envelope").derive(shared))
