"""Transactions whose rows are on the workers, in parts."""

from collections.abc import Callable
from copy import copy
from dataclasses import replace
from itertools import chain, pairwise
from typing import Any, NoReturn, Self

import numpy as np
import polars as pl
from distributed import Client, Future

from pannier.cluster.parts import Part, Unranked, ranked, unranked
from pannier.cluster.runtime.cancellation import worker_job
from pannier.cluster.runtime.packing import pack, unpack
from pannier.cluster.runtime.serialization import Parcel
from pannier.cluster.runtime.tasks import Tasks
from pannier.data.regrouping import regrouped
from pannier.data.transactions import Transactions
from pannier.execution.job import Job
from pannier.execution.parts import ENTRIES_IN_A_PART, map_parts, split_rows
from pannier.execution.workspace import Workspace
from pannier.ingest.draft import Contents
from pannier.model.arrays import Array, Longs, Rows
from pannier.model.catalog import Catalog
from pannier.model.errors import InputError
from pannier.model.summary import Summary


class ClusterTransactions(Transactions):
    """Transactions on a cluster. The client holds only the items, their counts and the attributes.

    Every miner takes them. Whatever would bring all the rows to the client refuses, but for `collect`.

    >>> import dask.dataframe, pandas, pannier.cluster
    >>> frame = dask.dataframe.from_pandas(pandas.DataFrame({"order": [1, 2, 1], "item": [7, 7, 8]}), 2)
    >>> with pannier.cluster.local_cluster(1):
    ...     data = Transactions.from_long(frame, transaction="order", item="item")
    ...     len(data), data.items, data.collect().ids
    (2, [7, 8], [1, 2])
    """

    __slots__ = ("_firsts", "_id_type", "client", "parts")

    def __init__(
        self,
        client: Client,
        parts: list[Future[Part]],
        firsts: Longs,
        catalog: Catalog,
        summary: Summary,
        attributes: pl.DataFrame | None,
        id_type: pl.DataType | None,
    ) -> None:
        self.client, self.parts, self._firsts, self._id_type = client, parts, firsts, id_type
        self._catalog, self._summary, self._attributes = catalog, summary, attributes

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
        return replace(self._summary, attributes=tuple(self.attributes.columns))

    def ids_at(self, numbers: Array) -> pl.Series:
        """Only these ids leave the workers. The numbers ascend."""
        if self._id_type is None:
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
        ids = None if self._id_type is None else pl.concat([part.ids for part in parts], rechunk=True)
        return Transactions(
            self._catalog, unpack([part.packed for part in parts]), ids, self._summary, self._attributes
        )

    def __copy__(self) -> Self:
        known = self._firsts, self._catalog, self._summary, self._attributes, self._id_type
        return type(self)(self.client, self.parts, *known)

    def _regrouped(self, names: pl.Series, kept: Array | None = None) -> Self:
        with Job(progress=False) as job:
            tasks = Tasks(self.client, job)
            sent = tasks.send((self._catalog, names))
            picks = [
                None
                if kept is None
                else tasks.send(kept[slice(*np.searchsorted(kept, (start, stop)))] - start)
                for start, stop in pairwise(self._firsts)
            ]
            parts = [
                tasks.submit(_regroup, part, first, sent, picked)
                for part, first, picked in zip(self.parts, self._firsts.tolist(), picks, strict=False)
            ]
            return type(self)(
                self.client, *ranked(tasks, parts, self._summary)._replace(attributes=self._attributes)
            )

    def _extended(self, count: int, ids: pl.Series | None) -> Self:
        if ids is None and self._id_type is not None:
            ids = pl.Series("transaction", [], self._id_type).clear(count)
        changed = (
            copy(self)
            if ids is None or self._id_type
            else self._regrouped(self._catalog.names, np.arange(len(self)))
        )
        with Job(progress=False) as job:
            tasks = Tasks(self.client, job)
            part = tasks.submit(_empty_part, count, tasks.send(ids), self.is_uncertain)
            tasks.results([tasks.submit(bool, part)], "Adding transactions")
            changed.parts = [*changed.parts, *tasks.keep([part])]
        changed._firsts = np.append(self._firsts, len(self) + count)
        empty = self._summary.empty_transactions + count
        changed._summary = replace(self._summary, transactions=len(self) + count, empty_transactions=empty)
        return changed


def _regroup(part: Part, first: int, sent: Parcel, picked: Parcel | None) -> Unranked:
    (catalog, names), ids, kept = sent.contents, part.ids, None if picked is None else picked.contents
    if kept is not None:  # a transaction that had only its number keeps that
        ids = pl.Series("transaction", first + kept) if ids is None else ids.gather(kept)
    return unranked(Contents(*regrouped(catalog, part.rows(), names, kept), ids, Summary(), None))


def _empty_part(count: int, ids: Parcel, is_uncertain: bool) -> Part:
    rows = Rows(np.zeros(count + 1, np.int64), np.empty(0, np.int32))
    return Part(pack(rows.uncertain() if is_uncertain else rows), ids.contents)


def _refuse(what: str) -> NoReturn:
    raise InputError(
        f"This needs every {what} in one process, and the data lives on a cluster. "
        "If it fits in memory, read it without a cluster, or use data.collect()."
    )


def _ids_at(part: Part, numbers: Parcel) -> pl.Series | None:
    return None if part.ids is None else part.ids.gather(numbers.contents)


@map_parts.register
def _map_parts[Result](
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
