"""A second pass: the counts of patterns that are already known."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pannier.execution.branches import Branches, roots_of
from pannier.execution.collecting import Collector, Limit
from pannier.execution.job import Job
from pannier.execution.ordering import descending
from pannier.kernels.counting import COUNT, COVERED, VARIANCE, Patterns, count_patterns
from pannier.model.arrays import Array, Ints, Longs, Reals, offsets_of, tidy
from pannier.model.catalog import Catalog


class Itemsets(NamedTuple):
    """Non-empty itemsets, numbered: itemset n is `ranks[offsets[n]:offsets[n + 1]]`, in any order."""

    offsets: Longs
    ranks: Ints


class Counted(NamedTuple):
    counts: Reals
    variances: Reals
    covered: Reals
    """The count of an itemset together with at least one of its alternatives."""


@dataclass(frozen=True)
class Counter:
    """Counts on branches that hold every rank in question. Alternatives need branches that look back."""

    job: Job
    catalog: Catalog
    branches: Branches

    def count(
        self, itemsets: Itemsets, own: Longs, starts: Longs | None = None, stops: Longs | None = None
    ) -> Counted:
        """Count each itemset numbered in `own`, alone and with those from its start up to its stop."""
        if not len(own):
            return Counted(np.empty(0), np.empty(0), np.empty(0))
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
        found = np.concatenate([np.empty(0), *(batch.figures for batch in batches)]).reshape(-1, 3)
        figures = np.zeros((len(own), 3))
        figures[order[: len(found)]] = found
        return Counted(
            self._tidied(figures[:, COUNT]), figures[:, VARIANCE], self._tidied(figures[:, COVERED])
        )

    def count_any(self, itemsets: Itemsets, starts: Longs, stops: Longs) -> Reals:
        """For each run of disjoint itemsets, the count of transactions with at least one of them.

        Each adds its count less what the ones before it cover, and that can be seen in its own branch.
        """
        sizes = stops - starts
        own = runs(starts, sizes)
        counted = self.count(itemsets, own, np.repeat(starts, sizes), own)
        return self._tidied(sum_runs(counted.counts - counted.covered, sizes))

    def _tidied(self, sums: Reals) -> Reals:
        return tidy(sums) if self.catalog.is_uncertain else sums


def runs(starts: Array, sizes: Array) -> Longs:
    """The numbers from each start, so many of them, end to end."""
    offsets = offsets_of(sizes)
    numbers: Longs = np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], sizes)
    return numbers


def sum_runs(values: Reals, sizes: Array) -> Reals:
    """The sum of each run of values. No run is empty."""
    return np.add.reduceat(values, offsets_of(sizes)[:-1])
