"""Spelling cubes out as itemsets."""

import numpy as np

from pannier.kernels.itemsets.perfect_extensions import ROWS, SIZE, START
from pannier.kernels.runtime.jit import inline, kernel
from pannier.kernels.runtime.scratch import take
from pannier.kernels.runtime.simd import lowest_bit, popcount, prefetch, signed, unsigned
from pannier.model.arrays import Array, Longs, Reals


@kernel
def spell_cubes(
    records: Reals, lists: Array, longest: int, offsets: Longs, places: Array, scratch: Longs
) -> None:
    """Write the first `ROWS` itemsets of each record, in lexicographic order.

    A bitmap over the cube says which of its items the itemset at hand has.
    """
    optional, chosen = take(scratch, longest + 1, np.uint32), take(scratch, longest, np.uint32)
    held = take(scratch, (longest + 63) >> 6, np.uint64)
    row = written = offsets[0] = 0
    for at in range(len(records)):
        ahead = signed(records[min(at + 12, len(records) - 1), START])
        prefetch(lists, ahead)
        prefetch(lists, ahead + 10)
        start = signed(records[at, START]) + 1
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
        picks = signed(records[at, SIZE]) - (length - choices)
        for pick in range(picks):
            chosen[pick] = pick
            _flip(held, optional[pick])
        for nth in range(signed(records[at, ROWS])):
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
