"""Decides whether the stored result of parsing a file is still valid."""

import os
from functools import cache

from dag_parser.parsing.discovery.scanning import Scan
from dag_parser.parsing.fingerprints import fingerprint
from dag_parser.parsing.parser.value_requests import ValueSource
from dag_parser.parsing.records import ParseRecord


class StalenessCheck:
    """Compares records with the disk. Each path is read once, however many files used it."""

    def __init__(self, scan: Scan, setting: str, values: ValueSource) -> None:
        self._values = values
        self._scan = scan
        self._setting = setting
        self._fingerprint = cache(fingerprint)

    def matches(self, record: ParseRecord) -> bool:
        """Return whether all the record's inputs are unchanged, so its file needs no new parse."""
        pinned = (*record.layout.files, *record.layout.presence) if record.layout else ()
        return (
            record.setting == self._setting
            and all(self._code(path) == hash_ for path, hash_ in record.code.items())
            and all(self._fingerprint(p.kind, p.path) == p.seen for p in record.probes)
            and self._scan.written.isdisjoint(pinned)
            and all(self._values.version(name) == seen for name, seen in record.values)
        )

    def _code(self, path: str) -> str:
        # A module can be imported from a folder that scans skip.
        return self._scan.manifest.get(path) or self._fingerprint(
            "content", os.path.normpath(self._scan.folder / path)
        )
