"""Work on long arrays a block at a time, which keeps temporaries in cache and all cores busy."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import TypeVar

import numpy as np
import polars as pl

from pannier.model.arrays import Array

Block = TypeVar("Block")
Outcome = TypeVar("Outcome")
_WORKER = "pannier-block"


def row_blocks(offsets: Array, entries: int) -> list[tuple[int, int]]:
    """Runs of whole rows, as (first, past the last), that hold about this many entries each."""
    cuts = np.searchsorted(offsets, np.arange(entries, offsets[-1], entries))
    return list(pairwise(sorted({0, *cuts.tolist(), len(offsets) - 1})))


def in_parallel(work: Callable[[Block], Outcome], blocks: Sequence[Block]) -> list[Outcome]:
    """The outcome for each block, in order. NumPy and Polars release the GIL, so threads suffice."""
    if len(blocks) < 2 or threading.current_thread().name.startswith(_WORKER):
        return [work(block) for block in blocks]
    with ThreadPoolExecutor(min(pl.thread_pool_size(), 8), _WORKER) as pool:
        return list(pool.map(work, blocks))
