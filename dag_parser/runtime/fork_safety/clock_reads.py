"""Finds where code reads the clock, or its process id, while it is imported.

This goes by the source: `datetime.now` cannot be intercepted, and every log record reads both.
"""

import ast
import linecache
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

_READS = (
    "now|utcnow|time|time_ns|monotonic|monotonic_ns|perf_counter|perf_counter_ns|localtime|gmtime"
    "|ctime|asctime|strftime|today|getpid|getppid|current_process"
)
_READ_NAMES = _READS.split("|")
_CLOCKS = "datetime|pendulum|time|timezone"
_MAY_READ = re.compile(rf"""\b(?:{_READS})(?: *\(| as )|\b(?:{_CLOCKS})\.(?:{_READS})\b|["']now""")
# No warm process outlives its minute, so a reading that is cut to the minute is always right.
_COARSE = {"date", "year", "month", "day", "hour", "minute", "weekday", "isoweekday", "isocalendar"}
_COARSE |= {"to_date_string", "start_of"}
_SECONDS = re.compile(r"%-?[SsfTXcr]")
_RUN_LATER = {"task", "setup", "teardown", "asset"}
_RUN_AT_ONCE = {"dag", "task_group"}
_SCHEDULED = re.compile("(?:DAG|Operator|Sensor|^dag|^task)$")
_PROPERTIES = {"property", "cached_property"}
_CALL_THEIR_ARGUMENTS = {"map", "filter", "sorted", "sort", "min", "max"}


def find_clock_read(files: list[str]) -> str | None:
    """Describe a read that these files make on import, if any. Calls are followed by name alone."""
    texts = {file: "".join(linecache.getlines(file)) for file in files if file.endswith(".py")}
    if not any(map(_MAY_READ.search, texts.values())):
        return None
    modules = {file: ast.parse(text) for file, text in texts.items()}
    search = _Search(_start_dates([node for each in modules.values() for node in ast.walk(each)]))
    for file, module in modules.items():
        search.run(file, module)
    return search.found


class _Search:
    def __init__(self, ignored: set[ast.AST]) -> None:
        self._ignored = ignored
        self.found: str | None = None
        self._called: set[str] = set()
        self._uncalled: dict[str, list[tuple[str, ast.AST]]] = defaultdict(list)
        self._aliases: dict[str, str] = {}
        self._waiting: list[tuple[str, ast.AST]] = []

    def run(self, file: str, module: ast.Module) -> None:
        self._waiting.append((file, module))
        while self._waiting and not self.found:
            file, node = self._waiting.pop()
            if node not in self._ignored:
                self._waiting += [(file, part) for part in reversed([*self._parts_run(file, node)])]

    def _parts_run(self, file: str, node: ast.AST) -> Iterator[ast.AST]:
        """Yield the parts of a node that run with it, and whose reading of the clock matters."""
        match node:
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                yield from (node.args, *node.decorator_list)
                marks = {name for mark in node.decorator_list for name in _names_in(mark)}
                if marks & _RUN_AT_ONCE:
                    yield from node.body
                elif marks & _PROPERTIES:
                    self._define(f".{node.name}", file, node.body)
                elif not marks & _RUN_LATER:
                    self._define(node.name, file, node.body)
                for mark in node.decorator_list:
                    self._call(_name_of(mark))
            case ast.Assign(targets=[target], value=ast.Lambda(body=body)):
                self._define(_name_of(target), file, [body])
            case ast.Lambda():
                yield node.args
            case ast.ClassDef():
                for part in node.body:
                    if isinstance(part, ast.FunctionDef) and part.name.endswith("init__"):
                        self._define(node.name, file, part.body)
                    elif isinstance(part, ast.Assign | ast.AnnAssign):
                        self._define(node.name, file, [*_default_factories(part)])
                self._define(node.name, file, [ast.Call(base, [], []) for base in node.bases])
                yield from node.body
            case ast.alias(name=name, asname=str(alias)):
                self._aliases[alias] = name
            case ast.If(test=ast.Compare(ast.Name("__name__"), [ast.Eq()])):
                yield from node.orelse
            case ast.Assign([ast.Name(alias)], ast.Attribute(attr=name)) if name in _READ_NAMES:
                self._aliases[alias] = name
            case ast.Attribute(attr=name) if name in _COARSE:
                pass
            case ast.Attribute(value, name):
                self._call(f".{name}")
                yield value
            case ast.Call(ast.Attribute(attr="replace"), keywords=given) if _sets_seconds(given):
                yield from given
            case ast.Call(function, [_, time]) if _name_of(function) == "combine":
                yield time
            case ast.Call(ast.Attribute(attr="format"), [ast.Constant(str(layout))]) if (
                re.fullmatch(r"YY[YMDHm\W_]*", layout)  # pendulum's
            ):
                pass
            case ast.Call(ast.Attribute(attr="strftime"), [ast.Constant(str(layout))]) if (
                not _SECONDS.search(layout)
            ):
                pass
            case ast.FormattedValue(format_spec=ast.JoinedStr([ast.Constant(str(layout))])) if (
                "%Y" in layout and not _SECONDS.search(layout)
            ):
                pass
            case ast.Call(function):
                name = self._aliases.get(_name_of(function), _name_of(function))
                if _is_read(name, node):
                    self.found = f"{file}:{function.lineno} calls {name}()"
                self._call(name)
                if name in _CALL_THEIR_ARGUMENTS:
                    yield from map(_call_of, (*node.args, *(each.value for each in node.keywords)))
                yield from ast.iter_child_nodes(node)
            case _:
                yield from ast.iter_child_nodes(node)

    def _define(self, name: str, file: str, body: Sequence[ast.AST]) -> None:
        where = self._waiting if name in self._called else self._uncalled[name]
        where += [(file, part) for part in body]

    def _call(self, name: str) -> None:
        self._called.add(name)
        self._waiting += self._uncalled.pop(name, ())


def _sets_seconds(keywords: list[ast.keyword]) -> bool:
    return {each.arg for each in keywords} >= {"second", "microsecond"}


def _call_of(function: ast.expr) -> ast.AST:
    return function.body if isinstance(function, ast.Lambda) else ast.Call(function, [], [])


def _default_factories(field: ast.AST) -> Iterator[ast.AST]:
    """Yield the calls that a dataclass's or a model's field makes for each instance."""
    for node in ast.walk(field):
        if isinstance(node, ast.keyword) and node.arg in ("default_factory", "factory"):
            yield _call_of(node.value)


def _start_dates(nodes: list[ast.AST]) -> set[ast.AST]:
    """Return the expressions that only give a DAG or a task its `start_date`.

    A start date is only compared with logical dates, so its seconds do not matter.
    """
    defaults = {n.value for n in nodes if isinstance(n, ast.keyword) and n.arg == "default_args"}
    names = {"default_args", *map(_name_of, defaults)}
    assigned = [*_assignments(nodes)]
    defaults |= {
        value for name, value in assigned if name.lower() == "default_args" or name in names
    }
    dates: set[ast.AST] = set()
    for node in nodes:
        if isinstance(node, ast.Dict) and node in defaults:
            pairs = zip(node.keys, node.values, strict=True)
            dates |= {value for key, value in pairs if getattr(key, "value", "") == "start_date"}
        elif isinstance(node, ast.Call) and (
            node in defaults or _SCHEDULED.search(_name_of(node.func))
        ):
            dates |= {each.value for each in node.keywords if each.arg == "start_date"}
    uses = Counter(map(_name_used, nodes))
    as_date = Counter(_name_used(node) for date in dates for node in ast.walk(date))
    return dates | {value for name, value in assigned if 0 < as_date[name] == uses[name]}


def _assignments(nodes: list[ast.AST]) -> Iterator[tuple[str, ast.expr]]:
    for node in nodes:
        match node:
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value) if (
                value
            ):
                yield name, value


def _name_used(node: ast.AST) -> str:
    return _name_of(node) if isinstance(getattr(node, "ctx", None), ast.Load) else ""


def _is_read(name: str, call: ast.Call) -> bool:
    owner = _name_of(call.func.value) if isinstance(call.func, ast.Attribute) else ""
    if name == "today":  # that of `date` and of pendulum has no time of day
        return owner not in ("date", "pendulum")
    if name in ("Timestamp", "to_datetime", "datetime64"):
        return any(isinstance(each, ast.Constant) and each.value == "now" for each in call.args)
    if owner in ("min", "max", "func"):  # as in `datetime.min.time()`, and SQLAlchemy's `now()`
        return False
    if name == "strftime":  # a datetime's method reads nothing
        return owner in ("time", "") and len(call.args) == 1
    return name == "now" or (name in _READ_NAMES and not call.args and not call.keywords)


def _name_of(node: ast.AST) -> str:
    return getattr(node, "attr", None) or getattr(node, "id", "")


def _names_in(decorator: ast.AST) -> Iterator[str]:
    """Yield a decorator's names: `python` and `task` for `task.python(...)`."""
    while isinstance(decorator, ast.Call | ast.Attribute):
        yield _name_of(decorator)
        decorator = decorator.func if isinstance(decorator, ast.Call) else decorator.value
    yield _name_of(decorator)
