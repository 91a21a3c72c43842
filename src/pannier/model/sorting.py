"""Sorting by a packed key: several small numbers in one integer, which NumPy sorts very fast."""

import numpy as np

from pannier.model.arrays import CERTAIN, Array, Longs, Rows, offsets_of
from pannier.model.blocks import in_parallel, row_blocks

_BLOCK = 1 << 17


def group_entries(owners: Array, items: Array, chances: Array, height: int) -> Rows:
    """Rows from entries in any order, given the row of each."""
    rows = Rows(offsets_of(np.bincount(owners, minlength=height)), items, chances)
    if (owners[1:] >= owners[:-1]).all():
        return rows
    return rows.with_entries(rows.offsets, _sort_keys(owners.astype(np.int64), height.bit_length()))


def sort_rows(rows: Rows, ranks: Array | None = None) -> Rows:
    """The rows with their items ascending, as int32. `ranks` first gives each item a new number."""
    offsets, codes, chances = rows
    bits = int((codes if ranks is None else ranks).max(initial=0)).bit_length()
    out = Rows(
        offsets, np.empty(len(codes), np.int32), np.empty(len(codes)) if rows.is_uncertain else CERTAIN
    )

    def sort_block(block: tuple[int, int]) -> None:
        first, last = block
        span, key_bits = slice(offsets[first], offsets[last]), bits + (last - first).bit_length()
        key_type: type[np.signedinteger] = np.int64 if rows.is_uncertain or key_bits > 31 else np.int32
        keys: Array = np.repeat(np.arange(last - first, dtype=key_type) << bits, rows.slice(*block).sizes())
        keys |= codes[span] if ranks is None else ranks.take(codes[span])
        if rows.is_uncertain:
            out.chances[span] = chances[span].take(_sort_keys(keys, key_bits))
        else:
            keys.sort()
        out.items[span] = keys & ((1 << bits) - 1)

    in_parallel(sort_block, row_blocks(offsets, _BLOCK))
    return out


def stable_order(keys: Array) -> Array:
    """The positions of whole numbers, none negative, from the lowest."""
    return _sort_keys(keys.astype(np.int64), int(keys.max(initial=0)).bit_length())


def _sort_keys(keys: Longs, bits: int) -> Array:
    """Sort keys of this many bits in place, and return where each came from."""
    spare = len(keys).bit_length()
    if bits + spare > 63:
        order = np.argsort(keys, kind="stable")
        keys[:] = keys[order]
        return order
    keys <<= spare  # a plain sort, with the positions riding along, is several times as fast as argsort
    keys |= np.arange(len(keys))
    keys.sort()
    order = keys & ((1 << spare) - 1)
    keys >>= spare
    return order
