"""The one type that holds certain and uncertain data."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, cast

import numpy as np
import polars as pl

from pannier.data.remote import remote_reader
from pannier.ingest.baskets import draft_baskets
from pannier.ingest.entries import Repeats
from pannier.ingest.long import Roles, draft_long
from pannier.ingest.matrix import draft_matrix, other_columns
from pannier.ingest.records import draft_records
from pannier.ingest.table import Column, Columns, as_table, is_instance
from pannier.model.arrays import Array, Rows
from pannier.model.catalog import Catalog
from pannier.model.limits import reporting_memory
from pannier.model.summary import Summary


class Transactions:
    """Immutable transactions, whose items are certain or only probable.

    Make them with `pannier.read` or one of the `from_` methods. Items are all text or all integers.

    >>> Transactions.from_baskets([["tea", "milk"], {"tea": 0.5}])
    <Transactions: 2 transactions, 2 items, uncertain; layout baskets>
    """

    __slots__ = ("__weakref__", "_catalog", "_ids", "_rows", "_summary")

    def __init__(
        self, catalog: Catalog, rows: Rows, ids: pl.Series | None = None, summary: Summary | None = None
    ) -> None:
        self._catalog, self._rows, self._ids, self._summary = catalog, rows, ids, summary or Summary()

    @classmethod
    @reporting_memory("these baskets")
    def from_baskets(cls, baskets: Iterable[Any]) -> "Transactions":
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
    ) -> "Transactions":
        """From a Polars, pandas or Arrow frame with one row per transaction and item.

        `transaction` is one column or several. Rows that repeat an item within a transaction keep the
        highest probability, or with `repeats="any"` the chance that at least one of them is true.
        A Dask frame gives transactions that stay on the cluster of the current client.

        >>> frame = pl.DataFrame({"night": [1, 1], "bird": ["owl", "owl"], "score": [0.6, 0.5]})
        >>> data = Transactions.from_long(frame, transaction="night", item="bird", probability="score")
        >>> data.to_long().rows()
        [(1, 'owl', 0.6)]
        """
        if is_instance(frame, "dask.dataframe", "DataFrame"):
            return cast(Transactions, remote_reader("frame")(frame, transaction, item, probability, repeats))
        table = as_table(frame)
        return cls(*draft_long(table, Roles.named(table, transaction, item, probability)).finish(repeats))

    @classmethod
    @reporting_memory("this matrix")
    def from_matrix(
        cls, matrix: Any, *, items: Iterable[Any] | None = None, transaction: Columns | None = None
    ) -> "Transactions":
        """From a frame, NumPy array or SciPy sparse matrix with one column per item.

        Cells are 0 or 1, booleans or probabilities, and an empty one is absent. `items` names the columns
        of an array (by default 0, 1, ...) or picks those of a frame. `transaction` is a frame's id column.

        >>> Transactions.from_matrix(np.array([[1, 0], [1, 0.5]]), items=["tea", "milk"]).to_long().rows()
        [(0, 'tea', 1.0), (1, 'milk', 0.5), (1, 'tea', 1.0)]
        """
        return cls(*draft_matrix(matrix, items, transaction).finish())

    @classmethod
    @reporting_memory("this frame")
    def from_records(cls, frame: Any, *, transaction: Columns | None = None) -> "Transactions":
        """From a frame of categorical columns. Each cell that is not empty gives the item `column=value`.

        >>> Transactions.from_records(pl.DataFrame({"cap": ["red", "white"], "rings": [1, None]})).items
        ['cap=red', 'cap=white', 'rings=1']
        """
        table = as_table(frame)
        keys = table.find_all(transaction, "transaction")
        return cls(*draft_records(table, other_columns(table, keys), keys).finish())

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
        return self.id_column.gather(numbers)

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

    def summary(self) -> Summary:
        """The figures of the data, and what was decided while reading it.

        >>> Transactions.from_baskets([["tea", "tea"], ["milk"]]).summary().merged
        1
        """
        sizes = np.diff(self._rows.offsets)
        return replace(
            self._summary,
            transactions=len(self),
            items=len(self._catalog),
            entries=len(self._rows.items),
            uncertain_entries=int(np.count_nonzero(self._rows.chances < 1)),
            empty_transactions=int(np.count_nonzero(sizes == 0)),
            largest_transaction=int(sizes.max(initial=0)),
        )

    def to_long(self) -> pl.DataFrame:
        """One row per transaction and item. An empty transaction has one row, with a null item.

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
        return pl.DataFrame(
            {
                "transaction": self.id_column.gather(entries["row"]),
                "item": self._catalog.labels.gather(entries["place"]),
                "probability": entries["probability"],
            }
        )

    def __len__(self) -> int:
        return self._catalog.transactions

    def __repr__(self) -> str:
        return f"<Transactions: {self.summary().line()}>"


Data = Transactions | Iterable[Any]


def as_transactions(data: Data) -> Transactions:
    """What every miner does with its first argument."""
    return data if isinstance(data, Transactions) else Transactions.from_baskets(data)
