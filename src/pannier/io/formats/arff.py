"""Weka's Attribute-Relation File Format, dense and sparse (waikato.github.io/weka-wiki).

SciPy reads no sparse file, and liac-arff is no longer kept.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from pannier.ingest.draft import Draft
from pannier.ingest.entries import require_room
from pannier.ingest.labels import encode
from pannier.ingest.probabilities import TRUTH
from pannier.ingest.table import Table
from pannier.io.infer.names import is_id_name
from pannier.io.options import Options
from pannier.io.tables import draft_typed, setting_aside
from pannier.io.text.lists import QUOTED
from pannier.model.arrays import CERTAIN
from pannier.model.errors import InputError
from pannier.model.sorting import group_entries
from pannier.model.summary import Summary
from pannier.model.text import counted, quoted

_VALUE = rf"{QUOTED}|[^,\s{{}}](?:[^,\t{{}}]*[^,\s{{}}])?"
_ATTRIBUTE = re.compile(
    rf"\s*@attribute\s+({QUOTED}|[^\s{{]+)\s*(\{{(?:{QUOTED}|[^}}])*\}}|\w+)", re.IGNORECASE
)
_ESCAPES = {f"\\{code}": sign for code, sign in zip("nrt\\'\"%", "\n\r\t\\'\"%", strict=True)}
_FLAGS = TRUTH | {"1": 1.0, "0": 0.0}


class Attribute(NamedTuple):
    name: str
    values: list[str] | None
    """Those that a nominal attribute may take."""
    is_numeric: bool

    @property
    def omitted(self) -> str | None:
        """What a sparse row means by leaving it out."""
        if self.values is None:
            return "0" if self.is_numeric else None
        return self.values[0] if len(self.values) > 1 else None  # a lone `t` would be in every row

    @property
    def is_yes_or_no(self) -> bool:
        meanings = sorted(_FLAGS.get(value.lower(), 2) for value in self.values or () if value != "?")
        return meanings in ([1], [0, 1])


def looks_like_arff(text: bytes) -> bool:
    """Whether the first line that is no comment starts a header."""
    return bool(re.match(rb"(?i)(?:\s*[%#].*\n)*+\s*@(?:relation|attribute)\s", text))


def draft_arff(text: bytes, given: Options) -> Draft:
    """Attributes of yes and no are items. The others give `attribute=value`, as records do."""
    if not (start := re.search(rb"(?im)^[ \t]*@data\b.*\n", text)):
        raise InputError("This ARFF file has no @data line")
    header = text[: start.end()].decode().split("\n")
    attributes = [_attribute(line) for line in header if line.strip().lower().startswith("@attribute")]
    lines = (
        pl.Series("text", text[start.end() :].decode().split("\n"))
        .to_frame()
        .with_row_index("line", len(header))
    )
    lines = lines.with_columns(
        pl.col("text").str.extract(rf"^((?:{QUOTED}|[^%])*)").str.strip_chars()
    ).filter(pl.col("text") != "")
    is_sparse = bool(lines["text"].str.starts_with("{").any())
    cells = _cells(lines, attributes)
    table = _table(cells, lines["line"], attributes)
    if given.layout is not None or given.item is not None:
        return draft_typed(table, given)

    given = setting_aside(table.names, [], given)
    keys = (
        table.find_all(given.transaction, "transaction")
        or [
            at
            for at, name in enumerate(table.names)
            if is_id_name(name) and table.column(at).n_unique() == table.height > 2
        ][:1]
    )
    numbers = pl.col("value").cast(pl.Float64, strict=False)
    is_count = (numbers >= 0) & (numbers % 1 == 0)  # a sparse file counts words or purchases
    measured = set(cells.filter(~(is_count if is_sparse else numbers.is_in([0.0, 1.0])))["at"].unique())
    is_flag = [
        each.is_yes_or_no or (each.is_numeric and at not in measured) for at, each in enumerate(attributes)
    ]
    kinds = pl.DataFrame(
        {"name": table.names, "is_flag": is_flag, "omitted": [each.omitted for each in attributes]},
        {"name": pl.String, "is_flag": pl.Boolean, "omitted": pl.String},
    )
    kinds = kinds.with_row_index("at").filter(~pl.col("at").is_in(keys), ~pl.col("name").is_in(given.ignore))
    draft = _items(
        _with_omitted(cells, kinds, table.height) if is_sparse else cells, kinds, table.height, given
    )
    return given.context.applied(table, draft, keys).having_met(given.ignore.intersection(table.names))


def _attribute(line: str) -> Attribute:
    if not (match := _ATTRIBUTE.match(line)) or match[2].lower() == "relational":
        raise InputError(f"This ARFF attribute is not numeric, nominal, a string or a date: {quoted(line)}")
    name, *values = _unquoted(pl.Series([match[1], *re.findall(_VALUE, match[2])])).to_list()
    is_numeric = match[2].lower() in ("numeric", "real", "integer")
    return Attribute(name, values if match[2].startswith("{") else None, is_numeric)


def _unquoted(values: pl.Series) -> pl.Series:
    is_quoted = values.str.contains("^['\"]")
    return values.str.slice(1).str.head(-1).str.replace_many(_ESCAPES).zip_with(is_quoted, values)


def _cells(lines: pl.DataFrame, attributes: list[Attribute]) -> pl.DataFrame:
    """Each written value with its `row`, and its attribute's position `at`. A ? is null."""
    text, width = pl.col("text"), len(attributes)
    if len(weighted := lines.filter(text.str.contains(r".\{[0-9.\s]+\}$"))):
        raise InputError(f"Line {weighted['line'][0]} has an instance weight, which pannier does not read")
    rows = lines.with_row_index("row").with_columns(is_sparse=text.str.starts_with("{"))
    dense = rows.filter(~pl.col("is_sparse")).with_columns(value=text.str.extract_all(_VALUE))
    if len(uneven := dense.filter(pl.col("value").list.len() != width)):
        raise InputError(
            f"Line {uneven['line'][0]} does not have a value for each of the {counted(width, 'attribute')}"
        )
    dense = dense.select("row", "value").explode("value", empty_as_null=False)
    dense = dense.select("row", at=pl.int_range(pl.len(), dtype=pl.UInt32) % max(width, 1), value="value")
    pairs = (
        rows.filter("is_sparse")
        .select("row", pair=text.str.extract_all(rf"[0-9]+\s+(?:{_VALUE})"))
        .explode("pair", empty_as_null=False)
    )
    at = pl.col("pair").str.extract("^([0-9]+)").cast(pl.UInt32, strict=False).fill_null(width)
    cells = pl.concat(
        [dense, pairs.select("row", at=at, value=pl.col("pair").str.replace(r"^[0-9]+\s+", ""))]
    )
    if len(beyond := cells.filter(pl.col("at") >= width)):
        raise InputError(f"Line {lines['line'][beyond['row'][0]]} has an index past the last attribute")
    return cells.with_columns(value=_unquoted(cells["value"]).set(cells["value"] == "?", None))


def _table(cells: pl.DataFrame, lines: pl.Series, attributes: list[Attribute]) -> Table:
    def column(position: int) -> pl.Series:
        written = cells.filter(at=position)
        omitted = pl.repeat(attributes[position].omitted, len(lines), dtype=pl.String, eager=True)
        return omitted.scatter(written["row"], written["value"])

    def fetch(positions: Sequence[int], rows: slice) -> list[pl.Series]:
        return [column(position)[rows] for position in positions]

    return Table(
        [each.name for each in attributes], len(lines), fetch, lambda row: f"line {lines[row]}", is_text=True
    )


def _is_present(value: pl.Expr) -> pl.Expr:
    yes = [word for word, truth in _FLAGS.items() if truth]
    return value.str.to_lowercase().is_in(yes) | (value.cast(pl.Float64, strict=False).fill_null(0) != 0)


def _with_omitted(cells: pl.DataFrame, kinds: pl.DataFrame, height: int) -> pl.DataFrame:
    """Only the attributes whose omitted value gives an item are filled in."""
    telling = kinds.filter(~pl.col("is_flag") | _is_present(pl.col("omitted"))).select("at", value="omitted")
    require_room(height * len(telling))
    everywhere = pl.select(row=pl.int_range(height, dtype=pl.UInt32)).join(telling, how="cross")
    return pl.concat([cells, everywhere.join(cells, on=["row", "at"], how="anti")])


def _items(cells: pl.DataFrame, kinds: pl.DataFrame, height: int, given: Options) -> Draft:
    value = pl.col("value")
    cells = cells.join(kinds, on="at").filter(
        value.is_not_null(), ~value.is_in(given.ignore), ~pl.col("is_flag") | _is_present(value)
    )
    cells = cells.select(
        "row", "name", item=pl.when("is_flag").then("name").otherwise(pl.col("name") + "=" + value)
    )
    names, codes = encode(cells["item"])
    owners = cells.unique("item")
    columns = (
        None if kinds["is_flag"].all() else names.replace_strict(owners["item"], owners["name"], default=None)
    )
    entries = group_entries(cells["row"].to_numpy(), codes.astype(np.int32), CERTAIN, height)
    return Draft(
        entries,
        names,
        Summary(layout="matrix" if columns is None else "records", notes=("ARFF",)),
        columns=columns,
    )
