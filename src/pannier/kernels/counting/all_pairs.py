"""Counting all pairs of some columns at once, by blocks of rows, which reads each from memory only once."""

import numpy as np

from pannier.kernels.counting.columns import Matrix, column, zero
from pannier.kernels.runtime.jit import helper, inline
from pannier.kernels.runtime.scratch import take
from pannier.kernels.runtime.simd import LANES, add_totals, both, load, mass, nothing, padded, store
from pannier.model.arrays import Array, Ints, Longs

_BLOCK = 256


@helper
def count_pairs(mask: Array, matrix: Matrix, slots: Ints, first: int, scratch: Longs) -> Matrix:
    """Column n, from `first` on, has the counts of `mask` and slot n with each slot before that."""
    cells, width = matrix
    counts = Matrix(take(scratch, len(slots) * padded(len(slots)), np.float64), padded(len(slots)))
    weighed = take(scratch, _BLOCK, mask)
    zero(counts.cells)
    for start in range(0, width, _BLOCK):
        size = min(_BLOCK, width - start)
        for own in range(max(first, 1), len(slots)):
            for at in range(0, size, LANES):
                store(weighed, at, both(load(mask, start + at), load(cells, slots[own] * width + start + at)))
            for other in range(0, own, 4):
                start0, start1 = slots[other] * width + start, slots[min(other + 1, own)] * width + start
                start2 = slots[min(other + 2, own)] * width + start
                start3 = slots[min(other + 3, own)] * width + start
                count0 = count1 = count2 = count3 = nothing(mask)
                for at in range(0, size, LANES):
                    held = load(weighed, at)
                    count0 = count0 + mass(both(held, load(cells, start0 + at)))
                    count1 = count1 + mass(both(held, load(cells, start1 + at)))
                    count2 = count2 + mass(both(held, load(cells, start2 + at)))
                    count3 = count3 + mass(both(held, load(cells, start3 + at)))
                add_totals(column(counts, own), other, (count0, count1, count2, count3))
    return counts


@inline
def reaching(counts: Matrix, own: int, slots: Ints, looks_back: bool, floor: float, out: Ints) -> int:
    """Write the later slots, or all others, that reach `floor` with the one at `own`. Return how many."""
    size = 0
    for other in range(0 if looks_back else own + 1, len(slots)):
        out[size] = slots[other]
        size += other != own and column(counts, max(own, other))[min(own, other)] >= floor
    return size
