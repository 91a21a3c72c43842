"""Sorting inside kernels, and sharing records out so that threads can sort them."""

import numpy as np

from pannier.kernels.jit import helper, kernel
from pannier.model.arrays import Array, Ints, Longs, Reals


@helper
def sort(values: Ints) -> None:
    """Shell's sort, which needs no memory and compiles in a moment."""
    gap = len(values)
    while gap > 1:
        gap = max(1, gap * 5 // 16)
        for at in range(gap, len(values)):
            value, hole = values[at], at
            while hole >= gap and values[np.uint64(hole - gap)] > value:
                values[np.uint64(hole)] = values[np.uint64(hole - gap)]
                hole -= gap
            values[np.uint64(hole)] = value


@kernel
def find_buckets(keys: Reals, dividers: Reals, buckets: Array, sizes: Longs) -> None:
    """For each key, how many of the 2ⁿ - 1 descending `dividers` lie above it; and how often each answer is."""
    for at in range(len(keys)):
        bucket, step = 0, (len(dividers) + 1) >> 1
        while step:
            bucket += step * (dividers[np.uint64(bucket + step - 1)] > keys[at])
            step >>= 1
        buckets[at] = bucket
        sizes[np.uint64(bucket)] += 1


@kernel
def move_to_buckets(records: Reals, buckets: Array, cursors: Longs, out: Reals) -> None:
    """Copy each record to the next free row of its bucket."""
    for at in range(len(records)):
        to = np.uint64(cursors[buckets[at]])
        cursors[buckets[at]] += 1
        for figure in range(records.shape[1]):
            out[to, figure] = records[at, figure]
