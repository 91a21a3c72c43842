"""What sets groups of transactions apart: periods, countries, a model's errors, a class."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from pannier.chance.corrections import bonferroni, checked_level, least_surprise
from pannier.chance.null import ChanceName, Null, described_by
from pannier.chance.testing import Chance, even_events, events_of
from pannier.data.transactions import Data, Transactions, as_transactions
from pannier.execution.collecting import Limit
from pannier.execution.job import MAX_RESULTS, Job
from pannier.findings.contrasts import leaning
from pannier.findings.families import Family, as_itemsets, counter_of, family_column, saved_families
from pannier.ingest.table import Column, Columns, as_text
from pannier.kernels.chance.bands import BY_SIZE, INDEPENDENT
from pannier.kernels.chance.bitmaps import Events
from pannier.kernels.counting.one_itemset import fill_chances
from pannier.mining.steps.arguments import as_counts
from pannier.mining.steps.known_patterns import Counter
from pannier.mining.steps.result_columns import Measures, chance_measures, unit_measures
from pannier.mining.steps.saved_patterns import SavedPatterns
from pannier.model.arrays import Array, Ints, Reals, tidy
from pannier.model.errors import InputError
from pannier.model.mentions import mentioning, option
from pannier.model.text import quoted
from pannier.model.thresholds import whole

_MOST_GROUPS = 200
_MOST_ITEMSETS = 1_000_000  # of one size and below, in all the groups together
_LARGEST = 6
_ROWS_CONSIDERED = 5  # for each that is listed
_NEARLY_ALL = 0.9


def compare(
    data: Data,
    by: Column,
    *,
    top: int = 20,
    max_p: float = 0.05,
    max_size: int = 3,
    chance: ChanceName = "matched",
    strata: Columns | None = None,
    unit: Columns | None = None,
    threads: int | None = None,
    progress: bool | None = None,
    max_results: int | None = MAX_RESULTS,
) -> pl.DataFrame:
    """For each value of `by`, at most `top` itemsets that are significantly more common there than elsewhere.

    `by` is an attribute or, in records, a column. Transactions without a value are left out. A longer itemset
    is listed only for what its parts do not explain. With no real difference the frame is empty, but for a
    share `max_p` of such data sets. The other keywords are those of `exclusive_pairs`.

    >>> orders = Transactions.from_baskets(20 * [["ice"], ["soup"]]).with_attributes({"month": 20 * [7, 1]})
    >>> compare(orders, "month").select("group", "itemset", "count", "other_count").rows()
    [(1, ['soup'], 20, 0), (7, ['ice'], 20, 0)]
    """
    top, level, largest = whole("top", top), checked_level(max_p), min(whole("max_size", max_size), _LARGEST)
    limit = Limit.checked(None, max_results, "differences", mentioning("Lower {top}"))
    with Job(threads, progress) as job:
        groups = _Groups.of(job, as_transactions(data), by, chance, strata, unit)
        if len(groups.values) < 2:
            raise InputError(
                f"{option('by')} needs two or more values, and {quoted(by)} has {len(groups.values)}"
            )
        catalog, found = groups.data.catalog, list[_Difference]()
        for size in range(1, min(largest, len(catalog)) + 1):
            tests = float(len(groups.values) * largest * math.comb(len(catalog), size))
            found += groups.differences(size, least_surprise(level, tests), tests)
        found.sort(key=lambda each: (math.log(each.tests) - each.surprise, each.group, each.itemset))
        order = dict.fromkeys(each.group for each in found)
        rows = [
            row
            for group in order
            for row in groups.distinct([each for each in found if each.group == group], top)
        ]
        if len(rows) > limit.allowed:
            raise limit.exceeded()
        numbers, itemsets = np.array([row.group for row in rows], np.int64), [row.itemset for row in rows]
        columns = {
            "group": groups.values.gather(numbers),
            "itemset": family_column(catalog, itemsets),
            **groups.measures(numbers, itemsets),
            "p_adjusted": bonferroni(
                np.array([row.surprise for row in rows]), np.array([row.tests for row in rows])
            ),
        }
    return pl.DataFrame(columns, nan_to_null=True).select(pl.exclude("units"), "^units$")


@dataclass(frozen=True)
class _Difference:
    group: int
    itemset: list[int]
    surprise: float
    tests: float


@dataclass(frozen=True)
class _Groups:
    job: Job
    data: Transactions
    values: pl.Series
    numbers: Ints
    """By transaction: the position of its value."""
    null: Null

    @classmethod
    def of(
        cls,
        job: Job,
        data: Transactions,
        by: Column,
        chance: ChanceName,
        strata: Columns | None,
        unit: Columns | None,
    ) -> _Groups:
        data = data.collect()
        own = group_labels(data, by)
        if own.has_nulls():
            data, own = data.filter(own.is_not_null()), own.drop_nulls()
        if len(values := own.unique().sort()) > _MOST_GROUPS:
            raise InputError(
                f"{option('by')} takes at most {_MOST_GROUPS} values, and {quoted(by)} has {len(values):,}. "
                f"Make fewer with SQL, as in {option('keep', 'EXTRACT(month FROM day) AS month')}."
            )
        null = Null.checked(data, chance, strata, unit)
        if data.catalog.columns is not None and own.name in data.catalog.columns:
            data = data.without(own.name)
        return cls(job, data, values, (own.rank("dense").cast(pl.Int32) - 1).to_numpy(writable=True), null)

    @cached_property
    def chances(self) -> list[Chance]:
        """An itemset must be more common outright, and then also among transactions of the same size."""
        kinds = [INDEPENDENT] if self.null.kind == INDEPENDENT else [INDEPENDENT, BY_SIZE]
        return [
            Chance.of(self.job, self.data, replace(self.null, kind=kind), 0, groups=self.numbers)
            for kind in kinds
        ]

    @cached_property
    def counter(self) -> Counter:
        return counter_of(self.job, self.data, 0)

    def _marks(self, groups: Array) -> Array:
        """The ranks that stand for these groups in a test, as a column."""
        return len(self.data.catalog) + 1 + groups[:, None]

    def differences(self, size: int, floor: float, tests: float) -> list[_Difference]:
        """The itemsets of one size that pass every test. Each has the least of its surprises."""
        by_group = [self._candidates(group, size, floor) for group in range(len(self.values))]
        groups = np.repeat(np.arange(len(by_group)), [len(each) for each in by_group])
        itemsets, surprises = np.concatenate(by_group), np.full(len(groups), np.inf)

        def events(own: slice, *, given_others: bool = False) -> Events:
            """For those still in the running: some of their items against their group."""
            ranks = itemsets[surprises >= floor]
            others = np.delete(ranks, own, axis=1) if given_others else ranks[:, :0]
            return even_events(others, ranks[:, own], self._marks(groups[surprises >= floor]))

        def lower_to(found: Reals) -> None:
            surprises[surprises >= floor] = np.minimum(surprises[surprises >= floor], found)

        for at in range(size if size > 1 else 0):  # each item must add to the others, and more so beside them
            item, chance = slice(at, at + 1), self.chances[-1]
            lower_to(chance.test(events(item, given_others=True), upward=True, floor=floor).surprise)
            lower_to(chance.interactions(events(item, given_others=True), events(item)))
        for chance in self.chances:
            lower_to(chance.test(events(slice(size)), upward=True, floor=floor).surprise)
        passing = (each[surprises >= floor].tolist() for each in (groups, itemsets, surprises))
        return [_Difference(group, ranks, least, tests) for group, ranks, least in zip(*passing, strict=True)]

    def _candidates(self, group: int, size: int, floor: float) -> Array:
        rows = np.flatnonzero(self.numbers == group)
        if size > 1:
            return leaning(self.counter, self.data, rows, size, floor, _MOST_ITEMSETS // len(self.values))
        # No p-value is below 1 / N for each transaction.
        held = np.bincount(self.data.rows.take(rows).items) * math.log(len(self.data))
        return np.flatnonzero(held >= max(floor, 1e-9))[:, None]

    def distinct(self, found: list[_Difference], top: int) -> list[_Difference]:
        """The first `top` of one group that do not cover nearly the same transactions as a better one."""
        found = found[: _ROWS_CONSIDERED * top]
        counts = self._counts([each.itemset for each in found])
        # Only two of about the same count can share nearly all.
        are_close = np.minimum.outer(counts, counts) >= _NEARLY_ALL * np.maximum.outer(counts, counts)
        better, worse = np.nonzero(np.triu(are_close, 1))
        shared = self._counts(
            [
                sorted({*found[one].itemset, *found[other].itemset})
                for one, other in zip(better, worse, strict=True)
            ]
        )
        are_close[better, worse] = shared >= _NEARLY_ALL * np.maximum(counts[better], counts[worse])
        kept: list[int] = []
        for row in range(len(found)):
            if len(kept) < top and not are_close[kept, row].any():
                kept.append(row)
        return [found[row] for row in kept]

    def _counts(self, itemsets: Sequence[Family]) -> Reals:
        return np.asarray(self.counter.count(as_itemsets(itemsets), np.arange(len(itemsets))).count)

    def measures(self, groups: Array, itemsets: Sequence[Family]) -> Measures:
        def by_group(itemset: Family) -> Reals:
            chances = np.empty(len(self.data))
            fill_chances(self.data.rows, np.array(sorted(itemset), np.int32), chances)
            return np.bincount(self.numbers, chances, len(self.values)).astype(np.float64)

        counts = np.reshape(self.job.map(by_group, itemsets, "Counting"), (-1, len(self.values)))
        own, totals, sizes = (
            tidy(counts[np.arange(len(groups)), groups]),
            counts.sum(axis=1),
            np.bincount(self.numbers)[groups],
        )
        others = tidy((counts * (np.arange(len(self.values)) != groups[:, None])).sum(axis=1))
        marks = self._marks(groups).tolist()
        patterns = events_of([[], [itemset], [mark]] for itemset, mark in zip(itemsets, marks, strict=True))
        found = self.chances[-1].test(patterns, upward=True, floor=np.inf)
        expected = self.chances[-1].expected(found, totals, sizes)
        catalog = self.data.catalog
        return (
            {"count": as_counts(catalog, own), "support": own / sizes}
            | {"other_count": as_counts(catalog, others), "other_support": others / (len(self.data) - sizes)}
            | chance_measures(own, tidy(expected))
            | unit_measures(self.null, found.units)
        )


def group_labels(data: Transactions, by: Column) -> pl.Series:
    """Each transaction's group as a result names it: by an integer, or else by text."""
    own = described_by(data, by, "by")
    own = own.fill_nan(None) if own.dtype.is_float() else own
    if own.dtype.is_integer() and (numbers := own.cast(pl.Int64, strict=False)).count() == own.count():
        return numbers
    return as_text(own).alias(own.name)


def compared_by(result: pl.DataFrame, data: Transactions, by: Column | None) -> Column:
    """`by`, or else the one attribute or column of records that has a value for every group of a result."""
    if by is not None:
        return by
    titles = (
        [] if data.catalog.columns is None else data.catalog.columns.drop_nulls().unique().sort().to_list()
    )
    groups = result["group"].cast(pl.String)
    names = dict.fromkeys([*data.attributes.columns, *titles])
    fitting = [
        name
        for name in names
        if groups.is_in(group_labels(data, name).cast(pl.String).unique().implode()).all()
    ]
    # Of several, take the one with just these groups or, for a single group, one that gives it its size.
    if len(fitting) > 1 and groups.n_unique() > 1:
        fitting = [
            name for name in fitting if group_labels(data, name).drop_nulls().n_unique() == groups.n_unique()
        ]
    elif (
        len(fitting) > 1
        and len(result)
        and {"count", "support"} <= {*result.columns}
        and result["support"][0]
    ):
        size = round(result["count"][0] / result["support"][0])
        fitting = [
            name for name in fitting if (group_labels(data, name).cast(pl.String) == groups[0]).sum() == size
        ]
    if not fitting or (len(fitting) > 1 and len(result)):
        raise InputError(f"Say in {option('by')} which attribute holds the groups")
    return fitting[0]


def measure_comparison(saved: SavedPatterns) -> Measures:
    """The columns of a saved comparison, for `evaluate`."""
    options = saved.options
    groups = _Groups.of(
        saved.job,
        saved.data,
        compared_by(saved.result, saved.data, options["by"]),
        options["chance"],
        options["strata"],
        options["unit"],
    )
    names = groups.values.cast(pl.String).to_list()
    if lacking := set(saved.result["group"].cast(pl.String)).difference(names):
        raise InputError(f"No transaction is in the group {quoted(min(lacking))}")
    # Leaving out transactions without a group gives the items other ranks.
    ranks = dict(zip(groups.data.catalog.names, range(len(groups.data.catalog)), strict=True))
    labels, unknown = [*saved.data.catalog.names, None], len(ranks)
    itemsets = [[ranks.get(labels[rank], unknown) for rank in each] for each in saved_families(saved)]
    return groups.measures(
        np.array([*map(names.index, saved.result["group"].cast(pl.String))], np.int64), itemsets
    )
