"""The thresholds of a report: those that were given, and the choice of the others."""

import math
from dataclasses import dataclass
from typing import TypedDict

import polars as pl

from pannier.data.transactions import Transactions
from pannier.mining.itemsets import frequent_itemsets
from pannier.model.catalog import Catalog
from pannier.model.thresholds import at_most, count_threshold, minimum, number

MAX_SIZE = 3
"""Of an itemset or an association rule."""

_MOST_ITEMS = 1000
_MOST_PAIRS = 1000  # which allow 15,000 triples at most, however dense the data
_MOST_ITEMS_APART = 80  # each further item makes the test stricter for all
_ANECDOTE = 10  # transactions
_CONFIDENCES = (0.5, 0.3, 0.2, 0.1)
_ENOUGH_RULES = 10


class Running(TypedDict):
    threads: int | None
    progress: bool | None


@dataclass(frozen=True)
class Overrides:
    """What the user gave, checked, with counts in transactions."""

    count: float | None
    probability: float | None
    confidence: float | None
    join: float | None

    @classmethod
    def checked(
        cls,
        catalog: Catalog,
        min_support: float | None,
        min_count: float | None,
        min_probability: float | None,
        min_confidence: float | None,
        max_join: float | None,
        max_join_count: float | None,
    ) -> "Overrides":
        size = catalog.transactions
        count = count_threshold(size, min_support=min_support, min_count=min_count)
        join = count_threshold(size, allow_zero=True, max_join=max_join, max_join_count=max_join_count)
        probability = minimum(catalog, None, 1, min_probability).probability
        confidence = None if min_confidence is None else number("min_confidence", min_confidence, 0, 1)
        return cls(count or None, probability if catalog.is_uncertain else None, confidence, join)


def choose_count(data: Transactions, running: Running) -> float:
    """The lowest round count that is more than an anecdote, and that few enough items and pairs reach."""
    catalog = data.catalog
    commonest = float(catalog.counts[-1:].sum())
    count = min(_ANECDOTE, len(data) / 40)
    if catalog.is_uncertain:
        count = round_above(max(count, min(1, commonest / 4)) * 0.999) if commonest else 1
    else:
        count = max(math.ceil(count), 2 if commonest > 1 else 1)
    count = max(count, _beyond_items(catalog, _MOST_ITEMS))
    pairs = frequent_itemsets(data, min_count=count, min_size=2, max_size=2, top=_MOST_PAIRS + 1, **running)
    return count if len(pairs) <= _MOST_PAIRS else _count_above(catalog, pairs["count"][-1])


def counts_apart(catalog: Catalog, count: float, given: Overrides) -> list[float]:
    """The counts from which on an item might be examined for what it avoids, the lowest first.

    On uncertain data a pair must meet less often than the count, so common items need a higher one.
    """
    if given.count:
        return [given.count]
    above_join = _count_above(catalog, given.join) if given.join else 0
    counts = [max(count, _beyond_items(catalog, _MOST_ITEMS_APART), above_join)]
    if catalog.is_uncertain and given.join is None and len(catalog) > 1:
        while 2 * counts[-1] <= catalog.counts[-2]:
            counts.append(2 * counts[-1])
    return counts


def choose_confidence(confidences: pl.Series) -> float:
    """The highest round confidence that leaves enough of these rules, or as many as any does."""
    left = {level: (confidences >= level).sum() for level in _CONFIDENCES}
    return next(level for level in _CONFIDENCES if left[level] >= min(_ENOUGH_RULES, left[_CONFIDENCES[-1]]))


def round_above(value: float) -> float:
    """The next number with two significant digits.

    >>> round_above(1234), round_above(40), round_above(0.0567)
    (1300.0, 41.0, 0.057)
    """
    unit = 10.0 ** (math.floor(math.log10(value)) - 1)
    return float(f"{(math.floor(at_most(value) / unit) + 1) * unit:.2g}")


def _count_above(catalog: Catalog, count: float) -> float:
    return round_above(count) if catalog.is_uncertain else math.ceil(round_above(count))


def _beyond_items(catalog: Catalog, most: int) -> float:
    """A count that at most so many items reach, even if they tie."""
    return _count_above(catalog, catalog.counts[-most - 1]) if len(catalog) > most else 0
