"""Rewriting rows when items are dropped, merged or ranked anew."""

from pannier.kernels.runtime.jit import inline, kernel
from pannier.kernels.runtime.simd import is_bitmap, unsigned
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
def rerank(rows: Rows, ranks: Ints, items: Ints, chances: Chances) -> None:
    """Write the entries with a rank in place of each code, ascending within each row."""
    for row in range(len(rows.offsets) - 1):
        start, stop, last, is_sorted = rows.offsets[row], rows.offsets[row + 1], -1, True
        for entry in range(start, stop):
            rank = ranks[unsigned(rows.items[unsigned(entry)])]
            items[unsigned(entry)], is_sorted, last = rank, is_sorted & (last < rank), rank
            if not is_bitmap(chances):
                chances[unsigned(entry)] = rows.chances[unsigned(entry)]
        gap = 0 if is_sorted else max((stop - start) >> 5, 1)
        while gap:  # Shell's sort, which has little to do where few ranks have changed places
            _insertion_pass(items, chances, start, stop, gap)
            gap = 1 if gap == 2 else gap // 3


@inline
def _insertion_pass(items: Ints, chances: Array, start: int, stop: int, gap: int) -> None:
    for entry in range(start + gap, stop):
        item, hole = items[unsigned(entry)], entry
        while hole >= start + gap and items[unsigned(hole - gap)] > item:
            items[unsigned(hole)] = items[unsigned(hole - gap)]
            if not is_bitmap(chances):
                chances[hole], chances[hole - gap] = chances[hole - gap], chances[hole]
            hole -= gap
        items[unsigned(hole)] = item
