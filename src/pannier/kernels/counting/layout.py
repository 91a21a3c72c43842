"""The vertical layout: for each item, the transactions that hold it, which are called its *branch*."""

from typing import NamedTuple

from pannier.kernels.counting.columns import Matrix, put, zero
from pannier.kernels.runtime.jit import inline, kernel
from pannier.kernels.runtime.simd import is_bitmap, signed, unsigned, width_of
from pannier.model.arrays import Array, Chances, Indices, Longs, Reals, Rows

_FEW_CELLS = 1 << 16


class Layout(NamedTuple):
    """The ranks from `first` up to `stop`, as a matrix if they are dense and as occurrences otherwise.

    The branch of an item is the rows that hold it, cut down to the later ranks. If the layout
    `looks_back`, the earlier ranks from `first` stay too.
    """

    first: int
    stop: int
    looks_back: bool
    matrix: Matrix
    """Slot `rank - first`. Of width 0 if the layout is sparse."""
    items: Indices
    chances: Chances
    starts: Longs
    """By `rank - first`: its first occurrence."""
    spans: Indices
    """Two numbers for each occurrence: the range of `items` that its row adds to the branch."""
    weights: Reals
    """For each occurrence, on uncertain data: the chance of the item itself."""


class Piece(NamedTuple):
    """The branches of the ranks from `first` up to `stop`, as far as their second item is in a range."""

    first: int
    stop: int
    low: int = 0
    high: int = 2**31
    step: int = 0
    """Where in the first branch to begin, after a pause."""


@inline
def prefers_columns(items: int, rows: int, occurrences: int, like: Array, margin: float) -> bool:
    """Whether all pairs of `items` are counted `margin` times sooner on columns than from `occurrences`."""
    cells = items * width_of(rows, like)
    by_columns = cells / 2 + items * (cells / (16 if cells < _FEW_CELLS else 4) + 3 * items)
    by_lists = occurrences * (12 + occurrences / max(rows, 1))
    return margin * by_columns <= by_lists and cells <= 3 * occurrences + _FEW_CELLS


@kernel
def fill_matrix(rows: Rows, first: int, matrix: Matrix) -> None:
    """Write the rows at the start of every column. The cells may begin part of the way into the first."""
    cells, width = matrix
    for at in range(0, len(cells), width):
        zero(cells[at : at + width_of(len(rows.offsets) - 1, cells)])
    for row in range(len(rows.offsets) - 1):
        entry, begin = rows.offsets[row + 1] - 1, rows.offsets[row]
        while entry >= begin and rows.items[unsigned(entry)] >= first:
            put(cells, (rows.items[unsigned(entry)] - first) * width, row, rows.chances, unsigned(entry))
            entry -= 1


@kernel
def list_occurrences(offsets: Longs, layout: Layout, low: int, high: int, cursors: Longs) -> None:
    """Write the occurrences of the ranks from `low` up to `high`. `cursors` start as `layout.starts`."""
    items, spans, first = layout.items, layout.spans, layout.first
    for row in range(len(offsets) - 1):
        begin, end = offsets[row], offsets[row + 1]
        while layout.looks_back and begin < end and items[unsigned(begin)] < first:
            begin += 1
        entry = end - 1
        while entry >= begin and items[unsigned(entry)] >= low:
            item = signed(items[unsigned(entry)])
            if item < high:
                at = cursors[unsigned(item - first)]
                cursors[unsigned(item - first)] = at + 1
                spans[unsigned(2 * at)] = begin if layout.looks_back else entry + 1
                spans[unsigned(2 * at + 1)] = end
                if not is_bitmap(layout.chances):
                    layout.weights[unsigned(at)] = layout.chances[unsigned(entry)]
            entry -= 1
