"""The memory that one thread lends to its kernels, enlarged when they ask for more."""

from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from pannier.kernels.runtime import sink
from pannier.kernels.runtime.heap import KEY_SIZE, Key
from pannier.kernels.runtime.scratch import TOP, OutOfScratch, clear, new_scratch
from pannier.model.arrays import Ints, Longs, Reals
from pannier.model.memory import require_memory

_FIRST_SIZE = 3 << 20  # pages that a kernel never touches cost nothing
_GROWTH = 4
_MOST_DISPLACED = 1 << 20
UNLIMITED = 2**62


class Quota(NamedTuple):
    """What one run of a search may add: so many rows, or those of its `top` rows that beat `bar`."""

    rows: int = UNLIMITED
    top: int = 0
    bar: Key = (-1e300, 0.0, 0.0)
    pause_after: int = UNLIMITED
    """The rows after which a kernel that can pause does so."""


class Batch(NamedTuple):
    """What one run of a search found."""

    lists: Ints
    records: Reals
    rows: int
    best: Reals
    """The sort keys of its top rows, one in each row."""
    paused_at: tuple[int, int] | None = None
    """The branch and the step from which the rest of the piece is still to be searched."""

    def read[Record: NamedTuple](self, record: type[Record]) -> Record:
        """The records, with a column in each field."""
        return record(*self.records.reshape(-1, len(record._fields)).T)


_spare: deque[tuple[Longs, Ints, Reals]] = deque(maxlen=4)
"""Buffers of the first size from finished jobs. Clearing fresh pages would slow a small search."""


class Workspace:
    """Scratch and sink for one thread. A kernel that outgrows them starts again with more."""

    def __init__(self, stop: Longs) -> None:
        self._stop = stop
        try:
            self._first = _spare.pop()
        except IndexError:
            self._first = new_scratch(_FIRST_SIZE), np.empty(2 * _FIRST_SIZE, np.int32), np.empty(_FIRST_SIZE)
        self._scratch, self._lists, self._records = self._first

    def release(self) -> None:
        """Leave the buffers to a later job. No kernel may still be using them."""
        _spare.append(self._first)

    def call[Result](self, kernel: Callable[..., Result], *arguments: Any) -> Result:
        """Run `kernel(*arguments, scratch)`."""
        while True:
            clear(self._scratch)
            try:
                return kernel(*arguments, self._scratch)
            except OutOfScratch:
                self._scratch = new_scratch(_enlarged(int(self._scratch[TOP]), 8, 2))

    def search(self, kernel: Callable[..., None], quota: Quota, *arguments: Any) -> Batch:
        """Run `kernel(*arguments, sink, scratch)`."""
        gauges, bar = np.zeros(sink.GAUGES, np.int64), np.empty(KEY_SIZE)
        best = np.empty((quota.top, KEY_SIZE))

        def attempt(scratch: Longs) -> None:
            gauges[:], bar[:] = 0, quota.bar
            gauges[sink.ALLOWED], gauges[sink.PAUSE_AT] = quota.rows, quota.rows - quota.pause_after
            gauges[sink.DISPLACEABLE] = 3 * quota.top + _MOST_DISPLACED
            kernel(
                *arguments,
                sink.Sink(self._lists, self._records, gauges, best.ravel(), bar, self._stop),
                scratch,
            )

        def batch(paused_at: tuple[int, int] | None = None) -> Batch:
            lists, records = self._lists[: gauges[sink.LISTED]], self._records[: gauges[sink.RECORDED]]
            rows = quota.rows - int(gauges[sink.ALLOWED])
            return Batch(lists.copy(), records.copy(), rows, best[: gauges[sink.RANKED]], paused_at)

        while True:
            try:
                self.call(attempt)
                return batch()
            except sink.Paused:
                return batch((int(gauges[sink.PAUSED_ITEM]), int(gauges[sink.PAUSED_STEP])))
            except sink.Outranked:
                quota = quota._replace(bar=just_below(bar))
            except sink.SinkFull:
                if gauges[sink.LISTED] > len(self._lists) // 2:
                    self._lists = np.empty(_enlarged(int(gauges[sink.LISTED]), 4, _GROWTH), np.int32)
                if gauges[sink.RECORDED] > len(self._records) // 2:
                    self._records = np.empty(_enlarged(int(gauges[sink.RECORDED]), 8, _GROWTH))


def just_below(key: Reals) -> Key:
    """The bar that this key and all better ones beat."""
    return float(key[0]), float(key[1]), float(key[2]) - 0.5


def _enlarged(size: int, bytes_each: int, factor: int) -> int:
    require_memory(size * factor * bytes_each, "the search")
    return size * factor
