"""The array types that all layers share."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Ints = NDArray[np.int32]
Longs = NDArray[np.int64]
Reals = NDArray[np.float64]

SIGNIFICANT_DIGITS = 13


class Rows(NamedTuple):
    """Transactions as compressed sparse rows. The arrays are contiguous and flagged writable.

    Row t holds `items[offsets[t]:offsets[t + 1]]`: distinct ranks, ascending, so rare items come first.
    `chances` is float64 in (0, 1] beside `items`. On certain data it is `CERTAIN`, whose type tells a
    kernel to work on bitmaps.
    """

    offsets: Longs
    items: Ints
    chances: Array


CERTAIN = np.empty(0, np.uint64)


def offsets_of(sizes: Array) -> Longs:
    """Where each of a run of lists starts, and where the last one ends."""
    offsets = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=offsets[1:])
    return offsets


def tidy(values: Array) -> Reals:
    """Round away the noise of summation, so that equal sums tie whatever the order of their terms."""
    exponents = (np.ascontiguousarray(values, np.float64).view(np.int64) >> 52) & 0x7FF
    scale = np.where(np.abs(values) < _NEXT_DECADE[exponents], _SCALE[exponents], _NEXT_SCALE[exponents])
    rounded: Reals = np.rint(values * scale) / scale
    return np.where(exponents < 64, values, rounded)


# By a float's binary exponent, whose range spans two decades at most. This is quicker than a logarithm.
_DECADES = np.clip(np.floor((np.arange(2048) - 1023) * np.log10(2)), -295, SIGNIFICANT_DIGITS - 2).astype(int)
_POWERS_OF_TEN = np.array([float(10**power) for power in range(308)])
_NEXT_DECADE = 10.0 ** (_DECADES + 1)
_SCALE, _NEXT_SCALE = (_POWERS_OF_TEN[SIGNIFICANT_DIGITS - less - _DECADES] for less in (1, 2))
