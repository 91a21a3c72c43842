"""Dask's two ways to shuffle, for blocks that already know where they go.

A task for each block copies it only to reach another worker or the disk. Where that would be too many tasks
for a scheduler, the peer-to-peer shuffle takes over, which copies each block about ten times.
"""

from collections.abc import Callable, Iterable, Sequence
from itertools import cycle
from operator import getitem
from typing import Any

import numpy as np
from distributed import Future

from pannier.cluster.runtime.tasks import FREES_MEMORY, Tasks, release

Splitter = Callable[..., Iterable[object]]
Delivery = list[Any]
"""The blocks for one target, in the order of their sources. Their arrays may be read-only."""

_MOST_BLOCKS_AS_TASKS = 20_000


def is_peer_to_peer(sources: int, targets: int) -> bool:
    return sources * targets > _MOST_BLOCKS_AS_TASKS


def shuffle(
    tasks: Tasks, sources: Sequence[Future[Any]], targets: int, split: Splitter, *arguments: Any
) -> list[Future[Delivery]]:
    """`split(number, source, *arguments)` yields a block for each target."""
    calls = [(split, number, source, *arguments) for number, source in enumerate(sources)]
    if not is_peer_to_peer(len(sources), targets):
        return _by_tasks(tasks, calls, targets)
    from pannier.cluster.shuffle.peer_to_peer import (
        shuffle_frames,  # pandas and Arrow take a tenth of a small worker
    )

    return shuffle_frames(tasks, calls, targets)


def _by_tasks(tasks: Tasks, calls: list[tuple[Any, ...]], targets: int) -> list[Future[Delivery]]:
    splits = [tasks.submit(_blocks, *call) for call in calls]
    # Taken apart before the next is made, or a spilled split would be read back for each of its blocks.
    blocks = tasks.own(
        tasks.client.map(
            getitem,
            splits * targets,
            np.repeat(range(targets), len(splits)).tolist(),
            pure=False,
            priority=FREES_MEMORY,
        )
    )
    deliveries = [
        tasks.submit(list, blocks[at : at + len(splits)], near=worker)
        for at, worker in zip(range(0, len(blocks), len(splits)), cycle(tasks.workers))
    ]
    release([*splits, *blocks])
    return deliveries


def _blocks(split: Splitter, *arguments: Any) -> list[object]:
    return list(split(*arguments))
