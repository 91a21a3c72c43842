"""The arrays into which a search writes what it finds.

Writing is also how a search learns to stop: it raises when the arrays are full, when there are too many
results, or when the user has pressed Ctrl-C. With `top=k`, the sink keeps the *bar* that a row must beat.
"""

from typing import Any, NamedTuple

import numpy as np

from pannier.kernels.runtime import intrinsics
from pannier.kernels.runtime.heap import KEY_SIZE, Key, beats, key_at, push, put_key
from pannier.kernels.runtime.jit import compiled_as, helper, inline
from pannier.model.arrays import TINY_EXPONENT, Ints, Longs, Reals, round_by_exponent

Field = Any
"""In a record: one float in a kernel, and a column of them when Python reads many records at once."""

GAUGES = 8
LISTED, RECORDED, RANKED, ALLOWED, DISPLACEABLE, PAUSE_AT, PAUSED_ITEM, PAUSED_STEP = range(GAUGES)
"""The counters of a sink. The first three say how much of `lists`, `records` and `best` is used. The next two
count down the rows that may yet be found, and those that may yet be pushed out of the top."""

DEEPEST = 500
NOISE = 1e-11


class Sink(NamedTuple):
    """Patterns as records, end to end. A record is a named tuple of floats, and may point into `lists`."""

    lists: Ints
    records: Reals
    gauges: Longs
    best: Reals
    """With `top=k`, room for a heap of k sort keys. Otherwise empty."""
    bar: Reals
    """The key that a row must beat."""
    stop: Longs


class SinkFull(Exception):
    """The caller is to start again with a larger sink."""


class OverLimit(Exception):
    """There are more rows than allowed."""


class Outranked(Exception):
    """Most records are of rows that have left the top. The caller is to start again from the higher bar."""


class Paused(Exception):
    """The search has stopped early, as it was asked to."""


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
def is_ranked(sink: Sink) -> bool:
    """Whether the search is for the top rows only."""
    return len(sink.best) > 0


@inline
def bar(sink: Sink) -> float:
    """A row whose first key lies below this, before any rounding, cannot be among the top."""
    lowest: float = sink.bar[0]
    return lowest - abs(lowest) * NOISE


@inline
def sum_as_key(sink: Sink, value: float) -> float:
    """A sum of chances as the result sorts it: rounded by `tidy`."""
    exponent = np.float64(value).view(np.int64) >> 52 & 0x7FF
    if not is_ranked(sink) or exponent < TINY_EXPONENT:
        return value
    return float(_round_by_exponent(value, exponent))


_round_by_exponent = inline(round_by_exponent)


@inline
def may_rank(sink: Sink, key: Key) -> bool:
    """Whether a row with this key is still wanted. Of rows that tie, those met first keep their places."""
    return not is_ranked(sink) or beats(key, key_at(sink.bar, 0))


@inline
def admit(sink: Sink, key: Key, rows: int) -> bool:
    """Whether to record so many result rows with this key, which are then counted."""
    if not is_ranked(sink):
        count_rows(sink, rows)
        return True
    if not may_rank(sink, key):
        return False
    _raise_bar(sink, key, rows)
    return True


@inline
def count_rows(sink: Sink, rows: int) -> None:
    sink.gauges[ALLOWED] -= rows
    if sink.gauges[ALLOWED] < 0:
        raise OverLimit


@helper
def _raise_bar(sink: Sink, key: Key, rows: int) -> None:
    sink.gauges[RANKED] = push(sink.best, sink.gauges[RANKED], key, rows)
    if KEY_SIZE * sink.gauges[RANKED] == len(sink.best):
        put_key(sink.bar, 0, key_at(sink.best, 0))
        sink.gauges[DISPLACEABLE] -= 1
        if sink.gauges[DISPLACEABLE] < 0:
            raise Outranked


@inline
def pause_if_due(sink: Sink, item: int, step: int) -> None:
    """End a run that has counted enough rows, and say at which step of which branch to go on."""
    if sink.gauges[ALLOWED] <= sink.gauges[PAUSE_AT]:
        sink.gauges[PAUSED_ITEM], sink.gauges[PAUSED_STEP] = item, step
        raise Paused
