"""Read a table, from whichever container, in the layout that was asked for or inferred."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import polars as pl

from pannier.ingest.draft import Draft
from pannier.ingest.table import Table, as_text, holds_lists
from pannier.ingest.unclear import Unclear
from pannier.io.advice import advised
from pannier.io.infer.layout import (
    as_values,
    fits_long,
    fits_matrix,
    is_flag,
    suggests_long,
)
from pannier.io.infer.names import is_id_name, is_value, usual
from pannier.io.layouts.lists import read_list_column
from pannier.io.layouts.long import read_long
from pannier.io.layouts.matrix import (
    guessing,
    matrix_keys,
    read_marks,
    read_matrix,
    read_records,
    with_items_in_rows,
)
from pannier.io.options import Options
from pannier.io.text.grid import Row
from pannier.model.text import read_options

_SAMPLE_ROWS, _TRIAL_ROWS = 200, 20_000


def draft_typed(table: Table, given: Options) -> Draft:
    """A table from Parquet or JSON, where the header is known and a column may hold lists."""
    start = partial(_draft_start, table) if table.height > _TRIAL_ROWS else None
    draft = advised(given, partial(_draft_table, table), start)
    return draft.having_met(given.ignore.intersection(table.titles(range(len(table.names)))))


def _draft_start(table: Table, given: Options) -> Draft:
    return _draft_table(replace(table, height=_TRIAL_ROWS, of_rows=None), given)


def _draft_table(table: Table, given: Options) -> Draft:
    head = table.glimpse(range(len(table.names)), _SAMPLE_ROWS)
    lists = [position for position, column in enumerate(head) if holds_lists(column)]
    beside = [at for at in lists if at in _chance_columns(table, head, given)]
    lists = [at for at in lists if at not in beside] or lists
    if given.item is not None:
        named = table.find(given.item, "item")
        lists = [named] if named in lists or given.layout == "baskets" else []
    elif given.layout is None and suggests_long(table.names, given):
        lists = sorted({*usual(table.names, "item"), *usual(table.names, "items")}.intersection(lists))
    if given.layout == "baskets" or (given.layout is None and lists):
        if len(lists) != 1:
            raise Unclear(
                f"Say which column holds the baskets: {read_options(item='COLUMN')}. {table.about_columns()}",
                *({"item": table.names[at]} for at in lists[:5]),
            )
        chances = _listed_chances(table, [at for at in beside if at != lists[0]], given)
        return read_list_column(table, lists[0], given, chances)

    rows = [list(row) for row in zip(*(as_text(column).fill_null("") for column in head), strict=True)]
    if given.wants_long or (given.layout is None and fits_long(table.names, rows, given)):
        return read_long(table, given)
    given = setting_aside(table.names, rows, given)
    if given.layout == "records":
        return read_records(table, given)
    if given.layout == "marks":
        return read_marks(table, rows, given)
    given = with_items_in_rows(table.names, rows, given)
    values = as_values(table.names, rows, given)
    keys = matrix_keys(table, values, given)
    if given.layout is None and not fits_matrix(table.names, values, keys, given, is_ragged=False):
        raise Unclear("The roles of this table's columns are not clear.", rows=[table.names, *rows])
    with guessing(given, [table.names, *rows]):
        return read_matrix(table, keys, rows, given)


def _chance_columns(table: Table, head: list[pl.Series], given: Options) -> list[int]:
    """The columns that may be lists of probabilities: by their name, or by their values."""
    found = table.find_all(given.probability, "probability") + _usual_chances(table)
    for at, column in enumerate(head):
        cells = column.to_list() if holds_lists(column) else []
        values = [value for cell in cells if isinstance(cell, list) for value in cell]
        is_unit = all(isinstance(value, int | float) and 0 <= value <= 1 for value in values)
        found += [at] * (is_unit and any(value % 1 for value in values))
    return found


def _usual_chances(table: Table) -> list[int]:
    return usual(table.names, "probability") + usual(table.names, "probabilities")


def _listed_chances(table: Table, candidates: list[int], given: Options) -> int | None:
    """The column whose lists give the probabilities of the items in another."""
    if given.probability is not None:
        return table.find(given.probability, "probability")
    if given.certain or not candidates:
        return None
    if len(named := [at for at in candidates if at in _usual_chances(table)]) == 1:
        return named[0]
    choices = [{"probability": table.names[at]} for at in candidates[:5]]
    raise Unclear("Another column may list the probabilities.", *choices, {"probability": False})


def setting_aside(names: Sequence[Any], rows: list[Row], given: Options) -> Options:
    """The options, such that a column which describes its row is not among those of items."""
    aside = given.context.columns_kept(names)
    aside += [
        at for at, name in enumerate(names) if name in given.folder_columns and given.layout != "records"
    ]
    if given.layout != "records":  # a condition may also be about an item
        fits = is_value if given.layout == "counts" else is_flag
        tested = given.context.columns_tested(names)
        aside += [at for at in tested if not all(fits(row[at]) for row in rows if row[at:] and row[at])]
        aside = [at for at in aside if at or not is_id_name(names[0])]
    return replace(given, ignore=given.ignore | {str(names[at]).strip() for at in aside})
