"""Parquet, JSON and workbooks."""

import gc
import io
import json
import re
import threading
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain
from operator import methodcaller
from typing import Any

import polars as pl

from pannier.io.inference import suggests_long
from pannier.io.names import is_id_name
from pannier.io.options import Options
from pannier.io.tables import draft_typed
from pannier.model.draft import Draft
from pannier.model.errors import InputError, PannierError
from pannier.model.layouts.baskets import draft_baskets
from pannier.model.limits import MAX_FILE_BYTES, require_at_most, require_memory
from pannier.model.table import Table, as_table, as_text, from_objects
from pannier.model.text import listed, option, printable, quoted

PARQUET_MARK = b"PAR1"
ZIP_MARK = b"PK\x03\x04"
_MEMORY_PER_JSON_BYTE = 12
_BYTES_PER_VALUE = 8
_TRAILING_SPACES = re.compile(r"[ \t]++\n")


@contextmanager
def parsing(kind: str) -> Iterator[None]:
    """Whatever a library raises on a damaged file is bad input. Rust panics are not `Exception`s."""
    try:
        yield
    except (PannierError, MemoryError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:
        cause = printable(str(error).strip().partition("\n")[0][:200])
        raise InputError(f"This is not a readable {kind} file ({cause})") from error


def parquet_table(source: str | bytes) -> Table:
    """Only the columns that are asked for are read."""
    with parsing("Parquet"):
        scan = pl.scan_parquet(
            source if isinstance(source, str) else io.BytesIO(source), glob=False, hive_partitioning=False
        )
        names, height = scan.collect_schema().names(), scan.select(pl.len()).collect().item()
    loaded: dict[int, pl.Series] = {}

    def fetch(positions: Sequence[int], rows: slice) -> list[pl.Series]:
        if not loaded and rows.start == 0 and rows.stop < min(height, 1000):
            with parsing("Parquet"):
                return scan.select(pl.nth(list(positions))).head(rows.stop).collect().get_columns()
        with lock:
            if missing := [position for position in positions if position not in loaded]:
                require_memory(height * len(missing) * _BYTES_PER_VALUE, "reading the file")
                with parsing("Parquet"):
                    loaded.update(zip(missing, scan.select(pl.nth(missing)).collect(), strict=True))
        return [loaded[position].slice(rows.start, rows.stop - rows.start) for position in positions]

    lock = threading.Lock()
    return Table(names, height, fetch, lambda row: f"row {row + 1}")


def looks_like_json(text: bytes) -> bool:
    """Whether a text starts and ends as JSON does."""
    return bool(
        re.match(rb'\s*(?:\[\s*[\[\]{"0-9]|\{\s*["}])', text) and re.search(rb"[\]}]\s*\Z", text[-4096:])
    )


def draft_json(text: bytes, given: Options, *, is_lines: bool) -> Draft:
    """Lists are baskets. Objects are rows of a table, or mappings from item to probability."""
    require_memory(len(text) * _MEMORY_PER_JSON_BYTE, "reading JSON")
    with _collector_paused():
        content = _parse_json(text.decode(), is_lines=is_lines)
    return _draft_object(content, given) if isinstance(content, dict) else _draft_list(content, given)


def _draft_object(content: dict[str, Any], given: Options) -> Draft:
    """A wrapper around the list, columns by name, baskets by id, or a single row."""
    names, values = list(content), list(content.values())
    kinds = set(map(type, values))
    if not kinds <= {list, dict}:
        return _draft_list([content], given)
    if len(values) == 1 and kinds == {list} and set(map(type, values[0])) <= {list, dict}:
        return _draft_list(values[0], given)
    if given.layout != "baskets" and kinds == {list} and len(set(map(len, values))) == 1:
        return draft_typed(as_table(content), given)
    if not given.allows("baskets") or (given.layout is None and suggests_long(names, given)):
        raise InputError("Save this table as a list of rows, as pandas does with to_json(orient='records')")
    if given.layout is None and kinds == {dict} and len(values) > 1 and len(set(map(frozenset, values))) == 1:
        raise InputError(
            f"The keys may be ids of baskets or names of columns. For ids, add {option('layout', 'baskets')}."
        )
    draft = draft_baskets(values, lambda row: f"the basket {quoted(names[row])}")
    ids = as_text(pl.Series("transaction", names, pl.Object)).alias("transaction")
    return replace(draft, ids=ids).described("each key is the id of a basket")


def _draft_list(content: Any, given: Options) -> Draft:
    if not isinstance(content, list):
        raise InputError(f"Expected a JSON list of baskets or of rows, not {quoted(content)}")

    def locate(row: int) -> str:
        return f"JSON value {row + 1}"

    if set(map(type, content)) != {dict}:
        if not given.allows("baskets") or given.transaction is not None:
            raise InputError("A JSON list of lists holds baskets, and has no columns to name")
        return draft_baskets(content, locate)
    names = list(dict.fromkeys(chain.from_iterable(content)))
    is_table = given.transaction is not None or not given.allows("baskets") or suggests_long(names, given)
    has_ids = any(map(is_id_name, set(content[0]).intersection(*content[:1000])))
    kinds = set(map(type, chain.from_iterable(map(dict.values, content))))
    if not is_table and not has_ids and kinds <= {int, float, bool}:
        return draft_baskets(content, locate)

    def fetch(positions: Sequence[int], rows: slice) -> list[pl.Series]:
        return [
            from_objects(list(map(methodcaller("get", names[position]), content[rows])))
            for position in positions
        ]

    return draft_typed(Table(names, len(content), fetch, locate), given)


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Parsed JSON has no cycles, yet its many new lists set off full collections that take most of the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _parse_json(text: str, *, is_lines: bool) -> Any:
    """One value, or one per line as a list. Polars' reader would turn a 7 beside a "7" into text."""
    try:
        if not is_lines:
            try:
                content = json.loads(text)
                is_basket = (
                    isinstance(content, list) and content and not set(map(type, content)) & {list, dict}
                )
                return [content] if is_basket and not any("," in str(item) for item in content) else content
            except json.JSONDecodeError as error:
                if error.msg != "Extra data":
                    raise
        values = json.loads(
            "[" + re.sub(r"\n(?<=\S\n)(?=\s*\S)", ",\n", _TRAILING_SPACES.sub("\n", text)) + "]"
        )
        is_array = (
            len(values) == 1 and isinstance(values[0], list) and {list, dict} & set(map(type, values[0]))
        )
        return values[0] if is_array else values
    except json.JSONDecodeError as error:
        raise InputError(
            f"Line {error.lineno} is not valid JSON ({error.msg}). "
            f"If the file is not meant to be, name its separator, as in {option('separator', ',')}."
        ) from None
    except (RecursionError, ValueError):
        raise InputError("The JSON is nested too deeply, or holds a number that is too long") from None


def sheet_cells(content: bytes, sheet: str | int | None) -> tuple[pl.DataFrame, str]:
    """The cells of a worksheet as text from its first row on, and its name."""
    import fastexcel

    with parsing(".xlsx"):
        unpacked = sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(content)).infolist())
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
    """Whether any cell of a workbook holds a failed formula, which fastexcel cannot tell from an empty one."""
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
                f"The workbook has the sheets {listed(used)}. Choose one, as in {option('sheet', used[0])}."
            )
        return used[0] if used else names[0]
    by_name = {name.strip().casefold(): name for name in names}
    by_number = {str(number): name for number, name in enumerate(names, 1)}
    if found := (by_name | by_number if isinstance(sheet, int) else by_number | by_name).get(
        str(sheet).strip().casefold()
    ):
        return found
    raise InputError(f"There is no sheet {quoted(sheet)}. The sheets, counted from 1, are {listed(names)}.")
