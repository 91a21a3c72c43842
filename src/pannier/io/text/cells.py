"""Read rows of cells as baskets."""

from collections.abc import Callable
from dataclasses import replace
lazy import ast

import polars as pl

from pannier.ingest.baskets import draft_baskets, draft_lists, with_listed_chances
from pannier.ingest.draft import Draft
from pannier.ingest.entries import require_room
from pannier.ingest.keys import with_ids
from pannier.ingest.labels import clean_text, is_text
from pannier.ingest.table import Table
from pannier.io.source import plain_lines
from pannier.io.text.dialect import find_separator
from pannier.io.text.grid import Grid
from pannier.io.text.quoting import unquoted
from pannier.model.arrays import offsets_of
from pannier.model.blocks import in_parallel, row_blocks
from pannier.model.errors import InputError

_BLOCK_CELLS = 1 << 18
_FEWEST_NUMBERED_ROWS = 20
LIST_LITERAL = r"^\s*[\[{].*[\]}]\s*$"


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


def draft_list_column(
    table: Table, position: int, keys: list[int], chances: int | None = None, *, spaces: bool = True
) -> Draft:
    """A column that holds a whole basket in each cell: as a list, or as text like `a, b` or `['a', 'b']`.

    With `spaces`, they part the words of a column that has no other separator.
    """
    column = table.column(position)
    if is_text(column):
        draft = _split(clean_text(column).fill_null(""), spaces)
    else:
        draft = draft_baskets(column, table.locate)
    if chances is not None:
        draft = with_listed_chances(draft, table.column(chances), table.locate)
        draft = draft.described(probability=table.titles([chances])[0])
    return with_ids(draft, table, keys).described(item=table.titles([position])[0])


def _split(cells: pl.Series, spaces: bool) -> Draft:
    if (cells.str.contains(LIST_LITERAL) | (cells == "")).all():
        lists = (
            cells.str.slice(1)
            .str.head(-1)
            .str.extract_all(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[^,\s][^,]*""")
        )
        draft = draft_baskets(lists)
        return replace(draft, names=pl.Series(map(_literal, draft.names), dtype=pl.String))
    text = plain_lines(cells.str.replace_all(r"[\r\n]+", ",").str.join("\n")[0].encode() + b"\n")
    separator = find_separator(text)
    if separator == " " and not spaces and cells.str.contains(r"[^\d\s]").any():
        separator = ","
    grid = Grid.of(text, separator, unit="basket")
    if len(grid) != len(cells):
        raise InputError("A quote opens in one basket and closes in another")
    return draft_cells(grid).described(f"items within a cell are parted by {separator!r}")


def _literal(name: str | None) -> str | None:

    if name is None or name[0] not in "'\"":
        return name
    try:
        return str(ast.literal_eval(name)).encode().decode()
    except SyntaxError, ValueError:
        raise InputError(f"A list holds {name[:80]!r}, which is not a quoted item") from None
