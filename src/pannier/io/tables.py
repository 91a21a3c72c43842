"""Read a table, from whichever container, in the layout that was asked for or inferred."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from pannier.ingest.draft import Draft
from pannier.ingest.keys import MERGED_ROWS
from pannier.ingest.labels import clean_text, is_text
from pannier.ingest.long import draft_long
from pannier.ingest.matrix import draft_table, other_columns
from pannier.ingest.probabilities import numbers
from pannier.ingest.records import draft_records
from pannier.ingest.table import Table, as_text, holds_lists
from pannier.io.infer.layout import (
    as_values,
    fits_long,
    fits_matrix,
    id_columns,
    is_flag,
    long_roles,
    placeholders,
    refusal,
    suggests_long,
)
from pannier.io.infer.names import is_id_name, is_index_name, is_value, usual
from pannier.io.options import NO_PROBABILITY, Options
from pannier.io.text.cells import LIST_LITERAL, draft_list_column
from pannier.io.text.grid import Row
from pannier.model.errors import InputError, LimitExceeded
from pannier.model.mentions import for_python
from pannier.model.text import listed, quoted, read_options

_SAMPLE_ROWS = 200


def draft_typed(table: Table, given: Options) -> Draft:
    """A table from Parquet or JSON, where the header is known and a column may hold lists."""
    head = table.fetch(range(len(table.names)), slice(0, min(table.height, _SAMPLE_ROWS)))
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
            raise InputError(
                f"Say which column holds the baskets: add {read_options(item='COLUMN')}. "
                f"{table.about_columns()}"
            )
        chances = _listed_chances(table, [at for at in beside if at != lists[0]], given)
        return read_list_column(table, lists[0], given, chances)
    rows = [list(row) for row in zip(*(as_text(column).fill_null("") for column in head), strict=True)]
    if given.wants_long or (given.layout is None and fits_long(table.names, rows, given)):
        return read_long(table, given)
    given = setting_aside(table.names, rows, given)
    if given.layout == "records":
        return read_records(table, given)
    rows = as_values(table.names, rows, given)
    keys = matrix_keys(table, rows, given)
    if given.layout is None and not fits_matrix(table.names, rows, keys, given, is_ragged=False):
        raise refusal("The roles of this table's columns are not clear.", table.names)
    return read_matrix(table, keys, given)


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
    choices = " or ".join(read_options(probability=table.names[at]) for at in candidates[:5])
    raise InputError(f"Another column may list the probabilities. Add {choices}, or {NO_PROBABILITY}.")


def setting_aside(names: Sequence[Any], rows: list[Row], given: Options) -> Options:
    """The options, such that a column which describes its row is not among those of items."""
    aside = given.context.columns_kept(names)
    if given.layout != "records":  # a condition may also be about an item
        fits = is_value if given.layout == "counts" else is_flag
        tested = given.context.columns_tested(names)
        aside += [at for at in tested if not all(fits(row[at]) for row in rows if row[at:] and row[at])]
        aside = [at for at in aside if at or not is_id_name(names[0])]
    return replace(given, ignore=given.ignore | {str(names[at]).strip() for at in aside})


def read_list_column(table: Table, position: int, given: Options, chances: int | None = None) -> Draft:
    """A column with a whole basket in each cell."""
    keys = basket_keys(table, position, given)
    lists = [position] if chances is None else [position, chances]
    return given.context.drafted(table, lists, lambda rows: draft_list_column(rows, position, keys, chances))


def basket_keys(table: Table, items: int, given: Options) -> list[int]:
    """The id column beside a column of baskets, if there is just one with a usual name."""
    if given.transaction is not None:
        return table.find_all(given.transaction, "transaction")
    keys = usual(table.names, "transaction") or usual(table.names, "id")
    if len(keys) != 1 or keys == [items]:
        return []
    ids = as_text(table.column(keys[0]))
    return keys if ids.n_unique() == table.height and not clean_text(ids).has_nulls() else []


def read_long(table: Table, given: Options) -> Draft:
    """Long rows. What inference chose is checked against the data."""
    roles = long_roles(table, given)
    advice = ""
    if roles.probability is not None and given.probability is None:
        advice = f"If {quoted(table.names[roles.probability])} is no probability, add {NO_PROBABILITY}."
    with _advising(advice, about="probability"):
        draft = given.context.drafted(table, [roles.item], partial(draft_long, roles=roles))
    if (
        given.layout is None
        and draft.ids is not None
        and len(draft.ids) == table.height
        and is_text(draft.names)
    ):
        is_plural = roles.item in usual(table.names, "items")
        spaced = r"\S\s+\S" if is_plural else r"^\d+ \d+"
        parted = draft.names.drop_nulls().str.contains(rf"[,;|]|{spaced}|{LIST_LITERAL}")
        if roles.probability is None and parted.any() and (is_plural or 2 * parted.sum() > len(parted) > 1):
            raise InputError(
                f"Each transaction has one row, and {quoted(draft.summary.item)} seems to list items. "
                f"To split it, add {read_options(layout='baskets', item=draft.summary.item)}. "
                f"To keep each cell as one item, add {read_options(layout='long')}."
            )
    if given.certain or roles.probability is not None:
        return draft
    used = [*given.context.columns_kept(table.names), *given.context.columns_tested(table.names)]
    unused = other_columns(table, [*roles.transaction, roles.item, *used])[:50]
    _refuse_melted_matrix(table, unused, draft)
    return draft.described(*_unused_probabilities(table, unused))


def _refuse_melted_matrix(table: Table, unused: list[int], draft: Draft) -> None:
    """Where the transactions list all the items, another column must say which are present."""
    sizes = np.diff(draft.entries.offsets)
    largest = sizes.max(initial=0)
    is_even = min(len(sizes), largest) > 1 and 10 * (sizes == largest).sum() >= 9 * len(sizes)
    if not is_even or np.count_nonzero(np.bincount(draft.entries.items)) > largest:
        return
    for position in unused:
        values, name = numbers(table.column(position), empty=0, words=True), table.names[position]
        is_unit = ((values >= 0) & (values <= 1)).all()
        if (values > 0).any() and ((is_unit and (values < 1).any()) or (values == 0).sum() > 1):
            fix = f"add {read_options(probability=name)}" if is_unit else "delete the rows where it is 0"
            raise InputError(
                f"The transactions list all the items, so {quoted(name)} may say which are present. "
                f"If it does, {fix}. If every row counts, add {NO_PROBABILITY}."
            )


def _unused_probabilities(table: Table, unused: list[int]) -> list[str]:
    """Say so if data read as certain has a column that looks like probabilities."""
    for position, column in zip(
        unused, table.fetch(unused, slice(0, min(table.height, _SAMPLE_ROWS))), strict=True
    ):
        values = numbers(column)
        if ((values >= 0) & (values <= 1)).all() and (values % 1).any():
            fix = for_python(read_options(probability=table.names[position]))
            return [f"read as certain; for probabilities add {fix}"]
    return []


def matrix_keys(table: Table, rows: list[Row], given: Options) -> list[int]:
    """The columns that were named as ids, or else those that cannot be items."""
    if given.transaction is not None:
        return table.find_all(given.transaction, "transaction")
    return [
        position
        for position in id_columns(table.names, rows)
        if str(table.names[position]).strip() not in given.ignore
    ]


def read_matrix(table: Table, keys: list[int], given: Options) -> Draft:
    """A matrix or counts. `ignore` leaves whole columns unread."""
    if given.transaction is None and len(keys) > 1:
        raise refusal(
            f"The columns {listed(table.titles(keys))} all hold ids or text, unlike a matrix.",
            table.names,
        )
    roles = read_options(transaction="COLUMN", item="COLUMN")
    advice = f"If this is not a matrix, add {roles} or a layout. {table.about_columns()}"
    with _advising(advice if given.layout is None else ""):
        columns, absent = _value_columns(table, keys, given), placeholders(table.names, given)
        build = partial(
            draft_table, columns=columns, keys=keys, counts=given.layout == "counts", absent=absent
        )
        draft = given.context.drafted(table, columns, build)
    if given.transaction is None and MERGED_ROWS in draft.summary.notes:
        raise refusal(
            f"The ids in {quoted(table.names[keys[0]])} repeat. "
            f"To make one transaction of the rows that share one, "
            f"add {read_options(transaction=table.names[keys[0]])}.",
            table.names,
        )
    return draft


def read_records(table: Table, given: Options) -> Draft:
    """Categorical columns. One with a usual name for ids, and no value twice, holds the ids."""
    keys = table.find_all(given.transaction, "transaction")
    if given.transaction is None:
        named = [position for position, name in enumerate(table.names) if is_id_name(name)]
        unique = [
            each
            for each in named
            if as_text(table.column(each)).replace("", None).drop_nulls().n_unique() == table.height
        ]
        keys = sorted(unique, key=lambda position: is_index_name(table.names[position]))[:1]
    columns = _value_columns(table, keys, given)
    build = partial(draft_records, columns=columns, keys=keys, ignore=placeholders(table.names, given))
    return given.context.drafted(table, columns, build)


def _value_columns(table: Table, keys: list[int], given: Options) -> list[int]:
    """The other columns, without those that are ignored, or nameless and empty or a second index."""

    def is_wanted(position: int) -> bool:
        name = str(table.names[position]).strip()
        if name in given.ignore:
            return False
        if not is_index_name(name):
            return True
        cells = clean_text(as_text(table.column(position)))
        is_index = bool(keys) and cells.n_unique() == table.height and (position == 0 or name != "")
        return not is_index and cells.null_count() < table.height

    return list(filter(is_wanted, other_columns(table, keys)))


@contextmanager
def _advising(advice: str, about: str = "") -> Iterator[None]:
    try:
        yield
    except InputError as error:
        if isinstance(error, LimitExceeded) or not advice or about not in str(error):
            raise
        raise InputError(f"{error.wording.rstrip('.')}. {advice}") from None
