"""From the batches of a search to one frame, best row first.

Records are shared out by their first key into buckets, and a thread sorts and builds each. Equal records
keep the order in which the search met them, so the frame does not depend on the number of threads.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from pannier.execution.collecting import Collector
from pannier.execution.job import Job
from pannier.execution.keys import as_integers, descending
from pannier.execution.workspace import Batch
from pannier.kernels.runtime.sorting import find_buckets, move_to_buckets
from pannier.model.arrays import Array, Ints, Reals, offsets_of, tidy
from pannier.model.memory import require_memory

_WORTH_SHARING_OUT = 100_000
_ROWS_IN_A_BUCKET = 1 << 14
_ROWS_IN_A_CHUNK = 1 << 16
_MOST_BUCKETS = 256
_SAMPLES_PER_BUCKET = 32


@dataclass(frozen=True)
class Records[Record: NamedTuple]:
    """How to read what a search recorded.

    A field named `start` is a position in the lists. One named `rows` says how many rows the record gives.
    """

    record: type[Record]
    keys: Callable[[Record], Sequence[Array]]
    """What to sort records by, descending, the first key first."""
    build: Callable[[Record, Ints], pl.DataFrame]
    """The rows of some sorted records, given the lists that they point into."""
    sums: Sequence[str] = ()
    """The fields that need `tidy`."""
    width: int | None = None
    """How many fields were recorded, if not all."""


def best_first(collector: Collector, batches: Sequence[Batch], records: Records[Any]) -> pl.DataFrame:
    """The result of a search."""
    job, top = collector.job, collector.limit.top
    batches = [batch for batch in batches if len(batch.records)]
    width = records.width or len(records.record._fields)
    tables = [batch.records.reshape(-1, width) for batch in batches]
    rows, bases = (
        max(collector.rows, sum(map(len, tables))),
        offsets_of(np.array([len(batch.lists) for batch in batches], int)),
    )
    require_memory(rows * 200 + int(bases[-1]) * 20, f"a result of {rows:,} {collector.limit.what}")
    lists = np.empty(bases[-1], np.int32)
    rounds = 1 + rows // (job.threads * _ROWS_IN_A_CHUNK)  # each thread gets equally many chunks
    chunk_rows = max(1 + rows // (job.threads * rounds), _ROWS_IN_A_CHUNK // 8)

    def named(table: Reals) -> Any:
        return records.record(*table.T)

    def joined(at: int) -> Reals:
        """A batch's records, now pointing into the lists of all."""
        lists[bases[at] : bases[at + 1]] = batches[at].lists
        if "start" in records.record._fields:
            named(tables[at]).start[:] += bases[at]
        return tables[at]

    def tidied(table: Reals) -> Reals:
        for sums in (getattr(named(table), name) for name in records.sums):
            sums[:] = tidy(sums)
        return table

    def rough_key(at: int) -> Ints:
        return ~as_integers(records.keys(named(tidied(joined(at))))[0].astype(np.float32))

    def in_chunks(table: Reals) -> list[Reals]:
        table = table.take(descending(records.keys(named(table)))[:top], axis=0)
        return _chunks(table, getattr(named(table), "rows", None), top, chunk_rows)

    def all_in_chunks(every: range) -> list[Reals]:
        return in_chunks(tidied(np.concatenate([np.empty((0, width)), *map(joined, every)])))

    if top is not None or sum(map(len, tables)) < _WORTH_SHARING_OUT:
        buckets = job.map(all_in_chunks, [range(len(tables))], "Sorting")
    else:
        keys = job.map(rough_key, range(len(tables)), "Sorting")
        buckets = job.map(in_chunks, _share_out(job, tables, keys), "Sorting")
    frames = job.map(
        lambda chunk: records.build(named(chunk), lists), [*chain(*buckets)], "Building the result"
    )
    frame = pl.concat(frames, rechunk=False)
    return frame if top is None else frame.head(top)


def _chunks(table: Reals, rows: Reals | None, top: int | None, chunk_rows: int) -> list[Reals]:
    """Sorted records, cut down to the `top` rows, in runs of about `chunk_rows` rows."""
    if rows is None or not len(table):
        return np.array_split(table, 1 + len(table) // chunk_rows)
    ends = np.cumsum(rows)
    if top is not None:
        ends = np.minimum(ends, top)
        rows[:] = np.diff(ends, prepend=0)
    chunks = 1 + int(ends[-1]) // chunk_rows
    return np.split(table, np.unique(np.searchsorted(ends, ends[-1] * np.arange(chunks) / chunks))[1:])


def _share_out(job: Job, tables: list[Reals], keys: list[Ints]) -> list[Reals]:
    """The records in buckets, of which each holds lower keys than the next."""
    total = sum(map(len, tables))
    buckets = min(
        total // _ROWS_IN_A_BUCKET + 1, max(4 * job.threads, total // _ROWS_IN_A_CHUNK * 2), _MOST_BUCKETS
    )
    stride = 1 + total // (buckets * _SAMPLES_PER_BUCKET)
    sample = np.sort(np.concatenate([each[::stride] for each in keys]))
    dividers = np.full(-(-buckets // 16) * 16, 2**31 - 1, np.int32)
    dividers[: buckets - 1] = sample[np.arange(1, buckets) * len(sample) // buckets]
    homes = [np.empty(len(table), np.uint32) for table in tables]
    sizes = np.zeros((len(tables), max(buckets, 16)), np.int64)
    job.map(lambda at: find_buckets(keys[at], dividers, homes[at], sizes[at]), range(len(tables)), "Sorting")

    cursors = offsets_of(sizes.T.ravel())[:-1].reshape(sizes.T.shape).T.copy()
    cuts = np.unique([*cursors[0], total])
    shared = np.empty((total, tables[0].shape[1]))
    job.map(
        lambda at: move_to_buckets(tables[at], homes[at], cursors[at], shared), range(len(tables)), "Sorting"
    )
    return np.split(shared, cuts[1:-1])
