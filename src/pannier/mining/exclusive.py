"""Pairs of frequent items that meet significantly less often than chance."""

import math
from functools import partial
from typing import Literal

import numpy as np
import polars as pl

from pannier.execution.branches import Scope, open_branches
from pannier.execution.collecting import Collector, Limit
from pannier.execution.job import MAX_RESULTS, Job
from pannier.execution.ordering import Records, best_first
from pannier.kernels.exclusive import CHANCE, COMMONER, JOIN, RARER, SURPRISE, Query, mine_exclusive
from pannier.kernels.fisher import fisher_table
from pannier.mining.sizes import size_model
from pannier.model.arrays import Array, Ints, Reals
from pannier.model.catalog import Catalog
from pannier.model.errors import InputError
from pannier.model.thresholds import at_most, minimum, number
from pannier.model.transactions import Data, as_transactions

_ADVICE = "Raise min_support or min_count, lower max_p, set top"


def exclusive_pairs(
    data: Data,
    *,
    min_support: float | None = None,
    min_count: float | None = None,
    max_p: float | None = 0.05,
    chance: Literal["sizes", "independent"] = "sizes",
    top: int | None = None,
    threads: int | None = None,
    progress: bool | None = None,
    max_results: int | None = MAX_RESULTS,
) -> pl.DataFrame:
    """Pairs of frequent items that meet too seldom for chance, the most significant first. For certain data.

    `chance="sizes"` keeps each transaction's size and each item's popularity, so that small transactions
    do not make any two items look like substitutes. `chance="independent"` is Fisher's exact test, which
    records always use. `max_p` applies to `p_adjusted`, which is Bonferroni's over all pairs of frequent
    items; 1 or None keeps every pair. With `top` the threshold may be left out.

    >>> import random
    >>> draw = random.Random(1)
    >>> extras = ["bun", "egg", "jam", "pie"]
    >>> orders = [[draw.choice(["tea", "coffee"]), *draw.sample(extras, 2)] for _ in range(100)]
    >>> exclusive_pairs(orders, min_count=10).select("item_a", "item_b", "join_count").rows()
    [('coffee', 'tea', 0)]
    """
    data = as_transactions(data)
    catalog = data.catalog
    limit = Limit.checked(top, max_results, "exclusive pairs", _ADVICE)
    if catalog.is_uncertain:
        raise InputError(
            "exclusive_pairs tests counts, so it needs certain data, and these items have probabilities. "
            "Use dissociation_rules, or draw certain data with sample_world."
        )
    if not isinstance(chance, str) or chance not in ("sizes", "independent"):
        raise InputError(f"chance must be 'sizes' or 'independent', not {chance!r}")
    max_p = 1.0 if max_p is None else number("max_p", max_p, 0, 1)
    if max_p == 0:
        raise InputError("max_p must be above 0, as every p-value is")
    first = catalog.first_reaching(minimum(catalog, min_support, min_count, ranked=top is not None).floor)
    pairs = math.comb(len(catalog) - first, 2)
    by_size = chance == "sizes" and catalog.groups is None
    query = Query(
        0.0 if max_p == 1 else math.log(max(pairs, 1)) - math.log(at_most(max_p)),
        catalog.transactions,
        catalog.counts.astype(np.int64),
        np.empty(0, np.int32) if catalog.groups is None else catalog.groups.astype(np.int32),
        fisher_table(0 if by_size else catalog.transactions),
    )
    with Job(threads, progress) as job:
        collector, batches = Collector(job, limit), []
        if pairs:
            model = size_model(data, job) if by_size else None
            batches = collector.search(open_branches(data, job, Scope(first)), mine_exclusive, query, model)
        records = Records(5, _keys, partial(_build, catalog, max(pairs, 1)), sums=(CHANCE,))
        return best_first(collector, batches, records)


def _keys(records: Reals) -> list[Array]:
    return [records[:, SURPRISE], records[:, RARER].astype(np.int64), records[:, COMMONER].astype(np.int64)]


def _build(catalog: Catalog, pairs: int, records: Reals, lists: Ints) -> pl.DataFrame:
    rarer, commoner = records[:, RARER].astype(np.intp), records[:, COMMONER].astype(np.intp)
    in_order = catalog.places[rarer] < catalog.places[commoner]
    a, b = np.where(in_order, rarer, commoner), np.where(in_order, commoner, rarer)
    joins, chances = pl.Series(records[:, JOIN]), pl.Series(records[:, CHANCE])
    return pl.DataFrame(
        {
            "item_a": catalog.labels.gather(catalog.places[a]),
            "item_b": catalog.labels.gather(catalog.places[b]),
            "count_a": catalog.counts[a].astype(np.int64),
            "count_b": catalog.counts[b].astype(np.int64),
            "join_count": joins.cast(pl.Int64),
            "chance_count": chances,
            "lift": (joins / chances).fill_nan(None),
            "p_value": np.exp(-records[:, SURPRISE]),
            "p_adjusted": np.exp(np.minimum(math.log(pairs) - records[:, SURPRISE], 0)),
        }
    )
