"""The patterns of a result, measured on other data. A `Kind` names the function here that does it for it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from pannier.chance.null import Null
from pannier.chance.testing import Chance, rule_events
from pannier.data.transactions import Transactions
from pannier.execution.branches import Scope, open_branches
from pannier.execution.job import Job
from pannier.kernels.chance.bitmaps import Events
from pannier.mining.steps import result_columns
from pannier.mining.steps.known_patterns import Counter, Itemsets, sum_runs
from pannier.mining.steps.lists import pick_lists
from pannier.mining.steps.result_columns import Measures
from pannier.model.arrays import Longs, Reals, offsets_of, runs


@dataclass(frozen=True)
class SavedPatterns:
    """What `evaluate` hands to a kind's `measure`, which returns the columns that follow the patterns."""

    result: pl.DataFrame
    data: Transactions
    job: Job
    options: Mapping[str, Any]
    """The keywords of `evaluate` that only some kinds need, such as `chance`."""
    itemsets: Itemsets
    """Every row's first side, and then the second sides. An unknown item has the next free rank."""
    last_side: Longs
    """Row n's last side is the itemsets from `last_side[n]` up to `last_side[n + 1]`."""

    def counter(self, *, looks_back: bool = False) -> Counter:
        """Counts itemsets of these items. Only one that `looks_back` counts alternatives."""
        catalog = self.data.catalog
        scope = Scope(int(self.itemsets.ranks.min(initial=len(catalog))), looks_back=looks_back)
        return Counter(self.job, catalog, open_branches(self.data, self.job, scope))

    def chance(self, *, only_pairs: bool = False) -> Chance:
        """The test that the options ask for, of these items."""
        null = Null.checked(self.data, self.options["chance"], self.options["strata"], self.options["unit"])
        first = int(self.itemsets.ranks.min(initial=len(self.data.catalog)))
        return Chance.of(self.job, self.data, null, first, only_pairs=only_pairs)

    def rule_events(self) -> Events:
        """For the test: each row's first side against any itemset of its last."""
        rules, sizes = len(self.result), np.diff(self.last_side)
        numbers = np.insert(runs(self.last_side[:-1], sizes), offsets_of(sizes)[:-1], np.arange(rules))
        offsets, ranks = self.picked(numbers)
        return rule_events(ranks, offsets, sizes)

    def picked(self, numbers: Longs) -> Itemsets:
        """Some of the itemsets, by their numbers."""
        return Itemsets(*pick_lists(self.itemsets.ranks, self.itemsets.offsets, numbers))

    def two_sides(self) -> tuple[Reals, Reals, Reals]:
        """For rows of two itemsets: the counts of both together, of the left and of the right."""
        rules, sides = len(self.result), self.itemsets
        paired = self.picked(np.arange(2 * rules).reshape(2, -1).T.ravel())
        offsets = np.concatenate([paired.offsets[:-1:2], len(paired.ranks) + sides.offsets])
        joined_then_sides = Itemsets(offsets, np.concatenate([paired.ranks, sides.ranks]))
        counts = self.counter().count(joined_then_sides, np.arange(3 * rules)).count
        return counts[:rules], counts[rules : 2 * rules], counts[2 * rules :]


def itemsets(saved: SavedPatterns) -> Measures:
    counted = saved.counter().count(saved.itemsets, np.arange(len(saved.result)))
    return result_columns.itemset_measures(saved.data.catalog, counted.count, counted.variance)


def association(saved: SavedPatterns) -> Measures:
    return result_columns.association_measures(saved.data.catalog, *saved.two_sides())


def dissociation(saved: SavedPatterns) -> Measures:
    counts = saved.two_sides()
    figures = result_columns.dissociation_measures(saved.data.catalog, *counts)
    if not saved.data.is_uncertain:
        figures["p_value"] = np.exp(result_columns.log_fisher(*counts, len(saved.data)))
    return figures


def drmud(saved: SavedPatterns) -> Measures:
    counter, rules, bounds = saved.counter(looks_back=True), np.arange(len(saved.result)), saved.last_side
    whole, sizes = counter.count(saved.itemsets, rules, bounds[:-1], bounds[1:]), np.diff(bounds)
    each = runs(bounds[:-1], sizes)
    summed = sum_runs(counter.count(saved.itemsets, np.repeat(rules, sizes), each, each + 1).covered, sizes)
    return result_columns.drmud_measures(counter.catalog, whole.covered, whole.count, summed)


def disjunctive(saved: SavedPatterns) -> Measures:
    counter, rules = saved.counter(looks_back=True), np.arange(len(saved.result))
    starts, stops, sizes = saved.last_side[:-1], saved.last_side[1:], np.diff(saved.last_side)
    whole = counter.count(saved.itemsets, rules, starts, stops)
    # The gain needs each rule without each of its alternatives, and a counter takes only runs of them.
    # Listed twice over, as in a b c a b c, all but any one are a run: the one that starts right after it.
    twice = saved.picked(np.concatenate([rules, runs(np.repeat(starts, 2), np.repeat(sizes, 2))]))
    after = runs(starts, sizes) + np.repeat(starts - len(rules), sizes) + 1
    without = counter.count(
        twice, np.repeat(rules, sizes), after, after + np.repeat(sizes - 1, sizes)
    ).covered
    least_added = np.maximum(whole.covered - np.maximum.reduceat(without, starts - len(rules)), 0)
    anywhere = counter.count_any(saved.itemsets, starts, stops)
    return result_columns.disjunctive_measures(
        counter.catalog, whole.covered, whole.count, anywhere, least_added
    )
