"""A whole basket in one cell, as a form, Python, NumPy or R writes it."""

from dataclasses import replace
lazy import ast

import polars as pl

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

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*["]"""
LIST_LITERAL = (
    r"(?s)^\s*(?:(?:frozenset|array|list)\()?[\[{](.*)[\]}](?:(?:, dtype=[^)]*)?\))?\s*$"
    r"""|^\s*(?:c|list)?\((['"].*|[0-9]+,[0-9, ]*)\)\s*$"""
    r"|^\s*(?:set|frozenset|character)?\(0?()\)\s*$"
)
QUANTITY = r"^[0-9]+ ?[×x]\s+"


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
    """Whether the cells are lists in a language. R writes a list of one as the bare item."""
    is_literal = cells.str.contains(LIST_LITERAL)
    return bool(
        is_literal.any() and ((is_literal | (cells == "")).all() or cells.str.starts_with('c("').any())
    )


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
        return replace(draft, names=names.str.replace(QUANTITY, "")).described(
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
    inner = pl.select(pl.coalesce(*cells.str.extract_groups(LIST_LITERAL).struct.unnest())).to_series()
    # NumPy parts its values with spaces alone.
    bare = r"[^,\s][^,]*" if inner.str.contains(r"""^[^'"]*[^'"\d\s.-]""").any() else r"[^,\s]+"
    lists = inner.str.replace_all(rf"np\.(?:str_|int[0-9]+)\(({_QUOTED}|-?[0-9]+)\)", "$1").str.extract_all(
        f"{_QUOTED}|{bare}"
    )
    draft = draft_baskets(
        pl.select(pl.coalesce(lists, pl.concat_list(pl.lit(cells.replace("", None))))).to_series()
    )
    return replace(draft, names=pl.Series(map(_literal, draft.names), dtype=pl.String))


def _literal(name: str | None) -> str | None:
    if name == "...":
        raise InputError("A list was cut short with ... when it was saved, so some of its items are lost")
    if name is None or name[0] not in "'\"":
        return name
    try:
        return str(ast.literal_eval(name)).encode().decode()
    except SyntaxError, ValueError:
        raise InputError(f"A list holds {name[:80]!r}, which is not a quoted item") from None
