"""A whole basket in one cell, as a form, Python, NumPy or R writes it."""

import json
import warnings
from contextlib import suppress
from dataclasses import replace
from typing import Any
lazy import ast

import polars as pl

from pannier.ingest.attributes import MISSING
from pannier.ingest.baskets import draft_baskets, with_listed_chances
from pannier.ingest.draft import Draft
from pannier.ingest.keys import with_ids
from pannier.ingest.labels import clean_text, is_text
from pannier.ingest.table import Table
from pannier.ingest.unclear import Unclear
from pannier.io.source import plain_lines
from pannier.io.text.cells import draft_cells
from pannier.io.text.grid import Grid
from pannier.model.errors import InputError
from pannier.model.text import quoted

QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*["]"""
LIST_LITERAL = (
    r"(?s)^\s*(?:(?:frozenset|array|list)\()?[\[{](.*)[\]}](?:(?:, dtype=[^)]*)?\))?\s*$"
    r"""|^\s*(?:c|list)?\((['"].*|[0-9]+,[0-9, ]*)\)\s*$"""
    r"|^\s*(?:set|frozenset|character)?\(0?()\)\s*$"
)
QUANTITY = r"^[0-9]+ ?[×x]\s+([^0-9])"
"""And the letter after it: `2 x 4 stud` is a name."""


def draft_list_column(
    table: Table,
    position: int,
    keys: list[int],
    chances: int | None = None,
    sign: str | None = None,
    *,
    spaces: bool = True,
) -> Draft:
    """`sign` is found if not given. With `spaces`, they part the words of a column that has no other."""
    column = table.column(position)
    if is_text(column):
        draft = _split(clean_text(column).fill_null(""), sign, spaces)
    else:
        draft = draft_baskets(column, table.locate)
    if chances is not None:
        draft = with_listed_chances(draft, table.column(chances), table.locate)
        draft = draft.described(probability=table.titles([chances])[0])
    return with_ids(draft, table, keys).described(item=table.titles([position])[0] or None)


def are_literals(cells: pl.Series) -> bool:
    """Whether the cells are lists in a language, going by most of them."""
    is_literal = cells.str.contains(LIST_LITERAL)
    is_r = (is_literal & cells.str.starts_with("c(")).any()
    return bool(is_r or 2 * is_literal.sum() > (cells != "").sum())


def _split(cells: pl.Series, sign: str | None, spaces: bool) -> Draft:
    if sign is None and are_literals(cells):
        return _literals(cells)
    sign = sign or _sign(cells, spaces)
    text = plain_lines(
        cells.str.replace_all(r"[\r\n]+", sign, literal=False).str.join("\n")[0].encode() + b"\n"
    )
    grid = Grid.of(text, sign, unit="basket")
    if len(grid) != len(cells):
        raise InputError("A quote opens in one basket and closes in another")
    draft = draft_cells(grid).described(f"items within a cell are parted by {sign!r}")
    names = clean_text(draft.names)
    if names.count() and names.str.contains(QUANTITY).all():
        return replace(draft, names=names.str.replace(QUANTITY, "$1")).described(
            "left out quantities such as 2×"
        )
    return draft


def _sign(cells: pl.Series, spaces: bool) -> str:
    """Of several signs, the right one cuts out the same few items again and again."""
    signs = [sign for sign in "\t;|,\n" if cells.str.contains(sign, literal=True).any()]
    signs = [sign for sign in signs if sign != "\n" or len(signs) == 1]
    if not signs:
        return " " if spaces or not cells.str.contains(r"[^\d\s]").any() else ","
    if signs == ["\n"]:
        return ","
    some = cells.head(5000)
    pieces = {
        sign: some.str.split(sign).explode(empty_as_null=False).str.strip_chars().n_unique() for sign in signs
    }
    best, *others = sorted(signs, key=pieces.__getitem__)
    if others and 4 * pieces[best] > 3 * pieces[others[0]]:
        raise Unclear(
            f"Both {quoted(best)} and {quoted(others[0])} could part the items within a cell.",
            *({"list_separator": "tab" if sign == "\t" else sign} for sign in (best, *others)),
        )
    return best


def _literals(cells: pl.Series) -> Draft:
    cells = cells.str.replace_all(rf"np\.(?:str_|int[0-9]+|float[0-9]+)\(({QUOTED}|[-0-9.e]+)\)", "$1")
    inner = pl.select(pl.coalesce(*cells.str.extract_groups(LIST_LITERAL).struct.unnest())).to_series()
    bare = cells.set(inner.is_not_null() | cells.str.to_lowercase().is_in(["", *MISSING]), None)
    if bare.count() and not cells.str.starts_with("c(").any():  # R writes a list of one as the bare item
        raise InputError(f"Most cells are lists, but {quoted(bare.drop_nulls()[0])} is none")
    if (inner.str.contains("['\"]") & inner.str.replace_all(QUOTED, "").str.contains(r"[:(\[{]")).any():
        return draft_baskets([_nested(cell) for cell in cells.set(inner.is_null(), None)])
    # NumPy parts its values with spaces alone.
    word = r"[^,\s][^,]*" if inner.str.contains(r"""^[^'"]*[^'"\d\s.-]""").any() else r"[^,\s]+"
    lists = pl.coalesce(inner.str.extract_all(f"{QUOTED}|{word}"), pl.concat_list(pl.lit(bare)))
    draft = draft_baskets(pl.select(lists).to_series())
    return replace(draft, names=pl.Series(map(_literal, draft.names), dtype=pl.String))


def _nested(cell: str | None) -> Any:
    """A mapping from item to probability, or pairs of the two."""
    value = () if cell is None else _parsed(cell)
    is_paired = isinstance(value, list) and all(
        isinstance(each, tuple | list) and len(each) == 2 for each in value
    )
    return {str(item): chance for item, chance in value} if is_paired else value


def _literal(name: str | None) -> str | None:
    if name == "...":
        raise InputError("A list was cut short with ... when it was saved, so some of its items are lost")
    if name is None or name in ("nan", "NaN", "None", "null", "NA"):
        return None
    return str(_parsed(name)) if name[0] in "'\"" else name


def _parsed(text: str) -> Any:
    """As JSON, or else as Python."""
    for parse in (json.loads, ast.literal_eval):
        with (
            suppress(SyntaxError, ValueError, TypeError, RecursionError),
            warnings.catch_warnings(action="ignore"),
        ):
            value = parse(text)
            str(value).encode()  # half of a surrogate pair is no text
            return value
    raise InputError(f"A list holds {quoted(text)}, which is not a quoted item")
