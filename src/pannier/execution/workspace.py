"""The memory that one thread lends to its kernels, enlarged when they ask for more."""

from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import numpy as np

from pannier.kernels.runtime.scratch import TOP, OutOfScratch, clear, new_scratch
from pannier.kernels.runtime.sink import ALLOWED, LISTED, RECORDED, Sink, SinkFull
from pannier.model.arrays import Ints, Longs, Reals
from pannier.model.memory import require_memory

Result = TypeVar("Result")
Record = TypeVar("Record", bound=NamedTuple)

_FIRST_SIZE = 3 << 20  # pages that a kernel never touches cost nothing
_GROWTH = 4
UNLIMITED = 2**62


class Quota(NamedTuple):
    """What one run of a search may add: so many rows, or those of its `top` rows that reach `bar`."""

    rows: int = UNLIMITED
    top: int = 0
    bar: float = -1e300


class Batch(NamedTuple):
    """What one run of a search found."""

    lists: Ints
    records: Reals
    rows: int
    best: Reals
    """The scores that beat the quota's bar."""

    def read(self, record: type[Record]) -> Record:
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

    def call(self, kernel: Callable[..., Result], *arguments: Any) -> Result:
        """Run `kernel(*arguments, scratch)`."""
        while True:
            clear(self._scratch)
            try:
                return kernel(*arguments, self._scratch)
            except OutOfScratch:
                self._scratch = new_scratch(_enlarged(int(self._scratch[TOP]), 8, 2))

    def search(self, kernel: Callable[..., None], quota: Quota, *arguments: Any) -> Batch:
        """Run `kernel(*arguments, sink, scratch)`."""
        gauges = np.zeros(3, np.int64)

        def attempt(scratch: Longs) -> Batch:
            gauges[:] = 0, 0, quota.rows
            best = np.full(quota.top, quota.bar)
            kernel(*arguments, Sink(self._lists, self._records, gauges, best, self._stop), scratch)
            lists, records = self._lists[: gauges[LISTED]], self._records[: gauges[RECORDED]]
            return Batch(
                lists.copy(), records.copy(), quota.rows - int(gauges[ALLOWED]), best[best > quota.bar]
            )

        while True:
            try:
                return self.call(attempt)
            except SinkFull:
                if gauges[LISTED] > len(self._lists) // 2:
                    self._lists = np.empty(_enlarged(int(gauges[LISTED]), 4, _GROWTH), np.int32)
                if gauges[RECORDED] > len(self._records) // 2:
                    self._records = np.empty(_enlarged(int(gauges[RECORDED]), 8, _GROWTH))


def _enlarged(size: int, bytes_each: int, factor: int) -> int:
    require_memory(size * factor * bytes_each, "the search")
    return size * factor
