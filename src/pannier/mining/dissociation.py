"""Dissociation rules: frequent itemsets that seldom meet (Morzy, DaWaK 2006)."""

import math
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import polars as pl

from pannier.execution.branches import Branches, Scope, open_branches
from pannier.execution.collecting import Collector, Limit
from pannier.execution.job import MAX_RESULTS, Job
from pannier.execution.ordering import Records, best_first
from pannier.kernels import cubes
from pannier.kernels.fisher import fisher_table
from pannier.kernels.splits import JOIN, JOIN_PROBABILITY, LARGER, SHORTFALL, SMALLER, Sides
from pannier.kernels.walk import Walk
from pannier.mining.common import odds_of, odds_of_minimum, repeated
from pannier.mining.figures import dissociation_figures, log_fisher
from pannier.mining.frequent import Frequent, Tree, link, mine_tree
from pannier.mining.levels import walk_levels
from pannier.model.arrays import Ints, Reals, tidy
from pannier.model.errors import InputError
from pannier.model.thresholds import (
    Minimum,
    at_least,
    at_most,
    count_threshold,
    minimum,
    number,
    optional_whole,
)
from pannier.model.transactions import Data, Transactions, as_transactions

_ADVICE = "Raise min_support or min_count, set max_side_size, max_p or top"
_FEWER_SIDES = "Raise min_support or min_count, set max_side_size"


def dissociation_rules(
    data: Data,
    *,
    min_support: float | None = None,
    min_count: float | None = None,
    max_join: float | None = None,
    max_join_count: float | None = None,
    min_probability: float | None = None,
    min_confidence: float = 0,
    minimal: bool = True,
    max_side_size: int | None = None,
    max_lift: float | None = 1,
    max_p: float | None = None,
    top: int | None = None,
    threads: int | None = None,
    progress: bool | None = None,
    max_results: int | None = MAX_RESULTS,
) -> pl.DataFrame:
    """Rules X ⇏ Y, in both directions: X and Y are frequent, and their union stays within a threshold.

    The rules whose join falls furthest short of chance come first. `max_lift=None` also keeps those that
    meet more often than chance, as the paper does. `max_p` applies to `p_adjusted`, on certain data.

    >>> baskets = [["tea", "cake"], ["tea"], ["coffee", "cake"], ["coffee"]]
    >>> rules = dissociation_rules(baskets, min_count=2, max_join_count=0)
    >>> rules.select("antecedent", "consequent", "join_count", "chance_count").rows()
    [(['coffee'], ['tea'], 0, 1.0), (['tea'], ['coffee'], 0, 1.0)]
    """
    data = as_transactions(data)
    least = minimum(data.catalog, min_support, min_count, min_probability)
    join = count_threshold(len(data), allow_zero=True, max_join=max_join, max_join_count=max_join_count)
    if join is None:
        raise InputError(
            "Give a join threshold: max_join (a fraction) or max_join_count (transactions). It may be 0."
        )
    if join >= least.count and len(data):
        raise InputError(
            f"The join threshold ({join:g} transactions) must lie below the minimum ({least.count:g}): "
            "lower max_join or max_join_count"
        )
    if least.probability is not None and least.probability <= 0.5:
        raise InputError(f"min_probability must be above 0.5 for dissociation rules, not {min_probability}")
    if max_p is not None and data.is_uncertain:
        raise InputError(
            "max_p needs certain data, since Fisher's test needs whole counts. Use min_probability."
        )
    with Job(threads, progress) as job:
        search = _Search(
            job,
            data,
            least,
            join,
            Limit.checked(top, max_results, "rules", _ADVICE),
            is_minimal=bool(minimal),
            max_side_size=optional_whole("max_side_size", max_side_size),
            min_confidence=number("min_confidence", min_confidence, 0, 1),
            max_lift=1e300 if max_lift is None else number("max_lift", max_lift),
            max_p=1.0 if max_p is None else number("max_p", max_p, 0, 1),
        )
        return search.rules(least.floor) if top is None else search.top_rules(top)


@dataclass(frozen=True)
class _Search:
    job: Job
    data: Transactions
    least: Minimum
    join: float
    limit: Limit
    is_minimal: bool
    max_side_size: int | None
    min_confidence: float
    max_lift: float
    max_p: float

    def top_rules(self, top: int) -> pl.DataFrame:
        """Try the most frequent sides first: a rule's shortfall is bounded by the count of either side."""
        highest = self.data.catalog.counts[-1:].sum()
        floor = max(highest / 2, self.least.floor)
        while len(rules := self.rules(floor)) < top and floor > self.least.floor:
            floor = max(floor / 2, self.least.floor)
        if len(rules) < top:
            return rules
        shortfall = rules["chance_count"][-1] - rules["join_count"][-1]
        needed = max(at_least(at_least(shortfall * len(self.data) / highest)), self.least.floor)
        return rules if needed >= floor else self.rules(needed)

    def rules(self, floor: float) -> pl.DataFrame:
        """The rules both of whose sides reach `floor` as well as the minimum."""
        job, catalog = self.job, self.data.catalog
        branches, tree = self._all_sides if floor == self.least.floor else self._sides(floor)
        frequent = link(job, tree, catalog.labels, catalog.places)
        testable = 0 if catalog.is_uncertain else self._all_sides[1].itemsets
        tests = max(testable * (testable - 1) / 2, 1.0)
        needed = min(math.floor(self.join), len(self.data)) + 1
        odds = odds_of(catalog, needed, self.least.probability)
        if odds is not None:
            ceiling = needed + 1.0  # with a higher mean, the median is too high
        else:
            ceiling = at_most(self.join) if catalog.is_uncertain else needed - 1.0
        max_log_p = (
            0.0
            if self.max_p == 1
            else math.log(at_most(self.max_p)) - math.log(tests)
            if self.max_p
            else -1e300
        )
        sides = Sides(
            frequent.lattice,
            at_least(self.min_confidence),
            at_most(self.max_lift),
            max_log_p,
            self._fisher,
            bool(odds),
        )
        walk = Walk(
            ceiling,
            self.is_minimal,
            not catalog.is_uncertain,
            tree.lasts[:0] if catalog.groups is None else catalog.groups.astype(np.int32),
        )
        collector, items = Collector(job, self.limit), tree.lasts[tree.levels[1] : tree.levels[2]]
        on_the_way = self.limit.on_the_way("unions of frequent itemsets to examine", _FEWER_SIDES)
        levels = walk_levels(collector, catalog, branches, items, walk, sides, odds, on_the_way)
        batches = [batch for _, found in levels for batch in found]
        sums = (SHORTFALL, JOIN) if catalog.is_uncertain else ()
        build = partial(self._build, frequent, tests)
        return best_first(
            collector,
            batches,
            Records(5 if odds else 4, lambda rules: [rules[:, SHORTFALL]], build, sums=sums),
        )

    @cached_property
    def _fisher(self) -> Reals:
        return fisher_table(len(self.data))

    @cached_property
    def _all_sides(self) -> tuple[Branches, Tree]:
        return self._sides(self.least.floor)

    def _sides(self, floor: float) -> tuple[Branches, Tree]:
        catalog, limit = self.data.catalog, self.limit.on_the_way("frequent itemsets", _FEWER_SIDES)
        branches = open_branches(self.data, self.job, Scope(catalog.first_reaching(floor)))
        kind = cubes.FREE_NODES if self.is_minimal else cubes.NODES  # a minimal side has no item to spare
        odds = odds_of_minimum(catalog, self.least)
        return branches, mine_tree(self.job, catalog, branches, floor, odds, self.max_side_size, limit, kind)

    def _build(self, frequent: Frequent, tests: float, records: Reals, _: Ints) -> pl.DataFrame:
        catalog, counts = self.data.catalog, frequent.lattice.counts
        larger, smaller = records[:, LARGER].astype(np.int64), records[:, SMALLER].astype(np.int64)
        times = 1 + (smaller > 0)
        rows, smaller = int(times.sum()), np.abs(smaller)
        antecedents, consequents = repeated(larger, times, rows), repeated(smaller, times, rows)
        reversed_rows = np.cumsum(times)[times == 2] - 1 if rows < 2 * len(times) else slice(1, None, 2)
        antecedents[reversed_rows], consequents[reversed_rows] = (
            consequents[reversed_rows],
            antecedents[reversed_rows].copy(),
        )
        each_way = partial(repeated, times=times, total=rows)
        figures = dissociation_figures(
            catalog, each_way(records[:, JOIN]), counts.take(antecedents), counts.take(consequents)
        )
        if not catalog.is_uncertain:
            logs = log_fisher(
                records[:, JOIN], counts.take(larger), counts.take(smaller), len(self.data), self._fisher
            )
            p_values = each_way(np.exp(logs))
            figures |= {"p_value": p_values, "p_adjusted": np.minimum(p_values * tests, 1)}
        if self.least.probability is not None:
            joins = tidy(records[:, JOIN_PROBABILITY]) if catalog.is_uncertain else np.ones(len(records))
            figures |= {
                "antecedent_probability": frequent.probabilities[antecedents],
                "consequent_probability": frequent.probabilities[consequents],
                "join_probability": each_way(joins),
            }
        return pl.DataFrame(
            {"antecedent": frequent.column(antecedents), "consequent": frequent.column(consequents)} | figures
        )
