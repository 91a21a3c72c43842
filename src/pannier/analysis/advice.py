"""What to change when a miner finds nothing.

Advice is tried before it is given, but only on the simplest patterns, such as pairs. That keeps it cheap,
and what a narrower search finds the full one finds too.
"""

import inspect
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from typing import Any

import numpy as np
import polars as pl

from pannier.data.transactions import Data, Transactions, as_transactions
from pannier.mining.distribution import support_distribution
from pannier.mining.itemsets import frequent_itemsets
from pannier.model.errors import PannierError

Miner = Callable[..., pl.DataFrame]
Options = dict[str, Any]

_CANDIDATES = 10_000
_LARGEST_SOUGHT = 6  # without a threshold, the best itemset of a larger size can take minutes to find
_MOST_ITEMS = 500
_MOST_ON_A_SIDE = 60
_MOST_DISJUNCTIONS = 2000
_MOST_STEPS = 10

# A keyword means the same to every miner, so these tables are by keyword, and a new miner needs no entry.
_SIMPLEST: Options = {"max_size": 2, "max_antecedent_size": 1, "max_alternative_size": 1, "max_side_size": 1}
"""What narrows a search to its simplest patterns."""
_FILTERS: dict[str, tuple[str, float | None]] = {
    "max_join": ("join_support", None),
    "max_join_count": ("join_count", None),
    "min_confidence": ("confidence", 0),
    "min_lift": ("lift", None),
    "min_gain": ("gain", 0),
    "minsup2": ("summed_support", 1e-12),
    "max_lift": ("lift", None),
    "max_p": ("p_adjusted", 0.5),
}
"""The column that each threshold applies to, and its loosest useful value."""
_CONDITIONS: Options = {
    "min_probability": None,
    "antecedent": None,
    "consequent": None,
    "min_alternative_support": None,
    "min_alternative_count": None,
    "minimal": False,
    "max_p": None,
}
"""Conditions that are advised on only as a whole, each with the value that turns it off."""


@dataclass(frozen=True)
class Advice:
    """Keywords to change, of which None means to leave it out, and perhaps the reason.

    >>> print(Advice({"min_support": 0.25}, "The best item reaches support 0.25."))
    The best item reaches support 0.25. Try min_support=0.25.
    """

    changes: Options
    reason: str = ""

    def __str__(self) -> str:
        keywords = ", ".join(f"{name}={value!r}" for name, value in self.changes.items())
        return f"{self.reason} Try {keywords}.".strip()


def advise(miner: Miner, data: Data, **options: Any) -> Advice | None:
    """Changes to `options` under which `miner` returns something, or None if none are near.

    >>> import pannier
    >>> print(advise(pannier.frequent_itemsets, [["a", "b"], ["c"], ["d"], ["e"]], min_support=0.6))
    The best item reaches support 0.25. Try min_support=0.25.
    """
    parameters = inspect.signature(miner).parameters.values()
    defaults = {each.name: each.default for each in parameters if each.kind is each.KEYWORD_ONLY}
    search = _Attempt(miner, as_transactions(data), defaults | options, defaults.get("max_p") is not None)
    if not len(search.data.catalog):
        return None
    return _advise_on_itemsets(search) if miner is frequent_itemsets else _advise_on_rules(search)


@dataclass(frozen=True)
class _Attempt:
    miner: Miner
    data: Transactions
    options: Options
    always_tests: bool
    """Whether `max_p` is on by default. A narrower search would correct for fewer tests."""

    def among(self, table: Options, *, with_max_p: bool = True) -> Options:
        """The part of a table that is about this miner's keywords."""
        return {
            name: table[name] for name in table if name in self.options and (with_max_p or name != "max_p")
        }

    @property
    def filters(self) -> Options:
        return self.among(_FILTERS, with_max_p=self.always_tests)

    @property
    def conditions(self) -> Options:
        return self.among(_CONDITIONS, with_max_p=not self.always_tests)

    @property
    def threshold(self) -> str:
        """The main threshold, as the caller spelled it."""
        given = [name for name in ("minsup1", "min_count") if self.options.get(name) is not None]
        return given[0] if given else "min_support"

    @property
    def unit(self) -> int:
        """The transactions that a threshold of 1 stands for."""
        return 1 if self.threshold == "min_count" else len(self.data)

    def best(self, changes: Options, top: int = 1) -> pl.DataFrame:
        try:
            return self.miner(self.data, **self.options | {"top": top, "max_results": None} | changes)
        except PannierError:  # thresholds that contradict each other give nothing either
            return pl.DataFrame()

    def advice(self, changes: Options, reason: str = "") -> Advice:
        return Advice({name: value for name, value in changes.items() if value != self.options[name]}, reason)


def _advise_on_itemsets(search: _Attempt) -> Advice | None:
    options = search.options
    unbounded = {"min_support": None, "min_count": None, "min_probability": None, "kind": "all"}
    # A closed or maximal superset of the best itemset exists, but it may be too large.
    changes: Options = {} if options["kind"] == "all" else {"max_size": None}
    if options["min_size"] > _LARGEST_SOUGHT:
        if size := _reachable_size(search):
            return search.advice(changes | {"min_size": min(size, options["min_size"])})
        changes["min_size"] = _LARGEST_SOUGHT
    best = search.best(unbounded | changes)
    if best.is_empty():
        changes |= {"min_size": 1} if options["containing"] is None else {"min_size": 1, "containing": None}
        best = search.best(unbounded | changes)
    itemset, count = best.select("itemset", "count").row(0)
    measure = "count" if search.threshold == "min_count" else "support"
    noun, manner = "item" if len(itemset) == 1 else f"itemset of {len(itemset)} items", ""
    if probability := options["min_probability"]:
        if likely := support_distribution(search.data, itemset).count_at(probability):
            count, manner = likely, f" with probability {probability:g}"
        else:
            changes["min_probability"] = None
    elif probability == 0:
        changes["min_probability"] = None
    reached = _rounded(count / search.unit, 3)
    if options[search.threshold] is None or reached >= options[search.threshold]:
        return search.advice(changes)
    reason = f"The best {noun} reaches {measure} {reached:g}{manner}."
    return search.advice(changes | {search.threshold: reached}, reason)


def _reachable_size(search: _Attempt) -> int:
    """How far the best frequent itemset of `_LARGEST_SOUGHT` items grows, item by item. 0 if none is."""
    itemset, grown = [], search.best({"kind": "all", "min_size": _LARGEST_SOUGHT})
    while len(grown):
        itemset = grown["itemset"][0].to_list()
        grown = search.best({"kind": "all", "containing": itemset, "min_size": len(itemset) + 1})
    return len(itemset)


def _advise_on_rules(search: _Attempt) -> Advice | None:
    """Lower the main threshold until there are rules at all, and then let the nearest of them through."""
    turned_off = {name: off for name, off in search.conditions.items() if search.options[name] != off}
    for threshold in _ladder(search):
        base = ({search.threshold: threshold} if threshold else {}) | turned_off
        loosest = {name: value for name, (_, value) in search.filters.items()}
        if "max_join" in loosest:
            loosest["max_join_count"] = threshold * search.unit * (1 - 1e-6)
        found = search.best(_narrowed(search, base | loosest), _CANDIDATES)
        if found.is_empty():
            continue
        needed = min((_misses(search, row, threshold) for row in found.to_dicts()), key=_distance)
        for digits in (2, 12):
            changes = base | {
                name: _rounded(value, digits, up=name.startswith("max"))
                for name, (value, _) in needed.items()
            }
            if len(search.best(_narrowed(search, changes))):
                return search.advice(_without_needless(search, changes))
    return None


def _ladder(search: _Attempt) -> Iterator[float]:
    """The main threshold or 0, and then round values below it for as long as few items reach them."""
    counts, threshold = search.data.catalog.counts, search.options.get(search.threshold)
    yield threshold or 0
    if threshold is None:  # `top` alone, or a miner without one
        return
    ceiling = min(threshold * (1 - 1e-9), counts[-2:].min() / search.unit)
    decade = Decimal(ceiling).adjusted()
    steps = [float(f"{lead}e{decade - drop}") for drop in range(_MOST_STEPS) for lead in (5, 2, 1)]
    for step in [step for step in steps if step <= ceiling][:_MOST_STEPS]:
        yield step
        count = step * search.unit
        if (counts >= count).sum() > _MOST_ITEMS or (count <= 1 and not search.data.is_uncertain):
            return


def _narrowed(search: _Attempt, changes: Options) -> Options:
    changes = changes | ({} if search.always_tests else search.among(_SIMPLEST))
    if "max_alternatives" in search.options:  # even simple disjunctions are many: take common items
        catalog, fewest = search.data.catalog, search.options["min_alternatives"]
        width = max(n for n in range(_MOST_ON_A_SIDE + 1) if math.comb(n, fewest) <= _MOST_DISJUNCTIONS)
        for side, count in (("antecedent", _MOST_ON_A_SIDE), ("consequent", width)):
            allowed = (search.options | changes)[side]
            ranks = (
                np.arange(len(catalog))
                if allowed is None
                else catalog.ranks_of(allowed, side, by_column=True)
            )
            changes[side] = catalog.names.gather(ranks[-count:]).to_list()
        changes["max_alternatives"] = fewest
    return changes


def _misses(search: _Attempt, row: Options, threshold: float) -> dict[str, tuple[float, float]]:
    """For each threshold that keeps this row out, the row's value and the threshold's."""
    row["summed_support"] = row.get("summed_count", 0) / len(search.data)
    misses = {}
    for name, (column, _) in search.filters.items():
        if (limit := search.options[name]) is None:
            continue
        join_unit = {"max_join": len(search.data), "max_join_count": 1}.get(name, 0)
        is_above_minimum = join_unit and limit * join_unit >= threshold * search.unit * (1 - 1e-9)
        if is_above_minimum or (row[column] > limit if name.startswith("max") else row[column] < limit):
            misses[name] = (row[column], limit)
    return misses


def _distance(misses: dict[str, tuple[float, float]]) -> tuple[int, float]:
    return len(misses), sum(abs(value - limit) / (limit or 1) for value, limit in misses.values())


def _without_needless(search: _Attempt, changes: Options) -> Options:
    """The changes, less those that turned off a condition for nothing."""
    # A narrower search corrects for fewer tests, so it says nothing about max_p.
    for name in [name for name in search.conditions if name in changes and name != "max_p"]:
        fewer = {other: value for other, value in changes.items() if other != name}
        if len(search.best(_narrowed(search, fewer))):
            changes = fewer
    return changes


def _rounded(value: float, digits: int, *, up: bool = False) -> float:
    """To so many significant digits, on the side that lets `value` pass. Whole counts stay as they are."""
    if value == int(value):
        return int(value)
    return float(Context(digits, ROUND_CEILING if up else ROUND_FLOOR).create_decimal(f"{value:.12g}"))
