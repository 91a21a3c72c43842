"""Dask's shuffle, for blocks that already know where they go."""

import pickle
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import dask.dataframe as dd
import pandas as pd
import pyarrow as pa
from dask.delayed import delayed
from distributed import Future, futures_of

from pannier.cluster.tasks import Tasks

Splitter = Callable[..., Iterable[tuple[int, object]]]
Delivery = Any
"""The blocks for one target, as a pandas frame."""


def shuffle(
    tasks: Tasks, sources: "Sequence[Future[Any]]", targets: int, split: Splitter, *arguments: Any
) -> "list[Future[Delivery]]":
    """`split(number, source, *arguments)` yields pairs of a target and a block. Each gets a delivery."""
    address = delayed(_address, pure=False)
    letters = [address(split, number, source, *arguments) for number, source in enumerate(sources)]
    frame = dd.from_delayed(letters, meta=_frame(0, [], []), verify_meta=False)
    # With the divisions given, nothing is sampled and target n is partition n.
    delivered = frame.set_index("target", divisions=list(range(targets + 1)), shuffle_method="p2p")
    futures: list[Any] = futures_of(tasks.client.persist(delivered))
    futures.sort(key=lambda future: future.key[1])
    return tasks.own(futures)


def blocks_in(delivery: Delivery) -> list[Any]:
    """In the order of their sources, however they arrived."""
    blocks = pa.array(delivery["block"])
    return [pickle.loads(blocks[at].as_buffer()) for at in delivery["source"].to_numpy().argsort()]


def _address(split: Splitter, number: int, source: Any, *arguments: Any) -> Delivery:
    targets, blocks = [], []
    for target, block in split(number, source, *arguments):
        targets.append(target)
        blocks.append(pickle.dumps(block, protocol=5))
    return _frame(number, targets, blocks)


def _frame(source: int, targets: list[int], blocks: list[bytes]) -> Delivery:
    return pd.DataFrame(
        {
            "target": pd.Series(targets, dtype="int64"),
            "source": pd.Series([source] * len(targets), dtype="int64"),
            "block": pd.arrays.ArrowExtensionArray(pa.array(blocks, pa.large_binary())),
        }
    )
