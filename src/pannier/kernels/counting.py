"""Counting given patterns, each in the branch of its rarest item."""

from typing import NamedTuple

import numpy as np

from pannier.kernels.branch import Partners, new_table, pair_counts
from pannier.kernels.columns import measure
from pannier.kernels.gather import Gathered, copy, drop, gather, keep, overlap, product
from pannier.kernels.jit import helper, inline, kernel
from pannier.kernels.layout import Layout, Piece
from pannier.kernels.scratch import TOP, fill, take
from pannier.kernels.sink import Sink, checkpoint, record
from pannier.model.arrays import Array, Ints, Longs
from pannier.model.thresholds import POSSIBLE

COUNT, VARIANCE, COVERED = range(3)
"""A record's figures: the count of the itemset, its variance, and its count with any of the alternatives."""


class Patterns(NamedTuple):
    """Itemsets as runs of `ranks`; and patterns, each an itemset with a run of others as alternatives.

    The patterns are sorted by the rarest rank of their own itemset. The rank after the last stands for an
    item that the data lacks.
    """

    offsets: Longs
    ranks: Ints
    own: Longs
    starts: Longs
    stops: Longs
    by_first: Longs
    """By rank: where the patterns of its branch start."""


@kernel
def count_patterns(layout: Layout, piece: Piece, patterns: Patterns, sink: Sink, scratch: Longs) -> None:
    """Record the figures of each pattern of the piece, in order."""
    table = new_table(layout.first, layout.stop, scratch)
    slots, members = take(scratch, layout.stop + 1, np.int32), take(scratch, 2 * layout.stop, np.int32)
    fill(slots[layout.first :], -1)
    mark = scratch[TOP]
    for item in range(piece.first, piece.stop):
        scratch[TOP] = mark
        start, stop = patterns.by_first[item], patterns.by_first[item + 1]
        if start == stop:
            continue
        _mark_items(patterns, start, stop, slots, -2)
        items, counts, occurrences = pair_counts(layout, item, table, POSSIBLE, scratch)
        kept = 0
        for at in range(len(items)):
            if slots[items[at]] == -2:
                items[kept], occurrences[kept], slots[items[at]] = items[at], occurrences[at], kept
                kept += 1
        gathered = gather(layout, item, Partners(items[:kept], counts, occurrences), table, scratch)
        vector, own, count, variance = take(scratch, len(gathered.own), gathered.own), -1, 0.0, 0.0
        uncovered = take(scratch, len(vector), vector)
        for pattern in range(start, stop):
            checkpoint(sink)
            if patterns.own[pattern] != own:
                own = patterns.own[pattern]
                count, variance = _load(
                    gathered, _slots_of(patterns, own, item, slots, members), members, vector
                )
            covered, is_whole = 0.0, True
            for other in range(patterns.starts[pattern], patterns.stops[pattern] if count else 0):
                size = _slots_of(patterns, other, item, slots, members)
                if size > 0:
                    slot = product(gathered, members[:size])
                    covered += overlap(vector if is_whole else uncovered, gathered, slot)
                    if other + 1 < patterns.stops[pattern]:
                        drop(vector if is_whole else uncovered, gathered, slot, uncovered)
                        is_whole = False
            record(sink, (count, variance, covered))
        _mark_items(patterns, start, stop, slots, -1)


@helper
def _mark_items(patterns: Patterns, start: int, stop: int, slots: Ints, mark: int) -> None:
    offsets = patterns.offsets
    for pattern in range(start, stop):
        for at in range(offsets[patterns.own[pattern]], offsets[patterns.own[pattern] + 1]):
            slots[patterns.ranks[at]] = mark
        for at in range(offsets[patterns.starts[pattern]], offsets[patterns.stops[pattern]]):
            slots[patterns.ranks[at]] = mark


@inline
def _slots_of(patterns: Patterns, itemset: int, item: int, slots: Ints, members: Ints) -> int:
    """Write the slots of an itemset but for the branch's own item, and count them; -1 if one is absent."""
    size = 0
    for at in range(patterns.offsets[itemset], patterns.offsets[itemset + 1]):
        if patterns.ranks[at] != item:
            if slots[patterns.ranks[at]] < 0:
                return -1
            members[size], size = slots[patterns.ranks[at]], size + 1
    return size


@inline
def _load(gathered: Gathered, size: int, members: Ints, vector: Array) -> tuple[float, float]:
    """Write the vector of the branch's item with `size` others, and return its count and variance."""
    if size < 0:
        return 0.0, 0.0
    if size:
        keep(gathered.own, gathered, product(gathered, members[:size]), vector)
    else:
        copy(gathered.own, vector)
    return measure(vector)
