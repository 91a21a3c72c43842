"""Short cuts for closed and maximal itemsets, by items and transactions that equal others."""

import numpy as np
import polars as pl

from pannier.data.transactions import Transactions
from pannier.execution.branches import Scope, open_branches
from pannier.execution.job import Job
from pannier.mining.steps.known_patterns import Counter, Itemsets
from pannier.model.arrays import Flags, Longs, Rows

NO_TWINS = np.empty(0, np.bool_)
_MANY_ITEMS_A_ROW = 2000


def twins(data: Transactions) -> Flags:
    """Whether an earlier rank has the same rows. Only very long rows make it worth looking."""
    if data.is_uncertain or len(data.catalog) < _MANY_ITEMS_A_ROW or type(data) is not Transactions:
        return NO_TWINS
    if (sizes := data.rows.sizes()).max() < _MANY_ITEMS_A_ROW:
        return NO_TWINS
    # Two sums of random 64-bit tags stand for a set of rows.
    sums = np.zeros((2, len(data.catalog)), np.uint64)
    for own, tags in zip(
        sums, np.random.default_rng(0).integers(2**64, size=(2, len(data)), dtype=np.uint64), strict=True
    ):
        np.add.at(own, data.rows.items, np.repeat(tags, sizes))
    return ~pl.DataFrame(sums.T).to_struct().is_first_distinct().to_numpy()


def maximal_transactions(job: Job, data: Transactions) -> tuple[Rows, Longs]:
    """At a count of 1 the maximal itemsets are the transactions that no other takes in. With their copies."""
    data = data.collect()
    rows = data.rows
    lists = (
        pl.DataFrame({"row": rows.owners(), "rank": rows.items})
        .group_by("row", maintain_order=True)
        .agg("rank")
    )
    distinct = lists.group_by("rank", maintain_order=True).agg(pl.first("row"), pl.len())
    rows, copies = (
        rows.take(distinct["row"].to_numpy().astype(np.int64)),
        distinct["len"].to_numpy().astype(np.int64),
    )
    counter = Counter(job, data.catalog, open_branches(data, job, Scope(0)))
    counts = counter.count(Itemsets(rows.offsets, rows.items), np.arange(rows.height)).count
    maximal = np.flatnonzero(counts == copies)
    return rows.take(maximal), copies[maximal]
