"""The best items to add to each basket, according to some rules."""

from typing import NamedTuple

import numpy as np

from pannier.kernels.counting.known_patterns import Patterns
from pannier.kernels.runtime.jit import inline, kernel
from pannier.kernels.runtime.scratch import fill, take
from pannier.kernels.runtime.simd import is_bitmap
from pannier.kernels.runtime.sink import Field, Sink, checkpoint, record
from pannier.model.arrays import Ints, Longs, Reals, Rows


class Suggestion(NamedTuple):
    """A record: an item for the basket in one row, with its rule and the chance of that rule's antecedent."""

    row: Field
    item: Field
    rule: Field
    chance: Field
    rank: Field


class RuleIndex(NamedTuple):
    """Rules over item numbers of their own. Within a branch the most confident comes first."""

    rules: Patterns
    confidences: Reals
    merits: Longs
    """Each rule's position among all, the best first."""
    numbers: Ints
    """By rank in the baskets: the item's number in the rules, or -1."""
    top: int
    columns: Ints
    """By item number: its column of records, from 1. Otherwise 0."""
    columns_by_rank: Ints
    """The same for the items of the baskets. Empty unless they are records."""


class _Shortlist(NamedTuple):
    """The best suggestions so far, best first, and one spare cell."""

    items: Longs
    rules: Longs
    scores: Reals


@kernel
def suggest(rows: Rows, index: RuleIndex, sink: Sink, scratch: Longs) -> None:
    """Record each row's suggestions. One scores its rule's confidence times the chance of the antecedent."""
    rules, room = index.rules, index.top + 1
    held = take(scratch, len(rules.by_first), np.float64)
    best = _Shortlist(
        take(scratch, room, np.int64), take(scratch, room, np.int64), take(scratch, room, np.float64)
    )
    filled_in = take(
        scratch, len(index.columns_by_rank) + 1, np.int64
    )  # by column: the last row with a value
    fill(held, 0.0)
    fill(filled_in, -1)
    for row in range(len(rows.offsets) - 1):
        checkpoint(sink)
        begin, end, size = rows.offsets[row], rows.offsets[row + 1], 0
        for entry in range(begin, end):  # an item that no rule knows lands in the spare last cell
            held[index.numbers[rows.items[entry]]] = 1.0 if is_bitmap(rows.chances) else rows.chances[entry]
            if len(index.columns_by_rank) and index.columns_by_rank[rows.items[entry]]:
                filled_in[index.columns_by_rank[rows.items[entry]]] = row
        for entry in range(begin, end):
            item = index.numbers[rows.items[entry]]
            for rule in range(rules.by_first[item], rules.by_first[item + 1] if item >= 0 else 0):
                if size == index.top and not _beats(index, index.confidences[rule], rule, -1, best, size - 1):
                    break
                chance = _chance(rules, rules.own[rule], held)
                if chance == 0 or _is_fulfilled(rules, rule, held):
                    continue
                for itemset in range(rules.starts[rule], rules.stops[rule]):
                    if not _contradicts(index, itemset, held, filled_in, row):
                        for at in range(rules.offsets[itemset], rules.offsets[itemset + 1]):
                            if held[rules.ranks[at]] == 0:
                                size = _enlist(
                                    index, chance * index.confidences[rule], rule, rules.ranks[at], best, size
                                )
        for at in range(size):
            chance = _chance(rules, rules.own[best.rules[at]], held)
            record(
                sink, Suggestion(float(row), float(best.items[at]), float(best.rules[at]), chance, at + 1.0)
            )
        for entry in range(begin, end):
            held[index.numbers[rows.items[entry]]] = 0.0


@inline
def _chance(rules: Patterns, itemset: int, held: Reals) -> float:
    chance = 1.0
    for at in range(rules.offsets[itemset], rules.offsets[itemset + 1]):
        chance *= held[rules.ranks[at]]
    return chance


@inline
def _is_fulfilled(rules: Patterns, rule: int, held: Reals) -> bool:
    """Whether the basket has one of the alternatives already."""
    for itemset in range(rules.starts[rule], rules.stops[rule]):  # noqa: SIM110 (Numba has no any() for this)
        if _chance(rules, itemset, held) > 0:
            return True
    return False


@inline
def _contradicts(index: RuleIndex, itemset: int, held: Reals, filled_in: Longs, row: int) -> bool:
    """Whether the row has another value in a column that the itemset has one for."""
    for at in range(index.rules.offsets[itemset], index.rules.offsets[itemset + 1]):
        item = index.rules.ranks[at]
        if held[item] == 0 and filled_in[index.columns[item]] == row:
            return True
    return False


@inline
def _beats(index: RuleIndex, score: float, rule: int, item: int, best: _Shortlist, at: int) -> bool:
    if score != best.scores[at]:
        return bool(score > best.scores[at])
    if rule != best.rules[at]:
        return bool(index.merits[rule] < index.merits[best.rules[at]])
    return bool(item < best.items[at])


@inline
def _enlist(index: RuleIndex, score: float, rule: int, item: int, best: _Shortlist, size: int) -> int:
    """Put an item where it belongs, unless it stands higher already. Returns the new size."""
    hole = 0
    while hole < size and best.items[hole] != item:
        hole += 1
    if hole < size and not _beats(index, score, rule, item, best, hole):
        return size
    size = min(max(size, hole + 1), index.top)
    while hole and _beats(index, score, rule, item, best, hole - 1):
        best.items[hole], best.rules[hole] = best.items[hole - 1], best.rules[hole - 1]
        best.scores[hole], hole = best.scores[hole - 1], hole - 1
    best.items[hole], best.rules[hole], best.scores[hole] = item, rule, score
    return size
