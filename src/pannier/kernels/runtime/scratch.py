"""Working memory for kernels: a stack inside one int64 array.

`scratch[TOP]` is the first free word. A kernel takes what it needs, and gives it back by restoring that
number. When the array is too small, `OutOfScratch` asks the caller for a larger one and a fresh start.
"""

from typing import Any

import numpy as np

from pannier.kernels.runtime import intrinsics
from pannier.kernels.runtime.jit import compiled_as, inline
from pannier.model.arrays import Array, Longs

TOP = 0
_LINE = 8  # words in a cache line


class OutOfScratch(Exception):
    """`scratch[TOP]` then says how many words would have been enough so far."""


def aligned(size: int, dtype: Any) -> Array:
    """Uninitialised 8-byte cells that start on a cache line."""
    memory = np.empty(size + _LINE, dtype)
    skip = -memory.ctypes.data // 8 % _LINE
    return memory[skip : skip + size]


def new_scratch(words: int) -> Longs:
    scratch = aligned(words + _LINE, np.int64)
    clear(scratch)
    return scratch


def clear(scratch: Longs) -> None:
    scratch[TOP] = _LINE


@inline
def claim(scratch: Longs, size_in_bytes: int) -> int:
    """Reserve whole cache lines, and say at which word they start."""
    at: int = scratch[TOP]
    scratch[TOP] = at + ((size_in_bytes + 63) >> 6) * _LINE
    if scratch[TOP] > len(scratch):
        raise OutOfScratch
    return at


@compiled_as(intrinsics.view)
def view(scratch: Longs, at: int, size: int, like: Any) -> Array:
    """The array at a word of scratch. `like` is a NumPy scalar type, or an array to take the type from."""
    return scratch[at:].view(like.dtype if isinstance(like, np.ndarray) else like)[:size]


@compiled_as(intrinsics.take(claim))
def take(scratch: Longs, size: int, like: Any) -> Array:
    """A new, uninitialised array."""
    return view(scratch, claim(scratch, 8 * size), size, like)


@inline
def fill(array: Array, value: Any) -> None:
    for at in range(len(array)):
        array[at] = value
