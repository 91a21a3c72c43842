"""Results as CSV, TSV and JSON Lines."""

import codecs
import io
import json
import re
from collections.abc import Iterator
from typing import IO

import polars as pl

from pannier.io.results.cells import (
    COUNTS,
    LABELS,
    dtype_of,
    from_cells,
    header_cell,
    kind_of_cells,
    to_cells,
    usual_kind,
)
from pannier.io.source import to_utf8
from pannier.io.text.dialect import find_separator
from pannier.model.blocks import in_parallel
from pannier.model.text import depth_of, leaves

_BLOCK_ROWS = 100_000
_EMPTY = "pannier_empty_result"
_NOT_FINITE = {"inf": "Infinity", "-inf": "-Infinity", "NaN": "NaN"}


def write_delimited(result: pl.DataFrame, stream: IO[bytes], separator: str, *, for_excel: bool) -> None:
    """A header and one line a row. Excel needs a byte-order mark to show anything but ASCII."""
    if for_excel and not _is_ascii(result):
        stream.write(codecs.BOM_UTF8)
    stream.write(separator.join(_heading(column, separator) for column in result).encode() + b"\n")
    for blocks in _rounds(result):
        for cells in in_parallel(to_cells, blocks):
            buffer = io.BytesIO()  # through Python, a closed pipe raises BrokenPipeError
            cells.write_csv(buffer, include_header=False, separator=separator)
            stream.write(buffer.getbuffer())


def _rounds(result: pl.DataFrame) -> Iterator[list[pl.DataFrame]]:
    """A few blocks at a time, so that the text of a large result never exists all at once."""
    for rows in result.iter_slices(_BLOCK_ROWS * pl.thread_pool_size()):
        yield list(rows.iter_slices(_BLOCK_ROWS))


def _is_ascii(result: pl.DataFrame) -> bool:
    def has_other(column: pl.Series) -> bool:
        texts = (
            column.struct.json_encode() if isinstance(column.dtype, pl.Struct) else leaves(column).unique()
        )
        return bool(texts.cast(pl.String).str.contains(r"[^\x00-\x7f]").any())

    texts = [column for column in result if kind_of_cells(column) == "text"]
    blocks = [
        column.slice(start, _BLOCK_ROWS) for column in texts for start in range(0, len(column), _BLOCK_ROWS)
    ]
    return "".join(result.columns).isascii() and not any(in_parallel(has_other, blocks))


def _heading(column: pl.Series, separator: str) -> str:
    """Quotes around a name change nothing for other programs, and tell us what the cells cannot."""
    name, kind = header_cell(column.name), kind_of_cells(column)
    is_marked = (
        kind == "integer" if name in LABELS else name in COUNTS and kind == "float" and not column.count()
    )
    return '"' + name.replace('"', '""') + '"' if is_marked or separator in name or '"' in name else name


def read_delimited(content: bytes) -> pl.DataFrame:
    """The inverse of `write_delimited`."""
    text, _ = to_utf8(content, None)
    header = text[: text.find(b"\n") + 1 or None].rstrip() + b"\n"
    separator = find_separator(header).strip(" ") or ","
    cells = pl.read_csv(text, separator=separator, infer_schema=False)
    if separator == ";":  # saved again by a spreadsheet that writes decimal commas
        figures = pl.exclude(LABELS).str.replace(r"^(-?[0-9]+),([0-9]+(?:E[-+][0-9]+)?)$", "${1}.${2}")
        cells = cells.with_columns(figures)
    marked = {name.decode() for name in re.findall(rb'"(\w+)"', header)}

    def kind(name: str) -> str | None:
        if name in LABELS:
            return "integer" if name in marked else "text"
        return "float" if name in COUNTS and name in marked else None

    return pl.DataFrame([from_cells(column, kind(column.name)) for column in cells])


def write_json_lines(result: pl.DataFrame, stream: IO[bytes]) -> None:
    """One object a row. JSON has no infinity, so that is a string. An empty result names its columns."""
    if result.is_empty():
        kinds = {column.name: kind_of_cells(column) for column in result}
        stream.write(json.dumps({_EMPTY: kinds}).encode() + b"\n")
    elif all(column.is_finite().all() for column in result if column.dtype.is_float()):
        result.write_ndjson(stream)
    else:
        for rows in result.iter_slices(_BLOCK_ROWS):
            members = pl.DataFrame([_members(column) for column in rows])
            lines = members.select("{" + pl.concat_str(pl.all(), separator=",") + "}")
            lines.write_csv(stream, include_header=False, quote_style="never")


def _members(column: pl.Series) -> pl.Series:
    """Each cell as `"name":value`."""
    members = column.to_frame().to_struct(column.name).struct.json_encode()
    if column.dtype.is_float() and not (finite := column.is_finite().fill_null(True)).all():
        members = members.zip_with(finite, _members_as_words(column))
    return members.str.strip_prefix("{").str.strip_suffix("}")


def _members_as_words(column: pl.Series) -> pl.Series:
    return column.cast(pl.String).replace(_NOT_FINITE).to_frame().to_struct().struct.json_encode()


def read_json_lines(content: bytes) -> pl.DataFrame:
    """The inverse of `write_json_lines`."""
    content = content.removeprefix(codecs.BOM_UTF8)
    first = json.loads(content[: content.find(b"\n") + 1 or None])
    if _EMPTY in first:
        return pl.DataFrame(schema={name: dtype_of(name, kind) for name, kind in first[_EMPTY].items()})
    result = pl.read_ndjson(content, infer_schema_length=None)
    return result.with_columns(_typed(column) for column in result)


def _typed(column: pl.Series) -> pl.Series:
    if depth_of(column.dtype)[1] == pl.Null:
        return column.cast(dtype_of(column.name, usual_kind(column.name)))
    if (
        column.dtype == pl.String
        and column.name not in LABELS
        and column.is_in(list(_NOT_FINITE.values())).any()
    ):
        values = column.cast(pl.Float64, strict=False)  # beside a string, Polars reads numbers as their text
        return values if values.null_count() == column.null_count() else column
    return column
