"""The chance that a transaction holds one given itemset."""

from pannier.kernels.jit import inline, kernel
from pannier.kernels.lanes import is_bitmap
from pannier.model.arrays import Ints, Reals, Rows

_WORTH_HALVING = 8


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
