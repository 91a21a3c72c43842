"""The columns of a result as readable cells, and back."""

import json
from typing import Literal

import polars as pl

from pannier.model.errors import InputError
from pannier.model.results import ITEMSET, KINDS
from pannier.model.text import AMBIGUOUS, AND, OR, UNCLEAR, depth_of, leaves, quoted, spell

CellType = Literal["text", "integer", "float", "boolean"]
DTYPES: dict[str, pl.DataType] = {
    "text": pl.String(),
    "integer": pl.Int64(),
    "float": pl.Float64(),
    "boolean": pl.Boolean(),
}
# Beside the miners' columns stand those of `supporting` and `recommend`.
DEPTHS = {"items": ITEMSET} | {name: depth for kind in KINDS for name, depth in kind.sides.items()}
LABELS = {*DEPTHS, "item", "transaction", "basket", "method"}.union(
    *(kind.labels + kind.texts for kind in KINDS)
)
"""Columns of items or ids, which are text or integers."""
COUNTS = {"count", "rank"}.union(*(kind.counts for kind in KINDS))
"""Columns of integers, or on uncertain data of floats."""

_SPREADSHEET = r"^[-=+@＝＋－＠]|_x[0-9A-Fa-f]{4}|^<r>"
"""What a spreadsheet would take for a formula, an escape or rich text."""
_NO_ITEMS = "()"
_STRING = r'"(?:[^"\\]|\\.)*"'
_ITEM = rf"(?:{_STRING}|.*?)"


def kind_of_cells(column: pl.Series) -> CellType:
    """The type of a column's cells, or of its items."""
    _, dtype = depth_of(column.dtype)
    if dtype.is_integer():
        return "integer"
    return "float" if dtype.is_float() else "boolean" if dtype == pl.Boolean else "text"


def usual_kind(name: str) -> CellType:
    """The type of a column about which a file says nothing."""
    return "text" if name in LABELS else "integer" if name in COUNTS else "float"


def dtype_of(name: str, kind: str) -> pl.DataType:
    """The type of a column whose cells or items are of this kind."""
    dtype = DTYPES[kind]
    for _ in range(DEPTHS.get(name, 0)):
        dtype = pl.List(dtype)
    return dtype


def to_cells(result: pl.DataFrame) -> pl.DataFrame:
    """Numbers as they are, and all else as text that no spreadsheet takes for a formula."""
    return pl.DataFrame([_spelled(column) for column in result])


def _spelled(column: pl.Series) -> pl.Series:
    if isinstance(column.dtype, pl.List):
        text = spell(column, f"{AMBIGUOUS}|{_SPREADSHEET}")
        return text.set(text == "", _NO_ITEMS) if (text == "").any() else text
    if isinstance(column.dtype, pl.Struct):
        column = column.struct.json_encode()
    return spell(column, f"{UNCLEAR}|{_SPREADSHEET}") if kind_of_cells(column) == "text" else column


def header_cell(name: str) -> str:
    """The name of a column, made as safe as its cells."""
    return str(_spelled(pl.Series([name]))[0])


def from_cells(cells: pl.Series, kind: str | None) -> pl.Series:
    """The inverse of `to_cells` for a column of strings. Without a `kind`, the cells decide."""
    name = unescaped(pl.Series([cells.name]))[0]
    depth = DEPTHS.get(name, 0)
    if depth == 0 and kind != "text":
        if cells.null_count() == len(cells):
            return cells.cast(DTYPES[kind or usual_kind(name)]).alias(name)
        for each in [kind] if kind else ["integer", "float", "boolean"]:
            if (values := _parsed(cells, each)).null_count() == cells.null_count():
                return values.alias(name)
        if kind:
            raise InputError(f"The column {quoted(name)} holds something that is not a number")
    if depth == 0:
        return unescaped(cells).alias(name)
    lists = _split(cells, depth, has_quotes=cells.str.contains('"', literal=True).any())
    return lists.cast(dtype_of(name, kind or "text")).alias(name)


def _parsed(cells: pl.Series, kind: str) -> pl.Series:
    if kind == "boolean":
        return cells.str.to_lowercase().replace_strict(
            {"true": True, "false": False}, default=None, return_dtype=pl.Boolean
        )
    return cells.cast(DTYPES[kind], strict=False)


def _split(cells: pl.Series, depth: int, *, has_quotes: bool) -> pl.Series:
    def pieces(text: pl.Expr, separator: str, piece: str) -> pl.Expr:
        if has_quotes:
            found = (text + separator).str.extract_all(f"{piece}{separator}")
            found = found.list.eval(pl.element().str.strip_suffix(separator))
        else:
            found = text.str.split(separator)
        return found.list.filter(pl.element() != "")

    text = pl.first().replace(_NO_ITEMS, "")
    if depth == 1:
        lists = cells.to_frame().select(pieces(text, AND, _ITEM)).to_series()
    else:
        inner = pl.element().str.strip_prefix("(").str.strip_suffix(")")
        bare = pl.when(pl.element().str.starts_with("(")).then(inner).otherwise(pl.element())
        alternatives = pieces(text, OR, rf"(?:\({_ITEM}(?:{AND}{_ITEM})+?\)|{_ITEM})")
        lists = cells.to_frame().select(alternatives.list.eval(pieces(bare, AND, _ITEM))).to_series()
    if not has_quotes:
        return lists
    names = leaves(lists).unique()
    item = pl.element().replace(names, unescaped(names))
    return lists.list.eval(item if depth == 1 else pl.element().list.eval(item))


def unescaped(cells: pl.Series) -> pl.Series:
    """Text in which each JSON string has become what it stands for."""
    strings = cells.filter(cells.str.contains(f"^{_STRING}$")).unique()
    return cells.replace(strings, [json.loads(string) for string in strings]) if len(strings) else cells
