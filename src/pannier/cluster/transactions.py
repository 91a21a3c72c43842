"""Transactions whose rows are on the workers, in parts."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any, NoReturn, TypeVar

import numpy as np
import polars as pl
from dask.sizeof import sizeof
from distributed import Client, Future

from pannier.cluster.runtime.cancellation import worker_job
from pannier.cluster.runtime.packing import Packed, unpack
from pannier.cluster.runtime.serialization import Parcel
from pannier.cluster.runtime.tasks import Tasks
from pannier.data.transactions import Transactions
from pannier.execution.job import Job
from pannier.execution.parts import ENTRIES_IN_A_PART, map_parts, split_rows
from pannier.execution.workspace import Workspace
from pannier.model.arrays import Array, Longs, Rows
from pannier.model.catalog import Catalog
from pannier.model.errors import InputError
from pannier.model.summary import Summary

Result = TypeVar("Result")


@dataclass(frozen=True)
class Part:
    """A run of transactions, in the ranks of the whole data."""

    packed: Packed
    ids: pl.Series | None

    def rows(self) -> Rows:
        return unpack([self.packed])


sizeof.register(Part, lambda part: sizeof((part.packed, part.ids)))


class ClusterTransactions(Transactions):
    """Transactions on a cluster. The client holds only the items and their counts.

    Every miner takes them. Whatever would bring all the rows to the client refuses, but for `collect`.

    >>> import dask.dataframe, pandas, pannier.cluster
    >>> frame = dask.dataframe.from_pandas(pandas.DataFrame({"order": [1, 2, 1], "item": [7, 7, 8]}), 2)
    >>> with pannier.cluster.local_cluster(1):
    ...     data = Transactions.from_long(frame, transaction="order", item="item")
    ...     len(data), data.items, data.collect().ids
    (2, [7, 8], [1, 2])
    """

    __slots__ = ("_firsts", "_has_ids", "client", "parts")

    def __init__(
        self,
        client: Client,
        parts: "list[Future[Part]]",
        firsts: Longs,
        catalog: Catalog,
        summary: Summary,
        has_ids: bool,
    ) -> None:
        self.client, self.parts, self._firsts, self._has_ids = client, parts, firsts, has_ids
        self._catalog, self._summary = catalog, summary

    @property
    def rows(self) -> Rows:
        """Refused: see `collect`."""
        _refuse("transaction")

    @property
    def id_column(self) -> pl.Series:
        """Refused: see `collect`."""
        _refuse("id")

    def summary(self) -> Summary:
        """The figures were taken while the data was read."""
        return self._summary

    def ids_at(self, numbers: Array) -> pl.Series:
        """Only these ids leave the workers. The numbers ascend."""
        if not self._has_ids:
            return pl.Series("transaction", numbers, pl.Int64)
        with Job(progress=False) as job:
            tasks, runs = Tasks(self.client, job), pairwise(np.searchsorted(numbers, self._firsts))
            futures = [
                tasks.submit(_ids_at, part, tasks.send(numbers[start:stop] - first))
                for part, first, (start, stop) in zip(self.parts, self._firsts[:-1], runs, strict=True)
            ]
            ids: pl.Series = pl.concat(tasks.results(futures, "Fetching ids"), rechunk=True)
            return ids

    def collect(self) -> Transactions:
        """The same data in this process, which must have room for them. The class has an example."""
        with Job(progress=False) as job:
            parts = Tasks(self.client, job).results(self.parts, "Collecting")
        ids = pl.concat([part.ids for part in parts], rechunk=True) if self._has_ids else None
        return Transactions(self._catalog, unpack([part.packed for part in parts]), ids, self._summary)


def _refuse(what: str) -> NoReturn:
    raise InputError(
        f"This needs every {what} in one process, and the data lives on a cluster. "
        "If it fits in memory, read it without a cluster, or use data.collect()."
    )


def _ids_at(part: Part, numbers: Parcel) -> pl.Series | None:
    return None if part.ids is None else part.ids.gather(numbers.contents)


@map_parts.register
def _map_parts(
    data: ClusterTransactions,
    job: Job,
    function: Callable[[Rows, Workspace], Result],
    doing: str,
    entries_each: int = ENTRIES_IN_A_PART,
) -> list[Result]:
    tasks = Tasks(data.client, job)
    sent = tasks.send(function)
    futures = [tasks.submit(_map_part, part, sent, entries_each) for part in data.parts]
    return list(chain.from_iterable(tasks.results(futures, doing)))


def _map_part(part: Part, function: Parcel, entries_each: int) -> list[Any]:
    rows = part.rows()
    with worker_job() as job:
        runs = split_rows(rows, 1 + len(rows.items) // entries_each)
        return [function.contents(run, job.workspace()) for run in runs]
