"""Read rows of cells as baskets."""

from collections.abc import Callable
from dataclasses import replace

import polars as pl

from pannier.ingest.baskets import draft_lists
from pannier.ingest.draft import Draft
from pannier.ingest.entries import require_room
from pannier.io.text.grid import Grid
from pannier.io.text.quoting import unquoted
from pannier.model.arrays import offsets_of
from pannier.model.blocks import in_parallel, row_blocks

_BLOCK_CELLS = 1 << 18
_FEWEST_NUMBERED_ROWS = 20


def draft_in_blocks(grid: Grid, read_block: Callable[[Grid], Draft]) -> Draft:
    """Read some rows at a time, so that the strings of a large file never exist all at once."""
    offsets = offsets_of(grid.widths)
    require_room(int(offsets[-1]))
    blocks = [grid[first:last] for first, last in row_blocks(offsets, _BLOCK_CELLS)]
    return Draft.concat(in_parallel(read_block, blocks or [grid]))


def draft_cells(grid: Grid) -> Draft:
    """Every cell that is not empty is an item."""
    draft = draft_in_blocks(grid, lambda rows: draft_lists(*rows.raw_cells(), None, rows.locate))
    names = unquoted(draft.names)
    is_float = names.str.ends_with(".0")
    is_mixed = is_float.any() and (~is_float & (names != "")).any()
    if is_mixed and names.str.contains(r"^(?:-?[0-9]+(?:\.0)?)?$").all():  # as pandas saves padded integers
        return replace(draft, names=names.str.strip_suffix(".0")).described("items such as 2.0 are read as 2")
    return replace(draft, names=names)


def row_numbers(grid: Grid) -> pl.Series | None:
    """The first column, if it numbers the rows and they are too many for that to be chance."""
    if len(grid) < _FEWEST_NUMBERED_ROWS or grid[:2].rows()[1][:1] not in (["1"], ["2"]):
        return None
    cells = unquoted(grid.between(grid.firsts, grid.firsts + 1))
    numbers = pl.int_range(len(grid), eager=True) + (cells[0] == "1")
    return cells.alias("transaction") if (cells == numbers.cast(pl.String)).all() else None
