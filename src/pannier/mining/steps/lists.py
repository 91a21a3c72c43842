"""Putting the item lists of a search in the order of its result."""

import numpy as np

from pannier.kernels.runtime.lists import copy_lists, find_lists, repeat_cells
from pannier.model.arrays import Array, Ints, Longs, offsets_of


def gather_lists(source: Array, starts: Array, sizes: Array) -> tuple[Longs, Array]:
    """The lists of `sizes` that start at `starts` in `source`, end to end, after their offsets."""
    return _copied(source, np.ascontiguousarray(starts, np.int64), offsets_of(sizes))


def pick_lists(source: Array, bounds: Longs, numbers: Longs) -> tuple[Longs, Array]:
    """The same for some of the lists between `bounds`, by their numbers."""
    starts, offsets = np.empty(len(numbers), np.int64), np.empty(len(numbers) + 1, np.int64)
    find_lists(bounds, np.ascontiguousarray(numbers), starts, offsets)
    return _copied(source, starts, offsets)


def _copied(source: Array, starts: Longs, offsets: Longs) -> tuple[Longs, Array]:
    values = np.empty(offsets[-1], np.int32)
    copy_lists(source.view(np.int32), starts, offsets, values)
    return offsets, values.view(source.dtype)


def sorted_within(places: Ints, sizes: Longs) -> tuple[Longs, Array]:
    """Runs of places, each sorted, as uint32 after their offsets."""
    keys = np.sort(np.repeat(np.arange(len(sizes)), sizes) << 32 | places) if (sizes > 1).any() else places
    return offsets_of(sizes), keys.astype(np.uint32)


def repeated(value: Array, times: Longs, total: int) -> Array:
    """Each value so many times."""
    out = np.empty(total + 1, np.int64)
    repeat_cells(np.ascontiguousarray(value).view(np.int64), times, out)
    return out[:total].view(value.dtype)
