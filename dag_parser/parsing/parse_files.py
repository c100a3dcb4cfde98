"""Runs a parser process on a folder's DAG files, and turns its output into records."""

import os
import selectors
import signal
import socket
import subprocess
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from tempfile import TemporaryFile
from typing import IO

import msgspec

from dag_parser import interpreter
from dag_parser.parsing.discovery.scanning import Scan
from dag_parser.parsing.import_errors import from_child_exit
from dag_parser.parsing.parser import messages
from dag_parser.parsing.parser.value_requests import ValueSource, answer_one
from dag_parser.parsing.pinning.config_files import Pinner, Pins
from dag_parser.parsing.records import ParseRecord, Probe
from dag_parser.project_paths import ProjectPaths
from dag_parser.spec.dialects import DialectName
from dag_parser.spec.variables import PRIVATE_VARIABLES, StoredName

_events = msgspec.json.Decoder(messages.AnyEvent)


class ParserError(Exception):
    """The parser process itself failed."""


@dataclass(slots=True)
class Parsed:
    """The record of each parsed file, and the content that those records refer to."""

    records: dict[str, ParseRecord] = field(default_factory=dict)
    blobs: dict[str, bytes] = field(default_factory=dict)  # what was used, and the scan lacks


def parse(
    scan: Scan,
    files: Collection[str],
    setting: str,
    timeout: float,
    values: ValueSource | None = None,
    dialects: Mapping[str, DialectName] = {},
    python: str | None = None,
    *,
    fresh_interpreters: bool = False,
    share_libraries: bool = True,
) -> Parsed:
    """Parse the files as they were scanned, whatever has become of them since."""
    parsed = Parsed()
    if not files:
        return parsed
    values = values or ValueSource()
    ours, theirs = socket.socketpair()
    known = frozenset(scan.manifest.values())
    ignored = frozenset(file for file in scan.ignored if file.endswith(".py"))
    options = messages.ParseOptions(
        str(scan.folder),
        timeout,
        known,
        dict(dialects),
        theirs.fileno(),
        len(files),
        ignored,
        fresh_interpreters,
        share_libraries and not fresh_interpreters,
    )
    project, pinner = ProjectPaths(options.folder), Pinner(scan, parsed.blobs)
    with ours, theirs, TemporaryFile() as jobs, TemporaryFile() as outputs:
        jobs.write(msgspec.json.encode(options) + b"\n")
        for file in files:
            jobs.write(msgspec.json.encode(messages.Job(file, scan.contents[file])) + b"\n")
        jobs.seek(0)
        _run_parser(jobs, outputs, theirs, ours, values, python)
        outputs.seek(0)
        for line in outputs:
            child = msgspec.json.decode(line, type=messages.ChildOutput)
            events = _ChildEvents(child.output, parsed.blobs)
            code = events.code | {child.file: scan.manifest[child.file]}
            end = events.end or messages.Finished(
                error=from_child_exit(project, child, events.stacks, timeout)
            )
            # What it wrote is its output, and reading its own code adds nothing.
            probes = tuple(
                probe
                for probe in sorted(events.probes, key=msgspec.structs.astuple)
                if probe.path not in events.written and project.in_source(probe.path) not in code
            )
            read = tuple((name, values.version(name)) for name in sorted(events.read))
            _read_probed(scan, probes)  # first, or they would be pinned as configuration files
            pins = pinner.pins(end.uses, probes, code) if end.uses else Pins({}, None, [])
            parsed.records[child.file] = ParseRecord(
                setting,
                code,
                probes,
                end.dags,
                (*end.warnings, *pins.warnings),
                end.error,
                read,
                python,
                end.logged,
                end.unfinished,
                end.missing,
                pins.files,
                pins.layout,
                pins.outputs,
                end.searched,
            )
            read_used_templates(scan, parsed.records[child.file])
    return parsed


def read_used_templates(scan: Scan, record: ParseRecord) -> None:
    """Add to the scan the ignored templates that a DAG file uses."""
    if not scan.unread:
        return
    _read_probed(scan, record.probes)
    for folder in record.searched:
        scan.read_used(scan.ignored_templates.searched_in(folder))
    for path in record.pinned.keys() - scan.manifest.keys():  # YAML may hold templates
        with suppress(OSError):
            scan.read_used(scan.ignored_templates.named_in((scan.folder / path).read_bytes()))


def _read_probed(scan: Scan, probes: Collection[Probe]) -> None:
    if scan.unread:
        project = ProjectPaths(str(scan.folder))
        scan.read_used(project.in_source(p.path) or "" for p in probes if p.kind == "content")


class _ChildEvents:
    """The events that a child sent for one file, sorted by kind."""

    def __init__(self, output: bytes, blobs: dict[str, bytes]) -> None:
        self.code: dict[str, str] = {}
        self.probes: list[Probe] = []
        self.written: set[str] = set()
        self.read: list[StoredName] = []
        self.end: messages.Finished | None = None
        others = []
        for line in output.split(b"\n"):
            try:
                event = _events.decode(line)
            except msgspec.DecodeError:
                others.append(line)
                continue
            match event:
                case messages.Loaded(path, hash_, content):
                    self.code[path] = hash_
                    if content is not None:
                        blobs[hash_] = content
                case messages.Probed(probe):
                    self.probes.append(probe)
                case messages.Wrote(path):
                    self.written.add(path)
                case messages.Read(name):
                    self.read.append(name)
                case messages.Finished():
                    self.end = event
        self.stacks = b"\n".join(others)


def _run_parser(
    jobs: IO[bytes],
    outputs: IO[bytes],
    theirs: socket.socket,
    ours: socket.socket,
    values: ValueSource,
    python: str | None,
) -> None:
    environment = interpreter.environment(python)
    for name in PRIVATE_VARIABLES:
        environment.pop(name, None)
    fds = (jobs.fileno(), outputs.fileno())
    with TemporaryFile() as stderr:
        with subprocess.Popen(
            interpreter.command(python, "dag_parser.parsing.parser.main", *map(str, fds)),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=stderr,
            pass_fds=(*fds, theirs.fileno()),
            # A loop over a set must build the same spec at every parse.
            env={"PYTHONHASHSEED": "0", **environment},
            # A signal to our group must leave it alive, to clear up.
            start_new_session=True,
        ) as parser:
            assert parser.stdout
            _answer_until_closed(parser.stdout.fileno(), ours, values)
            status = parser.wait()
        if status != 0:
            _kill_session(parser.pid)
            stderr.seek(0)
            last_line = stderr.read().decode(errors="replace").strip().rpartition("\n")[2]
            raise ParserError(
                f"The process that parses DAG files{f' with {python}' if python else ''} "
                f"ended with status {status}"
                f"{f' ({last_line})' if last_line else ''}. Nothing was stored: try again."
            )


def _answer_until_closed(pipe: int, ours: socket.socket, values: ValueSource) -> None:
    """Answer requests until the parser's output closes, which it does when the parser exits."""
    with selectors.DefaultSelector() as selector:
        for source in (pipe, ours):
            selector.register(source, selectors.EVENT_READ)
        while True:
            for key, _ in selector.select():
                if key.fileobj is ours:
                    answer_one(ours, values)
                elif not os.read(pipe, 2**16):
                    return


def _kill_session(session: int) -> None:
    import psutil

    for pid in psutil.pids():
        with suppress(OSError):
            if pid and os.getsid(pid) == session:
                os.kill(pid, signal.SIGKILL)
