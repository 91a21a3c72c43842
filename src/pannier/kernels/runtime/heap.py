"""The sort keys of the best rows so far, in a binary heap with the worst of them at the root."""

from pannier.kernels.runtime.jit import helper, inline
from pannier.kernels.runtime.simd import unsigned
from pannier.model.arrays import Reals

KEY_SIZE = 3
Key = tuple[float, float, float]
"""Compared from the left, and higher is better. The last part is a whole number."""


@inline
def key_at(keys: Reals, at: int) -> Key:
    start = KEY_SIZE * at
    return keys[unsigned(start)], keys[unsigned(start + 1)], keys[unsigned(start + 2)]


@inline
def put_key(keys: Reals, at: int, key: Key) -> None:
    start = KEY_SIZE * at
    keys[unsigned(start)], keys[unsigned(start + 1)], keys[unsigned(start + 2)] = key


@inline
def beats(key: Key, other: Key) -> bool:
    if key[0] != other[0]:
        return key[0] > other[0]
    return key[1] > other[1] if key[1] != other[1] else key[2] > other[2]


@helper
def push(heap: Reals, size: int, key: Key, copies: int) -> int:
    """Add a key so many times, each in place of the worst once the heap is full. Return the new size."""
    for _ in range(copies):
        if KEY_SIZE * size < len(heap):
            hole, size = size, size + 1
            while hole and beats(key_at(heap, (hole - 1) >> 1), key):
                put_key(heap, hole, key_at(heap, (hole - 1) >> 1))
                hole = (hole - 1) >> 1
        elif beats(key, key_at(heap, 0)):
            hole, child = 0, 1
            while child < size:
                child += child + 1 < size and beats(key_at(heap, child), key_at(heap, child + 1))
                if not beats(key, key_at(heap, child)):
                    break
                put_key(heap, hole, key_at(heap, child))
                hole, child = child, 2 * child + 1
        else:
            break
        put_key(heap, hole, key)
    return size
