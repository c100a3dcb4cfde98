"""Datasets, and conditions made of them with `&` and `|`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, Literal

from dag_parser.dynamic import checks
from dag_parser.spec.datasets import Condition
from dag_parser.spec.errors import DefinitionError
from dag_parser.spec.limits import MAX_EXTRA_BYTES, MAX_JSON_DEPTH, MAX_URI_BYTES
from dag_parser.spec.values import to_json


class DatasetTerm:
    """A dataset, or a condition on several."""

    depth = 0

    def __and__(self, other: DatasetTerm) -> DatasetCondition:
        return DatasetCondition("all", (self, other))

    def __or__(self, other: DatasetTerm) -> DatasetCondition:
        return DatasetCondition("any", (self, other))


class Dataset(DatasetTerm):
    """Data that tasks produce and DAGs wait for. `extra` is what its events carry by default."""

    def __init__(self, uri: str, extra: Mapping[str, Any] | None = None) -> None:
        self.uri = checks.one_line("A dataset's URI", uri).strip()
        if (size := len(self.uri.encode())) > MAX_URI_BYTES:
            raise DefinitionError(
                f"A dataset's URI has {size:,} bytes, and the limit is {MAX_URI_BYTES:,}. "
                "Shorten it."
            )
        self.extra = checks.named_values("extra", extra)
        extra_as_json(self.uri, self.extra)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Dataset) and other.uri == self.uri

    def __hash__(self) -> int:
        return hash(self.uri)

    def __repr__(self) -> str:
        return f"Dataset({self.uri!r})"


class DatasetCondition(DatasetTerm):
    def __init__(self, needs: Literal["all", "any"], terms: Iterable[object]) -> None:
        self.needs = needs
        self.terms: list[Dataset | DatasetCondition] = []
        self.depth = 1
        for term in terms:
            if isinstance(term, DatasetCondition) and term.needs == needs:
                self.terms += term.terms
                self.depth = max(self.depth, term.depth)
            elif isinstance(term, Dataset | DatasetCondition):
                self.terms.append(term)
                self.depth = max(self.depth, term.depth + 1)
            else:
                raise checks.wrong("Each part of a dataset condition", term, "a Dataset(...)")
        if self.depth > MAX_JSON_DEPTH:
            raise DefinitionError(
                f"This dataset condition is nested more than {MAX_JSON_DEPTH} deep. Flatten it."
            )

    def spec(self) -> Condition:
        terms = {term.uri if isinstance(term, Dataset) else term.spec() for term in self.terms}
        # Sorted, because the author may have built it from a set.
        return Condition(self.needs, tuple(sorted(terms, key=_uris_first)))


def _uris_first(term: str | Condition) -> tuple[bool, str]:
    return isinstance(term, Condition), str(term)


def extra_as_json(uri: str, extra: object) -> str:
    what = f"The extra of dataset {uri!r}"
    return to_json(checks.named_values(what, extra), what, MAX_EXTRA_BYTES)


def datasets(name: str, value: object) -> list[Dataset]:
    """One dataset or several, each given as a `Dataset` or a URI."""
    items = [] if value is None else [value] if isinstance(value, Dataset | str) else value
    if not isinstance(items, Iterable):
        raise checks.wrong(name, value, "a list of Dataset(...)")
    return [item if isinstance(item, Dataset) else Dataset(item) for item in items]


def uris_of(some: Iterable[Dataset]) -> tuple[str, ...]:
    return tuple(sorted({dataset.uri for dataset in some}))
