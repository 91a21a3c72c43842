"""The records layout: categorical columns, whose items are `column=value`."""

from collections.abc import Collection

import numpy as np
import polars as pl

from pannier.ingest.draft import Draft
from pannier.ingest.entries import require_room
from pannier.ingest.keys import as_ids, key_columns
from pannier.ingest.labels import clean_text, encode, whole_if_possible
from pannier.ingest.table import Table, as_text
from pannier.model.arrays import Rows
from pannier.model.errors import InputError
from pannier.model.summary import Summary
from pannier.model.text import quoted


def draft_records(table: Table, columns: list[int], keys: list[int], ignore: Collection[str] = ()) -> Draft:
    """An empty cell gives no item, and neither does a value in `ignore`."""
    titles = table.titles(columns)
    if not columns or "" in titles:
        raise InputError("Records need columns of values, each with a name")
    for position in columns:
        table.find(table.names[position], "records")  # refuses a name that two columns have
    require_room(table.height * len(columns))
    codes = np.empty((table.height, len(columns)), np.int32)
    names: list[pl.Series] = []
    first_code = ignored = 0
    for group, position in enumerate(columns):
        values, places = encode(as_text(whole_if_possible(table.column(position))))
        values = clean_text(values)
        unwanted = values.is_in(list(ignore)).fill_null(False)
        if unwanted.any():
            ignored += int(unwanted.to_numpy()[places].sum())
        names.append((f"{titles[group]}=" + values).set(unwanted, None))
        codes[:, group] = places + first_code
        first_code += len(values)
    owners = pl.Series(titles).gather(np.repeat(np.arange(len(columns)), [len(values) for values in names]))
    entries = Rows(np.arange(table.height + 1) * len(columns), codes.ravel())
    summary = Summary(layout="records", transaction=table.titles(keys) or None, ignored=ignored)
    return Draft(entries, pl.concat(names), summary, _ids(table, keys), owners, table.attributes)


def _ids(table: Table, keys: list[int]) -> pl.Series | None:
    if not keys:
        return None
    ids = as_ids(key_columns(table, keys))
    if len(again := (~ids.is_first_distinct()).arg_true()):
        raise InputError(
            f"The id {quoted(ids[again[0]])} comes again in {table.locate(again[0])}. "
            "Each record needs an id of its own."
        )
    return ids
