"""Copying out the columns of some items, over just the transactions that hold one given item.

The searches for rules count many combinations of those columns. A common item gets a full column, and a rare
one a list of its rows. `overlap`, `keep` and `drop` combine either form with a *vector*: any full column over
the same transactions.
"""

from typing import NamedTuple

import numpy as np

from pannier.kernels.counting.columns import column, fill_rows, intersect, put, zero
from pannier.kernels.counting.flattening import entries_of, rows_in
from pannier.kernels.counting.layout import Layout
from pannier.kernels.counting.occurrences import Counters, Partners, open_branch, own_column, pair_counts
from pannier.kernels.counting.repack import possible_rows, repack
from pannier.kernels.runtime.jit import helper, inline
from pannier.kernels.runtime.scratch import TOP, claim, fill, take, view
from pannier.kernels.runtime.simd import (
    LANES,
    both,
    is_bitmap,
    load,
    mass,
    nothing,
    signed,
    store,
    total,
    width_of,
    without,
)
from pannier.model.arrays import POSSIBLE, Array, Ints, Longs

_FULL = -1


class Gathered(NamedTuple):
    """By slot, a column in scratch: in full, or as its rows followed by their chances.

    Two more slots follow the items', in which `product` works.
    """

    own: Array
    """The vector of the branch's own item."""
    starts: Longs
    listed: Ints
    """The number of rows of a listed column, or `_FULL`."""
    scratch: Longs


@helper
def gather(layout: Layout, item: int, partners: Partners, counters: Counters, scratch: Longs) -> Gathered:
    """The columns of `partners`, which may be in any order."""
    size = len(partners.items)
    starts, listed = take(scratch, size + 2, np.int64), take(scratch, size + 2, np.int32)
    fill(listed, _FULL)
    if layout.matrix.width:
        slots, mask = take(scratch, size, np.int32), column(layout.matrix, item - layout.first)
        for slot in range(size):
            slots[slot] = partners.items[slot] - layout.first
        rows, start = possible_rows(mask), scratch[TOP]
        own, packed = repack(mask, rows, layout.matrix, slots, scratch)
        for slot in range(size):
            starts[slot] = start + slot * packed.width
    else:
        own = _gather_from_rows(layout, item, partners, counters, starts, listed, scratch)[0]
    starts[size], starts[size + 1] = claim(scratch, 8 * len(own)), claim(scratch, 8 * len(own))
    return Gathered(own, starts, listed, scratch)


@helper
def gather_named(
    layout: Layout, item: int, named: Ints, slots: Ints, counters: Counters, scratch: Longs
) -> Gathered:
    """The columns of some ranks, whose `slots` give their positions in `named`."""
    occurrences = take(scratch, len(named), np.int32)
    fill(occurrences, 2**31 - 1)
    if layout.matrix.width == 0:
        rows = layout.starts[item - layout.first + 1] - layout.starts[item - layout.first]
        if len(named) * width_of(rows, layout.chances) > 8 * rows + 4096:  # too many to hold in full
            met = pair_counts(layout, item, counters, POSSIBLE, scratch)
            fill(occurrences, 0)
            for at in range(len(met.items)):
                if slots[met.items[at]] >= 0:
                    occurrences[slots[met.items[at]]] = met.occurrences[at]
    return gather(layout, item, Partners(named, counters.counts, occurrences), counters, scratch)


@inline
def name(item: int, named: Ints, size: int, slots: Ints) -> int:
    """Give a rank the next slot, unless it has one. Returns how many are named."""
    if slots[item] >= 0:
        return size
    named[size], slots[item] = item, size
    return size + 1


@inline
def forget(named: Ints, slots: Ints) -> None:
    for at in range(len(named)):
        slots[named[at]] = -1


@helper
def _gather_from_rows(
    layout: Layout,
    item: int,
    partners: Partners,
    counters: Counters,
    starts: Longs,
    listed: Ints,
    scratch: Longs,
) -> tuple[Array]:
    branch = open_branch(layout, item, scratch)
    own = take(scratch, width_of(rows_in(branch), branch.chances), branch.chances)
    own_column(branch, own)
    cells, rows = view(scratch, 0, len(scratch), own), view(scratch, 0, 2 * len(scratch), np.uint32)
    written = take(scratch, len(starts), np.int64)
    for slot in range(len(partners.items)):
        counters.slots[partners.items[slot]], written[slot] = slot, 0
        occurrences = signed(partners.occurrences[slot])
        if 3 * occurrences >= len(own):
            starts[slot] = claim(scratch, 8 * len(own))
            zero(view(scratch, starts[slot], len(own), own))
        else:
            starts[slot] = claim(scratch, 4 + occurrences * (4 if is_bitmap(own) else 12))
            listed[slot] = occurrences
    for row in range(rows_in(branch)):
        for entry in range(*entries_of(branch, row)):
            slot = counters.slots[branch.items[entry]]
            if slot < 0:
                continue
            if listed[slot] == _FULL:
                put(cells, starts[slot], row, branch.chances, entry)
            else:
                rows[2 * starts[slot] + written[slot]] = row
                if not is_bitmap(own):
                    cells[starts[slot] + (listed[slot] + 1) // 2 + written[slot]] = branch.chances[entry]
                written[slot] += 1
    for slot in range(len(partners.items)):
        counters.slots[partners.items[slot]] = -1
    return (own,)


@inline
def _listing(gathered: Gathered, slot: int) -> tuple[Array, Array]:
    start, size = gathered.starts[slot], signed(gathered.listed[slot])
    chances = view(gathered.scratch, start + (size + 1) // 2, size, gathered.own)
    return view(gathered.scratch, start, size, np.uint32), chances


@helper
def overlap(vector: Array, gathered: Gathered, slot: int) -> float:
    """The count of a vector and a column together."""
    if gathered.listed[slot] == _FULL:
        cells = view(gathered.scratch, gathered.starts[slot], len(vector), vector)
        count = other = nothing(vector)
        for at in range(0, len(vector), LANES):
            count, other = other, count + mass(both(load(vector, at), load(cells, at)))
        return total(count + other)
    rows, chances = _listing(gathered, slot)
    held, even, odd = 0, 0.0, 0.0
    for at in range(len(rows)):
        if is_bitmap(vector):
            held += signed(
                np.uint64(vector[rows[at] >> np.uint32(6)]) >> np.uint64(rows[at] & np.uint32(63))
                & np.uint64(1)
            )
        else:
            even, odd = odd, even + vector[rows[at]] * chances[at]
    return held + even + odd


@helper
def keep(vector: Array, gathered: Gathered, slot: int, out: Array) -> None:
    """Write the vector of both to `out`, which is another array."""
    if gathered.listed[slot] == _FULL:
        intersect(vector, view(gathered.scratch, gathered.starts[slot], len(vector), vector), out)
        return
    zero(out)
    rows, chances = _listing(gathered, slot)
    for at in range(len(rows)):
        row = signed(rows[at])
        if is_bitmap(vector):
            out[row >> 6] = np.uint64(out[row >> 6]) | np.uint64(vector[row >> 6]) & _bit(row)
        else:
            out[row] = vector[row] * chances[at]


@helper
def drop(vector: Array, gathered: Gathered, slot: int, out: Array) -> None:
    """Write the vector of `vector` without the column to `out`, which may be the same array."""
    if gathered.listed[slot] == _FULL:
        cells = view(gathered.scratch, gathered.starts[slot], len(vector), vector)
        for at in range(0, len(vector), LANES):
            store(out, at, without(load(vector, at), load(cells, at)))
        return
    copy(vector, out)
    rows, chances = _listing(gathered, slot)
    for at in range(len(rows)):
        row = signed(rows[at])
        if is_bitmap(vector):
            out[row >> 6] = np.uint64(out[row >> 6]) & ~_bit(row)
        else:
            out[row] *= 1.0 - chances[at]


@inline
def copy(vector: Array, out: Array) -> None:
    for at in range(0, len(vector), LANES):
        store(out, at, load(vector, at))


@inline
def _bit(row: int) -> np.uint64:
    return np.uint64(1) << np.uint64(row & 63)


@helper
def product(gathered: Gathered, slots: Ints) -> int:
    """The slot of an itemset's column. For several items it lasts until the next call."""
    if len(slots) == 1:
        return signed(slots[0])
    spare, width = len(gathered.starts) - 2, len(gathered.own)
    fill_rows(
        view(gathered.scratch, gathered.starts[spare], width, gathered.own),
        64 * width if is_bitmap(gathered.own) else width,
    )
    for at in range(len(slots)):
        before = view(gathered.scratch, gathered.starts[spare + at % 2], width, gathered.own)
        keep(
            before,
            gathered,
            slots[at],
            view(gathered.scratch, gathered.starts[spare + 1 - at % 2], width, before),
        )
    return spare + len(slots) % 2
