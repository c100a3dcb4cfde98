"""Tasks that fail, or choose a branch, by what a query finds."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Unpack

from dag_parser.sdk.context import Context
from dag_parser.sdk.definition import checks
from dag_parser.sdk.exceptions import TaskFailure
from dag_parser.sdk.integrations.sql.operators import BaseSQLOperator, SqlArguments
from dag_parser.sdk.operators.branching import BranchMixIn

if TYPE_CHECKING:
    from dag_parser.sdk.integrations.sql.statements import Parameters

_MEASURES = {
    "null_check": "SUM(CASE WHEN {0} IS NULL THEN 1 ELSE 0 END)",
    "distinct_check": "COUNT(DISTINCT {0})",
    "unique_check": "COUNT({0}) - COUNT(DISTINCT {0})",
    "min": "MIN({0})",
    "max": "MAX({0})",
}
_BOUNDS = ("equal_to", "greater_than", "geq_to", "less_than", "leq_to")
_TRUE, _FALSE = ("true", "t", "y", "yes", "1", "on"), ("false", "f", "n", "no", "0", "off")
_RATIOS = ("max_over_min", "relative_diff")


def _number(value: Any) -> Any:
    """Return a float if the value reads as one: templates give text, and databases decimals."""
    try:
        return float(value)
    except (TypeError, ValueError):
        return value


def _within(value: Any, bound: str, limit: Any, tolerance: float | None = None) -> bool:
    value, limit = _number(value), _number(limit)
    if value is None:
        return False
    if type(value) is not type(limit):  # such as a date, and a date in a template
        value, limit = str(value), str(limit)
    low = high = limit
    if tolerance and isinstance(limit, float):
        low, high = limit - abs(limit) * tolerance, limit + abs(limit) * tolerance
    verdicts = low <= value <= high, value > low, value >= low, value < high, value <= high
    return bool(verdicts[_BOUNDS.index(bound)])


class _RowOperator(BaseSQLOperator):
    template_fields: Sequence[str] = ("sql", "parameters", *BaseSQLOperator.template_fields)

    def __init__(
        self, *, sql: str, parameters: Parameters = None, **kwargs: Unpack[SqlArguments]
    ) -> None:
        super().__init__(**kwargs)
        self.sql, self.parameters = sql, parameters

    def _row_(self) -> Sequence[Any]:
        with self._database_() as hook:
            row: Sequence[Any] | None = hook.get_first(self.sql, self.parameters)
        if not row:
            raise self._failure_("The query found no row.")
        return row


class RowArguments(SqlArguments, total=False):
    """The keywords of the tasks that check a query's first row."""

    sql: str
    parameters: Any


class SQLCheckOperator(_RowOperator):
    """Fails if any cell of the first row that `sql` selects is 0, false, empty or NULL."""

    def execute(self, context: Context) -> None:
        if not all(row := self._row_()):
            raise self._failure_(f"The check failed: its query found {row}.")


class SQLValueCheckOperator(_RowOperator):
    """Fails unless each cell of the first row is `pass_value`, within the fraction `tolerance`."""

    template_fields: Sequence[str] = ("pass_value", *_RowOperator.template_fields)

    def __init__(
        self, *, pass_value: Any, tolerance: float | None = None, **kwargs: Unpack[RowArguments]
    ) -> None:
        super().__init__(**kwargs)
        self.pass_value, self.tolerance = pass_value, tolerance

    def execute(self, context: Context) -> None:
        row, tolerance = self._row_(), _number(self.tolerance)
        if not all(_within(cell, "equal_to", self.pass_value, tolerance) for cell in row):
            raise self._failure_(f"The check wants {self.pass_value!r}, but its query found {row}.")


class SQLThresholdCheckOperator(_RowOperator):
    """Fails unless the first cell lies between the two thresholds, each a number or a query."""

    template_fields: Sequence[str] = (
        "min_threshold",
        "max_threshold",
        *_RowOperator.template_fields,
    )

    def __init__(
        self, *, min_threshold: Any, max_threshold: Any, **kwargs: Unpack[RowArguments]
    ) -> None:
        super().__init__(**kwargs)
        self.min_threshold, self.max_threshold = min_threshold, max_threshold

    def execute(self, context: Context) -> None:
        value, low, high = self._row_()[0], *map(self._limit_, ("min_threshold", "max_threshold"))
        if not (_within(value, "geq_to", low) and _within(value, "leq_to", high)):
            raise self._failure_(f"The check wants {low} to {high}, but its query found {value}.")

    def _limit_(self, name: str) -> Any:
        if not isinstance(limit := _number(getattr(self, name)), str):
            return limit
        with self._database_() as hook:
            if not (row := hook.get_first(limit)):
                raise self._failure_(f"The query of {name} found no row.")
        return row[0]


class BranchSQLOperator(_RowOperator):
    """Follows one set of tasks if the first cell that `sql` selects is true, or else the other."""

    def __init__(
        self,
        *,
        follow_task_ids_if_true: str | Iterable[str],
        follow_task_ids_if_false: str | Iterable[str],
        **kwargs: Unpack[RowArguments],
    ) -> None:
        super().__init__(**kwargs)
        self.follow_task_ids_if_true = follow_task_ids_if_true
        self.follow_task_ids_if_false = follow_task_ids_if_false

    def execute(self, context: Context) -> Any:
        return BranchMixIn().do_branch(context, self.choose_branch(context))

    def choose_branch(self, context: Context) -> str | Iterable[str]:
        """Run the query and return the ids to follow. Fail if its cell is not true or false."""
        cell = self._row_()[0]
        word = str(cell).strip().lower()
        if not isinstance(_number(cell), float) and word not in _TRUE + _FALSE:
            raise TaskFailure(f"The query found {cell!r}, which is neither true nor false.")
        is_false = word in _FALSE or not _number(cell)
        return self.follow_task_ids_if_false if is_false else self.follow_task_ids_if_true


class _TableOperator(BaseSQLOperator):
    template_fields: Sequence[str] = ("table", "partition_clause", *BaseSQLOperator.template_fields)

    def __init__(
        self, *, table: str, partition_clause: str | None = None, **kwargs: Unpack[SqlArguments]
    ) -> None:
        super().__init__(**kwargs)
        self.table, self.partition_clause = table, partition_clause

    def _measure_(self, expression: str, clause: str | None, outer: str = "measured") -> Any:
        conditions = " AND ".join(f"({each})" for each in (self.partition_clause, clause) if each)
        rows = f"SELECT {expression} AS measured FROM {self.table} WHERE {conditions or '1 = 1'}"
        with self._database_() as hook:
            return hook.get_first(f"SELECT {outer} FROM ({rows}) AS checked")[0]

    def _report_(self, problems: list[str]) -> None:
        if problems:
            raise self._failure_(f"Checks of {self.table} failed: {'; '.join(problems)}.")


class TableArguments(SqlArguments, total=False):
    """The keywords of the tasks that check a table. `partition_clause` selects its rows."""

    table: str
    partition_clause: str | None


class SQLColumnCheckOperator(_TableOperator):
    """Checks columns of `table` by `column_mapping`: `{"id": {"null_check": {"equal_to": 0}}}`."""

    template_fields: Sequence[str] = ("column_mapping", *_TableOperator.template_fields)

    def __init__(
        self,
        *,
        column_mapping: Mapping[str, Mapping[str, Mapping[str, Any]]],
        accept_none: bool = True,
        **kwargs: Unpack[TableArguments],
    ) -> None:
        super().__init__(**kwargs)
        self.column_mapping = checks.named_values("column_mapping", column_mapping)
        self.accept_none = accept_none
        for column, wanted in self.column_mapping.items():
            for name, rule in checks.named_values(f"The checks of {column}", wanted).items():
                if name not in _MEASURES:
                    raise checks.wrong("A column's check", name, f"one of {', '.join(_MEASURES)}")
                bounds = checks.named_values(name, rule).keys() - {"tolerance", "partition_clause"}
                if not bounds or bounds - set(_BOUNDS):
                    raise checks.wrong(name, rule, f"a dict with some of {', '.join(_BOUNDS)}")

    def execute(self, context: Context) -> None:
        problems = []
        for column, wanted in self.column_mapping.items():
            for name, rule in wanted.items():
                value = self._measure_(_MEASURES[name].format(column), rule.get("partition_clause"))
                value = 0 if value is None and self.accept_none else value
                problems += [
                    f"{name} of {column} is {value}, not {bound} {rule[bound]}"
                    for bound in _BOUNDS
                    if bound in rule
                    and not _within(value, bound, rule[bound], rule.get("tolerance"))
                ]
        self._report_(problems)


def _table_checks(value: object) -> dict[str, Any]:
    named = checks.named_values("checks", value)
    for name, rule in named.items():
        if "check_statement" not in checks.named_values(name, rule):
            raise checks.wrong(name, rule, "a dict with a check_statement")
    return named


class SQLTableCheckOperator(_TableOperator):
    """Checks `table` by `checks`, such as `{"filled": {"check_statement": "COUNT(*) > 0"}}`."""

    template_fields: Sequence[str] = ("checks", *_TableOperator.template_fields)

    def __init__(
        self,
        *,
        checks: Mapping[str, Mapping[str, str]],
        accept_none: bool = False,
        **kwargs: Unpack[TableArguments],
    ) -> None:
        super().__init__(**kwargs)
        self.checks, self.accept_none = _table_checks(checks), accept_none

    def execute(self, context: Context) -> None:
        problems = []
        for name, rule in self.checks.items():
            test = f"CASE WHEN {rule['check_statement']} THEN 1 ELSE 0 END"
            worst = self._measure_(test, rule.get("partition_clause"), "MIN(measured)")
            if not (worst or (worst is None and self.accept_none)):
                problems.append(f"{name} ({rule['check_statement']})")
        self._report_(problems)


class SQLIntervalCheckOperator(_TableOperator):
    """Fails if a metric of the run's day is too far from that of `days_back` days before.

    `metrics_thresholds` limits the ratio of each, as in `{"COUNT(*)": 1.5}`.
    """

    def __init__(
        self,
        *,
        metrics_thresholds: Mapping[str, float],
        date_filter_column: str = "ds",
        days_back: int = -7,
        ratio_formula: str = "max_over_min",
        ignore_zero: bool = True,
        **kwargs: Unpack[TableArguments],
    ) -> None:
        super().__init__(**kwargs)
        self.metrics_thresholds = checks.named_values("metrics_thresholds", metrics_thresholds)
        self.date_filter_column, self.days_back = date_filter_column, -abs(days_back)
        self.ratio_formula = checks.choice("ratio_formula", ratio_formula, _RATIOS)
        self.ignore_zero = ignore_zero

    def execute(self, context: Context) -> None:
        days = context["ds"], context["macros"].ds_add(context["ds"], self.days_back)
        problems = []
        for metric, threshold in self.metrics_thresholds.items():
            now, then = (
                float(self._measure_(metric, f"{self.date_filter_column} = '{day}'") or 0)
                for day in days
            )
            if not (now and then):
                passed = self.ignore_zero
            elif self.ratio_formula == "max_over_min":
                passed = max(now, then) / min(now, then) < threshold
            else:
                passed = abs(now - then) / then < threshold
            if not passed:
                problems.append(f"{metric} is {now:g}, and was {then:g} on {days[1]}")
        self._report_(problems)
