"""Rewriting rows when items are dropped, merged or ranked anew."""

import numpy as np

from pannier.kernels.counting.flattening import copy_items
from pannier.kernels.runtime.jit import inline, kernel
from pannier.kernels.runtime.simd import RUN, is_bitmap, signed, unsigned
from pannier.model.arrays import Array, Chances, Ints, Longs, Reals, Rows

_ALL_BUT_SURE = 1 - 2.0**-53


@kernel
def regroup(rows: Rows, picked: Longs, codes: Ints, latest: Longs, counts: Reals, out: Rows) -> None:
    """Copy the picked rows with a code in place of each rank, and add up each code's chances.

    A negative code drops the item. Items of one code become one entry, which is present if any of them is.
    `latest` starts at -1, and holds by code where it was last written.
    """
    written = out.offsets[0] = 0
    for at in range(len(picked)):
        start = written
        for entry in range(rows.offsets[picked[at]], rows.offsets[picked[at] + 1]):
            code = codes[unsigned(rows.items[unsigned(entry)])]
            if code < 0:
                continue
            before = latest[unsigned(code)]
            if before < start:
                out.items[unsigned(written)], latest[unsigned(code)] = code, written
                if is_bitmap(rows.chances):
                    counts[unsigned(code)] += 1
                else:
                    out.chances[unsigned(written)] = rows.chances[unsigned(entry)]
                    counts[unsigned(code)] += rows.chances[unsigned(entry)]
                written += 1
            elif not is_bitmap(rows.chances):
                one, other = out.chances[before], rows.chances[entry]
                either = 1.0 if max(one, other) == 1 else min(one + other * (1 - one), _ALL_BUT_SURE)
                out.chances[before], counts[code] = either, counts[code] + (either - one)
        out.offsets[at + 1] = written


@kernel
def recode(rows: Rows, picked: Longs, codes: Ints, counts: Reals, out: Rows) -> None:
    """The same where every item has a code of its own. `out.items` has a run to spare."""
    written = out.offsets[0] = 0
    for at in range(len(picked)):
        start, stop = rows.offsets[picked[at]], rows.offsets[picked[at] + 1]
        copy_items(rows.items, start, out.items, written)
        for entry in range(start + RUN, stop, RUN):
            copy_items(rows.items, entry, out.items, written + entry - start)
        for entry in range(start, start if is_bitmap(rows.chances) else stop):
            out.chances[unsigned(written + entry - start)] = rows.chances[unsigned(entry)]
        written = out.offsets[at + 1] = written + stop - start
    for entry in range(written):
        code = out.items[entry] = codes[unsigned(out.items[entry])]
        counts[unsigned(code)] += 1 if is_bitmap(rows.chances) else out.chances[entry]


@kernel
def rerank(rows: Rows, ranks: Ints, items: Ints, chances: Chances) -> None:
    """Write the entries with a rank in place of each code, ascending within each row."""
    for entry in range(len(rows.items)):
        items[entry] = ranks[np.uint32(rows.items[entry])]
        if not is_bitmap(chances):
            chances[entry] = rows.chances[entry]
    for row in range(len(rows.offsets) - 1):
        start, stop = rows.offsets[row], rows.offsets[row + 1]
        gap = max((stop - start) >> 5, 1)
        while gap > 1:  # Shell's sort, which has little to do where few ranks have changed places
            _insertion_pass(items, chances, start, stop, gap)
            gap //= 3
        _insertion_pass(items, chances, start, stop, signed(1))


@inline
def _insertion_pass(items: Ints, chances: Array, start: int, stop: int, gap: int) -> None:
    for entry in range(start + gap, stop):
        item, hole = items[unsigned(entry)], entry
        while items[unsigned(hole - gap)] > item:
            items[unsigned(hole)], items[unsigned(hole - gap)] = items[unsigned(hole - gap)], item
            if not is_bitmap(chances):
                chances[hole], chances[hole - gap] = chances[hole - gap], chances[hole]
            hole -= gap
            if hole < start + gap:
                break
