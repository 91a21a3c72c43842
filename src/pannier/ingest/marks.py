"""The cells of a matrix that are no numbers: ticks, the column's own name, and placeholders."""

from collections.abc import Collection

import numpy as np
import polars as pl

from pannier.ingest.labels import clean_text
from pannier.ingest.probabilities import TRUTH, numbers
from pannier.ingest.table import Table, as_text
from pannier.model.arrays import Reals, Rows

CROSSES = ("x", "X", "×")
TICKS = ("✓", "✔", "✔\ufe0f", "☑", "✅", "√")
_CROSS = np.finfo(np.float64).min
"""Stands for a cross until the whole matrix has been seen."""


def reads_words(table: Table, columns: list[int]) -> bool:
    """Whether `no` is absent. It is not under a column `No`, where the other cells repeat their names too."""
    titles = table.titles(columns)
    if all(TRUTH.get(title.lower(), 1) for title in titles):
        return True
    head = table.fetch(columns, slice(0, min(table.height, 1000)))
    owned = [
        clean_text(as_text(column)).drop_nulls() == title for column, title in zip(head, titles, strict=True)
    ]
    return not all(each.all() for each in owned)


def cell_values(cells: pl.Series, names: pl.Series, absent: Collection[str], words: bool) -> Reals:
    """Cells that come row by row under these names. NaN is a cell that means nothing."""
    values = numbers(cells, empty=0, words=words)
    if absent:
        is_absent = clean_text(as_text(cells)).is_in(list(absent)).fill_null(False)
        values = np.where(is_absent.to_numpy(), 0, values)
    if len(odd := np.flatnonzero(np.isnan(values))):
        text = clean_text(as_text(cells.gather(odd))).fill_null("")
        is_ticked = text.is_in(TICKS) | (text == names.cast(pl.String).gather(odd % len(names)))
        values = values.copy()
        values[odd] = np.select([is_ticked.to_numpy(), text.is_in(CROSSES).to_numpy()], [1, _CROSS], np.nan)
    return values


def with_crosses_present(entries: Rows) -> Rows:
    """Beside a tick or a 1, a cross may mean no or unknown. So it is present only as the sole mark."""
    chances = entries.chances
    is_crossed = entries.is_uncertain and chances.max(initial=_CROSS) == _CROSS == chances.min(initial=0)
    return entries.certain() if is_crossed else entries
