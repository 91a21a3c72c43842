"""Counting patterns that are given. Each is counted in the transactions that hold its rarest item."""

from typing import NamedTuple

import numpy as np

from pannier.kernels.counting.columns import measure
from pannier.kernels.counting.gather import (
    Gathered,
    copy,
    drop,
    forget,
    gather_named,
    keep,
    name,
    overlap,
    product,
)
from pannier.kernels.counting.layout import Layout, Piece
from pannier.kernels.counting.occurrences import new_counters
from pannier.kernels.runtime.jit import inline, kernel
from pannier.kernels.runtime.scratch import TOP, fill, take
from pannier.kernels.runtime.sink import Field, Sink, checkpoint, record
from pannier.model.arrays import Array, Ints, Longs


class CountRecord(NamedTuple):
    """What is known of one pattern."""

    count: Field
    variance: Field
    covered: Field
    """The count of the itemset together with at least one of its alternatives."""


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
    """Count each pattern of the piece, in order."""
    counters, offsets = new_counters(layout.first, layout.stop, scratch), patterns.offsets
    slots, named = take(scratch, layout.stop, np.int32), take(scratch, layout.stop, np.int32)
    members = take(scratch, 2 * layout.stop, np.int32)
    fill(slots[layout.first :], -1)
    mark = scratch[TOP]
    for item in range(piece.first, piece.stop):
        scratch[TOP], size = mark, 0
        start, stop = patterns.by_first[item], patterns.by_first[item + 1]
        for pattern in range(start, stop):
            own = patterns.own[pattern]
            for first, last in ((own, own + 1), (patterns.starts[pattern], patterns.stops[pattern])):
                for at in range(offsets[first], offsets[last]):
                    if patterns.ranks[at] != item and patterns.ranks[at] < layout.stop:
                        size = name(patterns.ranks[at], named, size, slots)
        if start < stop:
            gathered = gather_named(layout, item, named[:size], slots, counters, scratch)
            _count_in_branch(patterns, item, gathered, slots, members, sink, scratch)
            forget(named[:size], slots)


@inline
def _count_in_branch(
    patterns: Patterns, item: int, gathered: Gathered, slots: Ints, members: Ints, sink: Sink, scratch: Longs
) -> None:
    vector, uncovered = (
        take(scratch, len(gathered.own), gathered.own),
        take(scratch, len(gathered.own), gathered.own),
    )
    own, count, variance = -1, 0.0, 0.0
    for pattern in range(patterns.by_first[item], patterns.by_first[item + 1]):
        checkpoint(sink)
        if patterns.own[pattern] != own:
            own = patterns.own[pattern]
            count, variance = _load(gathered, _slots_of(patterns, own, item, slots, members), members, vector)
        covered, is_whole = 0.0, True
        for other in range(patterns.starts[pattern], patterns.stops[pattern] if count else 0):
            size = _slots_of(patterns, other, item, slots, members)
            if size > 0:
                slot = product(gathered, members[:size])
                covered += overlap(vector if is_whole else uncovered, gathered, slot)
                if other + 1 < patterns.stops[pattern]:
                    drop(vector if is_whole else uncovered, gathered, slot, uncovered)
                    is_whole = False
        record(sink, CountRecord(count, variance, covered))


@inline
def _slots_of(patterns: Patterns, itemset: int, item: int, slots: Ints, members: Ints) -> int:
    """Write an itemset's slots, but for the branch's own item. Count them; -1 if the data lacks one."""
    size = 0
    for at in range(patterns.offsets[itemset], patterns.offsets[itemset + 1]):
        if patterns.ranks[at] != item:
            if patterns.ranks[at] == len(slots):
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
