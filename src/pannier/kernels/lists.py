"""Copying lists of items into the order of a result."""

from pannier.kernels.jit import kernel
from pannier.kernels.lanes import unsigned
from pannier.model.arrays import Array, Longs


@kernel
def copy_lists(source: Array, starts: Longs, offsets: Longs, out: Array) -> None:
    """Fill each span of `out` between `offsets` with what lies in `source` from its start."""
    for row in range(len(starts)):
        shift = starts[row] - offsets[row]
        for at in range(offsets[row], offsets[row + 1]):
            out[unsigned(at)] = source[unsigned(at + shift)]
