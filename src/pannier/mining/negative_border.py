"""The negative border."""

from functools import partial

import numpy as np
import polars as pl

from pannier.data.transactions import Data, as_transactions
from pannier.execution.branches import Scope, open_branches
from pannier.execution.collecting import Collector, Limit
from pannier.execution.job import MAX_RESULTS, Job
from pannier.execution.ordering import Records, best_first
from pannier.execution.workspace import Batch
from pannier.kernels.dissociation.border_walk import COUNT, ITEM, PARENT, Walk
from pannier.mining.steps.arguments import gather_lists
from pannier.mining.steps.border_walk import walk_levels
from pannier.mining.steps.result_columns import count_figures
from pannier.model.arrays import Ints, Reals
from pannier.model.catalog import Catalog
from pannier.model.lists import itemset_column
from pannier.model.thresholds import minimum

_START, _SIZE = 1, 2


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
    limit = Limit.checked(top, max_results, "border itemsets", "Raise min_support or min_count, set top")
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
            limit.on_the_way("frequent itemsets", "Raise min_support or min_count"),
        )
        for members, found in walk_levels(
            collector, catalog, branches, ranks[first:], walk, None, None, on_the_way
        ):
            for records in (batch.figures.reshape(-1, 3) for batch in found):
                parents, items = (
                    members[records[:, PARENT].astype(np.int64)],
                    records[:, ITEM].astype(np.int32),
                )
                batches.append(_spelt(catalog, records[:, COUNT], np.column_stack([parents, items])))
        sums = (COUNT,) if data.is_uncertain else ()
        return best_first(
            collector,
            batches,
            Records(3, lambda rows: [rows[:, COUNT]], partial(_build, catalog), _START, sums),
        )


def _spelt(catalog: Catalog, counts: Reals, ranks: Ints) -> Batch:
    """A batch of itemsets of one size, given as rows."""
    rows, size = ranks.shape
    figures = np.column_stack([counts, np.arange(rows) * size, np.full(rows, size)])
    return Batch(np.sort(catalog.places[ranks], axis=1).ravel(), figures.ravel(), rows, np.empty(0))


def _build(catalog: Catalog, records: Reals, lists: Ints) -> pl.DataFrame:
    spelt = gather_lists(lists.view(np.uint32), records[:, _START], records[:, _SIZE].astype(np.int64))
    return pl.DataFrame(
        {"itemset": itemset_column(catalog.labels, *spelt)} | count_figures(catalog, records[:, COUNT])
    )
