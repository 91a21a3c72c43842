"""Sorting inside kernels, and sharing records out so that threads can sort them."""

from pannier.kernels.runtime.jit import helper, inline, kernel
from pannier.kernels.runtime.simd import count_below, unsigned
from pannier.model.arrays import Indices, Ints, Longs, Reals, RealTable

SPARE = 16
"""The cells that `sort_into` needs after the values."""
_MOST_COUNTED = 2048
_NOISE = 1e-12  # of a key


@helper
def sort_into(values: Ints, size: int, out: Ints) -> None:
    """Write the first `size` values, which are distinct, in ascending order.

    Few values are placed by counting the smaller ones, which has no branch to mispredict.
    """
    if size > _MOST_COUNTED:
        for at in range(size):
            out[at] = values[at]
        _shell_sort(out[:size], None)
        return
    for at in range(SPARE):
        values[unsigned(size + at)] = 2**31 - 1
    for at in range(size):
        smaller = 0
        for start in range(0, size, 16):
            smaller += count_below(values, start, values[at])
        out[unsigned(smaller)] = values[at]


@helper
def order_by_falling(keys: Reals, order: Ints) -> None:
    """Write the positions of `keys` from the highest key to the lowest. Equal keys keep their order.

    So do those that differ by the noise of summation alone, as the same sum does on another machine.
    """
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
            while hole >= gap and _goes_before(value, values[unsigned(hole - gap)], keys):
                values[unsigned(hole)] = values[unsigned(hole - gap)]
                hole -= gap
            values[unsigned(hole)] = value


@inline
def _goes_before(value: int, other: int, keys: Reals | None) -> bool:
    if keys is None:
        return value < other
    lead = keys[value] - keys[other]
    return bool(value < other if abs(lead) <= _NOISE * keys[value] else lead > 0)


@kernel
def find_buckets(keys: Ints, dividers: Ints, buckets: Indices, sizes: Longs) -> None:
    """Write for each key how many `dividers`, which come in sixteens, lie below it, and tally the answers."""
    for at in range(len(keys)):
        above = 0
        for start in range(0, len(dividers), 16):
            above += count_below(dividers, start, keys[at])
        buckets[at] = above
        sizes[unsigned(above)] += 1


@kernel
def move_to_buckets(records: RealTable, buckets: Indices, cursors: Longs, out: RealTable) -> None:
    """Copy each record to the next free row of its bucket."""
    for at in range(len(records)):
        to = unsigned(cursors[buckets[at]])
        cursors[buckets[at]] += 1
        for field in range(records.shape[1]):
            out[to, field] = records[at, field]
