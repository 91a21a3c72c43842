"""The cells of a worksheet."""

import io
import zipfile
from typing import Any

import polars as pl
lazy import fastexcel

from pannier.io.source import parsing
from pannier.model.errors import InputError
from pannier.model.limits import MAX_FILE_BYTES, require_at_most, require_memory
from pannier.model.text import listed, quoted, read_options

ZIP_MARK = b"PK\x03\x04"


def sheet_cells(content: bytes, sheet: str | int | None) -> tuple[pl.DataFrame, str]:
    """The cells of a worksheet as text from its first row on, and its name."""

    with parsing(".xlsx"):
        members = zipfile.ZipFile(io.BytesIO(content)).infolist()
        names = [member.filename for member in members]
        if not any(name.startswith("xl/") or name == "content.xml" for name in names):
            raise InputError(f"This is a zip archive of {listed(names, 5)}, not a workbook. Unzip it first.")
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
    return pl.DataFrame(exact), name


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
