"""Pairs of frequent items that meet significantly less, or more, often than chance."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
import polars as pl

from pannier.chance.corrections import (
    Correction,
    bonferroni,
    checked_level,
    false_discovery_rates,
    is_fdr,
    least_surprise,
)
from pannier.chance.null import ChanceName, Null
from pannier.chance.testing import Chance, pair_events
from pannier.data.transactions import Data, as_transactions
from pannier.execution.collecting import Collector, Limit
from pannier.execution.job import MAX_RESULTS, Job
from pannier.execution.ordering import Records, best_first
from pannier.execution.workspace import Batch
from pannier.ingest.table import Columns
from pannier.kernels.chance.pairs import PairRecord
from pannier.kernels.chance.testing import Outcome
from pannier.mining.steps.arguments import as_counts
from pannier.mining.steps.result_columns import Measures, chance_measures, unit_measures
from pannier.mining.steps.saved_patterns import SavedPatterns
from pannier.model.arrays import Array, Ints, Reals, tidy
from pannier.model.catalog import Catalog, Items
from pannier.model.mentions import mentioning
from pannier.model.thresholds import at_most, minimum

_FEWER = mentioning("Raise {min_support} or {min_count}, lower {max_p}")
_ADVICE = _FEWER + mentioning(", set {top}")


def exclusive_pairs(
    data: Data,
    *,
    min_support: float | None = None,
    min_count: float | None = None,
    max_p: float | None = 0.05,
    chance: ChanceName = "matched",
    strata: Columns | None = None,
    unit: Columns | None = None,
    correction: Correction = "bonferroni",
    containing: Items | None = None,
    top: int | None = None,
    threads: int | None = None,
    progress: bool | None = None,
    max_results: int | None = MAX_RESULTS,
) -> pl.DataFrame:
    """Pairs of frequent items that meet too seldom for chance, the most significant first.

    By default a transaction is compared only with others of about its size, and of its `strata`. `unit` names
    an attribute, such as a household, whose transactions are not independent. `max_p` applies to
    `p_adjusted`, which allows for all pairs of frequent items, or for those `containing` one of some items;
    1 or None keeps every pair. With `top` the threshold may be left out.

    >>> import random
    >>> draw = random.Random(1)
    >>> extras = "bun egg fig ham jam nut pie rye".split()
    >>> orders = [[draw.choice(["tea", "coffee"]), *draw.choices(extras, k=2)] for _ in range(100)]
    >>> exclusive_pairs(orders, min_count=10).select("item_a", "item_b", "join_count").rows()
    [('coffee', 'tea', 0)]
    """
    return _pairs(upward=False, **locals())


def cooccurring_pairs(
    data: Data,
    *,
    min_support: float | None = None,
    min_count: float | None = None,
    max_p: float | None = 0.05,
    chance: ChanceName = "matched",
    strata: Columns | None = None,
    unit: Columns | None = None,
    correction: Correction = "bonferroni",
    containing: Items | None = None,
    top: int | None = None,
    threads: int | None = None,
    progress: bool | None = None,
    max_results: int | None = MAX_RESULTS,
) -> pl.DataFrame:
    """Pairs of frequent items that meet too often for chance. All else is as in `exclusive_pairs`.

    >>> orders = 20 * [["gin", "tonic"], ["tea"], []]
    >>> cooccurring_pairs(orders, min_count=10).select("item_a", "item_b", "join_count").rows()
    [('gin', 'tonic', 20)]
    """
    return _pairs(upward=True, **locals())


def _pairs(
    *,
    upward: bool,
    data: Data,
    min_support: float | None,
    min_count: float | None,
    max_p: float | None,
    chance: ChanceName,
    strata: Columns | None,
    unit: Columns | None,
    correction: Correction,
    containing: Items | None,
    top: int | None,
    threads: int | None,
    progress: bool | None,
    max_results: int | None,
) -> pl.DataFrame:
    data = as_transactions(data)
    catalog, limit = (
        data.catalog,
        Limit.checked(top, max_results, f"{'co-occurring' if upward else 'exclusive'} pairs", _ADVICE),
    )
    null, level, by_rate = Null.checked(data, chance, strata, unit), checked_level(max_p), is_fdr(correction)
    first = catalog.first_reaching(minimum(catalog, min_support, min_count, ranked=top is not None).floor)
    wanted = np.full(len(catalog), containing is None)
    if containing is not None:
        wanted[catalog.ranks_of(containing, "containing", by_column=True)] = True
    tests = math.comb(len(catalog) - first, 2) - math.comb(int((~wanted[first:]).sum()), 2)
    with Job(threads, progress) as job:
        # A rate depends on how many pairs are as surprising, so all that may pass are found first.
        collector = Collector(job, limit.on_the_way("pairs to examine", _FEWER) if by_rate else limit)
        batches: list[Batch] = []
        adjust: Callable[[Reals], Reals] = partial(bonferroni, tests=tests)
        if tests and (level == 1 or catalog.counts[first] < len(data)):  # or every item is everywhere
            tester = Chance.of(job, data, null, first, only_pairs=True)
            query = tester.pair_query(
                upward=upward, floor=least_surprise(level, 1 if by_rate else tests), wanted=wanted
            )
            batches = tester.pairs(collector, query)
        if by_rate and len(
            surprises := np.sort(np.concatenate([[], *(each.read(PairRecord).surprise for each in batches)]))
        ):
            rates = false_discovery_rates(job, tester.tester.bands, query, surprises, tests)
            adjust = partial(_rate_at, surprises, rates)
        build = partial(_build, catalog, null, adjust)
        sums = ("chance", "join") if data.is_uncertain else ("chance",)
        pairs = best_first(collector, batches, Records(PairRecord, _keys, build, sums))
    if by_rate:
        pairs = pairs.filter(pl.col("p_adjusted") <= at_most(level))[: limit.top]
        if len(pairs) > limit.allowed:
            raise limit.exceeded()
    return pairs


def _rate_at(known: Reals, rates: Reals, surprises: Reals) -> Reals:
    return rates[np.searchsorted(known, surprises)]


def _keys(records: PairRecord) -> list[Array]:
    return [records.surprise, records.rarer.astype(np.int64), records.commoner.astype(np.int64)]


def _build(
    catalog: Catalog, null: Null, adjust: Callable[[Reals], Reals], records: PairRecord, _: Ints
) -> pl.DataFrame:
    rarer, commoner = records.rarer.astype(np.intp), records.commoner.astype(np.intp)
    in_order = catalog.places[rarer] < catalog.places[commoner]
    a, b = np.where(in_order, rarer, commoner), np.where(in_order, commoner, rarer)
    columns = {
        "item_a": catalog.names.gather(a),
        "item_b": catalog.names.gather(b),
        **_measures(catalog, catalog.counts[a], catalog.counts[b], records),
        "p_adjusted": adjust(records.surprise),
        **unit_measures(null, records.units),
    }
    return pl.DataFrame(columns, nan_to_null=True)


def _measures(catalog: Catalog, counts_a: Reals, counts_b: Reals, found: PairRecord | Outcome) -> Measures:
    counts = {"count_a": counts_a, "count_b": counts_b, "join_count": found.join}
    return (
        {name: as_counts(catalog, values) for name, values in counts.items()}
        | chance_measures(found.join, found.chance)
        | {"p_value": np.exp(-found.surprise)}
    )


def measure_exclusive(saved: SavedPatterns, *, upward: bool = False) -> Measures:
    """The columns of saved pairs, for `evaluate`."""
    joins, left, right = saved.two_sides()
    pairs, chance = saved.itemsets.ranks.reshape(2, -1), saved.chance(only_pairs=True)
    found = chance.test(pair_events(pairs.min(axis=0), pairs.max(axis=0)), upward=upward, joins=joins)

    found = found._replace(join=joins, chance=tidy(chance.expected(found, left, right)))
    return _measures(saved.data.catalog, left, right, found) | unit_measures(chance.null, found.units)


measure_cooccurring = partial(measure_exclusive, upward=True)
