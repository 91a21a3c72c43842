"""Sorting by several keys, which NumPy alone does slowly."""

from collections.abc import Sequence

import numpy as np

from pannier.model.arrays import Array, Longs


def descending(keys: Sequence[Array]) -> Longs:
    """The stable order by several keys, each descending.

    NumPy sorts plain integers several times faster than it does anything stable, so each pass sorts as many
    bits of the keys as fit beside a row's position.
    """
    size = len(keys[0])
    position_bits, positions = size.bit_length(), np.arange(size, dtype=np.uint64)
    order: Longs | None = None
    packed, used = positions, position_bits

    def sort_packed() -> Longs:
        moves = (np.sort(packed) & np.uint64((1 << position_bits) - 1)).view(np.int64)
        return moves if order is None else order.take(moves)

    for key in reversed(keys if size else ()):
        digits, bits = _digits(key)
        while bits:
            if used == 64:
                order, packed, used = sort_packed(), positions, position_bits
            packed = packed | (digits if order is None else digits.take(order)) << np.uint64(used)
            taken = min(bits, 64 - used)
            bits, used = bits - taken, used + taken
            if bits:
                digits = digits >> np.uint64(taken)
    return sort_packed()


def _digits(key: Array) -> tuple[Array, int]:
    """Unsigned integers that rise as `key` falls, and how many bits they take."""
    if key.dtype.kind == "f":
        key = as_integers(key)
    digits = (key.max() - key.astype(np.int64, copy=False)).view(np.uint64)
    present = int(np.bitwise_or.reduce(digits))
    unused = max((present & -present).bit_length() - 1, 0)
    return digits >> np.uint64(unused), present.bit_length() - unused


def as_integers(floats: Array) -> Array:
    """Integers of the same width and in the same order."""
    bits: Array = (floats + 0.0).view(f"i{floats.itemsize}")  # the sum turns -0.0 into 0.0
    if bits.min() < 0:
        bits ^= (bits >> 8 * floats.itemsize - 1) & np.iinfo(bits.dtype).max
    return bits
