"""The tables that come beside the data: one row for each transaction, or for each item."""

import os
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from pannier.data.attributes import matching_rows
from pannier.data.names import commonest
from pannier.data.transactions import Transactions
from pannier.ingest.context import Context, item_values
from pannier.ingest.keys import as_ids
from pannier.ingest.table import Column, Table, as_table
from pannier.io.atomic import as_path
from pannier.io.formats.parquet import PARQUET_MARK, parquet_table
from pannier.io.formats.workbook import sheet_cells
from pannier.io.source import ZIP_MARK, as_seen, load, name_of, naming, plain_lines, to_utf8, unzipped
from pannier.io.text.dialect import find_separator, split_preamble
from pannier.io.text.grid import Grid
from pannier.io.text.header import Headed, header_row
from pannier.model.errors import InputError, warn
from pannier.model.mentions import option
from pannier.model.text import counted, folded
from pannier.model.thresholds import whole


@dataclass(frozen=True)
class SideTables:
    """What `read` adds to the data once it is counted."""

    transactions: Table | None
    items: Table | None
    total: int | None
    about_items: tuple[tuple[str, Column], ...]

    @classmethod
    def opened(
        cls, transactions: Any, items: Any, total: int | None, label: Column | None, roll_up: Column | None
    ) -> SideTables:
        given = {"roll_up": roll_up, "label": label}
        about = tuple((keyword, column) for keyword, column in given.items() if column is not None)
        if items is not None and not about:
            raise InputError(
                f"Name a column of {option('item_table')} in {option('label')} or {option('roll_up')}"
            )
        return cls(
            _table(transactions), _table(items), None if total is None else whole("total", total), about
        )

    def leaving(self, context: Context) -> Context:
        """What is left to find in the columns of the data itself."""
        if self.transactions and context.frequency is not None:
            raise InputError(f"Give {option('frequency')} or {option('transaction_table')}, not both")
        keep = tuple(entry for entry in context.keep if not _has(self.transactions, entry))
        about = tuple(each for each in self.about_items if not _has(self.items, each[1]))
        return replace(context, keep=keep, about_items=about)

    def added_to(
        self,
        data: Transactions,
        in_file: pl.DataFrame | None,
        ignore: frozenset[str],
        unfiltered: Transactions,
    ) -> Transactions:
        """`in_file` is what the data's own columns say about its items. `unfiltered` has all its ids."""
        for keyword, column in self.about_items:
            values = (
                item_values(self.items, 0, [(keyword, column)])
                if self.items and _has(self.items, column)
                else in_file
            )
            assert values is not None
            values = values.filter(keyword=keyword)
            mapping = commonest(values.with_columns(as_seen(values["item"]), as_seen(values["value"])))
            data = data.rename(mapping) if keyword == "label" else data.roll_up(mapping)
        if self.about_items and (unwanted := ignore.intersection(data.items)):
            data = data.without(unwanted)
        if self.transactions is not None:
            with naming(option("transaction_table")):
                data = _with_all_of(data, self.transactions, unfiltered)
        if self.total is not None and self.total < len(data):
            raise InputError(
                f"{option('total')} is {self.total:,}, but there are {counted(len(data), 'transaction')}"
            )
        return data.with_empty(self.total - len(data)) if self.total and self.total > len(data) else data


def _has(table: Table | None, column: Column) -> bool:
    return table is not None and folded(column) in map(folded, table.names[1:])


def _with_all_of(data: Transactions, table: Table, unfiltered: Transactions) -> Transactions:
    """With the table's columns as attributes, and an empty transaction for each id that only it has."""
    ids = unfiltered.ids_at(np.arange(len(unfiltered)))
    types = [field.dtype for field in ids.dtype.fields] if isinstance(ids.dtype, pl.Struct) else [ids.dtype]
    keys = list(range(min(len(types), len(table.names))))
    rows, theirs = matching_rows(ids, table, keys)
    if len(absent := np.setdiff1d(np.arange(table.height), rows.to_numpy())):
        parts = [part.cast(dtype, strict=False) for part, dtype in zip(theirs[absent], types, strict=True)]
        if any(part.has_nulls() for part in parts):
            raise InputError("Some of the table's ids are text, and those of the data are not")
        if len(data) < len(unfiltered):
            warn(
                f"{counted(len(absent), 'transaction')} that only the table has count as empty, but "
                f"{len(unfiltered) - len(data):,} that {option('where')} emptied are left out. "
                f"To count those too, add {option('keep_empty', True)}."
            )
        added = as_ids(pl.DataFrame(parts))
        data = data.with_empty(
            len(absent), added.struct.rename_fields(ids.struct.fields) if len(parts) > 1 else added
        )
    return data.with_attributes(table, on=[table.names[key] for key in keys])


def _table(source: Any) -> Table | None:
    """A frame, or a file with a header."""
    if not isinstance(source, str | os.PathLike):
        return None if source is None else as_table(source)
    path = os.fspath(as_path(source))
    with naming(name_of(path)):
        content, _ = unzipped(load(path))
        if content.startswith(PARQUET_MARK):
            return parquet_table(content)
        if content.startswith(ZIP_MARK):
            content = sheet_cells(content, 1)[0].write_csv(include_header=False, separator="\t").encode()
        text = plain_lines(to_utf8(content, None)[0])
        start, _, separator = split_preamble(text)
        separator = separator or find_separator(text[start:]).replace(" ", "\t")
        grid = Grid.of(text[start:] or b"\n", separator, text.count(b"\n", 0, start))
        grid = grid.without(grid.blank_rows())
        if not (sample := grid.sample()):
            raise InputError("The file is empty")
        return Headed(grid, sample, header_row(sample)).table()
