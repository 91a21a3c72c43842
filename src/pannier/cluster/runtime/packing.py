"""Rows as they are stored and sent: in the narrowest integers that hold them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pannier.ingest.entries import require_room
from pannier.model.arrays import Array, Rows, offsets_of


class Packed(NamedTuple):
    sizes: Array
    items: Array
    chances: Array


def pack(rows: Rows) -> Packed:
    """The rows must start at 0."""
    return Packed(narrowed(rows.sizes()), narrowed(rows.items), rows.chances)


def unpack(blocks: Sequence[Packed]) -> Rows:
    """The rows of one or more blocks in turn, in fresh arrays of the types that the kernels take."""
    sizes, items, chances = zip(*blocks, strict=True)
    require_room(sum(map(len, items)))
    return Rows(
        offsets_of(np.concatenate(sizes)), np.concatenate(items, dtype=np.int32), np.concatenate(chances)
    )


def narrowed(numbers: Array) -> Array:
    return numbers.astype(np.min_scalar_type(numbers.max(initial=0)))
