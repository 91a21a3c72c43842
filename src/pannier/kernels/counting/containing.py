"""Selecting the rows that hold some given items."""

from pannier.kernels.runtime.jit import kernel
from pannier.kernels.runtime.simd import is_bitmap, unsigned
from pannier.model.arrays import Ints, Rows


@kernel
def fold_rows(rows: Rows, required: Ints, first: int, last: int, out: Rows) -> int:
    """Copy the rows that hold all of `required`, from rank `first` on, and say how many there are.

    Those entries become one of rank `last`, and the ranks after them move down to make room for it.
    """
    kept = out.offsets[0] = 0
    for row in range(len(rows.offsets) - 1):
        found, chance, written = 0, 1.0, out.offsets[kept]
        for entry in range(rows.offsets[row], rows.offsets[row + 1]):
            item = rows.items[unsigned(entry)]
            if found < len(required) and item >= required[unsigned(found)]:
                if item > required[unsigned(found)]:
                    break
                found += 1
                if not is_bitmap(rows.chances):
                    chance *= rows.chances[unsigned(entry)]
            elif item >= first:
                out.items[unsigned(written)] = item - (found == len(required))
                if not is_bitmap(rows.chances):
                    out.chances[unsigned(written)] = rows.chances[unsigned(entry)]
                written += 1
        if found == len(required):
            out.items[written] = last
            if not is_bitmap(rows.chances):
                out.chances[written] = chance
            kept += 1
            out.offsets[kept] = written + 1
    return kept
