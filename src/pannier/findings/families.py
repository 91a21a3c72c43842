"""Counting *families*: sets of items of which a transaction may hold none, one or several."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
import polars as pl

from pannier.data.transactions import Transactions
from pannier.execution.branches import Scope, open_branches
from pannier.execution.job import Job
from pannier.mining.steps.known_patterns import Counter, Itemsets, sum_runs
from pannier.mining.steps.lists import sorted_within
from pannier.mining.steps.saved_patterns import SavedPatterns
from pannier.model.arrays import Longs, Reals, offsets_of, runs, tidy
from pannier.model.catalog import Catalog
from pannier.model.lists import itemset_column

Family = Sequence[int]
"""Ranks."""


def counter_of(job: Job, data: Transactions, first: int) -> Counter:
    """Counts any patterns of the ranks from `first`."""
    return Counter(job, data.catalog, open_branches(data, job, Scope(first, looks_back=True)))


def as_itemsets(families: Sequence[Family]) -> Itemsets:
    return Itemsets(offsets_of(_sizes(families)), np.fromiter(chain(*families), np.int32))


def saved_families(saved: SavedPatterns) -> list[list[int]]:
    """The ranks of each itemset in a result, side by side."""
    offsets, ranks = saved.itemsets
    return [each.tolist() for each in np.split(ranks, offsets[1:])[:-1]]


def family_column(catalog: Catalog, families: Sequence[Family]) -> pl.Series:
    """As sorted lists of labels."""
    places = catalog.places[as_itemsets(families).ranks]
    return itemset_column(catalog.labels, *sorted_within(places, _sizes(families)))


def count_holding(counter: Counter, families: Sequence[Family]) -> tuple[Reals, Reals]:
    """The counts of transactions with any of each family, and with two or more."""
    if not families:
        return np.empty(0), np.empty(0)
    # Listed twice over, a family has the others of any member in a run, and also those after it.
    twice, sizes = _singly([[*family, *family] for family in families]), _sizes(families)
    starts = offsets_of(2 * sizes)[:-1]
    own = runs(starts, sizes)
    with_later = counter.count(twice, own, own + 1, np.repeat(starts + sizes, sizes))
    with_other = counter.count(twice, own, own + 1, own + np.repeat(sizes, sizes)).covered
    some, several = with_later.count - with_later.covered, with_other - with_later.covered
    return tidy(sum_runs(some, sizes)), tidy(np.maximum(sum_runs(several, sizes), 0))


def count_with_any(counter: Counter, rules: Sequence[Family]) -> Reals:
    """The count of each list's first item with at least one of the others."""
    bounds = offsets_of(_sizes(rules))
    return np.asarray(counter.count(_singly(rules), bounds[:-1], bounds[:-1] + 1, bounds[1:]).covered)


def _singly(families: Sequence[Family]) -> Itemsets:
    ranks = as_itemsets(families).ranks
    return Itemsets(np.arange(len(ranks) + 1), ranks)


def _sizes(families: Sequence[Family]) -> Longs:
    return np.fromiter(map(len, families), np.int64, len(families))
