"""DRMUD, the Disjunctive Rules Miner from Uncertain Databases (Alharbi, thesis, 2015).

Its first phase finds the items that often meet an item a: `pair_counts`. Its second, `_choose`, reports
a ⇒ b1 or … or b(k - 1) for every k - 1 of those whose counts with a add up to enough.
"""

from typing import NamedTuple

import numpy as np

from pannier.kernels.counting.columns import Matrix, column
from pannier.kernels.counting.gather import Gathered, copy, drop, gather, overlap
from pannier.kernels.counting.layout import Layout, Piece
from pannier.kernels.counting.occurrences import Partners, new_counters, pair_counts
from pannier.kernels.runtime.jit import helper, inline, kernel
from pannier.kernels.runtime.scratch import TOP, take
from pannier.kernels.runtime.sink import (
    Field,
    Sink,
    admit,
    bar,
    checkpoint,
    may_rank,
    record,
    reserve,
    sum_as_key,
)
from pannier.kernels.runtime.sorting import SPARE, order_by_falling, sort_into
from pannier.model.arrays import Ints, Longs


class DrmudRecord(NamedTuple):
    """From `start`, the lists hold the sorted places of the alternatives."""

    summed: Field
    count: Field
    antecedent: Field
    start: Field


class DrmudQuery(NamedTuple):
    pair_floor: float
    sum_floor: float
    alternatives: int
    places: Ints


@kernel
def mine_drmud(layout: Layout, piece: Piece, query: DrmudQuery, sink: Sink, scratch: Longs) -> None:
    """Record the rules whose antecedent is in `piece`."""
    counters = new_counters(layout.first, layout.stop, scratch)
    mark = scratch[TOP]
    for item in range(piece.first, piece.stop):
        checkpoint(sink)
        scratch[TOP] = mark
        partners = _best_first(pair_counts(layout, item, counters, query.pair_floor, scratch), scratch)
        if len(partners.items) < query.alternatives:
            continue
        head, useful = 0.0, len(partners.items)
        for at in range(query.alternatives - 1):
            head += partners.counts[at]
        while useful and head + partners.counts[useful - 1] < max(query.sum_floor, bar(sink)):
            useful -= 1
        if useful >= query.alternatives:
            partners = Partners(partners.items[:useful], partners.counts, partners.occurrences)
            _choose(item, partners, gather(layout, item, partners, counters, scratch), query, sink, scratch)


@inline
def _best_first(partners: Partners, scratch: Longs) -> Partners:
    size = len(partners.items)
    order = take(scratch, size, np.int32)
    order_by_falling(partners.counts, order)
    ordered = Partners(
        take(scratch, size, np.int32), take(scratch, size, np.float64), take(scratch, size, np.int32)
    )
    for at in range(size):
        ordered.items[at], ordered.counts[at] = partners.items[order[at]], partners.counts[order[at]]
        ordered.occurrences[at] = partners.occurrences[order[at]]
    return ordered


@helper
def _choose(
    item: int, partners: Partners, gathered: Gathered, query: DrmudQuery, sink: Sink, scratch: Longs
) -> None:
    """Walk the combinations of partners. The next ones in line bound what any later choice can add."""
    wanted, width = query.alternatives, len(gathered.own)
    chosen, summed = take(scratch, wanted, np.int64), take(scratch, wanted, np.float64)
    covered, uncovered = (
        take(scratch, wanted, np.float64),
        Matrix(take(scratch, wanted * width, gathered.own), width),
    )
    places = take(scratch, wanted + SPARE, np.int32)
    copy(gathered.own, column(uncovered, 0))
    chosen[0], summed[0], covered[0], depth = -1, 0.0, 0.0, 0
    while depth >= 0:
        chosen[depth] += 1
        slot, best = chosen[depth], summed[depth]
        fits = slot + wanted - depth <= len(partners.items)
        for at in range(slot, slot + wanted - depth if fits else slot):
            best += partners.counts[at]
        key = sum_as_key(sink, best), 0.0, 0.0
        if not fits or best < query.sum_floor or not may_rank(sink, key):
            depth -= 1
            continue
        checkpoint(sink)
        count = covered[depth] + overlap(column(uncovered, depth), gathered, slot)
        if depth + 1 < wanted:
            drop(column(uncovered, depth), gathered, slot, column(uncovered, depth + 1))
            chosen[depth + 1], summed[depth + 1], covered[depth + 1] = (
                slot,
                summed[depth] + partners.counts[slot],
                count,
            )
            depth += 1
        elif admit(sink, key, 1):
            for at in range(wanted):
                places[at] = query.places[partners.items[chosen[at]]]
            start = reserve(sink, wanted)
            sort_into(places, wanted, sink.lists[start:])
            record(sink, DrmudRecord(best, count, float(item), float(start)))
