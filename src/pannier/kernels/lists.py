"""Copying lists of items into the order of a result."""

import numpy as np

from pannier.kernels.jit import kernel
from pannier.model.arrays import Array, Longs


@kernel
def copy_lists(source: Array, starts: Longs, offsets: Longs, out: Array) -> None:
    """Fill each span of `out` between `offsets` with what lies in `source` from its start."""
    for row in range(len(starts)):
        shift = starts[row] - offsets[row]
        for at in range(offsets[row], offsets[row + 1]):
            out[np.uint64(at)] = source[np.uint64(at + shift)]
