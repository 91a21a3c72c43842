"""Certain transactions, sorted by stratum and size and cut into bands."""

from dataclasses import dataclass

import numpy as np

from pannier.kernels.chance.bands import BY_SIZE, MATCHED
from pannier.kernels.chance.bitmaps import tally_bands
from pannier.model.arrays import Array, Ints, Longs, Rows, offsets_of
from pannier.model.memory import require_memory
from pannier.model.mentions import option
from pannier.model.sorting import stable_order

WORLDS = 5
"""How many possible worlds stand for uncertain data. The number is odd, so that one is the median."""
FEWER_BANDS = f"Raise the threshold, use fewer {option('strata')}"
# By kind of chance: the largest ratio of the sizes in a band, and the fewest transactions.
_NARROW = {MATCHED: (1.3, 40), BY_SIZE: (1.03, 1)}


@dataclass(frozen=True)
class World:
    """A *shelf* stands for one size in one stratum. A stratum has one for every size up to its largest."""

    transactions: Longs
    """By shelf."""
    sizes: Longs
    """By shelf."""
    spans: Longs
    """By band: its first shelf, the next band's, and the next stratum's."""
    counts: Ints
    """By band and rank."""
    rows: Rows | None = None
    order: Longs | None = None
    """The rows, sorted."""


def drawn(rows: Rows, seed: int) -> Rows:
    """One possible world. Certain rows are their own."""
    if not rows.is_uncertain:
        return rows
    return rows.certain().keeping(
        np.random.default_rng(seed).random(len(rows.chances), np.float32) < rows.chances
    )


def sorted_world(rows: Rows, items: int, strata: Ints | None, kind: int) -> World:
    sizes = rows.sizes()
    strata = np.zeros(len(sizes), np.int32) if strata is None else strata
    largest = np.zeros(strata.max(initial=0) + 1, np.int64)
    np.maximum.at(largest, strata, sizes)
    starts = offsets_of(largest + 1)
    shelves = starts[strata] + sizes
    transactions, order = np.bincount(shelves, minlength=starts[-1]), stable_order(shelves)
    spans = np.array(
        [
            (start + low, start + high, stop)
            for start, stop in zip(starts[:-1].tolist(), starts[1:].tolist(), strict=True)
            for low, high in _cut(transactions[start:stop], kind)
        ]
    )
    require_memory(4 * len(spans) * items, "counting each item in each band", FEWER_BANDS)
    counts = np.zeros((len(spans), items), np.int32)
    tally_bands(rows, order, offsets_of(transactions)[np.append(spans[:, 0], starts[-1])], counts)
    by_shelf = np.arange(starts[-1]) - np.repeat(starts[:-1], largest + 1)
    return World(transactions, by_shelf, spans, counts, rows, order)


def world_of_margins(histogram: Longs, counts: Array) -> World:
    """One band, of which only the number of transactions of each size and the items' counts are known."""
    spans = np.array([[0, len(histogram), len(histogram)]])
    return World(histogram, np.arange(len(histogram)), spans, counts.astype(np.int32)[None])


def _cut(histogram: Longs, kind: int) -> list[tuple[int, int]]:
    """A stratum's bands as ranges of sizes. Narrow ones start with one for the sizes below all others."""
    lows = [0]
    if kind in _NARROW:
        (ratio, fewest), held, left = _NARROW[kind], 0, int(histogram[1:].sum())
        for size in (np.flatnonzero(histogram[1:]) + 1).tolist():
            if len(lows) == 1 or (size > lows[-1] * ratio and min(held, left) >= fewest):
                lows, held = [*lows, size], 0
            held, left = held + int(histogram[size]), left - int(histogram[size])
    return list(zip(lows, [*lows[1:], len(histogram)], strict=True))
