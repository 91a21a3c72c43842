"""Pairs of frequent items that meet significantly less often than chance."""

import math
from functools import partial
from typing import Literal

import numpy as np
import polars as pl

from pannier.chance.size_model import size_model
from pannier.data.transactions import Data, as_transactions
from pannier.execution.branches import Scope, open_branches
from pannier.execution.collecting import Collector, Limit
from pannier.execution.job import MAX_RESULTS, Job
from pannier.execution.ordering import Records, best_first
from pannier.kernels.chance.pairs import PairQuery, PairRecord, fill_tests, mine_exclusive
from pannier.kernels.stats.fisher import fisher_table
from pannier.mining.steps.arguments import as_counts
from pannier.mining.steps.result_columns import Measures
from pannier.mining.steps.saved_patterns import SavedPatterns
from pannier.model.arrays import Array, Ints, Reals, tidy
from pannier.model.catalog import Catalog
from pannier.model.errors import InputError
from pannier.model.mentions import mentioning, option
from pannier.model.thresholds import at_most, minimum, number

_ADVICE = mentioning("Raise {min_support} or {min_count}, lower {max_p}, set {top}")
_TESTS_IN_A_TASK = 1 << 13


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
    by_size = _is_by_size(catalog, chance)
    max_p = 1.0 if max_p is None else number("max_p", max_p, 0, 1)
    if max_p == 0:
        raise InputError(f"{option('max_p')} must be above 0, as every p-value is")
    first = catalog.first_reaching(minimum(catalog, min_support, min_count, ranked=top is not None).floor)
    pairs = math.comb(len(catalog) - first, 2)
    query = _query(
        catalog, by_size, 0.0 if max_p == 1 else math.log(max(pairs, 1)) - math.log(at_most(max_p))
    )
    with Job(threads, progress) as job:
        collector, batches = Collector(job, limit), []
        if pairs:
            model = size_model(data, job) if by_size else None
            batches = collector.search(open_branches(data, job, Scope(first)), mine_exclusive, query, model)
        records = Records(PairRecord, _keys, partial(_build, catalog, max(pairs, 1)), sums=("chance",))
        return best_first(collector, batches, records)


def _is_by_size(catalog: Catalog, chance: object) -> bool:
    if not isinstance(chance, str) or chance not in ("sizes", "independent"):
        raise InputError(f"{option('chance')} must be 'sizes' or 'independent', not {chance!r}")
    return chance == "sizes" and catalog.columns is None


def _query(catalog: Catalog, by_size: bool, least_surprise: float) -> PairQuery:
    return PairQuery(
        least_surprise,
        catalog.transactions,
        catalog.counts.astype(np.int64),
        catalog.groups,
        fisher_table(0 if by_size else catalog.transactions),
    )


def _keys(records: PairRecord) -> list[Array]:
    return [records.surprise, records.rarer.astype(np.int64), records.commoner.astype(np.int64)]


def _build(catalog: Catalog, pairs: int, records: PairRecord, lists: Ints) -> pl.DataFrame:
    rarer, commoner = records.rarer.astype(np.intp), records.commoner.astype(np.intp)
    in_order = catalog.places[rarer] < catalog.places[commoner]
    a, b = np.where(in_order, rarer, commoner), np.where(in_order, commoner, rarer)
    surprises = records.surprise
    measures = _figures(catalog, catalog.counts[a], catalog.counts[b], records.join, records.chance)
    columns = {
        "item_a": catalog.labels.gather(catalog.places[a]),
        "item_b": catalog.labels.gather(catalog.places[b]),
        **measures,
        "p_value": np.exp(-surprises),
        "p_adjusted": np.exp(np.minimum(math.log(pairs) - surprises, 0)),
    }
    return pl.DataFrame(columns, nan_to_null=True)


def _figures(catalog: Catalog, counts_a: Reals, counts_b: Reals, joins: Reals, chances: Reals) -> Measures:
    return {
        "count_a": as_counts(catalog, counts_a),
        "count_b": as_counts(catalog, counts_b),
        "join_count": as_counts(catalog, joins),
        "chance_count": chances,
        "lift": joins / np.where(chances > 0, chances, np.nan),
    }


def measure_pairs(saved: SavedPatterns) -> Measures:
    """The columns of saved pairs, for `evaluate`.

    Uncertain data has no test, and its chance is that of independent items.
    """
    data, job, joins, (a, b) = (
        saved.data,
        saved.job,
        saved.two_sides()[0],
        saved.itemsets.ranks.reshape(2, -1),
    )
    catalog, by_size = data.catalog, _is_by_size(data.catalog, saved.options["chance"])
    counts = np.append(catalog.counts, 0)
    if catalog.is_uncertain:
        return _figures(catalog, counts[a], counts[b], joins, counts[a] * counts[b] / len(data))
    seen = np.flatnonzero(np.maximum(a, b) < len(catalog))
    fields = np.array(PairRecord(np.minimum(a, b), np.maximum(a, b), joins, 0 * joins, 0 * joins), np.float64)
    records = PairRecord(*fields)
    if len(seen):
        query, model = _query(catalog, by_size, 0.0), size_model(data, job) if by_size else None
        runs = [
            PairRecord(*fields.take(run, axis=1))
            for run in np.array_split(seen, 1 + len(seen) // _TESTS_IN_A_TASK)
        ]
        job.map(lambda run: job.workspace().call(fill_tests, query, model, run), runs, "Testing")
        fields[:, seen] = np.hstack(runs)
    measures = _figures(catalog, counts[a], counts[b], joins, tidy(records.chance))
    return measures | {"p_value": np.exp(-records.surprise)}
