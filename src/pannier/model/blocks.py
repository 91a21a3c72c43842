"""The one pool of threads, and work on long arrays a block at a time, which keeps temporaries in cache."""

import multiprocessing
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import pairwise

import numpy as np
import polars as pl

from pannier.model.arrays import Array
from pannier.model.errors import PannierError

_WORKER = "pannier-worker"

_idle_pools: dict[int, ThreadPoolExecutor] = {}
"""The last pool, by size. Allocators keep freed memory by thread, so new threads would start cold."""
_forks: list[bool] = []
"""Not empty in a forked child."""
_PATIENCE = 5.0

if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle_pools.clear)
    os.register_at_fork(after_in_child=lambda: _forks.append(True))


def require_live_threads() -> None:
    """A fork leaves Polars' threads behind if they had started, and work for them then waits for ever."""
    if _forks or (multiprocessing.parent_process() and multiprocessing.get_start_method() == "fork"):
        probe = threading.Thread(target=pl.LazyFrame({"row": [1, 0]}).sort("row").collect, daemon=True)
        probe.start()
        probe.join(_PATIENCE)
        if probe.is_alive():
            raise PannierError(
                "Polars cannot work in this process, which was forked from one that had used it. "
                'Start processes with multiprocessing.get_context("spawn"), or use threads.'
            )


def usable_cores() -> int:
    """Polars sizes its pool by the cores that this process may use, and by its container's quota."""
    return pl.thread_pool_size()


@contextmanager
def thread_pool(threads: int) -> Iterator[ThreadPoolExecutor]:
    """A pool for the caller alone. After an error nobody waits for its threads, so that Ctrl-C is prompt."""
    pool = _idle_pools.pop(threads, None) or ThreadPoolExecutor(threads, _WORKER)
    try:
        yield pool
    except BaseException:
        pool.shutdown(wait=False)
        raise
    _idle_pools.clear()  # the threads of a pool end when it is dropped
    _idle_pools[threads] = pool


def row_blocks(offsets: Array, entries: int) -> list[tuple[int, int]]:
    """Runs of whole rows, as (first, past the last), that hold about this many entries each."""
    cuts = np.searchsorted(offsets, np.arange(entries, offsets[-1], entries))
    return list(pairwise(sorted({0, *cuts.tolist(), len(offsets) - 1})))


def in_parallel[Block, Outcome](work: Callable[[Block], Outcome], blocks: Sequence[Block]) -> list[Outcome]:
    """The outcome for each block, in order. NumPy and Polars release the GIL, so threads suffice."""
    if len(blocks) < 2 or threading.current_thread().name.startswith(_WORKER):
        return [work(block) for block in blocks]
    with thread_pool(min(pl.thread_pool_size(), 8)) as pool:
        return list(pool.map(work, blocks))
