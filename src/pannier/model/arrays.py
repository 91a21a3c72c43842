"""The array types that all layers share, and what can be done to rows."""

from collections.abc import Sequence
from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Ints = NDArray[np.int32]
Longs = NDArray[np.int64]
Reals = NDArray[np.float64]
Bytes = NDArray[np.int8]
Flags = NDArray[np.bool_]
Indices = NDArray[np.uint32]


class OneOf:
    """In an annotation: the types of cell that a kernel is compiled for. It takes one throughout a call."""

    def __init__(self, *types: type[np.generic]) -> None:
        self.types = types


BY_KIND = OneOf(np.uint64, np.float64)
Chances = Annotated[Array, BY_KIND]
"""Bits for certain data, and probabilities for uncertain."""
RealTable = Annotated[Reals, 2]
"""A number in an annotation gives the dimensions."""

POSSIBLE = 5e-324
"""The floor that lets through every count but 0."""

SIGNIFICANT_DIGITS = 13
TINY_EXPONENT = 64
"""A float whose exponent's bits are below this is too near 0 to be rounded."""


CERTAIN = np.empty(0, np.uint64)
"""The `chances` of certain data. Its type tells a kernel to work on bitmaps."""


class Rows(NamedTuple):
    """Transactions as compressed sparse rows: row t holds `items[offsets[t]:offsets[t + 1]]`.

    `chances` is float64 beside `items`, or `CERTAIN`. In a `Transactions`, and so in every kernel, a row's
    items are distinct int32 ranks in ascending order, no chance is 0, and the arrays are contiguous and
    writable. While data is being read, items are any codes in any order.
    """

    offsets: Longs
    items: Annotated[Array, OneOf(np.int32)]
    chances: Chances = CERTAIN

    @property
    def height(self) -> int:
        """The number of rows."""
        return len(self.offsets) - 1

    @property
    def is_uncertain(self) -> bool:
        return self.chances.dtype.kind == "f"

    def sizes(self) -> Longs:
        return np.diff(self.offsets)

    def owners(self) -> Ints:
        """The row of each entry."""
        return np.repeat(np.arange(self.height, dtype=np.int32), self.sizes())

    def slice(self, start: int, stop: int) -> Rows:
        """A run of rows. It shares the entries of the whole, so its offsets need not start at 0."""
        return self._replace(offsets=self.offsets[start : stop + 1])

    def take(self, numbers: Array) -> Rows:
        """These rows, in this order."""
        sizes = self.offsets[numbers + 1] - self.offsets[numbers]
        return self.with_entries(offsets_of(sizes), runs(self.offsets[numbers], sizes))

    def keeping(self, kept: Array) -> Rows:
        """The same rows with only the entries marked in `kept`."""
        if kept.all():
            return self
        before = np.zeros(len(kept) + 1, np.uint32)
        np.cumsum(kept, out=before[1:])
        return self.with_entries(before[self.offsets].astype(np.int64), kept)

    def possible(self) -> Rows:
        """Without the entries of chance 0."""
        return self.keeping(self.chances > 0) if self.is_uncertain else self

    def certain(self) -> Rows:
        """With every entry present."""
        return Rows(self.offsets, self.items)

    def uncertain(self) -> Rows:
        """With a chance beside every entry, if only 1."""
        return self if self.is_uncertain else self._replace(chances=np.ones(len(self.items)))

    def with_entries(self, offsets: Longs, picked: Array) -> Rows:
        """New rows of some of the entries, picked by position or by a mask."""
        return Rows(offsets, self.items[picked], self.chances[picked] if self.is_uncertain else CERTAIN)

    @staticmethod
    def concat(parts: Sequence[Rows]) -> Rows:
        """The rows of each part in turn. No part may be a slice."""
        if len(parts) == 1:
            return parts[0]
        if any(part.is_uncertain for part in parts):
            parts = [part.uncertain() for part in parts]
        sizes, items, chances = zip(
            *((part.sizes(), part.items, part.chances) for part in parts), strict=True
        )
        return Rows(offsets_of(np.concatenate(sizes)), np.concatenate(items), np.concatenate(chances))


def offsets_of(sizes: Array) -> Longs:
    """Where each of a run of lists starts, and where the last one ends."""
    offsets = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=offsets[1:])
    return offsets


def runs(starts: Array, sizes: Array) -> Longs:
    """The numbers from each start, so many of them, end to end."""
    offsets = offsets_of(sizes)
    numbers: Longs = np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], sizes)
    return numbers


def tidy(values: Array) -> Reals:
    """Round away the noise of summation, so that equal sums tie whatever the order of their terms."""
    exponents = (np.ascontiguousarray(values, np.float64).view(np.int64) >> 52) & 0x7FF
    return np.where(exponents < TINY_EXPONENT, values, round_by_exponent(values, exponents))


def round_by_exponent(values: Any, exponents: Any) -> Any:
    """What `tidy` does, to arrays or in a kernel to one number, given the exponent's bits."""
    scale = _SCALES[2 * exponents + (np.abs(values) >= _NEXT_DECADE[exponents])]
    return np.rint(values * scale) / scale


# By a float's binary exponent, whose range spans two decades at most. This is quicker than a logarithm.
_DECADES = np.clip(np.floor((np.arange(2048) - 1023) * np.log10(2)), -295, SIGNIFICANT_DIGITS - 2).astype(int)
_POWERS_OF_TEN = np.array([float(10**power) for power in range(308)])
_NEXT_DECADE = 10.0 ** (_DECADES + 1)
_SCALES = _POWERS_OF_TEN[SIGNIFICANT_DIGITS - _DECADES[:, None] - [1, 2]].ravel()
