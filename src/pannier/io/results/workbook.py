"""Results as .xlsx workbooks."""

import io
import math
import re
import tempfile
import zipfile
from pathlib import Path

import polars as pl
lazy import xlsxwriter

from pannier.io.formats.workbook import sheet_cells
from pannier.io.results.cells import COUNTS, LABELS, from_cells, header_cell, kind_of_cells, to_cells
from pannier.model.limits import InputTooLarge

MOST_ROWS = 1_048_575
_LONGEST_CELL = 32_767
_LARGEST_EXACT = 10**15
_PROPERTY = "pannier column types"
_KINDS = {"t": "text", "i": "integer", "f": "float", "b": "boolean"}
_INSTEAD = "Write Parquet (.parquet) or CSV (.csv) instead."


def write_workbook(result: pl.DataFrame, path: Path) -> None:
    """One sheet with a frozen header and a filter. The types of the columns go in a document property."""

    if result.height > MOST_ROWS:
        raise InputTooLarge(
            f"A worksheet holds {MOST_ROWS:,} rows, and the result has {result.height:,}. {_INSTEAD}"
        )
    cells = [_exact(column) for column in to_cells(result)]
    widths = [_longest(column) if column.dtype == pl.String else 10 for column in cells]
    if max(widths) > _LONGEST_CELL:
        raise InputTooLarge(
            f"A worksheet cell holds {_LONGEST_CELL:,} characters, and one needs more. {_INSTEAD}"
        )
    with tempfile.TemporaryDirectory() as scratch:
        book = xlsxwriter.Workbook(path, {"constant_memory": True, "tmpdir": scratch})
        book.set_custom_property(_PROPERTY, "".join(kind_of_cells(column)[0] for column in result)[:255])
        sheet = book.add_worksheet("result")
        bold = book.add_format({"bold": True, "bottom": 1})
        formats = [book.add_format({"num_format": _number_format(column)}) for column in cells]
        for position, (column, width) in enumerate(zip(cells, widths, strict=True)):
            sheet.set_column(position, position, min(max(width, len(column.name) + 2), 60) + 2)
            sheet.write_string(0, position, header_cell(column.name), bold)
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, result.height, result.width - 1)
        try:
            for row, values in enumerate(pl.DataFrame(cells).iter_rows(), 1):
                for position, value in enumerate(values):
                    if isinstance(value, bool):
                        sheet.write_boolean(row, position, value)
                    elif isinstance(value, int | float) and math.isfinite(value):
                        sheet.write_number(row, position, value, formats[position])
                    elif value is not None:
                        sheet.write_string(row, position, str(value), formats[position])
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None
        finally:
            sheet.row_data_fh.close()


def _longest(texts: pl.Series) -> int:
    """In UTF-16 units, as a worksheet counts: an emoji takes two."""
    units = texts.str.len_chars() + texts.str.count_matches(r"[\x{10000}-\x{10FFFF}]")
    return int(units.fill_null(0).to_numpy().max(initial=0))


def _exact(column: pl.Series) -> pl.Series:
    """A worksheet would round a long integer, such as a bar code."""
    is_long = column.dtype.is_integer() and (column.cast(pl.Float64).abs() >= _LARGEST_EXACT).any()
    return column.cast(pl.String) if is_long else column


def _number_format(column: pl.Series) -> str:
    if not column.dtype.is_numeric():
        return "@"
    if column.dtype.is_integer():
        return "0" if column.name in LABELS else "#,##0"
    if column.name in ("p_value", "p_adjusted"):
        return "0.00E+00"
    usual = "#,##0.00" if column.name in COUNTS or "count" in column.name else "0.0000"
    smallest = 0.01 if usual.endswith(".00") else 0.001
    return f"[=0]0;[<{smallest}]0.00E+00;{usual}" if not (column < 0).any() else usual


def read_workbook(content: bytes) -> pl.DataFrame:
    """The inverse of `write_workbook`."""
    cells, _ = sheet_cells(content, 1, as_shown=False)
    archive = zipfile.ZipFile(io.BytesIO(content))
    properties = (
        archive.read("docProps/custom.xml").decode() if "docProps/custom.xml" in archive.namelist() else ""
    )
    found = re.search(rf'name="{_PROPERTY}"[^>]*>\s*<[^>]*>([tifb]*)<', properties)
    letters = found[1] if found and len(found[1]) == cells.width else " " * cells.width
    columns = []
    for column, letter in zip(cells, letters, strict=True):
        name = column[0] or ""
        columns.append(
            from_cells(column[1:].alias(name), _KINDS.get(letter, "text" if name in LABELS else None))
        )
    return pl.DataFrame(columns)
