"""The long layout: one row per transaction and item."""

from typing import NamedTuple

import polars as pl

from pannier.ingest.draft import Draft
from pannier.ingest.keys import as_ids, key_columns, runs_of
from pannier.ingest.labels import clean_items, clean_text, encode, is_text
from pannier.ingest.probabilities import TRUTH, numbers, probabilities
from pannier.ingest.table import Column, Columns, Table, as_text, holds_lists
from pannier.model.arrays import CERTAIN, Array, Rows
from pannier.model.errors import InputError
from pannier.model.mentions import option
from pannier.model.summary import Summary
from pannier.model.text import quoted


class Roles(NamedTuple):
    """The positions of the columns that matter."""

    transaction: list[int]
    item: int
    probability: int | None

    @classmethod
    def named(cls, table: Table, transaction: Columns, item: Column, probability: Column | None) -> Roles:
        """Find the columns that a user named. A `probability` of False is none."""
        return cls(
            table.find_all(transaction, "transaction"),
            table.find(item, "item"),
            None if probability is None or probability is False else table.find(probability, "probability"),
        ).checked(table)

    def checked(self, table: Table) -> Roles:
        """The same roles, if there is a key and no column has two."""
        if not self.transaction:
            raise InputError(
                f"{option('transaction')} must name the column, or columns, that identify a transaction"
            )
        for position in (self.item, self.probability):
            if position is not None and [*self.transaction, self.item, self.probability].count(position) > 1:
                raise InputError(f"The column {quoted(table.names[position])} is given two roles")
        return self


class LongColumns(NamedTuple):
    """Checked rows. Every row has a key. A null item marks a transaction and adds nothing to it."""

    keys: pl.DataFrame
    items: pl.Series
    chances: Array
    attributes: pl.DataFrame | None


def long_columns(table: Table, roles: Roles) -> LongColumns:
    """Check and clean long rows. Each row is judged alone, so a partition of the data will do."""
    items = table.column(roles.item)
    if holds_lists(items):
        raise InputError(
            f"The column {quoted(table.names[roles.item])} holds lists, not single items. "
            "Pass it to Transactions.from_baskets."
        )
    items = clean_items(items)
    keys = key_columns(table, roles.transaction, items.is_not_null())
    if items.has_nulls() and keys.width == 1 and keys.dtypes == [pl.String]:
        # A dash with no item is no transaction: it stands in a row of units, or rules a line.
        ids = keys.to_series()
        keys = ids.set(items.is_null() & ~ids.str.contains(r"\w").fill_null(True), None).to_frame()
    chances: Array = CERTAIN
    if roles.probability is not None:
        chances = probabilities(_chance_cells(table, roles.probability), items, table.locate)
    if not any(key.has_nulls() for key in keys):
        return LongColumns(keys, items, chances, table.attributes)
    kept = keys.select(pl.all_horizontal(pl.all().is_not_null())).to_series()
    return LongColumns(
        keys.filter(kept),
        items.filter(kept),
        chances[kept.to_numpy()] if len(chances) else chances,
        None if table.attributes is None else table.attributes.filter(kept),
    )


def _chance_cells(table: Table, position: int) -> pl.Series:
    """A column of yes and no is 1 and 0. Under a header such as `Confidence (%)`, 85 is 85%."""
    column, title = table.column(position), table.titles([position])[0]
    if is_text(column) and clean_text(column.head(100)).str.to_lowercase().is_in(list(TRUTH)).any():
        values = pl.Series(numbers(column, words=True))
        return as_text(values).zip_with(values.is_not_nan(), as_text(column))
    if "%" not in title:
        return column
    text = clean_text(as_text(column))
    values = pl.Series(numbers(text)).fill_nan(None)
    if not text.str.ends_with("%").any() and (values <= 1).all() and (values > 0).any():
        raise InputError(
            f"The header {quoted(title)} says percent, but no value is above 1. "
            "Take the % out of the header, or write it in the cells."
        )
    return text.str.strip_suffix("%") + "%"


def draft_long(table: Table, roles: Roles) -> Draft:
    """Transactions come in order of first appearance."""
    keys, items, chances, attributes = long_columns(table, roles)
    names, codes = encode(items)
    runs = runs_of(keys)  # the rows of a transaction usually stand together, and then only runs need hashing
    summary = Summary(
        layout="long",
        transaction=table.titles(roles.transaction),
        item=table.titles([roles.item])[0],
        probability=None if roles.probability is None else table.titles([roles.probability])[0],
    )
    draft = Draft(Rows(runs, codes, chances), names, summary, as_ids(keys[runs[:-1]]))
    return (draft if attributes is None else draft.attributed(attributes, draft.entries.owners())).merged()
