"""Baskets: lists of items, or mappings from item to probability."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from itertools import chain, count, repeat
from typing import Any

import numpy as np
import polars as pl

from pannier.ingest.draft import Draft
from pannier.ingest.entries import require_room
from pannier.ingest.keys import with_index
from pannier.ingest.labels import (
    clean_text,
    encode,
    is_missing,
    is_text,
    items_from_objects,
    whole_if_possible,
)
from pannier.ingest.probabilities import bad_probability, first_outside, numbers, probabilities
from pannier.ingest.table import Table, as_table, from_objects, is_frame, is_instance
from pannier.model.arrays import CERTAIN, Longs, Reals, Rows, offsets_of
from pannier.model.errors import InputError
from pannier.model.summary import Summary
from pannier.model.text import quoted

Locate = Callable[[int], str]
_SUMMARY = Summary(layout="baskets")
_NUMBERED = r"(?i)(?:col|column|v|x|item|product)?[\s_.]*[0-9]+"
_COLLECTIONS = {list, tuple, set, frozenset, dict, range}


def _basket_number(row: int) -> str:
    return f"basket {row} (counting from 0)"


def draft_baskets(baskets: Any, locate: Locate = _basket_number) -> Draft:
    """Python collections or a list column."""
    if is_frame(baskets) and (padded := _from_padded(as_table(baskets))):
        return with_index(padded, baskets.index) if is_instance(baskets, "pandas", "DataFrame") else padded
    _refuse_other_shapes(baskets)
    if is_instance(baskets, "pandas", "Series"):
        return with_index(_from_collections(baskets.tolist(), locate), baskets.index)
    if hasattr(baskets, "__arrow_c_stream__") or hasattr(baskets, "__arrow_c_array__"):
        column = baskets if isinstance(baskets, pl.Series) else pl.Series(baskets)
        if isinstance(column.dtype, pl.List | pl.Array | pl.Map):
            return _from_list_column(column, locate)
        baskets = column.to_list()
        if isinstance(column.dtype, pl.Struct):  # a field is null wherever its item is absent
            baskets = [{item: p for item, p in (row or {}).items() if p is not None} for row in baskets]
    return _from_collections(baskets if isinstance(baskets, list) else list(baskets), locate)


def draft_lists(offsets: Longs, items: pl.Series, chances: pl.Series | None, locate: Locate) -> Draft:
    """Baskets whose items, and perhaps probabilities, stand end to end in one column."""
    checked = CERTAIN if chances is None else probabilities(chances, items, by_entry(offsets, locate))
    names, codes = encode(items)
    return Draft(Rows(offsets, codes, checked), names, _SUMMARY)


def with_listed_chances(draft: Draft, column: pl.Series, locate: Locate) -> Draft:
    """Give the items of each basket the probabilities that stand in the same places of another list."""
    offsets, codes, _ = draft.entries
    if draft.entries.is_uncertain:
        raise InputError("The baskets hold their own probabilities, so no other column can")
    if isinstance(column.dtype, pl.List | pl.Array):
        ends, values = _end_to_end(column)
    else:
        lists = [cell if isinstance(cell, list) else [] for cell in column.to_list()]
        ends = offsets_of(np.fromiter(map(len, lists), np.int64, len(lists)))
        values = from_objects(list(chain.from_iterable(lists)))
    if len(uneven := np.flatnonzero(ends != offsets)):
        raise InputError(
            f"Expected a list with one probability for each item in {locate(int(uneven[0]) - 1)}"
        )
    checked = probabilities(values, draft.names.gather(codes), by_entry(offsets, locate))
    return replace(draft, entries=Rows(offsets, codes, checked))


def by_entry(offsets: Longs, locate: Locate) -> Locate:
    """Locate an entry by the row that holds it."""
    return lambda entry: locate(int(np.searchsorted(offsets, entry, side="right")) - 1)


def _from_padded(table: Table) -> Draft | None:
    """A frame whose columns are only numbered, and whose rows fill from the left with some short."""
    if not table.names or not all(re.fullmatch(_NUMBERED, str(name)) for name in table.names):
        return None
    columns = [whole_if_possible(table.column(at)) for at in range(len(table.names))]
    columns = [clean_text(column) if is_text(column) else column for column in columns]
    is_filled = np.array([column.is_not_null().to_numpy() for column in columns])
    if (
        is_filled.all()
        or (is_filled[1:] > is_filled[:-1]).any()
        or any(each.dtype.is_float() for each in columns)
    ):
        return None
    rows = zip(*(column.to_list() for column in columns), strict=True)
    draft = _from_collections(list(rows), _basket_number)
    return None if set(draft.names.drop_nulls()) <= {0, 1} else draft


def _refuse_other_shapes(baskets: object) -> None:
    if is_frame(baskets):
        raise InputError(
            "A frame can be laid out in several ways. Say which: "
            "Transactions.from_long(frame, transaction=..., item=...), "
            "Transactions.from_matrix(frame), Transactions.from_records(frame), or "
            "Transactions.from_baskets(frame[column]) for a column of lists. "
            "If each row is a basket, pass frame.to_numpy().tolist()."
        )
    is_numeric = isinstance(baskets, np.ndarray) and baskets.ndim == 2 and baskets.dtype.kind in "biuf"
    if is_numeric or hasattr(baskets, "tocsr"):
        raise InputError(
            "For a matrix with one column per item, pass Transactions.from_matrix(matrix). "
            "If its rows list item numbers, pass matrix.tolist()."
        )
    if isinstance(baskets, str | bytes | os.PathLike):
        raise InputError(f"Expected baskets, not {quoted(baskets)}. For a file, pass pannier.read(path).")
    if isinstance(baskets, Mapping):
        raise InputError(
            "Expected a list of baskets, not a mapping. Pass its .values(), or [basket] for one."
        )
    if not isinstance(baskets, Iterable):
        raise InputError(f"Expected Transactions or a list of baskets, not {quoted(baskets)}")


def _end_to_end(column: pl.Series) -> tuple[Longs, pl.Series]:
    if isinstance(column.dtype, pl.Array):
        column = column.arr.to_list()
    elif isinstance(column.dtype, pl.Map):
        column = column.map.entries()
    offsets = offsets_of(column.list.len().fill_null(0).to_numpy())
    return offsets, column.explode(empty_as_null=False, keep_nulls=False)


def _from_list_column(column: pl.Series, locate: Locate) -> Draft:
    offsets, items = _end_to_end(column)
    if not isinstance(items.dtype, pl.Struct) or len(items.dtype.fields) != 2:
        return draft_lists(offsets, items, None, locate)
    items, chances = sorted(items.struct.unnest(), key=lambda field: field.dtype.is_float())
    return draft_lists(offsets, items, chances, locate)


def _from_collections(baskets: list[Any], locate: Locate) -> Draft:
    kinds = set(map(type, baskets))
    if not kinds <= _COLLECTIONS:
        baskets = [_collection(basket, row, locate) for row, basket in enumerate(baskets)]
        kinds = set(map(type, baskets))
    offsets = offsets_of(np.fromiter(map(len, baskets), np.int64, len(baskets)))
    require_room(int(offsets[-1]))
    numbering: defaultdict[Any, int] = defaultdict(count().__next__)
    try:  # every loop here runs in C, and only the distinct items are looked at
        codes = np.fromiter(map(numbering.__getitem__, chain.from_iterable(baskets)), np.int32, offsets[-1])
    except TypeError:
        items_from_objects(chain.from_iterable(baskets))  # names the item that cannot be hashed
        raise
    names = items_from_objects(numbering)
    if dict not in kinds:
        return Draft(Rows(offsets, codes), names, _SUMMARY)
    values = list(chain.from_iterable(map(dict.values if len(kinds) == 1 else _chances_of, baskets)))
    chances = _as_numbers(values)
    if (bad := first_outside(chances)) is not None:
        raise bad_probability(by_entry(offsets, locate)(bad), names[int(codes[bad])], values[bad])
    return Draft(Rows(offsets, codes, chances), names, _SUMMARY)


def _chances_of(basket: Any) -> Iterable[Any]:
    return basket.values() if isinstance(basket, dict) else repeat(1.0, len(basket))


def _as_numbers(values: list[Any]) -> Reals:
    try:
        return np.fromiter(values, np.float64, len(values))
    except TypeError, ValueError, OverflowError:
        return numbers(from_objects(values))


def _collection(basket: Any, row: int, locate: Locate) -> Any:
    if type(basket) in _COLLECTIONS:
        return basket
    if isinstance(basket, Mapping):
        return dict(basket)
    if is_missing(basket):
        return ()
    if isinstance(basket, str | bytes) or not isinstance(basket, Iterable):
        raise InputError(
            f"A basket must be a list of items, but {locate(row)} is {quoted(basket)}. "
            f"Write [{quoted(basket)}] for a basket of one item, or split the text into its items."
        )
    return basket.tolist() if isinstance(basket, np.ndarray) else list(basket)
