"""What is asked of a table's other columns: which rows count, and what is known of transactions and items."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from pannier.ingest.attributes import frequencies
from pannier.ingest.draft import Draft
from pannier.ingest.keys import with_ids
from pannier.ingest.labels import clean_items, clean_text
from pannier.ingest.sql import columns_in, computed, passing
from pannier.ingest.table import Column, Table, as_text
from pannier.model.errors import InputError
from pannier.model.mentions import option
from pannier.model.text import folded, quoted

_THOUSANDS = r"^[1-9][0-9]{0,2}\.000$"


@dataclass(frozen=True)
class Context:
    """The options of `read` that need a table's columns."""

    where: str | None = None
    keep: tuple[Column, ...] = ()
    keep_empty: bool = False
    frequency: Column | None = None
    about_items: tuple[tuple[str, Column], ...] = ()
    """`label` and `roll_up`, each with its column."""

    @property
    def asked(self) -> list[str]:
        """The keywords that were given."""
        given = [name for name in ("where", "keep", "frequency") if getattr(self, name) not in (None, ())]
        return given + [keyword for keyword, _ in self.about_items]

    def columns_kept(self, names: Sequence[object]) -> list[int]:
        """The positions of the columns that attributes and the frequency are made from."""
        entries = [*self.keep, *([] if self.frequency is None else [self.frequency])]
        return [position for entry in entries for position in _columns_used(names, entry)]

    def columns_tested(self, names: Sequence[object]) -> list[int]:
        return [] if self.where is None else _columns_used(names, self.where)

    def drafted(self, table: Table, items: Sequence[int], build: Callable[[Table], Draft]) -> Draft:
        """What `build` makes of the rows that count. `items` are the columns that it takes items from."""
        if not self.asked:
            return build(table)
        filtered = 0
        if self.where is not None:
            counts = passing(table, self.where, "where")
            filtered = table.height - int(counts.sum())
            table = (
                table.blanking(items, ~counts)
                if self.keep_empty
                else table.taking(counts.arg_true().to_numpy())
            )
        attributes = [_attribute(table, entry) for entry in self.keep]
        if self.frequency is not None:
            attributes.append(_frequencies(table, table.find(self.frequency, "frequency")))
        by_name = {column.name: column for column in attributes}
        if twice := [each.name for each in attributes if not each.equals(by_name[each.name])]:
            raise InputError(f"{option('keep')} gives two different columns the name {quoted(twice[0])}")
        draft = build(replace(table, attributes=pl.DataFrame(by_name) if by_name else None))
        if self.about_items:
            if draft.summary.layout != "long":
                keyword = option(self.about_items[0][0])
                raise InputError(f"{keyword} needs long rows, or an {option('item_table')} with that column")
            draft = replace(draft, item_values=item_values(table, items[0], self.about_items))
        return replace(draft.described(filtered=filtered), has_context=True)

    def applied(self, table: Table, draft: Draft, keys: list[int]) -> Draft:
        """The same for a draft that already has a row for each of the table's."""

        def build(rows: Table) -> Draft:
            if self.where is None:
                return with_ids(draft, rows, keys)
            counts = passing(table, self.where, "where").to_numpy()
            if not self.keep_empty:
                return with_ids(draft.take(np.flatnonzero(counts)), rows, keys)
            emptied = draft.entries.keeping(counts[draft.entries.owners()])
            return with_ids(replace(draft, entries=emptied), rows, keys)

        return self.drafted(table, [], build)


def item_values(table: Table, item: int, about_items: Sequence[tuple[str, Column]]) -> pl.DataFrame:
    """For each keyword: the items as text, their values in its column, and how many rows have both."""
    items = clean_items(table.column(item)).cast(pl.String)
    return pl.concat(
        pl.DataFrame({"item": items, "value": clean_text(as_text(table.column(table.find(column, keyword))))})
        .group_by("item", "value")
        .len("rows")
        .with_columns(keyword=pl.lit(keyword))
        for keyword, column in about_items
    )


def _frequencies(table: Table, position: int) -> pl.Series:
    if table.is_text and len(rows := table.column(position).str.contains(_THOUSANDS).arg_true()):
        raise InputError(
            f"The {option('frequency')} in {table.locate(rows[0])} may be thousands. Write it with no point."
        )
    return frequencies(table.values(position), table.locate)


def _is_sql(names: Sequence[object], entry: Column) -> bool:
    return isinstance(entry, str) and folded(entry) not in map(folded, names)


def _columns_used(names: Sequence[object], entry: Column) -> list[int]:
    used: Sequence[Column] = [entry]
    if _is_sql(names, entry):
        with suppress(pl.exceptions.PolarsError):  # computing it will say what is wrong
            used = columns_in(str(entry), "keep")
    return [position for position, name in enumerate(names) if folded(name) in map(folded, used)]


def _attribute(table: Table, entry: Column) -> pl.Series:
    if _is_sql(table.names, entry) and " as " in " ".join(str(entry).lower().split()):
        return computed(table, str(entry), "keep")
    if _is_sql(table.names, entry) and "(" in str(entry) and _columns_used(table.names, entry):
        raise InputError(f"{option('keep')} needs a name for SQL, as in {quoted(f'{entry} AS name')}")
    return table.values(table.find(entry, "keep"))
