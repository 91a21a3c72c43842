"""Values as bytes that Dask can send without copying them."""

import pickle
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from dask.sizeof import sizeof

from pannier.model.arrays import Array


def to_buffers(value: object) -> list[Array]:
    """The bytes of a value's pickle, and then views of those of its arrays."""
    arrays: list[pickle.PickleBuffer] = []
    pickled = pickle.dumps(value, protocol=5, buffer_callback=arrays.append)
    return [
        np.frombuffer(each, np.uint8) for each in (memoryview(pickled), *(array.raw() for array in arrays))
    ]


def from_buffers(buffers: Sequence[Any]) -> Any:
    """The value again. Its arrays are views of the buffers."""
    return pickle.loads(buffers[0], buffers=buffers[1:])


class Parcel:
    """A value that Dask does not look into. A worker opens it once, into arrays that are fit for a kernel."""

    def __init__(self, buffers: list[Array]) -> None:
        self.buffers = buffers

    @classmethod
    def of(cls, value: object) -> Parcel:
        return cls(to_buffers(value))

    @cached_property
    def contents(self) -> Any:
        return from_buffers([buffer.copy() for buffer in self.buffers])  # as sent, they may be unaligned

    def __reduce__(self) -> tuple[Any, ...]:
        return Parcel, (self.buffers,)


sizeof.register(Parcel, lambda parcel: 2 * sizeof(parcel.buffers))
