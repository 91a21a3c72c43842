"""The cells of a worksheet."""

import io
import re
import warnings
import zipfile
from collections import defaultdict
from typing import Any

import polars as pl
lazy import fastexcel
lazy import openpyxl

from pannier.io.source import parsing
from pannier.model.errors import InputError
from pannier.model.limits import MAX_FILE_BYTES, require_at_most, require_memory
from pannier.model.text import listed, quoted, read_options

_SHOWN_OTHERWISE = re.compile(rb'numFmtId="(?:9|10)"|formatCode="(?:[^"]*%|00+")')
_EXACT_BELOW = 1e15
"""A sheet keeps 15 digits of a number."""


def sheet_cells(
    content: bytes, sheet: str | int | None, *, as_shown: bool = True
) -> tuple[pl.DataFrame, str]:
    """The cells of a worksheet as text from its first row on, and its name."""

    with parsing(".xlsx"):
        members = zipfile.ZipFile(io.BytesIO(content)).infolist()

        unpacked = sum(member.file_size for member in members)
        require_at_most(unpacked, MAX_FILE_BYTES, "bytes in one file, after decompression")
        require_memory(unpacked * 3, "reading the workbook")
        book = fastexcel.read_excel(content)
        name = _choose_sheet(book, sheet)
        texts, values = (
            pl.DataFrame(book.load_sheet(name, header_row=None, skip_rows=0, dtypes=kind))
            for kind in ("string", "float")
        )
    # As text, fastexcel rounds numbers to nine decimals.
    exact = [
        value.cast(pl.String).zip_with((text.cast(pl.Float64, strict=False) != value).fill_null(False), text)
        for text, value in zip(texts, values, strict=True)
    ]
    is_long = any((column.abs() >= _EXACT_BELOW).any() for column in values)
    with parsing(".xlsx"), zipfile.ZipFile(io.BytesIO(content)) as archive:
        names = archive.namelist()
        has_formats = "xl/styles.xml" in names and _SHOWN_OTHERWISE.search(archive.read("xl/styles.xml"))
        if as_shown and "xl/workbook.xml" in names and (is_long or has_formats):
            _show(content, name, exact)
    return pl.DataFrame(exact), name


def _show(content: bytes, sheet: str, columns: list[pl.Series]) -> None:
    """Put `00007`, `85%` and `1.2E+17` as they would be saved. openpyxl is slow, but knows the formats."""
    shown: defaultdict[int, dict[int, str]] = defaultdict(dict)
    with warnings.catch_warnings(action="ignore"):  # about parts of the workbook that do not matter here
        cells = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)[sheet]
        cells.reset_dimensions()
        filled = (cell for row in cells.iter_rows() for cell in row if cell.value is not None)
        for cell in filled:
            changes = shown[cell.column]
            if type(cell.value) in (int, float) and (text := _as_shown(cell.value, cell.number_format or "")):
                changes[cell.row - 1] = text
    first = min(shown, default=0)  # fastexcel starts at the first column that has a value
    for position, changes in shown.items():
        if changes:
            columns[position - first].scatter(list(changes), list(changes.values()))


def _as_shown(number: float, code: str) -> str | None:
    if abs(number) >= _EXACT_BELOW:
        rounded = f"{number:.14E}"  # some programs write a sixteenth digit
        return rounded if abs(number) >= 2**53 or float(rounded) == number else None
    if re.fullmatch("[0#,.]+ ?%", code):
        return f"{number * 100:.15g}%"
    return f"{int(number):0{len(code)}}" if re.fullmatch("00+", code) and number % 1 == 0 else None


def has_error_cells(content: bytes) -> bool:
    """Whether any cell holds a failed formula, which fastexcel cannot tell from an empty one."""
    with parsing(".xlsx"), zipfile.ZipFile(io.BytesIO(content)) as archive:
        return any(
            b' t="e"' in archive.read(name)
            for name in archive.namelist()
            if name.startswith("xl/worksheets/")
        )


def _choose_sheet(book: Any, sheet: str | int | None) -> str:
    names: list[str] = book.sheet_names
    if sheet is None:
        sheets = [book.load_sheet(name, header_row=None) for name in names] if len(names) > 1 else []
        used = [each.name for each in sheets if each.total_height and each.visible == "visible"]
        if len(used) > 1:
            raise InputError(
                f"The workbook has the sheets {listed(used)}. "
                f"Choose one, as in {read_options(sheet=used[0])}."
            )
        return used[0] if used else names[0]
    by_name = {name.strip().casefold(): name for name in names}
    by_number = {str(number): name for number, name in enumerate(names, 1)}
    if found := (by_name | by_number if isinstance(sheet, int) else by_number | by_name).get(
        str(sheet).strip().casefold()
    ):
        return found
    raise InputError(f"There is no sheet {quoted(sheet)}. The sheets, counted from 1, are {listed(names)}.")
