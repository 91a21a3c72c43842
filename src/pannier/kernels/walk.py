"""The walk up to a border, one size at a time.

A *level* holds the itemsets of one size that are not *low*, that is, lie above a threshold. An itemset
with all its subsets in the level before is minimal if it is low. For dissociation rules the walk keeps to
itemsets that split into two frequent sides, which passes to subsets too.
"""

from typing import NamedTuple

import numpy as np

from pannier.kernels.branch import Partners, Table, new_table, pair_counts
from pannier.kernels.columns import Matrix, column, measure
from pannier.kernels.gather import Gathered, copy, gather, keep, overlap
from pannier.kernels.jit import helper, inline, kernel
from pannier.kernels.lanes import is_bitmap, signed
from pannier.kernels.lattice import MISSING, find
from pannier.kernels.layout import Layout, Piece
from pannier.kernels.odds import Odds, probability_of_missing
from pannier.kernels.scratch import TOP, fill, take
from pannier.kernels.sink import LISTED, Sink, admit, checkpoint, record, reserve
from pannier.kernels.splits import Sides, Splitter, keep_splittable, new_splitter, report_splits
from pannier.model.arrays import Array, Ints, Longs
from pannier.model.thresholds import POSSIBLE

COUNT, PARENT, ITEM = range(3)
"""A record's figures when there are no sides: a low itemset is one of the level with an item added."""


class Level(NamedTuple):
    """Itemsets of one size, numbered in the order of their ranks."""

    size: int
    entries: Ints
    """For each: its ranks; for each rank, the number in the level before of the itemset without it; and on
    certain data its count. A search lists the next level in this form."""
    lasts: Ints
    children: Longs
    """By number in the level before: where the itemsets that add a later rank to it start."""
    by_first: Longs
    """By rank: where the itemsets that start with it start."""


class Walk(NamedTuple):
    ceiling: float
    """An itemset is low if its count is at most this, and if it then meets the odds."""
    is_minimal: bool
    """Otherwise the walk goes on through low itemsets."""
    groups: Ints
    """By rank, or empty. Two items of one group are never put together."""


@kernel
def walk_level(
    layout: Layout,
    piece: Piece,
    level: Level,
    walk: Walk,
    sides: Sides | None,
    odds: Odds | None,
    sink: Sink,
    scratch: Longs,
) -> None:
    """Record the low itemsets one size above `level`, and list the next level."""
    table, splitter = new_table(layout.first, layout.stop, scratch), new_splitter(level.size + 1, scratch)
    marks, slots = take(scratch, layout.stop, np.int8), take(scratch, layout.stop, np.int32)
    fill(marks[layout.first :], 0)
    mark, stride = scratch[TOP], 2 * level.size + 3
    for item in range(piece.first, piece.stop):
        scratch[TOP], start = mark, sink.gauges[LISTED]
        siblings = take(scratch, layout.stop - item, np.int32)
        for node in range(level.by_first[item], level.by_first[item + 1]):
            checkpoint(sink)
            _list_candidates(level, node, walk, sides, siblings, marks, splitter, sink)
        candidates = Matrix(sink.lists[start : sink.gauges[LISTED]], stride)
        if len(candidates.cells):
            partners = _partners(layout, item, candidates, level.size, table, marks, slots, scratch)
            kept = _judge(
                layout,
                item,
                level,
                walk,
                sides,
                odds,
                candidates,
                partners,
                table,
                slots,
                splitter,
                sink,
                scratch,
            )
            sink.gauges[LISTED] = start + kept * stride


@inline
def _list_candidates(
    level: Level,
    node: int,
    walk: Walk,
    sides: Sides | None,
    siblings: Ints,
    marks: Array,
    splitter: Splitter,
    sink: Sink,
) -> None:
    """List the unions of an itemset with its later siblings that are worth counting."""
    size = level.size
    entry = level.entries[node * (2 * size + 1) : (node + 1) * (2 * size + 1)]
    items, subsets = entry[:size], entry[size : 2 * size]
    many = level.children[subsets[-1] + 1] - node > 1 << min(
        size + 1, 30
    )  # then the splits are the quicker test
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
            kept = keep_splittable(sides, items, level.lasts, siblings[:kept], marks, splitter)
    for at in range(kept):
        start, item = reserve(sink, 2 * size + 3), level.lasts[siblings[at]]
        union = sink.lists[start : start + 2 * size + 3]
        if _find_subsets(level, subsets, item, union[size + 1 :]):
            for position in range(size):
                union[position] = items[position]
            union[size], union[2 * size], union[2 * size + 1] = item, siblings[at], node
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


@inline
def _partners(
    layout: Layout,
    item: int,
    candidates: Matrix,
    size: int,
    table: Table,
    marks: Array,
    slots: Ints,
    scratch: Longs,
) -> Partners:
    """The items that the candidates name and the branch holds. `slots` gets their positions, or -1."""
    for start in range(0, len(candidates.cells), candidates.width):
        for at in range(start + 1, start + size + 1):
            marks[candidates.cells[at]], slots[candidates.cells[at]] = 1, -1
    items, counts, occurrences = pair_counts(layout, item, table, POSSIBLE, scratch)
    kept = 0
    for at in range(len(items)):
        if marks[items[at]]:
            items[kept], counts[kept], occurrences[kept] = items[at], counts[at], occurrences[at]
            slots[items[at]], kept = kept, kept + 1
    fill(marks[item:], 0)
    return Partners(items[:kept], counts[:kept], occurrences[:kept])


@helper
def _judge(
    layout: Layout,
    item: int,
    level: Level,
    walk: Walk,
    sides: Sides | None,
    odds: Odds | None,
    candidates: Matrix,
    partners: Partners,
    table: Table,
    slots: Ints,
    splitter: Splitter,
    sink: Sink,
    scratch: Longs,
) -> int:
    """Count the candidates and record the low ones. Move those that go on to the front, and count them."""
    size, kept = level.size, 0
    needed = len(partners.items) if size > 1 or odds is not None else 0
    wanted = Partners(partners.items[:needed], partners.counts, partners.occurrences)
    gathered = gather(layout, item, wanted, table, scratch)
    prefixes = Matrix(take(scratch, (size + 1) * len(gathered.own), gathered.own), len(gathered.own))
    held, joint, parent, is_possible = take(scratch, size, np.int32), column(prefixes, size), -1, True
    fill(held, -1)
    copy(gathered.own, column(prefixes, 0))
    for at in range(len(candidates.cells) // candidates.width):
        union = column(candidates, at)
        if union[2 * size + 1] != parent:
            checkpoint(sink)
            parent, is_possible = union[2 * size + 1], _load_prefixes(gathered, union, slots, held, prefixes)
        slot, count, probability = slots[union[size]], 0.0, 1.0
        if is_possible and slot >= 0:
            count = (
                partners.counts[slot] if size == 1 else overlap(column(prefixes, size - 1), gathered, slot)
            )
        is_low = count <= walk.ceiling
        if odds is not None:  # noqa: SIM102 (Numba drops this block only if the test stands alone)
            if is_low and count > 0:
                keep(column(prefixes, size - 1), gathered, slot, joint)
                probability = probability_of_missing(joint, count, measure(joint)[1], odds, scratch)
                is_low = probability >= odds.least
        if is_low:
            if sides is not None:
                report_splits(sides, union[: size + 1], count, probability, splitter, sink)
            elif admit(sink, count, 1):
                record(sink, (count, float(parent), float(union[size])))
        if walk.is_minimal and (is_low or (is_bitmap(joint) and _has_idle_item(level, union, int(count)))):
            continue
        union[2 * size + 2] = int(count)
        for position in range(len(union)):
            column(candidates, kept)[position] = union[position]
        kept += 1
    return kept


@inline
def _load_prefixes(gathered: Gathered, union: Ints, slots: Ints, held: Ints, prefixes: Matrix) -> bool:
    """Bring the vectors of a union's proper prefixes up to date. False if the branch lacks an item."""
    is_stale = False
    for at in range(1, len(held)):
        is_stale = is_stale or held[at] != union[at]
        if slots[union[at]] < 0:
            held[at] = -1
            return False
        if is_stale:
            keep(column(prefixes, at - 1), gathered, slots[union[at]], column(prefixes, at))
            held[at] = union[at]
    return True


@inline
def _has_idle_item(level: Level, union: Ints, count: int) -> bool:
    """Whether a subset has the same count. No superset is then minimal, for it could spare the same item."""
    stride = 2 * level.size + 1
    for at in range(level.size + 1, 2 * level.size + 2):
        if level.entries[(signed(union[at]) + 1) * stride - 1] == count:
            return True
    return False
