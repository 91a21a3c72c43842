"""Copying lists of items into the order of a result."""

from pannier.kernels.runtime.jit import kernel
from pannier.kernels.runtime.simd import prefetch, unsigned
from pannier.model.arrays import Ints, Longs


@kernel
def find_lists(bounds: Longs, numbers: Longs, starts: Longs, offsets: Longs) -> None:
    """Write where each numbered list starts, and the offsets that they get end to end."""
    end = offsets[0] = 0
    for row in range(len(numbers)):
        starts[row] = bounds[unsigned(numbers[row])]
        end += bounds[unsigned(numbers[row] + 1)] - starts[row]
        offsets[row + 1] = end


@kernel
def copy_lists(source: Ints, starts: Longs, offsets: Longs, out: Ints) -> None:
    """Fill each span of `out` between `offsets` with what lies in `source` from its start."""
    for row in range(len(starts)):
        prefetch(source, starts[min(row + 12, len(starts) - 1)])
        shift = starts[row] - offsets[row]
        for at in range(offsets[row], offsets[row + 1]):
            out[unsigned(at)] = source[unsigned(at + shift)]


@kernel
def repeat_cells(cells: Longs, times: Longs, out: Longs) -> None:
    """`np.repeat`, which holds the GIL, for any cells of eight bytes."""
    written = 0
    for at in range(len(cells)):
        out[unsigned(written)] = cells[at]  # most come once, and this spares them the loop
        for again in range(written + 1, written + times[at]):
            out[unsigned(again)] = cells[at]
        written += times[at]
