"""More measures of a rule, all from its 2 × 2 table."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import polars as pl

from pannier.execution.job import Job
from pannier.kernels.stats.fisher import fisher_table
from pannier.mining.steps.result_columns import log_fisher
from pannier.model.arrays import Array, Reals
from pannier.model.errors import InputError
from pannier.model.results import (
    ASSOCIATION,
    COOCCURRING,
    DISJUNCTIVE,
    DISSOCIATION,
    DRMUD,
    EXCLUSIVE,
    ITEMSETS,
    Kind,
    kind_of,
)

_NOISE = 1e-11  # of a margin that was recovered from ratios
_TESTS_IN_A_TASK = 1 << 13


class Contingency(NamedTuple):
    """How many transactions hold both sides of each rule, one only, or neither. NaN where that is unknown."""

    both: Reals
    only_left: Reals
    only_right: Reals
    neither: Reals

    @property
    def left(self) -> Reals:
        return self.both + self.only_left

    @property
    def right(self) -> Reals:
        return self.both + self.only_right

    @property
    def not_left(self) -> Reals:
        return self.only_right + self.neither

    @property
    def not_right(self) -> Reals:
        return self.only_left + self.neither

    @property
    def total(self) -> Reals:
        return self.left + self.not_left

    @property
    def excess(self) -> Reals:
        """N times the joins beyond chance."""
        return self.both * self.neither - self.only_left * self.only_right


def _ratio(table: Contingency, above: Reals, below: Reals, over_zero: float) -> Reals:
    """A ratio that has a conventional value over 0, as long as the antecedent occurs."""
    return np.where((below == 0) & (table.left > 0), over_zero, above / below)


MEASURES: dict[str, Callable[[Contingency], Array]] = {
    "leverage": lambda t: t.excess / t.total**2,
    "conviction": lambda t: _ratio(t, t.left * t.not_right, t.total * t.only_left, np.inf),
    "jaccard": lambda t: t.both / (t.left + t.only_right),
    "cosine": lambda t: t.both / np.sqrt(t.left * t.right),
    "kulczynski": lambda t: (t.both / t.left + t.both / t.right) / 2,
    "zhang": lambda t: _ratio(t, t.excess, np.maximum(t.both * t.not_left, t.left * t.only_right), 0),
    "certainty": lambda t: _ratio(t, t.excess, t.left * t.not_right, 0),
    "odds_ratio": lambda t: t.both * t.neither / (t.only_left * t.only_right),
    "phi": lambda t: t.excess / np.sqrt(t.left * t.not_left * (t.right * t.not_right)),
    "imbalance": lambda t: np.abs(t.left - t.right) / (t.left + t.only_right),
}
_NAMES = (*MEASURES, "p_value")
_DIRECTED = ("conviction", "zhang", "certainty")
_WITH_TABLE = (ASSOCIATION, DISJUNCTIVE, DISSOCIATION)
_NO_TABLE = {
    ITEMSETS: "itemsets, which have no two sides. Use association_rules",
    DRMUD: "rules of drmud, which lack the support of their alternatives. Use disjunctive_rules",
    EXCLUSIVE: "exclusive pairs, which lack the number of transactions. Use dissociation_rules",
    COOCCURRING: "pairs, which lack the number of transactions. Use association_rules",
}


def add_measures(rules: pl.DataFrame, *names: str) -> pl.DataFrame:
    """The rules with a column for each measure named, or for all that apply if none is.

    The names are `leverage`, `conviction`, `jaccard`, `cosine`, `kulczynski`, `zhang`, `certainty`,
    `odds_ratio`, `phi`, `imbalance` and, on certain data, `p_value`: Fisher's, one-sided for too many joins,
    or for too few in dissociation rules. Those rules do not take `conviction`, `zhang` or `certainty`. The
    alternatives of a disjunctive rule count as one side. A measure that is undefined is null.
    `add_significance` has a test that allows for the sizes of transactions.

    >>> import pannier
    >>> rules = pannier.association_rules([["tea", "milk"], ["tea"], ["jam"], ["jam"]], min_count=1)
    >>> add_measures(rules, "conviction", "jaccard").sort("conviction").select("conviction", "jaccard").rows()
    [(1.5, 0.5), (inf, 0.5)]
    """
    kind = kind_of(rules)
    if kind not in _WITH_TABLE:
        these = _NO_TABLE.get(kind, f"{kind.name} results, which have none")
        raise InputError(f"add_measures needs the 2 × 2 table of a rule, and these are {these}.")
    _numbers(rules, "count")
    is_certain = rules["count"].dtype.is_integer()
    for name in names:
        if reason := _why_not(name, kind, is_certain):
            raise InputError(reason)
    names = names or tuple(name for name in _NAMES if not _why_not(name, kind, is_certain))
    with np.errstate(divide="ignore", invalid="ignore"):
        table = _table(rules, kind, is_certain)
        columns = {
            name: _p_values(table, kind) if name == "p_value" else MEASURES[name](table) for name in names
        }
    return rules.with_columns(pl.Series(name, values, nan_to_null=True) for name, values in columns.items())


def measures_in(result: pl.DataFrame, evaluated: pl.DataFrame) -> list[str]:
    """The measures among the columns of `result` that can be added to the same patterns on other data."""
    kind = kind_of(evaluated)
    if kind not in _WITH_TABLE:
        return []
    return [
        name for name in result.columns if not _why_not(name, kind, evaluated["count"].dtype.is_integer())
    ]


def _why_not(name: object, kind: Kind, is_certain: bool) -> str | None:
    if not isinstance(name, str) or name not in _NAMES:
        return f"{name!r} is not a measure. Give each as its own argument, from {', '.join(_NAMES)}."
    if name == "p_value" and not is_certain:
        return "p_value tests counts, so it needs certain data, and these rules have expected counts"
    if name in _DIRECTED and kind is DISSOCIATION:
        return f"{name} depends on which side of a rule is the larger, which dissociation rules do not say"
    return None


def _numbers(rules: pl.DataFrame, column: str) -> Reals:
    if column not in rules.columns or not rules[column].dtype.is_numeric():
        raise InputError(f"add_measures needs the numbers of the column {column!r}, which these rules lack")
    return rules[column].cast(pl.Float64).to_numpy()


def _table(rules: pl.DataFrame, kind: Kind, is_certain: bool) -> Contingency:
    """A row whose count is 0 does not reveal N, so its table is in shares of 1."""
    count = _numbers(rules, "count")
    total = np.where(count > 0, count / _numbers(rules, "support"), 1)
    if kind is ASSOCIATION:
        left, right = (total * _numbers(rules, f"{side}_support") for side in ("antecedent", "consequent"))
        both = count
    elif kind is DISJUNCTIVE:
        confidence = _numbers(rules, "confidence")
        both, left, right = count, count / confidence, total * confidence / _numbers(rules, "lift")
    else:
        both, left = _numbers(rules, "join_count"), count
        right = total * _numbers(rules, "chance_count") / count
    cells = both, left - both, right - both, total - left - right + both
    noises = 0, left * _NOISE, right * _NOISE, total * _NOISE
    table = Contingency(
        *(
            np.where(is_certain & (count > 0), np.rint(cell), np.where(np.abs(cell) <= noise, 0, cell))
            for cell, noise in zip(cells, noises, strict=True)
        )
    )
    if any(((cell < 0) | np.isinf(cell)).any() for cell in table):
        raise InputError("The counts and supports of these rules contradict each other. Were they rounded?")
    return table


def _p_values(table: Contingency, kind: Kind) -> Reals:
    if kind is not DISSOCIATION:  # too many joins with one side are too few with its absence
        table = Contingency(table.only_left, table.both, table.neither, table.only_right)
    joins, left, right, totals = table.both, table.left, table.right, table.total
    p_values = np.where(np.isnan(totals), np.nan, 1)
    testable = (table.only_left > 0) & (table.only_right > 0)
    for total in np.unique(totals[testable]):  # several, if results of different data were stacked
        rows = testable & (totals == total)
        p_values[rows] = _test_on_threads(np.stack([joins[rows], left[rows], right[rows]]), int(total))
    return p_values


def _test_on_threads(counts: Reals, transactions: int) -> Reals:
    table, runs = (
        fisher_table(transactions),
        np.array_split(counts, 1 + counts.shape[1] // _TESTS_IN_A_TASK, axis=1),
    )
    with Job() as job:
        logs = job.map(lambda run: log_fisher(run[0], run[1], run[2], transactions, table), runs, "Testing")
    return np.asarray(np.exp(np.concatenate(logs)))
