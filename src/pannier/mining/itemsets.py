"""Frequent itemsets by Eclat: by count, by expected count, or by Bernecker's frequentness probability."""

from collections import namedtuple
from collections.abc import Iterator
from functools import cache, partial
from typing import Any, Literal

import numpy as np
import polars as pl

from pannier.data.transactions import Data, Transactions, as_transactions
from pannier.execution.branches import Scope, open_branches
from pannier.execution.collecting import Collector, Limit
from pannier.execution.job import MAX_RESULTS, Job
from pannier.execution.ordering import Records, best_first
from pannier.kernels.itemsets import perfect_extensions
from pannier.kernels.itemsets.eclat import mine_itemsets
from pannier.kernels.itemsets.expand import expand_hypercubes
from pannier.kernels.itemsets.perfect_extensions import (
    CERTAIN_FIELDS,
    PROBABILITY_STEPS,
    ItemsetQuery,
    ItemsetRecord,
)
from pannier.mining.steps.arguments import frequentness_asked
from pannier.mining.steps.containing import scope_containing
from pannier.mining.steps.equals import NO_TWINS, maximal_transactions, twins
from pannier.mining.steps.lists import repeated, sorted_within
from pannier.mining.steps.result_columns import itemset_measures
from pannier.model.arrays import POSSIBLE, Array, Ints, tidy
from pannier.model.catalog import Catalog, Items
from pannier.model.errors import InputError
from pannier.model.lists import itemset_column
from pannier.model.mentions import mentioning, option
from pannier.model.thresholds import Minimum, at_least, minimum, optional_whole, whole
lazy from pannier.mining.distribution import support_distribution

_KINDS = {
    "all": perfect_extensions.ALL,
    "closed": perfect_extensions.CLOSED,
    "maximal": perfect_extensions.MAXIMAL,
}
_ADVICE = mentioning("Raise {min_support} or {min_count}, set {max_size} or {top}, ") + (
    f"ask for {option('kind', 'closed')} or {option('kind', 'maximal')}"
)
_FAINT = 1e-9


def frequent_itemsets(
    data: Data,
    *,
    min_support: float | None = None,
    min_count: float | None = None,
    min_probability: float | None = None,
    min_size: int = 1,
    max_size: int | None = None,
    kind: Literal["all", "closed", "maximal"] = "all",
    containing: Items | None = None,
    top: int | None = None,
    threads: int | None = None,
    progress: bool | None = None,
    max_results: int | None = MAX_RESULTS,
) -> pl.DataFrame:
    """The itemsets that enough transactions hold, best first.

    On uncertain data the threshold applies to the expected count or, with `min_probability`, is to be
    reached with that exact probability. `kind="closed"` keeps the itemsets that no superset equals in
    count, and `kind="maximal"` those with no frequent superset. With `top` the threshold may be left out.

    >>> frequent_itemsets([["tea", "milk"], ["tea", "milk"], ["tea"], ["jam"]], min_support=0.5).rows()
    [(['tea'], 3, 0.75), (['milk'], 2, 0.5), (['milk', 'tea'], 2, 0.5)]
    >>> calls = [{"owl": 0.9, "jay": 0.2}, {"owl": 0.8}, {"owl": 0.5, "jay": 0.6}]
    >>> frequent_itemsets(calls, min_count=2, min_probability=0.8).select("itemset", "probability").rows()
    [(['owl'], 0.85)]
    """
    data = as_transactions(data)
    catalog = data.catalog
    limit = Limit.checked(top, max_results, "itemsets", _ADVICE)
    least = minimum(catalog, min_support, min_count, min_probability, ranked=top is not None)
    min_size, max_size = whole("min_size", min_size), optional_whole("max_size", max_size)
    if max_size is not None and max_size < min_size:
        raise InputError(f"{option('max_size')} ({max_size}) is below {option('min_size')} ({min_size})")
    if not isinstance(kind, str) or kind not in _KINDS:
        raise InputError(f"{option('kind')} must be 'all', 'closed' or 'maximal', not {kind!r}")
    given = catalog.ranks_of(() if containing is None else containing, "containing")
    frequentness, floor = frequentness_asked(catalog, least), least.floor
    if (
        limit.top
        and limit.top <= len(catalog)
        and (kind, min_size, len(given), frequentness) == ("all", 1, 0, None)
    ):
        # Single items alone would fill the top.
        floor = max(floor, at_least(float(catalog.counts[-limit.top])))

    first, places = catalog.first_reaching(floor), catalog.places
    scope = Scope(first, looks_back=kind != "all", partner_floor=floor, seeks_witness=not data.is_uncertain)
    if len(given) and (given[0] < first or len(given) > (max_size or len(given))):
        scope = Scope(len(catalog))
    elif len(given):
        scope, places, given = scope_containing(scope, given, places)
    query = ItemsetQuery(
        _KINDS[kind],
        floor,
        min_size,
        max_size or len(catalog) + 1,
        data.is_uncertain,
        bool(frequentness),
        places,
        given,
        twins(data) if kind != "all" and not len(given) else NO_TWINS,
    )
    with Job(threads, progress) as job:
        if kind == "maximal" and floor == 1 and not data.is_uncertain and not len(given):
            return _whole_transactions(job, data, query, least, limit)
        collector = Collector(job, limit)
        batches = collector.search(
            open_branches(data, job, scope), mine_itemsets, query, frequentness, divisible=True
        )
        records = Records(
            ItemsetRecord,
            keys=partial(_keys, catalog=catalog, by_probability=query.by_probability),
            build=partial(_build, job, catalog, least),
            sums=("count",) if data.is_uncertain else (),
            width=None if data.is_uncertain else CERTAIN_FIELDS,
        )
        itemsets = best_first(collector, batches, records)
    return (
        _sharpen_faint_probabilities(itemsets, data, least)
        if frequentness and not least.probability
        else itemsets
    )


def _whole_transactions(
    job: Job, data: Transactions, query: ItemsetQuery, least: Minimum, limit: Limit
) -> pl.DataFrame:
    rows, counts = maximal_transactions(job, data)
    sizes, catalog = rows.sizes(), data.catalog
    order = np.lexsort([sizes, -counts])
    order = order[(sizes[order] >= query.min_size) & (sizes[order] <= query.max_size)][: limit.top]
    if len(order) > limit.allowed:
        raise limit.exceeded()
    itemsets = itemset_column(
        catalog.labels, *sorted_within(catalog.places[rows.take(order).items], sizes[order])
    )
    measures = itemset_measures(catalog, counts[order].astype(np.float64), np.zeros(len(order)))
    if least.probability is not None:
        measures["probability"] = np.ones(len(order))
    return pl.DataFrame({"itemset": itemsets} | measures)


def iter_itemsets(
    data: Data,
    *,
    min_support: float | None = None,
    min_count: float | None = None,
    min_probability: float | None = None,
    min_size: int = 1,
    max_size: int | None = None,
    kind: Literal["all", "closed", "maximal"] = "all",
    containing: Items | None = None,
    top: int | None = None,
    threads: int | None = None,
    progress: bool | None = None,
    max_results: int | None = MAX_RESULTS,
) -> Iterator[Any]:
    """The rows of `frequent_itemsets` as named tuples, found as they are asked for. No threshold is needed.

    >>> next(iter_itemsets([range(40), range(20, 60)]))
    Itemset(itemset=[20], count=2, support=1.0)
    """
    limit = Limit.checked(top, max_results, "itemsets", _ADVICE)
    if isinstance(containing, Iterator):
        containing = list(containing)
    mine = partial(
        frequent_itemsets,
        as_transactions(data),
        min_support=min_support,
        min_count=min_count,
        min_probability=min_probability,
        min_size=min_size,
        max_size=max_size,
        kind=kind,
        containing=containing,
        threads=threads,
        progress=progress,
        max_results=None,
    )
    most = min(limit.top or 2**60, 2**60 if limit.max_results is None else limit.max_results + 1)

    def rows(wanted: int, found: pl.DataFrame) -> Iterator[Any]:
        named, given = _row_type(tuple(found.columns)), found.clear()
        while True:
            # By name and not by position: sums that tie may differ in the last digit from search to search.
            fresh = found[: limit.max_results].join(given, on="itemset", how="anti", maintain_order="left")
            yield from map(named._make, fresh.iter_rows())
            if limit.max_results is not None and len(found) > limit.max_results:
                raise limit.exceeded()
            if len(found) < wanted or wanted == most:
                return
            given, wanted = found, min(8 * wanted, most)
            found = mine(top=wanted)

    # The first rows are mined here, so that bad arguments are refused at the call.
    return rows(min(16, most), mine(top=min(16, most)))


@cache
def _row_type(columns: tuple[str, ...]) -> Any:
    """A named tuple class, which pickle could not find by its name."""
    pickling = {"__slots__": (), "__reduce__": lambda row: (_row, (columns, tuple(row)))}
    return type("Itemset", (namedtuple("Itemset", columns),), pickling)


def _row(columns: tuple[str, ...], values: tuple[Any, ...]) -> Any:
    return _row_type(columns)._make(values)


def _keys(records: ItemsetRecord, catalog: Catalog, by_probability: bool) -> list[Array]:
    counts, sizes = records.count, records.size
    if not catalog.is_uncertain:  # one integer sorts sooner than two keys
        return [(counts.astype(np.int64) << len(catalog).bit_length()) - sizes.astype(np.int64)]
    keys = [counts, -sizes.astype(np.int64)]
    if by_probability:
        keys.insert(0, np.rint(records.probability * PROBABILITY_STEPS).astype(np.int64))
    return keys


def _build(job: Job, catalog: Catalog, least: Minimum, records: ItemsetRecord, lists: Ints) -> pl.DataFrame:
    starts, sizes, rows = (field.astype(np.int64) for field in (records.start, records.size, records.rows))
    offsets = np.empty(rows.sum() + 1, np.int64)
    places = np.empty(rows @ sizes, np.uint32)
    job.workspace().call(
        expand_hypercubes, starts, sizes, rows, lists.view(np.uint32), len(catalog), offsets, places
    )
    measures = itemset_measures(catalog, records.count, records.variance)
    if least.probability is not None:
        measures["probability"] = tidy(records.probability) if catalog.is_uncertain else np.ones(len(rows))
    itemsets = {"itemset": itemset_column(catalog.labels, offsets, places)}
    return pl.DataFrame(
        itemsets | {name: repeated(values, rows, len(offsets) - 1) for name, values in measures.items()}
    )


def _sharpen_faint_probabilities(itemsets: pl.DataFrame, data: Transactions, least: Minimum) -> pl.DataFrame:
    """The search is exact to 3e-12, which leaves no digit of a tiny probability."""

    faint = np.flatnonzero(itemsets["probability"].to_numpy() < _FAINT)
    sharp = [
        support_distribution(data, each.to_list()).at_least(least.needed)
        for each in itemsets["itemset"][faint]
    ]
    return itemsets.with_columns(itemsets["probability"].scatter(faint, np.maximum(sharp, POSSIBLE)))
