"""Sorting inside kernels, and sharing records out so that threads can sort them."""

import numpy as np

from pannier.kernels.jit import helper, inline, kernel
from pannier.model.arrays import Array, Ints, Longs, Reals


@helper
def sort(values: Ints) -> None:
    _shell_sort(values, None)


@helper
def order_by_falling(keys: Reals, order: Ints) -> None:
    """Write the positions of `keys` from the highest key to the lowest. Equal keys keep their order."""
    for at in range(len(order)):
        order[at] = at
    _shell_sort(order, keys)


@inline
def _shell_sort(values: Ints, keys: Reals | None) -> None:
    """It needs no memory and compiles in a moment."""
    gap = len(values)
    while gap > 1:
        gap = max(1, gap * 5 // 16)
        for at in range(gap, len(values)):
            value, hole = values[at], at
            while hole >= gap and _goes_before(value, values[np.uint64(hole - gap)], keys):
                values[np.uint64(hole)] = values[np.uint64(hole - gap)]
                hole -= gap
            values[np.uint64(hole)] = value


@inline
def _goes_before(value: int, other: int, keys: Reals | None) -> bool:
    if keys is None:
        return value < other
    return bool(keys[value] > keys[other] or (keys[value] == keys[other] and value < other))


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
