"""The matrix layout: one column per item."""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any

import numpy as np
import polars as pl

from pannier.ingest.draft import Draft
from pannier.ingest.entries import require_room
from pannier.ingest.keys import with_ids, with_index
from pannier.ingest.labels import items_from_objects
from pannier.ingest.marks import cell_values, reads_words, with_crosses_present
from pannier.ingest.probabilities import first_outside
from pannier.ingest.table import Columns, Table, as_table, is_frame, is_instance, one_or_several, row_number
from pannier.ingest.unclear import Reading, Unclear
from pannier.model.arrays import CERTAIN, Array, Rows, offsets_of
from pannier.model.blocks import in_parallel
from pannier.model.errors import InputError
from pannier.model.mentions import option
from pannier.model.sorting import group_entries
from pannier.model.summary import Summary
from pannier.model.text import counted, quoted

_SUMMARY = Summary(layout="matrix")
_BLOCK_CELLS = 1 << 18
_BLOCK_ROWS = 4096
"""A frame is read column by column, so a block must be tall enough to pay for the calls."""
_LARGEST_COUNT = np.finfo(np.float64).max


def draft_matrix(matrix: Any, items: Iterable[Any] | None, transaction: Columns | None) -> Draft:
    """A frame, an array or a sparse matrix. `items` picks columns of a frame, and names those of an array."""
    if is_frame(matrix) or isinstance(matrix, dict):
        table = as_table(matrix)
        keys = table.find_all(transaction, "transaction")
        columns = (
            other_columns(table, keys) if items is None else table.find_all(one_or_several(items), "items")
        )
        if not is_instance(matrix, "pandas", "DataFrame"):
            return draft_table(table, columns, keys)
        return with_index(
            draft_table(table, columns, keys, sparse=_sparse_columns(matrix, columns)), matrix.index
        )
    if transaction is not None:
        raise InputError(
            f"{option('transaction')} names a column of a frame. An array has only columns of items."
        )
    array = matrix if hasattr(matrix, "tocsr") else _as_array(matrix)
    if array.ndim != 2:
        raise InputError(f"A matrix has rows and columns, but this has the shape {array.shape}")
    names = _item_names(range(array.shape[1]) if items is None else one_or_several(items))
    if len(names) != array.shape[1]:
        raise InputError(f"items has {counted(len(names), 'name')} for {counted(array.shape[1], 'column')}")
    if not isinstance(array, np.ndarray):
        return Draft(_checked(_sparse_entries(array), names, row_number), names, _SUMMARY)
    entries = _dense_entries(array.shape, _BLOCK_CELLS // max(len(names), 1), array.__getitem__)
    return Draft(_checked(entries, names, row_number), names, _SUMMARY)


def other_columns(table: Table, taken: Sequence[int]) -> list[int]:
    """The positions that are not taken."""
    return sorted(set(range(len(table.names))).difference(taken))


def draft_table(
    table: Table,
    columns: list[int],
    keys: list[int],
    *,
    counts: bool = False,
    sparse: Rows | None = None,
    absent: Collection[str] = (),
) -> Draft:
    """These columns of a table as items. With `counts`, any positive number is present."""
    names = _item_names([table.names[position] for position in columns])
    words = reads_words(table, columns)
    step = _BLOCK_CELLS // max(len(columns), 1)
    if table.fetch_cells is None:
        step = max(step, min(_BLOCK_ROWS, 64 * step))

    def block(rows: slice) -> Array:
        if table.fetch_cells is not None:
            return cell_values(table.fetch_cells(columns, rows), names, absent, words).reshape(
                -1, len(columns)
            )
        fetched = enumerate(table.fetch(columns, rows))
        return np.array([_column_values(column, names, at, absent, words) for at, column in fetched]).T

    def cell(row: int, column: int) -> object:
        return table.fetch([columns[column]], slice(row, row + 1))[0][0]

    entries = sparse or with_crosses_present(_dense_entries((table.height, len(columns)), step, block))
    entries = _checked(entries, names, table.locate, cell, counts=counts)
    return with_ids(Draft(entries, names, Summary(layout="counts" if counts else "matrix")), table, keys)


def _column_values(
    column: pl.Series, names: pl.Series, at: int, absent: Collection[str], words: bool
) -> Array:
    if not absent and column.dtype in (pl.Boolean, pl.Int8, pl.UInt8, pl.Int32, pl.Int64):
        return column.fill_null(strategy="zero").to_numpy()
    return cell_values(column, names.slice(at, 1), absent, words)


def _item_names(given: Iterable[Any]) -> pl.Series:
    names = items_from_objects(given)
    if names.has_nulls():
        raise InputError(f"Item column {names.is_null().arg_true()[0] + 1} of {len(names)} has no name")
    if len(repeated := names.filter(names.is_duplicated())):
        raise InputError(f"Two columns are named {quoted(repeated[0])}. Give each item its own name.")
    return names


def _as_array(matrix: Any) -> Array:
    try:
        array = np.asarray(matrix.filled(0) if isinstance(matrix, np.ma.MaskedArray) else matrix)
        return array if array.dtype.kind in "biuf" else array.astype(np.float64, casting="unsafe")
    except (TypeError, ValueError) as error:
        raise InputError(
            f"Expected a frame, or a matrix of numbers with rows of one length: {error}"
        ) from None


def _dense_entries(shape: tuple[int, ...], step: int, block: Callable[[slice], Array]) -> Rows:
    """The cells that are not 0, taken `step` rows at a time."""
    (height, width), step = shape, max(step, 1)
    if not height or not width:
        return Rows(np.zeros(height + 1, np.int64), np.empty(0, np.int32))

    def entries_from(start: int) -> Rows:
        values = np.ascontiguousarray(block(slice(start, min(start + step, height))))
        cells = np.flatnonzero(values != 0)
        row_starts = np.arange(len(values) + 1) * width
        offsets = np.searchsorted(cells, row_starts)
        chances = values.ravel()[cells]
        cells -= np.repeat(row_starts[:-1], np.diff(offsets))
        return Rows(offsets, cells.astype(np.int32), _unless_certain(chances))

    first = entries_from(0)
    require_room(len(first.items) * height // (first.height))
    return Rows.concat([first, *in_parallel(entries_from, range(step, height, step))])


def _unless_certain(values: Array) -> Array:
    return CERTAIN if (values == 1).all() else values.astype(np.float64, copy=False)


def _sparse_entries(matrix: Any) -> Rows:
    rows = matrix.tocsr()
    if not rows.has_canonical_format:  # SciPy means the sum of a cell's stored values
        rows = rows.copy()
        rows.sum_duplicates()
    return Rows(rows.indptr.astype(np.int64), rows.indices, _unless_certain(rows.data))


def _sparse_columns(frame: Any, columns: list[int]) -> Rows | None:
    """The entries of a pandas frame, if these columns are all sparse with absence as their fill."""
    types = frame.dtypes.to_numpy()[columns]
    if not columns or not all(
        is_instance(each, "pandas", "SparseDtype") and each.kind in "biuf" for each in types
    ):
        return None
    if any(np.nan_to_num(each.fill_value) for each in set(types)):
        return None
    arrays = [column.array for _, column in frame.iloc[:, columns].items()]
    rows = np.concatenate([array.sp_index.indices for array in arrays])
    values = np.concatenate([array.sp_values for array in arrays])
    by_column = Rows(offsets_of(np.array([array.npoints for array in arrays])), rows)
    chances = _unless_certain(np.where(np.isnan(values), 0, values))
    return group_entries(rows, by_column.owners(), chances, len(frame))


def _checked(
    entries: Rows,
    names: pl.Series,
    locate: Callable[[int], str],
    cell: Callable[[int, int], object] | None = None,
    *,
    counts: bool = False,
) -> Rows:
    if not entries.is_uncertain:
        return entries
    bad = first_outside(entries.chances, _LARGEST_COUNT if counts else 1)
    if bad is None:
        return entries.certain() if counts else entries
    row, column = int(np.searchsorted(entries.offsets, bad, side="right")) - 1, int(entries.items[bad])
    value = float(entries.chances[bad])
    shown = value if cell is None else cell(row, column)
    readings: list[Reading] = [{"ignore": names[column]}, {"transaction": names[column]}]
    if counts:
        rule = "A quantity must be a number, 0 or more."
    elif value > 1:
        rule = "That is a quantity, and no probability."
        readings.insert(0, {"layout": "counts"})
    else:
        rule = "A cell must be 0 or 1, true or false, yes or no, a tick, a probability or empty."
    if locate is row_number and not 0 <= value <= 1:  # data in memory gets no advice that was tried
        rule += " For presence, pass matrix > 0." * (value > 1)
        rule += f" If the column holds ids, add {option('transaction', names[column])}." * (cell is not None)
    if isinstance(shown, str) and not value > 1:
        readings.insert(0, {"ignore": shown.strip()})

    raise Unclear(
        f"The column {quoted(names[column])} holds {quoted(shown)} in {locate(row)}. {rule}", *readings
    )
