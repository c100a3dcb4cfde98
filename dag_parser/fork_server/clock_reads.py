"""Finds where code reads the clock, or its process id, while it is imported.

This goes by the source: `datetime.now` cannot be intercepted, and every log record reads both.
"""

import ast
import linecache
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

_READS = (
    "now|utcnow|time|time_ns|monotonic|monotonic_ns|perf_counter|perf_counter_ns|localtime|gmtime"
    "|ctime|asctime|strftime|today|getpid|getppid|current_process"
)
_MAY_READ = re.compile(rf"\b(?:{_READS})(?:\(| as )")
# No warm process outlives its minute, so a reading that is cut to the minute is always right.
_COARSE = {"date", "year", "month", "day", "hour", "minute", "weekday", "isoweekday", "isocalendar"}
_COARSE |= {"to_date_string", "start_of"}
_SECONDS = re.compile(r"%-?[SsfTXcr]")
_RUN_LATER = {"task", "setup", "teardown", "asset"}
_RUN_AT_ONCE = {"dag", "task_group"}


def find_clock_read(files: list[str]) -> str | None:
    """Follows calls by name alone, from the top level of these files into their functions."""
    texts = {file: "".join(linecache.getlines(file)) for file in files if file.endswith(".py")}
    if not any(map(_MAY_READ.search, texts.values())):
        return None
    search = _Search()
    for file, text in texts.items():
        search.run(file, ast.parse(text))
    return search.found


class _Search:
    def __init__(self) -> None:
        self.found: str | None = None
        self._called: set[str] = set()
        self._uncalled: dict[str, list[tuple[str, ast.AST]]] = defaultdict(list)
        self._aliases: dict[str, str] = {}
        self._waiting: list[tuple[str, ast.AST]] = []

    def run(self, file: str, module: ast.Module) -> None:
        self._waiting.append((file, module))
        while self._waiting and not self.found:
            file, node = self._waiting.pop()
            self._waiting += [(file, part) for part in reversed([*self._parts_run(file, node)])]

    def _parts_run(self, file: str, node: ast.AST) -> Iterator[ast.AST]:
        """The parts of the node that run with it, and whose reading of the clock would matter."""
        match node:
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                yield from (node.args, *node.decorator_list)
                marks = {name for mark in node.decorator_list for name in _names_in(mark)}
                if marks & _RUN_AT_ONCE:
                    yield from node.body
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
                self._define(node.name, file, [ast.Call(base, [], []) for base in node.bases])
                yield from node.body
            case ast.alias(name=name, asname=str(alias)):
                self._aliases[alias] = name
            case ast.If(test=ast.Compare(ast.Name("__name__"), [ast.Eq()])):
                yield from node.orelse
            case ast.Assign([ast.Name(name)], ast.Dict() as settings) if "args" in name.lower():
                yield from _without_start_date(settings)
            case ast.keyword("default_args", ast.Dict() as settings):
                yield from _without_start_date(settings)
            case ast.keyword("start_date"):
                pass
            case ast.Attribute(attr=name) if name in _COARSE:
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
                yield from ast.iter_child_nodes(node)
            case _:
                yield from ast.iter_child_nodes(node)

    def _define(self, name: str, file: str, body: Sequence[ast.AST]) -> None:
        where = self._waiting if name in self._called else self._uncalled[name]
        where += [(file, part) for part in body]

    def _call(self, name: str) -> None:
        self._called.add(name)
        self._waiting += self._uncalled.pop(name, ())


def _without_start_date(settings: ast.Dict) -> Iterator[ast.AST]:
    """A DAG's or a task's `start_date` is only compared with logical dates."""
    for key, value in zip(settings.keys, settings.values, strict=True):
        if not (isinstance(key, ast.Constant) and key.value == "start_date"):
            yield value


def _is_read(name: str, call: ast.Call) -> bool:
    owner = _name_of(call.func.value) if isinstance(call.func, ast.Attribute) else ""
    if name == "today":  # that of `date` and of pendulum has no time of day
        return owner not in ("date", "pendulum")
    if name == "strftime":  # a datetime's method reads nothing
        return owner in ("time", "") and len(call.args) == 1
    return name == "now" or (name in _READS.split("|") and not call.args and not call.keywords)


def _name_of(node: ast.AST) -> str:
    return getattr(node, "attr", None) or getattr(node, "id", "")


def _names_in(decorator: ast.AST) -> Iterator[str]:
    """Those of `task.python(...)` are `python` and `task`."""
    while isinstance(decorator, ast.Call | ast.Attribute):
        yield _name_of(decorator)
        decorator = decorator.func if isinstance(decorator, ast.Call) else decorator.value
    yield _name_of(decorator)
