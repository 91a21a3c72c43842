"""Reading the patterns back out of a result."""

from typing import NamedTuple

import numpy as np
import polars as pl

from pannier.data.transactions import Transactions
from pannier.execution.job import Job
from pannier.mining.steps.known_patterns import Itemsets
from pannier.mining.steps.saved_patterns import SavedPatterns
from pannier.model.arrays import Array, Longs, offsets_of
from pannier.model.catalog import Catalog
from pannier.model.errors import InputError
from pannier.model.results import ALTERNATIVES, Kind, kind_of
from pannier.model.text import depth_of


class Side(NamedTuple):
    """One column of patterns: its itemsets end to end, and which of them belong to each row."""

    items: pl.Series
    offsets: Longs
    by_row: Longs


def read_sides(result: pl.DataFrame, kind: Kind) -> list[Side]:
    """The columns of items, which must be as the miner left them."""
    return [_read_side(result[name], depth, name in kind.may_be_empty) for name, depth in kind.sides.items()]


def _read_side(column: pl.Series, depth: int, may_be_empty: bool) -> Side:
    name = column.name
    if len(column) and depth_of(column.dtype)[0] != depth:
        raise InputError(
            f"The column {name!r} holds {column.dtype}, and not what a miner puts there. "
            "Pass the result itself, or what read_result gives, and not its text."
        )
    # A lone item counts as an itemset of one, and a lone itemset as a list of one.
    levels = [np.arange(len(column) + 1)] * (ALTERNATIVES - depth)
    for _ in range(depth):
        sizes = column.list.len().fill_null(0).to_numpy() if len(column) else np.empty(0, np.int64)
        if not (may_be_empty or sizes.all()):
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


def saved_patterns(result: pl.DataFrame, data: Transactions, job: Job, **options: object) -> SavedPatterns:
    """The patterns of a result, in the ranks of `data`."""
    sides = read_sides(result, kind_of(result))
    ranks = np.concatenate([ranks_in(side.items, data.catalog) for side in sides])
    itemsets = Itemsets(offsets_of(np.concatenate([np.diff(side.offsets) for side in sides])), ranks)
    before = len(itemsets.offsets) - len(sides[-1].offsets)
    return SavedPatterns(result, data, job, options, itemsets, before + sides[-1].by_row)
