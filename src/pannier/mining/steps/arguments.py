"""What the miners share on the way from arguments to kernels, and from counts to columns."""

from collections.abc import Iterable

import numpy as np

from pannier.kernels.itemsets.probabilistic import Frequentness
from pannier.kernels.rules.association import LEFT, RIGHT
from pannier.kernels.runtime.lists import copy_lists, find_lists, repeat_cells
from pannier.model.arrays import Array, Ints, Longs, Reals, offsets_of
from pannier.model.catalog import Catalog, Item
from pannier.model.thresholds import POSSIBLE, Minimum, at_least

Items = Item | Iterable[Item]


def frequentness_of(catalog: Catalog, needed: int, probability: float | None) -> Frequentness | None:
    """What a kernel needs for `min_probability`. On certain data the count alone decides."""
    if probability is None or not catalog.is_uncertain:
        return None
    return Frequentness(needed, 1.0 if probability == 1 else max(at_least(probability), POSSIBLE))


def frequentness_asked(catalog: Catalog, least: Minimum) -> Frequentness | None:
    return frequentness_of(catalog, least.needed, least.probability)


def as_counts(catalog: Catalog, counts: Reals) -> Array:
    """Integers on certain data."""
    return np.ascontiguousarray(counts, np.float64 if catalog.is_uncertain else np.int64)


def sides_allowed(catalog: Catalog, antecedent: Items | None, consequent: Items | None) -> Array:
    """By rank: on which sides of a rule an item may stand."""
    sides = np.zeros(len(catalog), np.int8)
    for side, items, argument in ((LEFT, antecedent, "antecedent"), (RIGHT, consequent, "consequent")):
        sides[slice(None) if items is None else catalog.ranks_of(items, argument)] |= side
    return sides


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


def repeated(figure: Array, times: Longs, total: int) -> Array:
    """Each figure so many times."""
    out = np.empty(total + 1, np.int64)
    repeat_cells(np.ascontiguousarray(figure).view(np.int64), times, out)
    return out[:total].view(figure.dtype)
