"""From the batches of a search to one frame, best row first.

Records are shared out by their first key into buckets, and a thread sorts and builds each. Equal records
keep the order in which the search met them, so the frame does not depend on the number of threads.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from pannier.execution.collecting import Collector
from pannier.execution.job import Job
from pannier.execution.workspace import Batch
from pannier.kernels.sorting import find_buckets, move_to_buckets
from pannier.model.arrays import Array, Ints, Longs, Reals, offsets_of, tidy
from pannier.model.memory import require_memory

_ROWS_IN_A_BUCKET = 1 << 14
_MOST_BUCKETS = 1024
_SAMPLES_PER_BUCKET = 32


@dataclass(frozen=True)
class Records:
    """How to read what a search recorded."""

    width: int
    keys: Callable[[Reals], Sequence[Array]]
    """What to sort records by, descending, the first key first."""
    build: Callable[[Reals, Ints], pl.DataFrame]
    """The rows of some sorted records, given the lists that they point into."""
    pointer: int | None = None
    """The figure that is a position in the lists."""
    sums: Sequence[int] = ()
    """The figures that need `tidy`."""


def best_first(collector: Collector, batches: Sequence[Batch], records: Records) -> pl.DataFrame:
    """The result of a search."""
    job, top = collector.job, collector.limit.top
    batches = [batch for batch in batches if len(batch.figures)]
    tables = [batch.figures.reshape(-1, records.width) for batch in batches]
    rows, bases = (
        max(collector.rows, sum(map(len, tables))),
        offsets_of(np.array([len(b.lists) for b in batches], int)),
    )
    require_memory(rows * 200 + int(bases[-1]) * 20, f"a result of {rows:,} {collector.limit.what}")
    lists = np.empty(bases[-1], np.int32)

    def prepare(at: int) -> None:
        lists[bases[at] : bases[at + 1]] = batches[at].lists
        if records.pointer is not None:
            tables[at][:, records.pointer] += bases[at]

    def tidied(table: Reals) -> Reals:
        for figure in records.sums:
            table[:, figure] = tidy(table[:, figure])
        return table

    def build(table: Reals) -> pl.DataFrame:
        return records.build(table.take(descending(records.keys(table))[:top], axis=0), lists)

    if top is not None or rows < 2 * _ROWS_IN_A_BUCKET:
        for at in range(len(batches)):
            prepare(at)
        table = np.concatenate([np.empty((0, records.width)), *tables])
        frame = job.map(lambda table: build(tidied(table)), [table], "Sorting")[0]
        return frame if top is None else frame.head(top)

    def first_key(at: int) -> Reals:
        prepare(at)
        return np.ascontiguousarray(records.keys(tidied(tables[at]))[0], np.float64)

    keys = job.map(first_key, range(len(tables)), "Sorting")
    frames = job.map(build, _share_out(job, tables, keys, rows), "Building the result")
    return pl.concat(frames, rechunk=False)


def _share_out(job: Job, tables: list[Reals], keys: list[Reals], rows: int) -> list[Reals]:
    """The records in buckets, of which each holds higher keys than the next."""
    wanted = min(
        rows // _ROWS_IN_A_BUCKET, max(8 * job.threads, rows // (8 * _ROWS_IN_A_BUCKET)), _MOST_BUCKETS
    )
    buckets, total = 1 << (wanted.bit_length() - 1), sum(map(len, tables))
    stride = 1 + total // (buckets * _SAMPLES_PER_BUCKET)
    sample = np.sort(np.concatenate([each[::stride] for each in keys]))[::-1]
    dividers = sample[np.arange(1, buckets) * len(sample) // buckets]
    homes = [np.empty(len(table), np.uint16) for table in tables]
    sizes = np.zeros((len(tables), max(buckets, 16)), np.int64)
    job.map(lambda at: find_buckets(keys[at], dividers, homes[at], sizes[at]), range(len(tables)), "Sorting")

    cursors = offsets_of(sizes.T.ravel())[:-1].reshape(sizes.T.shape).T.copy()
    cuts = np.unique([*cursors[0], total])
    shared = np.empty((total, tables[0].shape[1]))
    job.map(
        lambda at: move_to_buckets(tables[at], homes[at], cursors[at], shared), range(len(tables)), "Sorting"
    )
    return np.split(shared, cuts[1:-1])


def descending(keys: Sequence[Array]) -> Longs:
    """The stable order by several keys, each descending.

    NumPy sorts plain integers several times faster than it does anything stable, so each pass sorts as many
    bits of the keys as fit beside a row's position.
    """
    size = len(keys[0])
    position_bits, positions = size.bit_length(), np.arange(size, dtype=np.uint64)
    order: Longs | None = None
    packed, used = positions, position_bits

    def sort_packed() -> Longs:
        moves = (np.sort(packed) & np.uint64((1 << position_bits) - 1)).view(np.int64)
        return moves if order is None else order[moves]

    for key in reversed(keys if size else ()):
        digits, bits = _digits(key)
        while bits:
            if used == 64:
                order, packed, used = sort_packed(), positions, position_bits
            packed = packed | (digits if order is None else digits[order]) << np.uint64(used)
            taken = min(bits, 64 - used)
            bits, used = bits - taken, used + taken
            if bits:
                digits = digits >> np.uint64(taken)
    return sort_packed()


def _digits(key: Array) -> tuple[Array, int]:
    """Unsigned integers that rise as `key` falls, and how many bits they take."""
    if key.dtype.kind == "f":
        key = (key + 0.0).view(np.int64)  # the sum turns -0.0 into 0.0
        if key.min() < 0:
            key = key ^ (key >> 63) & (2**63 - 1)
    digits = (key.max() - key.astype(np.int64, copy=False)).view(np.uint64)
    present = int(np.bitwise_or.reduce(digits))
    unused = max((present & -present).bit_length() - 1, 0)
    return digits >> np.uint64(unused), present.bit_length() - unused
