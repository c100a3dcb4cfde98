"""Reads the source to tell whether a DAG's start date is computed from the present.

The value alone cannot say: `date.today()` looks just like a date that was typed.
"""

from __future__ import annotations

import ast
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from dag_parser.sdk.definition.source_locations import SourceLocation, source_text

_PRESENT = ("now", "utcnow", "today", "yesterday", "tomorrow", "days_ago")
_MENTION = re.compile(rf"\b(?:{'|'.join(_PRESENT)})\b")

_MOST_KEYS = 8  # ends the search in `config = config["next"]`

Keys = tuple[str, ...]  # the keywords and dict keys that lead from an expression to the date
_Function = ast.FunctionDef | ast.AsyncFunctionDef


class _Binding(NamedTuple):
    line: int
    value: ast.expr | _Function
    keys: Keys  # not empty for `name["key"] = value`


class _Source:
    """An index of a file: its calls by line, and what its names are bound to in each function."""

    def __init__(self, text: str) -> None:
        self.calls: dict[int, list[ast.Call]] = defaultdict(list)
        self.scopes: dict[ast.AST, tuple[_Function | None, ...]] = {}
        self.bindings: dict[tuple[_Function | None, str], list[_Binding]] = defaultdict(list)
        self.imported_as: dict[str, str] = {}
        waiting: list[tuple[ast.AST, tuple[_Function | None, ...]]] = [(ast.parse(text), (None,))]
        while waiting:
            node, scopes = waiting.pop()
            self._index(node, scopes)
            inner = (node, *scopes) if isinstance(node, _Function) else scopes
            waiting += [(child, inner) for child in reversed(list(ast.iter_child_nodes(node)))]

    def _index(self, node: ast.AST, scopes: tuple[_Function | None, ...]) -> None:
        match node:
            case ast.Name():
                self.scopes[node] = scopes
            case ast.Call():
                for line in {node.lineno, node.func.end_lineno or node.lineno}:
                    self.calls[line].append(node)
            case ast.alias(name=name, asname=str(alias)):
                self.imported_as[alias] = name
            case ast.FunctionDef():
                self.bindings[scopes[0], node.name].append(_Binding(node.lineno, node, ()))
            case ast.Assign(targets=targets, value=value):
                for target in targets:
                    self._bind(scopes[0], target, value)
            case ast.AnnAssign(target=target, value=ast.expr() as value):
                self._bind(scopes[0], target, value)

    def _bind(self, scope: _Function | None, target: ast.expr, value: ast.expr) -> None:
        line = value.end_lineno or value.lineno
        match target, value:
            case ast.Name(id=name), _:
                self.bindings[scope, name].append(_Binding(line, value, ()))
            case ast.Subscript(value=ast.Name(id=name), slice=ast.Constant(value=str(key))), _:
                self.bindings[scope, name].append(_Binding(line, value, (key,)))
            case ast.Tuple(elts=targets), ast.Tuple(elts=values):
                for pair in zip(targets, values, strict=False):
                    self._bind(scope, *pair)


@lru_cache(maxsize=16)
def _mentions_present(text: str) -> bool:
    return _MENTION.search(text) is not None


@lru_cache(maxsize=16)
def _parse(text: str) -> _Source:
    try:
        return _Source(text)
    except SyntaxError:  # an imported file that has been edited since
        return _Source("")


class _Candidate(NamedTuple):
    """An expression that the date may come from, in the file of `calls[depth]`."""

    depth: int
    node: ast.AST
    keys: Keys


def reads_the_present(calls: Sequence[SourceLocation], keys: Keys) -> bool:
    """Return whether the date at `keys` can be traced back to a call such as `now()`.

    `calls` are the lines that were running when the DAG was made, innermost first.
    """
    texts = [source_text(location.file) for location in calls]
    if not any(map(_mentions_present, texts)):
        return False
    sources = [_parse(text) for text in texts]
    search = _Search(
        sources, [s.calls[location.line] for s, location in zip(sources, calls, strict=True)]
    )
    candidates = [_Candidate(0, call, keys) for call in search.calls[0][:1]]
    seen = set()
    while candidates:
        candidate = candidates.pop()
        if candidate not in seen and len(candidate.keys) <= _MOST_KEYS:
            seen.add(candidate)
            if search.reads_the_clock(candidate):
                return True
            candidates += search.origins(candidate)
    return False


class _Search(NamedTuple):
    sources: list[_Source]
    calls: list[list[ast.Call]]  # those on each line in progress

    def reads_the_clock(self, candidate: _Candidate) -> bool:
        """Return whether the candidate is the date itself, and is a call such as `now()`."""
        name = _name_of(candidate.node)
        return (
            not candidate.keys
            and self.sources[candidate.depth].imported_as.get(name, name) in _PRESENT
        )

    def origins(self, candidate: _Candidate) -> Iterator[_Candidate]:
        """Yield the expressions that the candidate's value may come from, one step back."""
        depth, node, keys = candidate
        match node:
            case ast.Name():
                yield from self._bound_to(depth, node, keys)
            case ast.FunctionDef():
                returns = (n for n in ast.walk(node) if isinstance(n, ast.Return))
                yield from (_Candidate(depth, n.value, keys) for n in returns if n.value)
            case ast.Subscript(slice=ast.Constant(value=str(key))):
                yield _Candidate(depth, node.value, (key, *keys))
            case ast.keyword(arg="tz" | "tzinfo"):
                pass  # `datetime.now().astimezone().tzinfo` is only a way to name the local zone
            case ast.IfExp():
                yield from (_Candidate(depth, branch, keys) for branch in (node.body, node.orelse))
            case ast.Dict() if keys:
                names = [k and getattr(k, "value", "") for k in node.keys]
                yield from _entry(depth, list(zip(names, node.values, strict=True)), keys)
            case ast.Call() if keys:
                entries = [(None, part) for part in (node.func, *node.args)]
                yield from _entry(depth, entries + [(k.arg, k.value) for k in node.keywords], keys)
            case _:
                yield from (_Candidate(depth, child, keys) for child in ast.iter_child_nodes(node))

    def _bound_to(self, depth: int, name: ast.Name, keys: Keys) -> Iterator[_Candidate]:
        source = self.sources[depth]
        scopes = source.scopes[name]
        for scope in scopes:
            for line, value, set_keys in reversed(source.bindings[scope, name.id]):
                # A function runs later, and so sees names that are bound below it.
                is_bound = line < name.lineno or scope is not scopes[0]
                if is_bound and keys[: len(set_keys)] == set_keys:
                    yield _Candidate(depth, value, keys[len(set_keys) :])
                    return
            if scope is not None and (passed := list(self._passed(depth, scope, name.id, keys))):
                yield from passed
                return

    def _passed(
        self, depth: int, function: _Function, name: str, keys: Keys
    ) -> Iterator[_Candidate]:
        """Yield what the caller gave for a parameter of a factory function, or else its default."""
        signature = function.args
        is_running = any(
            function.lineno <= call.lineno <= (function.end_lineno or 0)
            for call in self.calls[depth]
        )
        callers = self.calls[depth + 1] if is_running and depth + 1 < len(self.calls) else []
        calls = [call for call in callers if _name_of(call) == function.name] or callers[:1]
        if signature.kwarg and signature.kwarg.arg == name:
            yield from (_Candidate(depth + 1, call, keys) for call in calls)
            return
        positional = [a.arg for a in signature.posonlyargs + signature.args]
        defaults = dict(zip(reversed(positional), reversed(signature.defaults), strict=False))
        for parameter, default in zip(signature.kwonlyargs, signature.kw_defaults, strict=True):
            if default is not None:
                defaults[parameter.arg] = default
        for call in calls:
            given = dict(zip(positional, call.args, strict=False))
            given |= {k.arg: k.value for k in call.keywords if k.arg}
            if name in given:
                yield _Candidate(depth + 1, given[name], keys)
                return
        if name in defaults:
            yield _Candidate(depth, defaults[name], keys)


def _name_of(call: ast.AST) -> str:
    match call:
        case ast.Call(func=ast.Attribute(attr=name) | ast.Name(id=name)):
            return name
    return ""


def _entry(depth: int, entries: Sequence[tuple[object, ast.expr]], keys: Keys) -> list[_Candidate]:
    """Return the value under the first key, or else whatever is unpacked, whose key is None."""
    named = [_Candidate(depth, value, keys[1:]) for key, value in entries if key == keys[0]]
    return named or [_Candidate(depth, value, keys) for key, value in entries if key is None]
