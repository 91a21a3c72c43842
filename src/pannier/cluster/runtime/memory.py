"""How much the tasks on a cluster may take on, going by its smallest worker."""

from collections.abc import Collection
from typing import Any, NamedTuple

_IDLE = 400_000_000  # bytes that a worker takes for its libraries and buffers
_UNSTATED = 8_000_000_000  # for a worker without a limit
_BYTES_TO_READ = 160  # for each certain entry: reading copies its input several times
_MOST_ENTRIES_TO_READ = 1 << 25
_MOST_FOR_A_GROUP = 12_000_000_000  # keeps a group's entries below 2³¹


class Memory(NamedTuple):
    """Together these leave a worker below the 70% of its limit at which Dask starts to spill everything."""

    entries_to_read: int
    """In one task, if they are certain."""
    for_group: int
    """The bytes of one group of branches, laid out."""

    @classmethod
    def of(cls, workers: Collection[dict[str, Any]]) -> Memory:
        sizes = [(each["memory_limit"] or _UNSTATED, each["nthreads"]) for each in workers] or [
            (_UNSTATED, 1)
        ]
        spare = [(max(limit - _IDLE, limit // 4), threads) for limit, threads in sizes]
        return cls(
            min(_MOST_ENTRIES_TO_READ, *(limit // threads // _BYTES_TO_READ for limit, threads in sizes)),
            min(_MOST_FOR_A_GROUP, *(int(0.4 * limit / threads) for limit, threads in spare)),
        )
