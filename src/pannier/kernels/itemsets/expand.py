"""Writing out the itemsets that a hypercube stands for: its required items, with any of its optional ones."""

import numpy as np

from pannier.kernels.runtime.jit import inline, kernel
from pannier.kernels.runtime.scratch import take
from pannier.kernels.runtime.simd import lowest_bit, popcount, prefetch, signed, unsigned
from pannier.model.arrays import Array, Indices, Longs


@kernel
def expand_hypercubes(
    starts: Longs,
    sizes: Longs,
    rows: Longs,
    lists: Indices,
    longest: int,
    offsets: Longs,
    places: Indices,
    scratch: Longs,
) -> None:
    """Write so many itemsets of one size from the hypercube at each start, in lexicographic order.

    A bitmap over the hypercube says which of its items the itemset at hand has.
    """
    optional, chosen = take(scratch, longest + 1, np.uint32), take(scratch, longest, np.uint32)
    held = take(scratch, (longest + 63) >> 6, np.uint64)
    row = written = offsets[0] = 0
    for at in range(len(starts)):
        ahead = starts[min(at + 12, len(starts) - 1)]
        prefetch(lists, ahead)
        prefetch(lists, ahead + 10)
        start = starts[at] + 1
        length, choices = signed(lists[start - 1]), 0
        words = (length + 63) >> 6
        for word in range(words):
            bits = np.uint64(0)
            for position in range(64 * word, min(64 * word + 64, length)):
                is_optional = signed(lists[unsigned(start + position)] & 1)
                optional[unsigned(choices)] = position
                bits, choices = (
                    bits | np.uint64(1 - is_optional) << np.uint64(position & 63),
                    choices + is_optional,
                )
            held[word] = bits
        picks = sizes[at] - (length - choices)
        for pick in range(picks):
            chosen[pick] = pick
            _flip(held, optional[pick])
        for nth in range(rows[at]):
            if nth:
                _next_combination(chosen, picks, choices, optional, held)
            for word in range(words):
                bits = held[word]
                for _ in range(popcount(bits)):
                    places[unsigned(written)] = lists[unsigned(start + 64 * word) + lowest_bit(bits)] >> 1
                    bits, written = bits & (bits - np.uint64(1)), written + 1
            row += 1
            offsets[unsigned(row)] = written


@inline
def _flip(held: Array, position: int) -> None:
    held[position >> 6] ^= np.uint64(1) << np.uint64(position & 63)


@inline
def _next_combination(chosen: Array, picks: int, choices: int, optional: Array, held: Array) -> None:
    """Move on the last pick that can move, and put the later ones right behind it."""
    pick = picks - 1
    _flip(held, optional[chosen[pick]])
    while chosen[pick] == choices - picks + pick:
        pick -= 1
        _flip(held, optional[chosen[pick]])
    moved = signed(chosen[pick]) + 1 - pick
    for later in range(pick, picks):
        chosen[later] = moved + later
        _flip(held, optional[chosen[later]])
