"""Dask's peer-to-peer shuffle, which takes only frames. A block is a row for each of its buffers."""

from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import Any

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa
from dask.delayed import delayed
from dask.task_spec import TaskRef
from distributed import Future, futures_of

from pannier.cluster.runtime.serialization import from_buffers, to_buffers
from pannier.cluster.runtime.tasks import Tasks, release
from pannier.model.arrays import Array, offsets_of


def shuffle_frames(tasks: Tasks, calls: list[tuple[Any, ...]], targets: int) -> list[Future[list[Any]]]:
    """Each call is a function that yields a block for each target, a source's number, and arguments."""
    letters = [delayed(_address, pure=False)(*map(_by_key, call)) for call in calls]
    frame = dd.from_delayed(letters, meta=_frame(0, []), verify_meta=False)
    # With the divisions given, nothing is sampled and target n is partition n.
    delivered = frame.set_index("target", divisions=list(range(targets + 1)), shuffle_method="p2p")
    frames: list[Any] = tasks.own(futures_of(tasks.client.persist(delivered)))
    frames.sort(key=lambda future: future.key[1])
    deliveries = [tasks.submit(_blocks_in, each) for each in frames]
    release(frames)
    return deliveries


def _by_key(argument: Any) -> Any:
    """Dask may hold on to a task of a graph, and a future in it would keep its data on the workers."""
    return TaskRef(argument.key) if isinstance(argument, Future) else argument


def _address(split: Callable[..., Iterable[object]], number: int, *arguments: Any) -> pd.DataFrame:
    blocks = enumerate(split(number, *arguments))
    return _frame(
        number, [(target, *each) for target, block in blocks for each in enumerate(to_buffers(block))]
    )


def _frame(source: int, rows: list[tuple[int, int, Array]]) -> pd.DataFrame:
    targets, places, buffers = zip(*rows, strict=True) if rows else ((), (), ())
    joined = np.concatenate([np.empty(0, np.uint8), *buffers])
    offsets = offsets_of(np.array([len(buffer) for buffer in buffers], np.int64))
    cells = pa.Array.from_buffers(pa.large_binary(), len(rows), [None, *map(pa.py_buffer, (offsets, joined))])
    numbers = {"target": targets, "source": [source] * len(rows), "place": places}
    columns = {name: np.array(values, np.int64) for name, values in numbers.items()}
    return pd.DataFrame(columns | {"bytes": pd.arrays.ArrowExtensionArray(cells)}, copy=False)


def _blocks_in(frame: pd.DataFrame) -> list[Any]:
    sources, places = (frame[name].to_numpy() for name in ("source", "place"))
    order, cells = np.lexsort((places, sources)), pa.array(frame["bytes"])
    buffers = [cells[at].as_buffer() for at in order]
    starts = [*np.flatnonzero(places[order] == 0), len(order)]
    return [from_buffers(buffers[at:stop]) for at, stop in pairwise(starts)]
