"""Records what a DAG's own code takes from outside the process while its file is imported.

A fork of that import equals a fresh one only if all those inputs are still the same. Files can be
checked again. Random numbers, the clock and the answers of servers and programs cannot.
"""

import os
import posix
import stat
import sys
import time
import zoneinfo
from _thread import get_ident
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, partial
from itertools import takewhile
from types import FrameType, ModuleType
from typing import Any
from weakref import WeakSet

from dag_parser import airflow_compat
from dag_parser.airflow_compat import search_path
from dag_parser.intercepting import AfterImport, Interceptor
from dag_parser.runtime.fork_safety import inherited_libraries as inherited
from dag_parser.runtime.fork_safety.clock_reads import find_clock_read
from dag_parser.sdk.definition.source_locations import is_dagbeat_file, is_installed

_RANDOM = "uses random numbers"
_DATABASE = "uses a database"
_DRIVERS = (
    "sqlite3",
    "sqlite3.dbapi2",
    "psycopg2",
    "MySQLdb",
    "mysql.connector",
    "oracledb",
    "pymssql",
    "pyodbc",
)
_PROGRAM = "starts a process"
# The calls that another import would not repeat exactly, by module.
UNREPEATABLE: dict[str, dict[str, str]] = {
    "os": {
        **dict.fromkeys(("urandom", "getrandom"), _RANDOM),
        "statvfs": "reads a disk's free space",
        **dict.fromkeys(("fork", "system", "posix_spawn", "posix_spawnp"), _PROGRAM),
    },
    "random": dict.fromkeys(
        (
            *("_urandom", "random", "getrandbits", "seed", "setstate"),
            *("Random.random", "Random.getrandbits", "Random.setstate"),
        ),
        _RANDOM,
    ),
    "uuid": {"uuid1": _RANDOM},
    "subprocess": {"Popen.__init__": _PROGRAM},
    "socket": dict.fromkeys(
        ("socket.__init__", "getaddrinfo", "gethostbyname"), "uses the network"
    ),
    # These drivers open their files and sockets in C.
    "psycopg": dict.fromkeys(("Connection.__init__", "AsyncConnection.__init__"), _DATABASE),
    "duckdb": dict.fromkeys(("connect", "execute", "query", "sql"), _DATABASE),
    **{driver: {"connect": _DATABASE} for driver in _DRIVERS},
}
# The functions whose first argument is a path. Like a read, a write is recorded beforehand,
# so an import that changes a file is out of date at once.
OF_A_PATH = {
    "builtins": ("open",),
    "io": ("open",),
    "os": (
        *("open", "stat", "lstat", "access", "readlink", "listdir", "scandir", "mkdir", "mkfifo"),
        *("remove", "unlink", "rmdir", "rename", "replace", "truncate", "utime", "chmod"),
    ),
}
LISTINGS = ("listdir", "scandir")
_RANDOM_DEVICES = ("/dev/random", "/dev/urandom", "/proc/sys/kernel/random/uuid")
_STANDARD_LIBRARY = os.path.join(os.path.dirname(os.__file__), "")
# Code that finds and runs modules. Much of what stands in for Airflow's is loaded on first use.
_IMPORTERS = (
    "<frozen importlib",
    *(
        f"{airflow_compat.__path__[0]}/{name}.py"
        for name in ("import_hook", "dialect_inference", "installed")
    ),
)

_generators: WeakSet[Any] = WeakSet()  # libraries' own, seeded by the system


class ImportMonitor:
    """Watches the import of the DAG file at `path`, inside its `with` block.

    Only the DAG's own code counts, with all that it calls. What an installed library does while
    it is itself imported is that library's internal state.
    """

    def __init__(self, path: str) -> None:
        self.unrepeatable: str | None = None  # what the code did that a fork must not inherit
        self.opened_by_libraries: set[str] = set()
        self._path = path
        self._seen: dict[tuple[str, bool], object] = {}  # by path, and whether it was listed
        self._interceptors: list[Interceptor] = []
        self._busy: set[int] = set()  # threads
        self._thread = get_ident()

    def __enter__(self) -> None:
        self._last_module = next(reversed(sys.modules))  # a copy would touch hundreds of pages
        self._imports = AfterImport([*{**UNREPEATABLE, **OF_A_PATH}, "atexit"], self._intercept)

    def __exit__(self, *exception: object) -> None:
        self._imports.remove()
        for interceptor in self._interceptors:
            interceptor.remove()
        own = {}
        for name in list(takewhile(self._last_module.__ne__, reversed(sys.modules))):
            # Without `getattr`, which would make a lazy module load.
            with suppress(AttributeError, KeyError, TypeError):
                names = object.__getattribute__(sys.modules[name], "__dict__")
                if _is_own(names["__file__"]):
                    own[names["__file__"]] = names
        for names in own.values():  # after `from random import random`, as fast as ever
            for name, value in list(names.items()):
                if type(value) is Interceptor and value in self._interceptors:
                    names[name] = value.__wrapped__
        self.unrepeatable = self.unrepeatable or use_of_numpy() or find_clock_read(sorted(own))

    @property
    def has_files(self) -> bool:
        """Whether the import used any file or folder, so that `is_outdated` is worth calling."""
        return bool(self._seen)

    def is_outdated(self) -> bool:
        """Return whether a file or a folder that the import used has changed since."""
        return any(_signature(*key) != before for key, before in self._seen.items())

    @cached_property
    def _paths(self) -> tuple[str, str]:
        return f"{self._path}/", f"{os.path.realpath(self._path)}/"

    def _intercept(self, module: ModuleType) -> None:
        recorders: dict[str, Callable[..., None]] = {
            name: partial(self._record_unrepeatable, what)
            for name, what in UNREPEATABLE.get(module.__name__, {}).items()
        }
        for name in OF_A_PATH.get(module.__name__, ()):
            recorders[name] = partial(self._record_path, name)
        if module.__name__ == "random":
            recorders["Random.seed"] = self._record_seed
        if module.__name__ == "atexit":
            recorders["register"] = self._record_exit_handler
        for name, recorder in recorders.items():
            with suppress(AttributeError):  # not on this system, or in this version
                self._interceptors.append(Interceptor(module, name, recorder))
        inherited.redirect()

    def _record_unrepeatable(self, what: str, /, *_: object, **__: object) -> None:
        if not self.unrepeatable and (frame := self._own_caller()):
            self.unrepeatable = f"{frame.f_code.co_filename}:{frame.f_lineno} {what}"

    def _record_exit_handler(self, /, *_: object, **__: object) -> None:
        """Ignore a handler that a library registers, since it frees only what the library holds."""
        if _is_own(sys._getframe(2).f_code.co_filename):
            self._record_unrepeatable("registers an exit handler")

    def _record_seed(self, /, *arguments: Any, **options: Any) -> None:
        self._record_unrepeatable(_RANDOM)
        record_seed(*arguments, **options)

    def _record_path(self, function: str, /, *arguments: Any, **options: Any) -> None:
        if self.unrepeatable or get_ident() in self._busy or options.get("dir_fd") is not None:
            return
        given = arguments[0] if arguments else options.get("file", options.get("path"))
        self._busy.add(get_ident())
        try:
            with suppress(TypeError, ValueError, OSError):  # a descriptor, or the call will fail
                path = os.fsdecode("." if given is None else given)
                self._record_file(function, path if path[:1] == "/" else f"{os.getcwd()}/{path}")
        finally:
            self._busy.remove(get_ident())

    def _record_file(self, function: str, path: str) -> None:
        listed = function in LISTINGS
        if is_library(f"{path}/") or path.startswith(zoneinfo.TZPATH):
            return
        if not self._own_caller():
            if function == "open":
                self.opened_by_libraries.add(path)
        elif path in _RANDOM_DEVICES:
            self._record_unrepeatable(_RANDOM)
        # `Path(__file__).resolve()` looks at the file and at each folder above it.
        elif listed or not any(own.startswith(f"{path}/") for own in self._paths):
            self._seen.setdefault((path, listed), _signature(path, listed, settled=True))

    def _own_caller(self) -> FrameType | None:
        """Return the frame of the DAG's own code that the present call is made for, if any."""
        frame = sys._getframe(1)
        while True:
            code = frame.f_code
            # `tempfile.gettempdir()` tries a file of a random name, and gives a lasting answer.
            if code.co_filename.startswith(_IMPORTERS) or code.co_name == "_get_default_tempdir":
                return None
            if _is_own(code.co_filename):
                return frame
            if frame.f_back is None:  # a thread, as of a pool, may be working for that code
                return None if get_ident() == self._thread else frame
            frame = frame.f_back


def record_seed(generator: Any, /, a: object = None, *_: object, **__: object) -> None:
    """Note a call of `Random.seed`, so that `reseed` knows the generators that have no set seed."""
    with suppress(TypeError):  # a subclass that cannot be hashed
        if a is None:
            _generators.add(generator)
        else:
            _generators.discard(generator)


def has_generators() -> bool:
    """Return whether libraries have random number generators, so that a fork must `reseed`."""
    return bool(_generators) or "numpy.random" in sys.modules


def reseed() -> None:
    """In a fork, seed libraries' generators as their import would. `random` seeds its own."""
    for generator in list(_generators):
        generator.seed()
    if numpy_random := sys.modules.get("numpy.random"):
        numpy_random.seed()


def _is_own(file: str) -> bool:
    return file.startswith("/") and not is_library(file)


def is_library(path: str) -> bool:
    """Return whether a path is in a library. An installed DAG folder does not count as one."""
    below = path.removeprefix(search_path.dag_folder or "")
    return is_installed(below) or is_dagbeat_file(path) or path.startswith(_STANDARD_LIBRARY)


def _signature(path: str, listed: bool, *, settled: bool = False) -> object:
    """Return a value that changes with a file. If `settled`, a just-written one never matches."""
    try:
        status = posix.stat(path)  # of the disk, whatever has replaced `os.stat`
    except OSError as error:
        return error.errno
    if stat.S_ISCHR(status.st_mode) or (stat.S_ISDIR(status.st_mode) and not listed):
        return status.st_ino, status.st_mode
    # A second change within one tick gets the same stamp. Some file systems count whole seconds.
    tick = inherited.TICK_NS if status.st_ctime_ns % 10**9 else 2 * 10**9
    if settled and abs(time.time_ns() - status.st_ctime_ns) < tick:
        return object()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def use_of_numpy() -> str | None:
    """Detect a use of NumPy's global generator by its state, since compiled code is not wrapped."""
    if (module := sys.modules.get("numpy.random")) is None:
        return None
    with suppress(AttributeError, KeyError):
        generator = module.mtrand._rand._bit_generator
        now, first = generator.state["state"], type(generator)(generator._seed_seq).state["state"]
        if now["pos"] == first["pos"] and (now["key"] == first["key"]).all():
            return None
    return "it uses NumPy's global random numbers"
