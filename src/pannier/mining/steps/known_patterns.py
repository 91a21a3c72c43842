"""A second pass: the counts of patterns that are already known."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pannier.execution.branches import Branches, roots_of
from pannier.execution.collecting import Collector, Limit
from pannier.execution.job import Job
from pannier.execution.keys import descending
from pannier.kernels.counting.known_patterns import CountRecord, Patterns, count_patterns
from pannier.mining.steps.lists import pick_lists, sorted_within
from pannier.model.arrays import Array, Ints, Longs, Reals, offsets_of, runs, tidy
from pannier.model.catalog import Catalog


class Itemsets(NamedTuple):
    """Non-empty itemsets, numbered: itemset n is `ranks[offsets[n]:offsets[n + 1]]`, in any order."""

    offsets: Longs
    ranks: Ints


@dataclass(frozen=True)
class Counter:
    """Counts on branches that hold every rank in question. Alternatives need branches that look back."""

    job: Job
    catalog: Catalog
    branches: Branches

    def count(
        self, itemsets: Itemsets, own: Longs, starts: Longs | None = None, stops: Longs | None = None
    ) -> CountRecord:
        """Count each itemset numbered in `own`, alone and with those from its start up to its stop."""
        if not len(own):
            return CountRecord(np.empty(0), np.empty(0), np.empty(0))
        if starts is None or stops is None:
            starts = stops = own
        firsts = np.minimum.reduceat(itemsets.ranks, itemsets.offsets[:-1])[own]
        order = descending([-firsts])
        by_first = offsets_of(np.bincount(firsts, minlength=len(self.catalog))[: len(self.catalog)])
        patterns = Patterns(*itemsets, own[order], starts[order], stops[order], by_first)
        collector = Collector(self.job, Limit(None, None, "counts", ""))
        batches = collector.search(
            self.branches.additive(), count_patterns, patterns, roots=roots_of(by_first)
        )
        found = np.hstack([np.empty((3, 0)), *(batch.read(CountRecord) for batch in batches)])
        counted = CountRecord(*(fields := np.zeros((3, len(own)))))
        fields[:, order[: found.shape[1]]] = found
        return counted._replace(count=self._tidied(counted.count), covered=self._tidied(counted.covered))

    def count_any(self, itemsets: Itemsets, starts: Longs, stops: Longs) -> Reals:
        """For each run of disjoint itemsets, the count of transactions with at least one of them.

        Each adds its count less what the commoner ones cover, and that can be seen in its own branch.
        Many rules have the same alternatives, which are counted once.
        """
        offsets, ranks = pick_lists(itemsets.ranks, itemsets.offsets, runs(starts, stops - starts))
        distinct, numbers = distinct_sets(ranks, np.diff(offsets))
        by_run, places = distinct_sets(numbers, stops - starts)
        listed = Itemsets(*pick_lists(distinct.ranks, distinct.offsets, by_run.ranks.astype(np.int64)))
        sizes, own = np.diff(by_run.offsets), np.arange(len(by_run.ranks))
        counted = self.count(listed, own, own + 1, np.repeat(by_run.offsets[1:], sizes))
        return self._tidied(sum_runs(counted.count - counted.covered, sizes))[places]

    def _tidied(self, sums: Reals) -> Reals:
        return tidy(sums) if self.catalog.is_uncertain else sums


def distinct_sets(values: Array, sizes: Longs) -> tuple[Itemsets, Longs]:
    """The different sets among runs of values, sorted and in lexical order; and which of them each run is."""
    offsets, values = sorted_within(values, sizes)
    keys, base = np.zeros(len(sizes), np.int64), int(values.max(initial=0)) + 2
    for position in range(sizes.max(initial=0)):
        if keys.max() >= 2**62 // base:
            keys = _renumbered(keys)
        longer = np.flatnonzero(sizes > position)
        keys *= base
        keys[longer] += values[offsets[longer] + position] + 1
    numbers = _renumbered(keys)
    examples = np.empty(numbers.max(initial=-1) + 1, np.int64)
    examples[numbers] = np.arange(len(sizes))
    return Itemsets(*pick_lists(values.view(np.int32), offsets, examples)), numbers


def _renumbered(keys: Longs) -> Longs:
    """From 0 and without gaps, in the same order."""
    if keys.max(initial=0) > len(keys):
        return np.unique(keys, return_inverse=True)[1]
    return np.cumsum(np.bincount(keys) > 0)[keys] - 1


def sum_runs(values: Reals, sizes: Array) -> Reals:
    """The sum of each run of values. No run is empty."""
    return np.add.reduceat(values, offsets_of(sizes)[:-1])
