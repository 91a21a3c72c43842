"""The columns that say which transaction a row belongs to."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from pannier.ingest.draft import Draft
from pannier.ingest.labels import clean_text, from_bytes, is_text, whole_if_possible
from pannier.ingest.table import Table, as_table, as_text
from pannier.model.arrays import Longs
from pannier.model.errors import InputError
from pannier.model.text import quoted

MERGED_ROWS = "rows with the same id are one transaction"


def key_columns(table: Table, positions: Sequence[int], needed: pl.Series | None = None) -> pl.DataFrame:
    """Clean ids. None may be missing, but in rows where `needed` is false."""
    keys: list[pl.Series] = []
    for title, column in zip(
        table.titles(positions), table.fetch(positions, slice(0, table.height)), strict=True
    ):
        if column.dtype == pl.Binary:
            column = from_bytes(column)
        if column.dtype == pl.Object or is_text(column):
            column = clean_text(as_text(column))
            _refuse_rounded(column, table)
        column = whole_if_possible(column)
        missing = column.is_null() if needed is None else column.is_null() & needed
        if missing.any():
            where = table.locate(int(missing.arg_true()[0]))
            raise InputError(f"There is no transaction id in {where}: its {quoted(title)} is empty")
        keys.append(
            column.alias(title if title not in [key.name for key in keys] else f"{title} {len(keys)}")
        )
    return pl.DataFrame(keys)


def _refuse_rounded(ids: pl.Series, table: Table) -> None:
    """A spreadsheet saves a long number as it shows it, and then different ids are the same."""
    if not ids.str.contains("E+", literal=True).any():
        return
    if len(rounded := ids.str.contains(r"^[0-9](?:[.,][0-9]+)?E\+[0-9]{2}$").arg_true()):
        raise InputError(
            f"The id {quoted(ids[rounded[0]])} in {table.locate(rounded[0])} was rounded by a spreadsheet, "
            "so different ids may have become one. Export the data again with that column as text."
        )


def with_index(draft: Draft, index: Any) -> Draft:
    """A pandas index holds the ids, as after `pivot` or `groupby`, unless a column does."""
    if draft.ids is not None or not index.is_unique or index.to_frame().isna().any(axis=None):
        return draft
    levels = as_table(index.to_frame(index=False))
    ids = as_ids(key_columns(levels, range(index.nlevels)))
    return replace(draft, ids=ids) if ids.n_unique() == len(ids) else draft


def with_ids(draft: Draft, table: Table, keys: list[int]) -> Draft:
    """A draft with a row for each row of the table, under the ids in these columns."""
    draft = replace(draft, attributes=table.attributes)
    if not keys:
        return draft
    draft = replace(draft, ids=as_ids(key_columns(table, keys))).merged()
    notes = [MERGED_ROWS] * (draft.entries.height < table.height)
    return draft.described(*notes, transaction=table.titles(keys))


def as_ids(keys: pl.DataFrame) -> pl.Series:
    """Keys as one column, which is a struct if they are several."""
    return (keys.to_series() if keys.width == 1 else keys.to_struct()).alias("transaction")


def runs_of(keys: pl.DataFrame) -> Longs:
    """The offsets of the runs of equal keys."""
    changes = keys.select(pl.any_horizontal(pl.all().ne_missing(pl.all().shift()))).to_series()
    return np.append(np.flatnonzero(changes.to_numpy()), keys.height)
