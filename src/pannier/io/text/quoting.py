"""Find the cells of delimited text with array operations.

Polars' reader takes any quote for the start of a quoted cell, so `12" pizza` swallows the rows after it, and
it cannot say how many cells a row has. These rules are those of spreadsheets and of Python's `csv` module.
"""

from itertools import pairwise

import numpy as np
import polars as pl

from pannier.model.arrays import Array
from pannier.model.blocks import in_parallel
from pannier.model.errors import InputError
from pannier.model.limits import MAX_LINE_BYTES, require_at_most, require_memory

NEWLINE, QUOTE, SPACE, TAB = b'\n" \t'
_BLOCK = 1 << 20


def line_at(text: bytes, position: int) -> int:
    """The number of the line that holds a byte."""
    return text.count(b"\n", 0, position) + 1


def cell_bounds(
    text: bytes, separator: str, lines_before: int = 0, *, quotes: bool = True
) -> tuple[Array, Array]:
    """Where each cell starts, and which cell each row starts with. Both end one past the last.

    `text` ends with a line feed. A cell runs up to the byte before the next one. The separator " " means
    any run of spaces and tabs.
    """
    data, mark = np.frombuffer(text, np.uint8), ord(separator)
    blocks = list(pairwise(_line_cuts(text)))
    spans = (
        _quoted_spans(text, blocks, mark, lines_before) if quotes and b'"' in text else np.empty(0, np.int64)
    )

    def scan(block: tuple[int, int]) -> tuple[Array, Array]:
        start, stop = block
        part = data[start:stop]
        is_end = part == NEWLINE
        if mark == SPACE:
            is_blank = (part == SPACE) | (part == TAB)
            is_end[1:] |= is_blank[1:] & ~(is_blank[:-1] | is_end[:-1])
        else:
            is_end |= part == mark
        low, high = np.searchsorted(spans, block)
        if low < high or low % 2:
            lengths = np.diff(spans[low:high], prepend=start, append=stop)
            is_end &= np.repeat(np.arange(low, high + 1) % 2 == 0, lengths)
        ends = np.flatnonzero(is_end)
        last_cells = np.flatnonzero(part.take(ends) == NEWLINE)
        return ends.astype(np.uint32) + np.uint32(start + 1), last_cells

    scanned = in_parallel(scan, blocks)
    before = np.cumsum([0] + [len(starts) for starts, _ in scanned])
    require_memory(12 * int(before[-1]), f"splitting the file into {before[-1]:,} cells")
    starts = np.concatenate([np.zeros(1, np.uint32), *(starts for starts, _ in scanned)])
    firsts = [last_cells + (cells + 1) for (_, last_cells), cells in zip(scanned, before, strict=False)]
    return starts, np.concatenate([np.zeros(1, np.int64), *firsts])


def _line_cuts(text: bytes) -> list[int]:
    cuts = [0]
    while cuts[-1] < len(text):
        end = text.find(b"\n", min(cuts[-1] + _BLOCK, len(text) - 1))
        require_at_most(end - text.rfind(b"\n", 0, end) - 1, MAX_LINE_BYTES, "bytes in one line")
        cuts.append(end + 1)
    return cuts


def _quoted_spans(text: bytes, blocks: list[tuple[int, int]], mark: int, lines_before: int) -> Array:
    """The positions at which quoting opens and closes, in turn.

    Only a run of an odd number of quotes matters. At the start of a cell it opens quoting, or closes what
    is open. Anywhere else it leaves quoting closed.
    """
    data = np.frombuffer(text, np.uint8)

    def odd_runs(block: tuple[int, int]) -> tuple[Array, Array, Array]:
        part = data[block[0] : block[1]]
        quotes = np.flatnonzero(part == QUOTE)
        edges = np.append(np.flatnonzero(np.diff(quotes, prepend=-2) > 1), len(quotes))
        odd = np.flatnonzero(np.diff(edges) % 2)
        firsts, lasts = quotes[edges[odd]], quotes[edges[odd + 1] - 1]
        # Index -1 is the line feed that ends the block, which stands in for the one before it.
        return firsts + block[0], _meets_edge(part, firsts, -1, mark), _meets_edge(part, lasts, 1, mark)

    positions, starts_cell, ends_cell = map(np.concatenate, zip(*in_parallel(odd_runs, blocks), strict=True))
    if len(positions) % 2 == 0 and starts_cell[0::2].all() and ends_cell[1::2].all():
        return np.asarray(positions)  # as any program writes them
    toggles = np.cumsum(starts_cell)
    is_open = (toggles - np.maximum.accumulate(np.where(starts_cell, 0, toggles))) % 2 == 1
    changes = np.flatnonzero(np.diff(is_open, prepend=False))
    spans: Array = positions[changes]
    if len(spans) % 2:
        raise _unclosed(lines_before + line_at(text, spans[-1]))
    if not (clean := ends_cell[changes[1::2]]).all():
        # `"Best" pizza` is a name. With a separator between its quotes, cells may have run together.
        opens, closes = spans[0::2][~clean], spans[1::2][~clean]
        breaks = np.flatnonzero((data == NEWLINE) | (data == mark))
        if (joined := np.searchsorted(breaks, opens) < np.searchsorted(breaks, closes)).any():
            raise _unclosed(lines_before + line_at(text, opens[joined][0]))
    return spans


def _meets_edge(part: Array, positions: Array, step: int, mark: int) -> Array:
    """Whether only spaces lie between each position and the edge of its cell, in this direction."""
    beside = part[positions + step]
    if mark == SPACE:
        return np.isin(beside, (SPACE, TAB, NEWLINE))
    if len(padded := np.flatnonzero(beside == SPACE)):
        solid = np.flatnonzero(part != SPACE)
        beside[padded] = part[solid[np.searchsorted(solid, positions[padded]) + step]]
    meets: Array = (beside == mark) | (beside == NEWLINE)
    return meets


def _unclosed(line: int) -> InputError:
    return InputError(
        f"A quote opens a cell in line {line} and does not close at the end of one. "
        'Close it, or double it within quotes: """a" for the name "a.'
    )


def unquoted(cells: pl.Series) -> pl.Series:
    """Cells without their surrounding spaces and quotes."""
    cells = cells.str.strip_chars()
    if not cells.str.starts_with('"').any():
        return cells
    inner = cells.str.strip_prefix('"').str.strip_suffix('"')
    is_quoted = inner.str.len_bytes() + 2 == cells.str.len_bytes()
    if inner.str.contains('"', literal=True).any():
        is_quoted = cells.str.contains(r'^"(?:[^"]|"")*"$')
        inner = inner.str.replace_all('""', '"', literal=True)
    return inner.str.strip_chars().zip_with(is_quoted.fill_null(False), cells)
