"""Reading the patterns back out of a result."""

from typing import NamedTuple

import numpy as np
import polars as pl

from pannier.model.arrays import Array, Longs, offsets_of
from pannier.model.catalog import Catalog
from pannier.model.errors import InputError
from pannier.model.results import Kind
from pannier.model.text import depth_of

_DEPTHS = {"item_a": 0, "item_b": 0, "itemset": 1, "antecedent": 1, "consequent": 1, "alternatives": 2}


class Side(NamedTuple):
    """One column of patterns: its itemsets end to end, and which of them belong to each row."""

    items: pl.Series
    offsets: Longs
    by_row: Longs


def pattern_columns(kind: Kind) -> list[str]:
    return [name for name in kind.value if name in _DEPTHS]


def read_side(result: pl.DataFrame, name: str) -> Side:
    column = result[name]
    if len(column) and depth_of(column.dtype)[0] != _DEPTHS[name]:
        raise InputError(
            f"The column {name!r} holds {column.dtype}, and not what a miner puts there. "
            "Pass the result itself, or what read_result gives, and not its text."
        )
    levels = [np.arange(len(column) + 1)] * (2 - _DEPTHS[name])
    for _ in range(_DEPTHS[name]):
        sizes = column.list.len().fill_null(0).to_numpy() if len(column) else np.empty(0, np.int64)
        if not sizes.all():
            raise InputError(f"The column {name!r} has an empty list")
        levels.append(offsets_of(sizes))
        column = (
            column.explode(empty_as_null=False, keep_nulls=False)
            if len(column)
            else pl.Series([], dtype=pl.String)
        )
    if column.null_count():
        raise InputError(f"The column {name!r} has a missing item")
    return Side(column, levels[1], levels[0])


def matched(items: pl.Series, catalog: Catalog) -> pl.Series:
    """The items in the type of the labels. A text file gives "7" where a list gives 7; "007" is no number."""
    if not items.dtype.is_integer() and len(items) and len(catalog) and catalog.labels.dtype.is_integer():
        numbers = items.cast(pl.Int64, strict=False)
        if not numbers.cast(pl.String).eq_missing(items.cast(pl.String)).all():
            raise InputError("The items of the patterns are text, but those of the data are integers")
        return numbers
    return items.cast(catalog.labels.dtype if len(catalog) and len(items) else items.dtype)


def numbers_among(items: pl.Series, labels: pl.Series, numbers: Array, unknown: int) -> Array:
    """The number that stands beside each item's label."""
    if not len(items) or not len(labels):
        return np.full(len(items), unknown, np.int32)
    found = items.replace_strict(labels, pl.Series(numbers), default=unknown, return_dtype=pl.Int32)
    return found.to_numpy(writable=True)


def ranks_in(items: pl.Series, catalog: Catalog) -> Array:
    """An item that the data lacks gets the rank after the last."""
    return numbers_among(matched(items, catalog), catalog.labels, catalog.ranks, len(catalog))
