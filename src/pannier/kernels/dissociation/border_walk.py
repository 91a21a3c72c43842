"""The search for dissociation rules (Morzy, DaWaK 2006), and for the negative border.

Both need the smallest itemsets that are *low*: whose count is within a threshold. As in Apriori, the search
goes up one size at a time. A *level* holds the itemsets of one size that are not low. An itemset one larger
is counted only if all its subsets are in the level. If it is low it is recorded, and otherwise it joins the
next level.

For dissociation rules, an itemset is counted only if it also splits into two frequent sides (see `splits`).
If it cannot be split so, no superset can.
"""

from typing import Annotated, NamedTuple

import numpy as np

from pannier.kernels.counting.columns import Matrix, column, measure
from pannier.kernels.counting.gather import copy, forget, gather_named, keep, name, overlap
from pannier.kernels.counting.layout import Layout, Piece
from pannier.kernels.counting.occurrences import Counters, new_counters, pair_counts
from pannier.kernels.dissociation.splits import Sides, Splitter, keep_splittable, new_splitter, report_splits
from pannier.kernels.itemsets.lattice import MISSING, find
from pannier.kernels.itemsets.probabilistic import Frequentness, probability_of_missing
from pannier.kernels.runtime.jit import helper, inline, kernel
from pannier.kernels.runtime.scratch import TOP, fill, take
from pannier.kernels.runtime.sink import (
    LISTED,
    Field,
    Sink,
    admit,
    bar,
    checkpoint,
    record,
    reserve,
    sum_as_key,
)
from pannier.model.arrays import POSSIBLE, Array, Ints, Longs, OneOf, Reals


class BorderRecord(NamedTuple):
    """A low itemset: the one numbered `parent` in the level, with one more item."""

    count: Field
    parent: Field
    item: Field


class Member(NamedTuple):
    """An itemset of a level, as views of its cells."""

    ranks: Ints
    subsets: Ints
    """Beside each rank: the number, in the level before, of the itemset without it."""
    whole_count: Ints
    """One cell, which means something on certain data only."""


@inline
def cells_of_member(size: int) -> int:
    return 2 * size + 1


@inline
def member(cells: Ints) -> Member:
    size = len(cells) >> 1
    return Member(cells[:size], cells[size : 2 * size], cells[2 * size :])


class Level(NamedTuple):
    """Itemsets of one size, numbered in the order of their ranks."""

    size: int
    members: Annotated[Matrix, OneOf(np.int32)]
    """A `Member` in each column. A search lists the next level in the same form."""
    lasts: Ints
    children: Longs
    """By number in the level before: where the itemsets that add a later rank to it start."""
    by_first: Longs
    """By rank: where the itemsets that start with it start."""
    room: int
    """The cells that the next level may take. A search gives up once it has listed more."""


class Walk(NamedTuple):
    ceiling: float
    """An itemset is low if its count is at most this, and if it then meets the frequentness."""
    is_minimal: bool
    """Otherwise the walk goes on through low itemsets."""
    is_certain: bool
    groups: Ints
    """By rank, or empty. Two items of one group are never put together."""


class _Tools(NamedTuple):
    """What lasts from branch to branch. By rank, `marks` are 0 and `slots` are -1 between uses."""

    counters: Counters
    splitter: Splitter
    marks: Array
    slots: Ints
    ranks: Ints


@kernel
def walk_level(
    layout: Layout,
    piece: Piece,
    level: Level,
    walk: Walk,
    sides: Sides | None,
    frequentness: Frequentness | None,
    sink: Sink,
    scratch: Longs,
) -> None:
    """Record the low itemsets one size above `level`, and list the next level."""
    counters, splitter = (
        new_counters(layout.first, layout.stop, scratch),
        new_splitter(level.size + 1, scratch),
    )
    marks, slots = take(scratch, layout.stop, np.int8), take(scratch, layout.stop, np.int32)
    tools = _Tools(counters, splitter, marks, slots, take(scratch, layout.stop, np.int32))
    fill(marks[layout.first :], 0)
    fill(slots[layout.first :], -1)
    mark, stride = scratch[TOP], cells_of_member(level.size + 1)
    for item in range(piece.first, piece.stop):
        scratch[TOP], start = mark, sink.gauges[LISTED]
        for node in range(level.by_first[item], level.by_first[item + 1]):
            checkpoint(sink)
            _list_candidates(level, node, walk, sides, tools, sink)
        unions = Matrix(sink.lists[start : sink.gauges[LISTED]], stride)
        if len(unions.cells):
            counts, probabilities = _count(layout, item, unions, walk, frequentness, tools, sink, scratch)
            sink.gauges[LISTED] = start + stride * _judge(
                level, unions, counts, probabilities, walk, sides, tools, sink
            )
        if sink.gauges[LISTED] > level.room:
            return


@inline
def _list_candidates(
    level: Level,
    node: int,
    walk: Walk,
    sides: Sides | None,
    tools: _Tools,
    sink: Sink,
) -> None:
    """List the unions of an itemset with its later siblings that are worth counting."""
    size, siblings, marks = level.size, tools.ranks, tools.marks
    items, subsets, _ = member(column(level.members, node))
    # With more siblings than splits, the splits are the quicker test.
    many = level.children[subsets[-1] + 1] - node > 1 << min(size + 1, 30)
    kept = 0
    for sibling in range(node + 1, level.children[subsets[-1] + 1]):
        item = level.lasts[sibling]
        siblings[kept] = sibling
        if size == 1:
            kept += len(walk.groups) == 0 or walk.groups[item] != walk.groups[items[0]]
        else:
            kept += many or sides is None or _find_subsets(level, subsets, item, marks[:0])
    if sides is not None:  # noqa: SIM102 (Numba drops this block only if the test stands alone)
        if kept:
            kept = keep_splittable(
                sides.lattice, items, level.lasts, siblings[:kept], bar(sink), marks, tools.splitter
            )
    for at in range(kept):
        start, item = reserve(sink, cells_of_member(size + 1)), level.lasts[siblings[at]]
        union = member(sink.lists[start : sink.gauges[LISTED]])
        if _find_subsets(level, subsets, item, union.subsets):
            for position in range(size):
                union.ranks[position] = items[position]
            union.ranks[size], union.subsets[size - 1], union.subsets[size] = item, siblings[at], node
        else:
            sink.gauges[LISTED] = start


@inline
def _find_subsets(level: Level, subsets: Ints, item: int, out: Array) -> bool:
    """Whether `item` extends each of `subsets` but the last. The numbers go to `out`, unless it is empty."""
    for at in range(len(subsets) - 1):
        found = find(level.lasts, level.children[subsets[at]], level.children[subsets[at] + 1], item)
        if found == MISSING:
            return False
        if len(out):
            out[at] = found
    return True


@helper
def _count(
    layout: Layout,
    item: int,
    unions: Matrix,
    walk: Walk,
    frequentness: Frequentness | None,
    tools: _Tools,
    sink: Sink,
    scratch: Longs,
) -> tuple[Reals, Reals]:
    """The count of each union, and the probability that it is low. It is 0 if that is too small."""
    size, last, slots = len(unions.cells) // unions.width, unions.width // 2 - 1, tools.slots
    counts, probabilities = take(scratch, size, np.float64), take(scratch, size, np.float64)
    if (
        last == 1 and frequentness is None
    ):  # pairs need no columns, and come in the same order as their counts
        partners, met = pair_counts(layout, item, tools.counters, POSSIBLE, scratch), 0
        for at in range(size):
            partner = member(column(unions, at)).ranks[1]
            while met < len(partners.items) and partners.items[met] < partner:
                met += 1
            counts[at] = (
                partners.counts[met] if met < len(partners.items) and partners.items[met] == partner else 0.0
            )
            probabilities[at] = counts[at] <= walk.ceiling
        return counts, probabilities

    named = 0
    for at in range(size):
        for position in range(1, last + 1):
            named = name(member(column(unions, at)).ranks[position], tools.ranks, named, slots)
    gathered = gather_named(layout, item, tools.ranks[:named], slots, tools.counters, scratch)
    prefixes = Matrix(take(scratch, (last + 1) * len(gathered.own), gathered.own), len(gathered.own))
    copy(gathered.own, column(prefixes, 0))
    for at in range(size):
        checkpoint(sink)
        union, shared = member(column(unions, at)).ranks, 1
        while at and shared < last and union[shared] == member(column(unions, at - 1)).ranks[shared]:
            shared += 1
        for position in range(shared, last):
            keep(column(prefixes, position - 1), gathered, slots[union[position]], column(prefixes, position))
        counts[at] = overlap(column(prefixes, last - 1), gathered, slots[union[last]])
        probabilities[at] = counts[at] <= walk.ceiling
        if frequentness is not None:  # noqa: SIM102 (Numba drops this block only if the test stands alone)
            if 0 < counts[at] <= walk.ceiling:
                joint = column(prefixes, last)
                keep(column(prefixes, last - 1), gathered, slots[union[last]], joint)
                probability = probability_of_missing(
                    joint, counts[at], measure(joint)[1], frequentness, scratch
                )
                probabilities[at] = probability if probability >= frequentness.least else 0.0
    forget(tools.ranks[:named], slots)
    return counts, probabilities


@helper
def _judge(
    level: Level,
    unions: Matrix,
    counts: Reals,
    probabilities: Reals,
    walk: Walk,
    sides: Sides | None,
    tools: _Tools,
    sink: Sink,
) -> int:
    """Record the low unions. Move those that go on to the front, and count them."""
    kept = 0
    for at in range(len(counts)):
        checkpoint(sink)
        union, count, is_low = member(column(unions, at)), counts[at], probabilities[at] > 0
        if is_low:
            if sides is not None:
                report_splits(sides, union.ranks, count, probabilities[at], tools.splitter, sink)
            elif admit(sink, (sum_as_key(sink, count), 0.0, 0.0), 1):
                record(
                    sink,
                    BorderRecord(count, float(union.subsets[level.size]), float(union.ranks[level.size])),
                )
        if not walk.is_minimal or not (
            is_low or (walk.is_certain and _has_idle_item(level, union, int(count)))
        ):
            union.whole_count[0] = int(count)
            for cell in range(unions.width):
                column(unions, kept)[cell] = column(unions, at)[cell]
            kept += 1
    return kept


@inline
def _has_idle_item(level: Level, union: Member, count: int) -> bool:
    """Whether a subset has the same count. No superset is then minimal, for it could spare the same item."""
    for at in range(len(union.subsets)):
        if member(column(level.members, union.subsets[at])).whole_count[0] == count:
            return True
    return False
