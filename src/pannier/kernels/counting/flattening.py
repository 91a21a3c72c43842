"""Scattered rows, and their entries laid end to end.

A loop over each short row would mispredict its end, which takes longer than the row itself. So rows are
copied in runs of a fixed length, each over the surplus of the one before, and one long loop does the work.
"""

from typing import NamedTuple

import numpy as np

from pannier.kernels.runtime.jit import helper, inline
from pannier.kernels.runtime.scratch import take
from pannier.kernels.runtime.simd import RUN, copy_run, fill_run, is_bitmap, prefetch, signed, unsigned
from pannier.model.arrays import Array, Indices, Ints, Longs, Reals

_BLOCK = 1024  # entries, which then stay in the nearest cache


class Branch(NamedTuple):
    """Row r is `items[spans[2r]:spans[2r + 1]]`. On uncertain data `weights` is the itemset's column."""

    items: Array
    chances: Array
    spans: Array
    weights: Reals


class Flat(NamedTuple):
    """Room for some rows of a branch. For each entry: its item, its row, and its position in the branch."""

    items: Ints
    rows: Indices
    entries: Indices
    picked: Indices
    block: int
    """No row is added after so many entries."""


@inline
def new_flat(ranks: int, scratch: Longs) -> Flat:
    """A block is long enough that going through all ranks costs little more. One whole row may follow it."""
    block = max(ranks >> 2, _BLOCK)
    room = block + ranks + RUN
    items, rows = take(scratch, room, np.int32), take(scratch, room, np.uint32)
    return Flat(items, rows, take(scratch, room, np.uint32), take(scratch, room, np.uint32), block)


@inline
def rows_in(branch: Branch) -> int:
    return len(branch.spans) >> 1


@inline
def entries_of(branch: Branch, row: int) -> tuple[int, int]:
    """The span of a row. Rows lie far apart, so this also prefetches one that is a few turns away."""
    ahead = unsigned(min(2 * row + 24, len(branch.spans) - 2))
    prefetch(branch.items, branch.spans[ahead])
    prefetch(branch.items, signed(branch.spans[ahead]) + RUN - 1)
    if not is_bitmap(branch.chances):
        prefetch(branch.chances, branch.spans[ahead])
        prefetch(branch.chances, signed(branch.spans[ahead + unsigned(1)]) - 1)
    return unsigned(branch.spans[unsigned(2 * row)]), unsigned(branch.spans[unsigned(2 * row + 1)])


@inline
def flatten(branch: Branch, row: int, flat: Flat, items_only: bool) -> tuple[int, int]:
    """Lay out a block of rows from this one. Return the next row, and the number of entries."""
    size = 0
    while row < rows_in(branch) and size < flat.block:
        span = entries_of(branch, row)
        entry, end = signed(span[0]), signed(span[1])
        to, size = size, size + end - entry
        while True:
            copy_items(branch.items, entry, flat.items, to)
            if not items_only:
                fill_run(flat.rows, to, row, 0)
                fill_run(flat.entries, to, entry, 1)
            entry, to = entry + RUN, to + RUN
            if entry >= end:
                break
        row += 1
    return row, size


@inline
def copy_items(items: Array, entry: int, out: Ints, to: int) -> None:
    """A run from this entry, or what is left of the array."""
    if entry + RUN <= len(items):
        copy_run(items, entry, out, to)
    else:
        _copy_rest(items[entry:], out[to:])


@helper
def _copy_rest(items: Array, out: Ints) -> None:
    at = len(items)
    while at:
        at -= 1
        out[at] = items[at]


@helper
def flatten_some(branch: Branch, row: int, slots: Ints, flat: Flat) -> tuple[int, int]:
    """Like `flatten`, but pick the entries whose item has a slot, and return their number."""
    (row, size), kept = flatten(branch, row, flat, False), 0
    for at in range(size):
        flat.picked[unsigned(kept)] = at
        kept += slots[np.uint32(flat.items[at])] >= 0
    return row, kept
