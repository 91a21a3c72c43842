"""Intersecting and counting columns. A column says which transactions hold an item: see `runtime.simd`."""

from typing import NamedTuple

import numpy as np

from pannier.kernels.runtime import intrinsics
from pannier.kernels.runtime.jit import compiled_as, helper, inline
from pannier.kernels.runtime.scratch import fill, take
from pannier.kernels.runtime.simd import (
    LANES,
    add_totals,
    both,
    is_bitmap,
    load,
    mass,
    nothing,
    splat,
    store,
    total,
    unsigned,
    without,
)
from pannier.model.arrays import Array, Chances, Ints, Longs, Reals


class Matrix(NamedTuple):
    """Columns of one width, end to end. A column's number is its *slot*."""

    cells: Chances
    width: int


class Overlaps(NamedTuple):
    """Slots, with the count of each together with a mask, and the variance of that count."""

    slots: Ints
    counts: Reals
    variances: Reals


AS_IT_IS = -1
"""In place of a slot: the mask needs no column added."""


@compiled_as(intrinsics.column)
def column(matrix: Matrix, slot: int) -> Array:
    return matrix.cells[slot * matrix.width : (slot + 1) * matrix.width]


@inline
def put(cells: Array, start: int, row: int, chances: Array, entry: int) -> None:
    """Note in the column at `start` that a row holds the item of `entry`."""
    if is_bitmap(cells):
        at = np.uint64(start + (row >> 6))
        cells[at] = np.uint64(cells[at]) | np.uint64(1) << np.uint64(row & 63)
    else:
        cells[unsigned(start + row)] = chances[entry]


@helper
def zero(cells: Array) -> None:
    for at in range(0, len(cells), LANES):
        store(cells, at, nothing(cells))


@helper
def fill_rows(cells: Array, rows: int) -> None:
    """Write the column of something that the first `rows` rows surely hold."""
    zero(cells)
    if is_bitmap(cells):
        fill(cells[: rows >> 6], ~np.uint64(0))
        if rows & 63:
            cells[rows >> 6] = (np.uint64(1) << np.uint64(rows & 63)) - np.uint64(1)
    else:
        fill(cells[:rows], np.uint64(1))


@helper
def measure(cells: Array) -> tuple[float, float]:
    """The mean and the variance of a column's count."""
    count = variance = nothing(cells)
    for at in range(0, len(cells), LANES):
        held = load(cells, at)
        count, variance = count + mass(held), variance + without(held, held)
    return total(count), total(variance)


@inline
def intersect(left: Array, right: Array, out: Array) -> float:
    """Write the column of both, and return its count."""
    count = nothing(left)
    for at in range(0, len(left), LANES):
        held = both(load(left, at), load(right, at))
        store(out, at, held)
        count = count + mass(held)
    return total(count)


@inline
def covers(cells: Array, mask: Array) -> bool:
    """Whether `cells` is certain wherever `mask` is possible."""
    for at in range(0, len(mask), LANES):
        if total(mass(without(load(mask, at), load(cells, at)))) > 0:
            return False
    return True


@inline
def new_overlaps(size: int, scratch: Longs) -> Overlaps:
    room = size + LANES  # columns are counted several at a time
    return Overlaps(
        take(scratch, room, np.int32), take(scratch, room, np.float64), take(scratch, room, np.float64)
    )


@helper
def overlaps(
    source: Array,
    own: int,
    count: float,
    matrix: Matrix,
    slots: Ints,
    floor: float,
    mask: Array,
    found: Overlaps,
) -> int:
    """Find the `slots`, other than `own`, that reach `floor` together with a mask of this `count`.

    The mask is `source` together with the column `own`. It is written to `mask` stretch by stretch, and is
    whole if any slot is left. A slot drops out as soon as the rest of the mask could not save it.
    """
    size = 0
    for at in range(len(slots)):
        found.slots[unsigned(size)] = slots[at]
        size += slots[at] != own
    for at in range(0, size, LANES):
        store(found.counts, at, splat(0.0))
        store(found.variances, at, splat(0.0))
    start, stretch, rest = 0, min(max(matrix.width >> 6 << 3, 128), 1024), count * (1 + 1e-9)
    while size and start < matrix.width:
        stop = start + stretch if start + 1.5 * stretch < matrix.width else matrix.width
        passed = nothing(mask)
        for at in range(start, stop, LANES):
            held = load(source, at)
            if own != AS_IT_IS:
                held = both(held, load(matrix.cells, own * matrix.width + at))
                store(mask, at, held)
            passed = passed + mass(held)
        rest = rest - total(passed) if stop < matrix.width else 0.0
        fours = size if stop - start < 64 else size & -4
        for at in range(0, fours, 4):
            _add_four(mask, matrix, start, stop, found, at, size - 1)
        for at in range(fours, size):
            _add_one(mask, column(matrix, found.slots[at]), start, stop, found, at)
        kept = 0
        for at in range(size):
            to, joint = unsigned(kept), found.counts[at]
            found.slots[to], found.counts[to] = found.slots[at], joint
            if not is_bitmap(mask):
                found.variances[to] = found.variances[at]
            kept += joint + rest >= floor
        size, start = kept, stop
    return size


@inline
def _add_one(mask: Array, cells: Array, start: int, stop: int, found: Overlaps, at: int) -> None:
    """The sums take turns, so that none waits for itself."""
    count = square = other_square = third_square = nothing(mask)
    for cell in range(start, stop, LANES):
        held = both(load(mask, cell), load(cells, cell))
        count = count + mass(held)
        square, other_square, third_square = other_square, third_square, square + held * held
    found.counts[at] += total(count)
    if not is_bitmap(mask):
        found.variances[at] += total(count - (square + other_square + third_square))


@inline
def _add_four(
    mask: Array, matrix: Matrix, start: int, stop: int, found: Overlaps, at: int, last: int
) -> None:
    """Four columns share each pass over the mask, since memory is what holds this up."""
    cells, width = matrix
    slots, counts, variances = found
    start0, start1 = slots[unsigned(at)] * width, slots[unsigned(min(at + 1, last))] * width
    start2, start3 = slots[unsigned(min(at + 2, last))] * width, slots[unsigned(min(at + 3, last))] * width
    count0 = count1 = count2 = count3 = square0 = square1 = square2 = square3 = nothing(mask)
    for cell in range(start, stop, LANES):
        held = load(mask, cell)
        held0, held1 = both(held, load(cells, start0 + cell)), both(held, load(cells, start1 + cell))
        held2, held3 = both(held, load(cells, start2 + cell)), both(held, load(cells, start3 + cell))
        count0, count1 = count0 + mass(held0), count1 + mass(held1)
        count2, count3 = count2 + mass(held2), count3 + mass(held3)
        if not is_bitmap(mask):
            square0, square1 = square0 + held0 * held0, square1 + held1 * held1
            square2, square3 = square2 + held2 * held2, square3 + held3 * held3
    add_totals(counts, at, (count0, count1, count2, count3))
    if not is_bitmap(mask):
        add_totals(variances, at, (count0 - square0, count1 - square1, count2 - square2, count3 - square3))
