"""The chance that a transaction holds one given itemset."""

import numpy as np

from pannier.kernels.runtime.jit import inline, kernel
from pannier.kernels.runtime.simd import is_bitmap, padded, splat, store
from pannier.kernels.stats.poisson_binomial import moments
from pannier.model.arrays import Ints, Reals, Rows

_WORTH_HALVING = 8
_SHORT_ROW = 8


@inline
def chance_in_row(rows: Rows, row: int, ranks: Ints) -> float:
    """The product of the chances of `ranks`, which ascend, in one row: 0 if any is missing, 1 for none."""
    at, stop = rows.offsets[row], rows.offsets[row + 1]
    chance = 1.0
    for wanted in range(len(ranks)):
        at = _seek(rows.items, at, stop, ranks[wanted])
        if at == stop or rows.items[at] != ranks[wanted]:
            return 0.0
        if not is_bitmap(rows.chances):
            chance *= rows.chances[at]
        at += 1
    return chance


@inline
def _seek(items: Ints, start: int, stop: int, rank: int) -> int:
    """The first position from `start` whose item is not below `rank`, or else `stop`."""
    while stop - start > _WORTH_HALVING:
        middle = (start + stop) >> 1
        start, stop = (middle + 1, stop) if items[middle] < rank else (start, middle)
    while start < stop and items[start] < rank:
        start += 1
    return start


@kernel
def fill_chances(rows: Rows, ranks: Ints, chances: Reals) -> None:
    """Set `chances` to the itemset's chance in each row."""
    for row in range(len(rows.offsets) - 1):
        chances[row] = chance_in_row(rows, row, ranks)


@kernel
def gather_doubtful(rows: Rows, ranks: Ints, doubtful: Reals) -> tuple[int, int, float, float]:
    """Set `doubtful`, which has a lane more cells than there are rows, to a column of the chances that are
    neither 0 nor 1. Return the numbers of sure and of doubtful rows, and the moments of the column."""
    transactions = len(rows.offsets) - 1
    start, stop = rows.offsets[0], rows.offsets[transactions]
    possible = kept = 0
    if len(ranks) == 1 and not is_bitmap(rows.chances) and stop - start <= _SHORT_ROW * transactions:
        # One item needs no rows, and a scan without branches beats a search of short ones.
        items, chances, rank = rows.items[start:stop], rows.chances[start:stop], ranks[0]
        for at in range(len(items)):
            doubtful[np.uint64(kept)] = chances[at]
            possible += items[at] == rank
            kept += (items[at] == rank) & (chances[at] < 1)
    else:
        for row in range(transactions):
            doubtful[kept] = chance = chance_in_row(rows, row, ranks)
            possible += chance > 0
            kept += (chance > 0) & (chance < 1)
    store(doubtful, kept, splat(0.0))
    mean, variance = moments(doubtful[: padded(kept)])
    return possible - kept, kept, mean, variance
