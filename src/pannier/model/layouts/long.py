"""The long layout: one row per transaction and item."""

from typing import NamedTuple

import polars as pl

from pannier.model.arrays import Reals
from pannier.model.chances import probabilities
from pannier.model.draft import Draft
from pannier.model.entries import Entries
from pannier.model.errors import InputError
from pannier.model.labels import clean_items, encode
from pannier.model.layouts.keys import key_columns, merge_rows, runs_of
from pannier.model.summary import Summary
from pannier.model.table import Column, Columns, Table, holds_lists
from pannier.model.text import quoted


class Roles(NamedTuple):
    """The positions of the columns that matter."""

    transaction: list[int]
    item: int
    probability: int | None

    @classmethod
    def named(cls, table: Table, transaction: Columns, item: Column, probability: Column | None) -> "Roles":
        """Find the columns that a user named. A `probability` of False is none."""
        return cls(
            table.find_all(transaction, "transaction"),
            table.find(item, "item"),
            None if probability is None or probability is False else table.find(probability, "probability"),
        ).checked(table)

    def checked(self, table: Table) -> "Roles":
        """The same roles, if there is a key and no column has two."""
        if not self.transaction:
            raise InputError("transaction must name the column, or columns, that identify a transaction")
        for position in (self.item, self.probability):
            if position is not None and [*self.transaction, self.item, self.probability].count(position) > 1:
                raise InputError(f"The column {quoted(table.names[position])} is given two roles")
        return self


class LongColumns(NamedTuple):
    """Checked rows. Every row has a key. A null item marks a transaction and adds nothing to it."""

    keys: pl.DataFrame
    items: pl.Series
    chances: Reals | None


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
    chances = None
    if roles.probability is not None:
        chances = probabilities(table.column(roles.probability), items, table.locate)
    if not any(key.has_nulls() for key in keys):
        return LongColumns(keys, items, chances)
    kept = keys.select(pl.all_horizontal(pl.all().is_not_null())).to_series()
    return LongColumns(
        keys.filter(kept), items.filter(kept), None if chances is None else chances[kept.to_numpy()]
    )


def draft_long(table: Table, roles: Roles) -> Draft:
    """Transactions come in order of first appearance."""
    keys, items, chances = long_columns(table, roles)
    names, codes = encode(items)
    runs = runs_of(keys)  # the rows of a transaction usually stand together, and then only runs need hashing
    entries, ids = merge_rows(Entries(runs, codes, chances), keys[runs[:-1]])
    summary = Summary(
        layout="long",
        transaction=table.titles(roles.transaction),
        item=table.titles([roles.item])[0],
        probability=None if roles.probability is None else table.titles([roles.probability])[0],
    )
    return Draft(entries, names, summary, ids)
