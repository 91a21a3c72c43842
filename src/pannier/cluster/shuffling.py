"""Dask's two ways to shuffle, for blocks that already know where they go.

A task for each block copies it only to reach another worker or the disk. Where that would be too many tasks
for a scheduler, the peer-to-peer shuffle takes over, which copies each block about ten times.
"""

from collections.abc import Callable, Iterable, Sequence
from itertools import cycle, pairwise
from operator import getitem
from typing import Any

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa
from dask.delayed import delayed
from dask.task_spec import TaskRef
from distributed import Future, futures_of

from pannier.cluster.parcels import from_buffers, to_buffers
from pannier.cluster.tasks import FREES_MEMORY, Tasks, release
from pannier.model.arrays import offsets_of

Splitter = Callable[..., Iterable[object]]
Delivery = list[Any]
"""The blocks for one target, in the order of their sources. Their arrays may be read-only."""

_MOST_BLOCKS_AS_TASKS = 20_000


def is_peer_to_peer(sources: int, targets: int) -> bool:
    return sources * targets > _MOST_BLOCKS_AS_TASKS


def shuffle(
    tasks: Tasks, sources: "Sequence[Future[Any]]", targets: int, split: Splitter, *arguments: Any
) -> "list[Future[Delivery]]":
    """`split(number, source, *arguments)` yields a block for each target."""
    calls = [(split, number, source, *arguments) for number, source in enumerate(sources)]
    return (_peer_to_peer if is_peer_to_peer(len(sources), targets) else _by_tasks)(tasks, calls, targets)


def _by_tasks(tasks: Tasks, calls: list[tuple[Any, ...]], targets: int) -> "list[Future[Delivery]]":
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


def _peer_to_peer(tasks: Tasks, calls: list[tuple[Any, ...]], targets: int) -> "list[Future[Delivery]]":
    letters = [delayed(_address, pure=False)(*map(_by_key, call)) for call in calls]
    frame = dd.from_delayed(letters, meta=_frame(0, []), verify_meta=False)
    # With the divisions given, nothing is sampled and target n is partition n.
    delivered = frame.set_index("target", divisions=list(range(targets + 1)), shuffle_method="p2p")
    frames: list[Any] = tasks.own(futures_of(tasks.client.persist(delivered)))
    frames.sort(key=lambda future: future.key[1])
    deliveries = [tasks.submit(_blocks_in, each) for each in frames]
    release(frames)
    return deliveries


def _blocks(split: Splitter, *arguments: Any) -> list[object]:
    return list(split(*arguments))


def _by_key(argument: Any) -> Any:
    """Dask may hold on to a task of a graph, and a future in it would keep its data on the workers."""
    return TaskRef(argument.key) if isinstance(argument, Future) else argument


def _address(split: Splitter, number: int, *arguments: Any) -> pd.DataFrame:
    """A block is a row for its pickle, and one for each of its arrays."""
    blocks = enumerate(split(number, *arguments))
    return _frame(
        number, [(target, *each) for target, block in blocks for each in enumerate(to_buffers(block))]
    )


def _frame(source: int, rows: list[tuple[int, int, Any]]) -> pd.DataFrame:
    targets, places, buffers = zip(*rows, strict=True) if rows else ((), (), ())
    joined = np.concatenate([np.empty(0, np.uint8), *buffers])
    offsets = offsets_of(np.array([len(buffer) for buffer in buffers], np.int64))
    cells = pa.Array.from_buffers(pa.large_binary(), len(rows), [None, *map(pa.py_buffer, (offsets, joined))])
    numbers = {"target": targets, "source": [source] * len(rows), "place": places}
    columns = {name: np.array(values, np.int64) for name, values in numbers.items()}
    return pd.DataFrame(columns | {"bytes": pd.arrays.ArrowExtensionArray(cells)}, copy=False)


def _blocks_in(frame: pd.DataFrame) -> Delivery:
    sources, places = (frame[name].to_numpy() for name in ("source", "place"))
    order, cells = np.lexsort((places, sources)), pa.array(frame["bytes"])
    buffers = [cells[at].as_buffer() for at in order]
    starts = [*np.flatnonzero(places[order] == 0), len(order)]
    return [from_buffers(buffers[at:stop]) for at, stop in pairwise(starts)]
