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
    with np.errstate(divide="ignore"):
        exponent = np.floor(np.log10(np.abs(values)))
    scale = _POWERS_OF_TEN[np.clip(SIGNIFICANT_DIGITS - 1 - exponent, 0, 300).astype(np.intp)]
    rounded: Reals = np.rint(values * scale) / scale
    return np.where(exponent < -280, values, rounded)


_POWERS_OF_TEN = np.array([float(10**power) for power in range(301)])
