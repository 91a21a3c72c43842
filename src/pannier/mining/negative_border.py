"""The negative border (Mannila and Toivonen, 1997): the smallest itemsets that are not frequent."""

from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from pannier.data.transactions import Data, as_transactions
from pannier.execution.branches import Scope, open_branches
from pannier.execution.collecting import Collector, Limit
from pannier.execution.job import MAX_RESULTS, Job
from pannier.execution.ordering import Records, best_first
from pannier.execution.workspace import Batch
from pannier.kernels.dissociation.border_walk import BorderRecord, Walk
from pannier.kernels.runtime.sink import Field
from pannier.mining.steps.border_walk import walk_levels
from pannier.mining.steps.lists import gather_lists
from pannier.mining.steps.result_columns import count_measures
from pannier.model.arrays import Ints, Reals
from pannier.model.catalog import Catalog
from pannier.model.lists import itemset_column
from pannier.model.mentions import mentioning
from pannier.model.thresholds import minimum


class _Listed(NamedTuple):
    """A record: an itemset whose sorted places stand in the lists."""

    count: Field
    start: Field
    size: Field


def negative_border(
    data: Data,
    *,
    min_support: float | None = None,
    min_count: float | None = None,
    top: int | None = None,
    threads: int | None = None,
    progress: bool | None = None,
    max_results: int | None = MAX_RESULTS,
) -> pl.DataFrame:
    """The itemsets that are not frequent although all their proper subsets are, by falling count.

    >>> negative_border([["tea", "milk"], ["tea"], ["milk", "jam"]], min_count=2)["itemset"].to_list()
    [['jam'], ['milk', 'tea']]
    """
    data = as_transactions(data)
    catalog = data.catalog
    limit = Limit.checked(
        top, max_results, "border itemsets", mentioning("Raise {min_support} or {min_count}, set {top}")
    )
    floor = minimum(catalog, min_support, min_count).floor
    first, ranks = catalog.first_reaching(floor), np.arange(len(catalog), dtype=np.int32)
    walk = Walk(
        float(np.nextafter(floor, 0)), is_minimal=True, is_certain=not data.is_uncertain, groups=ranks[:0]
    )
    with Job(threads, progress) as job:
        collector, branches = Collector(job, limit), open_branches(data, job, Scope(first))
        rare = _spelt(catalog, catalog.counts[:first], ranks[:first, None])
        batches, on_the_way = (
            [collector.add(rare)],
            limit.on_the_way("frequent itemsets", mentioning("Raise {min_support} or {min_count}")),
        )
        for members, found in walk_levels(
            collector, catalog, branches, ranks[first:], walk, None, None, on_the_way
        ):
            for low in (batch.read(BorderRecord) for batch in found):
                itemsets = np.column_stack([members[low.parent.astype(np.int64)], low.item.astype(np.int32)])
                batches.append(_spelt(catalog, low.count, itemsets))
        sums = ("count",) if data.is_uncertain else ()
        records = Records(_Listed, lambda itemsets: [itemsets.count], partial(_build, catalog), sums)
        return best_first(collector, batches, records)


def _spelt(catalog: Catalog, counts: Reals, ranks: Ints) -> Batch:
    """A batch of itemsets of one size, given as rows."""
    rows, size = ranks.shape
    records = np.column_stack(_Listed(counts, np.arange(rows) * size, np.full(rows, size)))
    return Batch(np.sort(catalog.places[ranks], axis=1).ravel(), records.ravel(), rows, np.empty(0))


def _build(catalog: Catalog, records: _Listed, lists: Ints) -> pl.DataFrame:
    spelt = gather_lists(lists.view(np.uint32), records.start, records.size.astype(np.int64))
    return pl.DataFrame(
        {"itemset": itemset_column(catalog.labels, *spelt)} | count_measures(catalog, records.count)
    )
