"""The one type that holds certain and uncertain data."""

from collections.abc import Iterable
from copy import copy
from dataclasses import replace
from functools import partial
from typing import Any, Self, cast

import numpy as np
import polars as pl

from pannier.data.attributes import attribute_columns, beside, mask_of, matching_rows
from pannier.data.names import binned, kept_apart, mapped
from pannier.data.remote import remote_reader
from pannier.ingest.baskets import draft_baskets
from pannier.ingest.context import Context
from pannier.ingest.entries import Repeats, require_transactions
from pannier.ingest.long import Roles, draft_long
from pannier.ingest.matrix import draft_matrix, other_columns
from pannier.ingest.records import draft_records
from pannier.ingest.table import Column, Columns, as_table, is_instance, one_or_several
from pannier.model.arrays import Array, Rows
from pannier.model.blocks import require_live_threads
from pannier.model.catalog import Catalog, Items
from pannier.model.errors import InputError, warn
from pannier.model.limits import reporting_memory
from pannier.model.summary import Summary
from pannier.model.text import counted, listed
lazy from pannier.data.regrouping import regrouped  # reading alone does without Numba


class Transactions:
    """Immutable transactions, whose items are certain or only probable.

    Make them with `pannier.read` or one of the `from_` methods. Items are all text or all integers.

    >>> Transactions.from_baskets([["tea", "milk"], {"tea": 0.5}])
    <Transactions: 2 transactions, 2 items, uncertain; layout baskets>
    """

    __slots__ = ("__weakref__", "_attributes", "_catalog", "_ids", "_rows", "_summary")

    def __init__(
        self,
        catalog: Catalog,
        rows: Rows,
        ids: pl.Series | None = None,
        summary: Summary | None = None,
        attributes: pl.DataFrame | None = None,
    ) -> None:
        self._catalog, self._rows, self._ids, self._summary = catalog, rows, ids, summary or Summary()
        self._attributes = attributes

    @classmethod
    @reporting_memory("these baskets")
    def from_baskets(cls, baskets: Iterable[Any]) -> Transactions:
        """From baskets, each an iterable of items or a mapping from item to probability, or a list column.

        An item that repeats counts once. None, NaN and blank text are padding, not items.

        >>> Transactions.from_baskets([["tea", "milk", "tea"], []]).items
        ['milk', 'tea']
        """
        return cls(*draft_baskets(baskets).finish())

    @classmethod
    @reporting_memory("this frame")
    def from_long(
        cls,
        frame: Any,
        *,
        transaction: Columns,
        item: Column,
        probability: Column | None = None,
        repeats: Repeats = "max",
        keep: Columns = (),
        ignore: Items = (),
    ) -> Transactions:
        """From a Polars, pandas or Arrow frame with one row per transaction and item.

        `transaction` is one column or several. Rows that repeat an item within a transaction keep the
        highest probability, or with `repeats="any"` the chance that at least one of them is true.
        `keep` and `ignore` are as in `read`. A Dask frame gives transactions on the current client's cluster.

        >>> frame = pl.DataFrame({"night": [1, 1], "bird": ["owl", "owl"], "score": [0.6, 0.5]})
        >>> data = Transactions.from_long(frame, transaction="night", item="bird", probability="score")
        >>> data.to_long().rows()
        [(1, 'owl', 0.6)]
        """
        context, ignored = (
            Context(keep=tuple(one_or_several(keep))),
            [str(each).strip() for each in one_or_several(ignore)],
        )
        if is_instance(frame, "dask.dataframe", "DataFrame"):
            read = remote_reader("frame")
            data = cast(Transactions, read(frame, transaction, item, probability, repeats, context, ignored))
        else:
            table = as_table(frame)
            roles = Roles.named(table, transaction, item, probability)
            draft = context.drafted(table, [roles.item], partial(draft_long, roles=roles))
            data = cls(*draft.finish(repeats, ignored))
        warn(*data._summary.doubts)
        return data

    @classmethod
    @reporting_memory("this matrix")
    def from_matrix(
        cls, matrix: Any, *, items: Iterable[Any] | None = None, transaction: Columns | None = None
    ) -> Transactions:
        """From a frame, NumPy array or SciPy sparse matrix with one column per item.

        Cells are 0 or 1, booleans or probabilities, and an empty one is absent. `items` names the columns
        of an array (by default 0, 1, ...) or picks those of a frame. `transaction` is a frame's id column.

        >>> Transactions.from_matrix(np.array([[1, 0], [1, 0.5]]), items=["tea", "milk"]).to_long().rows()
        [(0, 'tea', 1.0), (1, 'milk', 0.5), (1, 'tea', 1.0)]
        """
        return cls(*draft_matrix(matrix, items, transaction).finish())

    @classmethod
    @reporting_memory("this frame")
    def from_records(
        cls, frame: Any, *, transaction: Columns | None = None, bins: int | bool | None = None
    ) -> Transactions:
        """From a frame of categorical columns. Each cell that is not empty gives the item `column=value`.

        `bins` cuts numeric columns into intervals, as in `read`.

        >>> Transactions.from_records(pl.DataFrame({"cap": ["red", "white"], "rings": [1, None]})).items
        ['cap=red', 'cap=white', 'rings=1']
        """
        table = as_table(frame)
        keys = table.find_all(transaction, "transaction")
        return cls(*draft_records(table, other_columns(table, keys), keys).finish()).with_bins(bins)

    @property
    def catalog(self) -> Catalog:
        """The items with their ranks and counts, as the miners use them.

        >>> Transactions.from_baskets([["tea", "milk"], ["tea"]]).catalog.counts.tolist()
        [1.0, 2.0]
        """
        return self._catalog

    @property
    def rows(self) -> Rows:
        """The transactions as sparse rows of ranks, as the kernels use them. Do not change them.

        >>> Transactions.from_baskets([["tea", "milk"], ["tea"]]).rows.offsets.tolist()
        [0, 2, 3]
        """
        return self._rows

    @property
    def items(self) -> list[Any]:
        """The items that can occur, sorted.

        >>> Transactions.from_baskets([[10, 9], {2: 0}]).items
        [9, 10]
        """
        return self._catalog.labels.to_list()

    @property
    def id_column(self) -> pl.Series:
        """The ids as a column, which is a struct if the key has several parts.

        >>> Transactions.from_baskets([["tea"], []]).id_column.dtype
        Int64
        """
        return (
            pl.int_range(len(self), eager=True).alias("transaction")
            if self._ids is None
            else self._ids.clone()
        )

    def ids_at(self, numbers: Array) -> pl.Series:
        """The ids of the transactions with these numbers, which ascend.

        >>> Transactions.from_baskets([["tea"], []]).ids_at(np.array([1, 1])).to_list()
        [1, 1]
        """
        return pl.Series("transaction", numbers, pl.Int64) if self._ids is None else self._ids.gather(numbers)

    @property
    def ids(self) -> list[Any]:
        """The id of each transaction: a tuple for a key of several columns, and by default its number.

        >>> Transactions.from_baskets([["tea"], []]).ids
        [0, 1]
        """
        ids = self.id_column
        return ids.struct.unnest().rows() if isinstance(ids.dtype, pl.Struct) else ids.to_list()

    @property
    def is_uncertain(self) -> bool:
        """Whether any probability lies strictly between 0 and 1.

        >>> Transactions.from_baskets([{"tea": 1, "milk": 0}]).is_uncertain
        False
        """
        return self._catalog.is_uncertain

    @property
    def attributes(self) -> pl.DataFrame:
        """What is known of each transaction: one row for each, in order.

        >>> Transactions.from_baskets([["tea"], []]).with_attributes({"day": ["mo", "tu"]}).attributes.rows()
        [('mo',), ('tu',)]
        """
        return pl.DataFrame(height=len(self)) if self._attributes is None else self._attributes.clone()

    def with_attributes(self, table: Any, on: Columns | None = None) -> Self:
        """With the columns of a frame as further attributes. `on` is its id column; without it, rows match.

        >>> days = pl.DataFrame({"order": [1, 0], "day": ["tu", "mo"]})
        >>> Transactions.from_baskets([["tea"], []]).with_attributes(days, on="order").attributes.rows()
        [('mo',), ('tu',)]
        """
        table = as_table(table)
        added = attribute_columns(table, keys := table.find_all(on, "on"))
        if keys:
            rows = matching_rows(self.ids_at(np.arange(len(self))), table, keys)[0]
            added = added.select(pl.all().gather(rows)) if added.width else pl.DataFrame(height=len(self))
        elif table.height != len(self):
            raise InputError(
                f"The table has {counted(table.height, 'row')} for {counted(len(self), 'transaction')}. "
                "To match them by id, name its id column in `on`."
            )
        changed = copy(self)
        changed._attributes = self.attributes.with_columns(added)
        return changed

    def filter(self, condition: Any) -> Self:
        """The transactions that meet SQL text, a Polars expression over the attributes, or a mask.

        >>> data = Transactions.from_baskets([["tea"], ["jam"]]).with_attributes({"day": ["mo", "tu"]})
        >>> data.filter("day = 'tu'").to_long().rows()
        [(1, 'jam', 1.0, 'tu')]
        """
        kept = mask_of(condition, self.attributes)
        numbers = pl.int_range(len(self), eager=True).filter(kept).to_numpy()
        changed = self._regrouped(self._catalog.names, numbers)
        changed._attributes = None if self._attributes is None else self._attributes.filter(kept)
        return changed.noting(f"filtered out {counted(len(self) - len(changed), 'transaction')}")

    def without(self, items: Items) -> Self:
        """The same transactions without these items. In records, a column's name stands for all its values.

        >>> Transactions.from_baskets([["tea", "bag"], ["bag"]]).without("bag").to_long()["item"].to_list()
        ['tea', None]
        """
        ranks, unknown = self._catalog.find(items, by_column=True)
        warn(*(self._catalog.about_unknown(item, "items") for item in unknown[:3]))
        names = self._catalog.names.clone().scatter(ranks, None)
        return self._regrouped(names).noting(f"left out {counted(len(ranks), 'item')}")

    def rename(self, mapping: Any) -> Self:
        """With other names, from a dict or a frame of two columns. Items given one name keep their codes too.

        >>> Transactions.from_baskets([[1, 2, 3]]).rename({1: "tea", 2: "tea", 3: "jam"}).items
        ['jam', 'tea (1)', 'tea (2)']
        """
        names = kept_apart(self._catalog, mapped(self._catalog, mapping))
        changed = int((names.cast(pl.String) != self._catalog.names.cast(pl.String)).sum())
        return self._regrouped(names).noting(f"renamed {counted(changed, 'item')}")

    def roll_up(self, mapping: Any) -> Self:
        """With groups in place of their members. A group is present if any member is.

        >>> data = Transactions.from_baskets([{"owl": 0.5, "jay": 0.5, "fox": 1}])
        >>> data.roll_up({"owl": "bird", "jay": "bird"}).to_long().rows()
        [(0, 'bird', 0.75), (0, 'fox', 1.0)]
        """
        changed = self._regrouped(mapped(self._catalog, mapping))
        return changed.noting(
            f"rolled {counted(len(self._catalog), 'item')} up into {len(changed.catalog):,}"
        )

    def with_bins(self, bins: int | bool | None) -> Self:
        """For readers: with the numeric columns of records cut into intervals."""
        names, cut = binned(self._catalog, bins)
        return self._regrouped(names).noting(f"cut {listed(cut)} into intervals") if cut else self

    def with_empty(self, count: int, ids: pl.Series | None = None) -> Self:
        """For readers: with so many empty transactions at the end. They have these ids, or else none."""
        require_transactions(len(self) + count, self.attributes.width)
        changed = self._extended(count, ids)
        changed._catalog = replace(self._catalog, transactions=len(self) + count)
        if self._attributes is not None:
            changed._attributes = pl.concat([self._attributes, self._attributes.clear(count)])
        return changed.noting(f"added {counted(count, 'empty transaction')}")

    def noting(self, note: str) -> Self:
        """For readers: with one more note in the summary."""
        changed = copy(self)
        changed._summary = replace(self._summary, notes=(*self._summary.notes, note))
        return changed

    def collect(self) -> Transactions:
        """The data in this process. Only data on a cluster has anything to fetch.

        >>> Transactions.from_baskets([["tea"]]).collect().items
        ['tea']
        """
        return self

    def _regrouped(self, names: pl.Series, kept: Array | None = None) -> Self:

        changed = copy(self)
        changed._catalog, changed._rows = regrouped(self._catalog, self._rows, names, kept)
        changed._ids = self._ids if kept is None else self.ids_at(kept)
        return changed

    def _extended(self, count: int, ids: pl.Series | None) -> Self:
        changed, offsets = copy(self), self._rows.offsets
        changed._rows = self._rows._replace(offsets=np.append(offsets, np.full(count, offsets[-1])))
        if self._ids is not None or ids is not None:
            changed._ids = pl.concat([self.id_column, self.id_column.clear(count) if ids is None else ids])
        return changed

    def summary(self) -> Summary:
        """The figures of the data, and what was decided while reading it.

        >>> Transactions.from_baskets([["tea", "tea"], ["milk"]]).summary().merged
        1
        """
        sizes = np.diff(self._rows.offsets)
        return replace(
            self._summary,
            attributes=tuple(self.attributes.columns),
            transactions=len(self),
            items=len(self._catalog),
            entries=len(self._rows.items),
            uncertain_entries=int(np.count_nonzero(self._rows.chances < 1)),
            empty_transactions=int(np.count_nonzero(sizes == 0)),
            largest_transaction=int(sizes.max(initial=0)),
        )

    def to_long(self) -> pl.DataFrame:
        """One row per transaction and item, with the attributes. An empty transaction has a null item.

        >>> Transactions.from_baskets([{"tea": 0.5}, []]).to_long().rows(named=True)[0]
        {'transaction': 0, 'item': 'tea', 'probability': 0.5}
        """
        offsets, ranks, chances = self.rows
        sizes = np.diff(offsets)
        entries = pl.DataFrame(
            {
                "row": np.repeat(np.arange(len(self)), sizes),
                "place": self._catalog.places[ranks],
                "probability": chances if self.is_uncertain else np.ones(len(ranks)),
            }
        )
        empty = pl.DataFrame({"row": np.flatnonzero(sizes == 0)})
        entries = pl.concat([entries, empty], how="diagonal").sort("row", "place")
        columns = {
            "transaction": self.id_column.gather(entries["row"]),
            "item": self._catalog.labels.gather(entries["place"]),
            "probability": entries["probability"],
        }
        return beside(pl.DataFrame(columns), self.attributes, entries["row"])

    def __len__(self) -> int:
        return self._catalog.transactions

    def __repr__(self) -> str:
        return f"<Transactions: {self.summary().line()}>"


Data = Transactions | Iterable[Any]


def as_transactions(data: Data) -> Transactions:
    """What every miner does with its first argument."""
    require_live_threads()
    return data if isinstance(data, Transactions) else Transactions.from_baskets(data)
