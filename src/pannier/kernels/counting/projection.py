"""Cutting rows down before they are sent to the worker that searches an item's branch.

That search needs only the rows that hold the item, and in them only the items that often meet it.
"""

from typing import Annotated, NamedTuple

import numpy as np

from pannier.kernels.runtime.jit import inline, kernel
from pannier.kernels.runtime.simd import is_bitmap, prefetch, signed, unsigned
from pannier.kernels.runtime.sink import heed
from pannier.model.arrays import Array, Chances, Ints, Longs, OneOf, Reals, Rows


class Cut(NamedTuple):
    """What a branch keeps of a row: the ranks after its own or, if it looks back, all from `first`."""

    first: int
    looks_back: bool


class PairFilter(NamedTuple):
    """Counts of pairs of ranks. Several pairs may share a cell, so each is an upper bound.

    An empty filter passes every pair.
    """

    cells: Reals
    """A power of two of them."""
    stride: int
    floors: Reals
    """By rank: the count that an item must reach in its branch."""


class Spans(NamedTuple):
    """Runs of entries for the branches of the ranks from `low` up to `high`. Each holds one of those."""

    starts: Longs
    sizes: Ints
    low: int
    high: int


@kernel
def count_pairs(rows: Rows, first: int, pair_filter: PairFilter, stop: Longs) -> None:
    """Add each row's pairs of ranks from `first` to the filter."""
    for row in range(len(rows.offsets) - 1):
        begin, end = _from_rank(rows, row, first)
        for rarer in range(begin, end):
            heed(stop)
            rank, chance = rows.items[unsigned(rarer)], _chance(rows, rarer)
            for entry in range(rarer + 1, end):
                pair_filter.cells[_cell(pair_filter, rank, rows.items[unsigned(entry)])] += chance * _chance(
                    rows, entry
                )


@kernel
def weigh_branches(
    rows: Rows, cut: Cut, pair_filter: PairFilter, occurrences: Longs, entries: Longs, stop: Longs
) -> None:
    """Add to each rank the rows of its branch, and the entries in them that pass the filter."""
    for row in range(len(rows.offsets) - 1):
        begin, end = _from_rank(rows, row, cut.first)
        for own in range(begin, end):
            root, start = rows.items[unsigned(own)], begin if cut.looks_back else own
            size = end - start
            if len(pair_filter.cells):
                heed(stop)
                size = 0
                for entry in range(start, end):
                    size += _needs(pair_filter, root, rows.items[unsigned(entry)])
            occurrences[unsigned(root)] += 1
            entries[unsigned(root)] += size


@kernel
def list_spans(rows: Rows, cut: Cut, group_of: Ints, cursors: Longs, starts: Longs, sizes: Ints) -> None:
    """Write, at each group's cursor, the span that it needs of each row with one of its ranks.

    Ranks of group -1 are in none. If `starts` is empty, only the cursors move.
    """
    for row in range(len(rows.offsets) - 1):
        begin, end = _from_rank(rows, row, cut.first)
        before = -1
        for entry in range(begin, end):
            group = group_of[unsigned(rows.items[unsigned(entry)])]
            if group > before:
                before, at = group, unsigned(cursors[unsigned(group)])
                cursors[unsigned(group)] += 1
                if len(starts):
                    starts[at] = begin if cut.looks_back else entry
                    sizes[at] = end - starts[at]


@kernel
def copy_spans(
    rows: Rows,
    spans: Spans,
    pair_filter: PairFilter,
    items: Annotated[Array, OneOf(np.uint16, np.uint32)],
    chances: Chances,
    stop: Longs,
) -> int:
    """Copy what their branches need of the spans, and say how much. The sizes shrink to what was copied."""
    (starts, sizes, low, high), written = spans, 0
    for span in range(len(starts)):
        heed(stop)
        ahead = starts[unsigned(min(span + 8, len(starts) - 1))]
        prefetch(rows.items, ahead)
        if not is_bitmap(rows.chances):
            prefetch(rows.chances, ahead)
        begin, end, before = starts[span], starts[span] + sizes[span], written
        own = begin
        while rows.items[unsigned(own)] < low:
            own += 1
        root = rows.items[unsigned(own)]
        has_more_roots = own + 1 < end and rows.items[unsigned(own + 1)] < high
        for entry in range(begin, end):
            item = items[unsigned(written)] = rows.items[unsigned(entry)]
            if not is_bitmap(rows.chances):
                chances[unsigned(written)] = rows.chances[unsigned(entry)]
            is_needed = len(pair_filter.cells) == 0 or _needs(pair_filter, root, item)
            other = own + 1
            while has_more_roots and not is_needed and other < end and rows.items[unsigned(other)] < high:
                is_needed, other = _needs(pair_filter, rows.items[unsigned(other)], item), other + 1
            written += is_needed
        sizes[span] = written - before
    return written


@inline
def _from_rank(rows: Rows, row: int, first: int) -> tuple[int, int]:
    begin, end = rows.offsets[row], rows.offsets[row + 1]
    while begin < end and rows.items[unsigned(begin)] < first:
        begin += 1
    return begin, end


@inline
def _chance(rows: Rows, entry: int) -> float:
    return 1.0 if is_bitmap(rows.chances) else float(rows.chances[unsigned(entry)])


@inline
def _cell(pair_filter: PairFilter, rarer: int, other: int) -> int:
    return unsigned((signed(rarer) * pair_filter.stride + signed(other)) & (len(pair_filter.cells) - 1))


@inline
def _needs(pair_filter: PairFilter, root: int, item: int) -> bool:
    count = pair_filter.cells[_cell(pair_filter, min(root, item), max(root, item))]
    return bool((count >= pair_filter.floors[unsigned(root)]) | (item == root))
