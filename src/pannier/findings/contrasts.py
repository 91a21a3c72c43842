"""Candidates for `compare`: itemsets that lean to one group more than their parts would have them."""

from contextlib import suppress
from functools import partial

import numpy as np

from pannier.data.transactions import Transactions
from pannier.execution.branches import Scope, open_branches
from pannier.execution.collecting import Limit
from pannier.execution.job import Job
from pannier.kernels.itemsets.lattice import Lattice
from pannier.kernels.stats.strength import deviance
from pannier.mining.steps.known_patterns import Counter, Itemsets
from pannier.mining.steps.lattice import link, mine_tree
from pannier.model.arrays import Array, Longs, Rows
from pannier.model.errors import TooManyResults
from pannier.model.thresholds import Minimum

_MOST_CANDIDATES = 600


def leaning(counter: Counter, data: Transactions, rows: Longs, size: int, floor: float, most: int) -> Array:
    """Itemsets of one size, as rows of ranks, that may reach the surprise `floor` in the group of these rows.

    They are drawn from the group's `most` commonest itemsets, or thereabouts.
    """
    share = len(rows) / len(data)
    # Even if the group had every transaction of an itemset, it would need this many.
    lattice, levels = _commonest(counter.job, data, rows, size, max(0.8 * floor / -np.log(share), 2), most)
    if len(levels) <= size + 1:
        return np.empty((0, size), np.int32)
    nodes = np.arange(len(lattice.counts) - 1)
    totals = np.append(len(data), counter.count(Itemsets(lattice.starts[1:], lattice.ranks), nodes).count)
    lattice.counts[0] = len(rows)
    logits = np.log((lattice.counts + 0.5) / (np.maximum(totals - lattice.counts, 0) + 0.5))
    own = np.arange(levels[size], levels[size + 1])
    cells = slice(lattice.starts[own[0]], lattice.starts[own[-1] + 1])
    ranks, parts = lattice.ranks[cells].reshape(-1, size), lattice.subsets[cells].reshape(-1, size)
    explained = (logits[parts] + np.maximum(logits[lattice.singles[ranks]] - logits[0], 0)).max(axis=1)
    beyond = np.flatnonzero(logits[own] > np.maximum(explained, logits[0]))
    counts, totals = lattice.counts[own[beyond]], totals[own[beyond]]
    expected = totals / (1 + np.exp(-explained[beyond]))
    scores = deviance(counts, expected) + deviance(np.maximum(totals - counts, 0), totals - expected)
    best = np.argsort(-scores, kind="stable")[:_MOST_CANDIDATES]
    candidates: Array = ranks[beyond[best[scores[best] >= floor / 4]]]
    return candidates


def _commonest(
    job: Job, data: Transactions, rows: Longs, size: int, count: float, most: int
) -> tuple[Lattice, Longs]:
    """The itemsets of some rows up to a size, from the first count on which there are at most so many."""
    catalog = data.catalog
    scope = Scope(catalog.first_reaching(count), rewrite=partial(Rows.take, numbers=rows))
    branches, limit = open_branches(data, job, scope), Limit(None, most, "itemsets", "")
    while True:
        with suppress(TooManyResults):
            tree = mine_tree(job, catalog, branches, Minimum(count, None, float(count)), size, limit)
            return link(job, tree, catalog.labels, catalog.places).lattice, tree.levels
        count *= 1.4
