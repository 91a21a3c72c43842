"""Where a search puts what it finds, and how it learns to stop."""

from typing import Any, NamedTuple

from pannier.kernels.runtime import intrinsics
from pannier.kernels.runtime.jit import compiled_as, helper, inline
from pannier.model.arrays import Ints, Longs, Reals

Field = Any
"""In a record: one float in a kernel, and a column of them when Python reads many records at once."""

LISTED, RECORDED, ALLOWED = 0, 1, 2
DEEPEST = 500
_NOISE = 1e-11


class Sink(NamedTuple):
    """Patterns as records, end to end. A record is a named tuple of floats, and may point into `lists`."""

    lists: Ints
    records: Reals
    gauges: Longs
    """How much of `lists` and `records` is used, and how many more result rows are allowed."""
    best: Reals
    """With `top=k`, a min-heap of the k best scores so far. Otherwise empty."""
    stop: Longs


class SinkFull(Exception):
    """The caller is to start again with a larger sink."""


class OverLimit(Exception):
    """There are more rows than allowed."""


class TooDeep(Exception):
    """The search would recurse past `DEEPEST`."""


class Cancelled(Exception):
    """Another thread raised the stop flag."""


@compiled_as(intrinsics.is_raised)
def is_raised(flag: Longs) -> bool:
    """An atomic read, which the compiler cannot move out of a loop."""
    return bool(flag[0])


@inline
def heed(stop: Longs) -> None:
    if is_raised(stop):
        raise Cancelled


@inline
def checkpoint(sink: Sink) -> None:
    heed(sink.stop)


@inline
def reserve(sink: Sink, size: int) -> int:
    """Room for `size` items, and where in `lists` it starts."""
    start: int = sink.gauges[LISTED]
    sink.gauges[LISTED] = start + size
    if start + size > len(sink.lists):
        raise SinkFull
    return start


@inline
def record(sink: Sink, fields: tuple[float, ...]) -> None:
    """Append one record."""
    start = sink.gauges[RECORDED]
    sink.gauges[RECORDED] = start + len(fields)
    if start + len(fields) > len(sink.records):
        raise SinkFull
    for at in range(len(fields)):
        sink.records[start + at] = fields[at]


@inline
def bar(sink: Sink) -> float:
    """The score below which a row cannot be among the top. Ties with it still can."""
    if len(sink.best) == 0:
        return -1e300
    worst: float = sink.best[0]
    return worst - abs(worst) * _NOISE


@inline
def admit(sink: Sink, score: float, rows: int) -> bool:
    """Whether to record `rows` result rows of this score, which are then counted."""
    if len(sink.best) == 0:
        sink.gauges[ALLOWED] -= rows
        if sink.gauges[ALLOWED] < 0:
            raise OverLimit
        return True
    if score < bar(sink):
        return False
    _raise_bar(sink.best, score, rows)
    return True


@helper
def _raise_bar(heap: Reals, score: float, copies: int) -> None:
    while copies > 0 and score > heap[0]:
        at, child = 0, 1
        while child < len(heap):
            if child + 1 < len(heap) and heap[child + 1] < heap[child]:
                child += 1
            if heap[child] >= score:
                break
            heap[at] = heap[child]
            at, child = child, 2 * child + 1
        heap[at] = score
        copies -= 1
