"""Shortening columns to the rows that can hold an itemset, so that the search below it reads less."""

from typing import Any

import numpy as np

from pannier.kernels.counting.columns import Matrix, column
from pannier.kernels.runtime.intrinsics import has_fast_extract
from pannier.kernels.runtime.jit import helper, inline
from pannier.kernels.runtime.scratch import take
from pannier.kernels.runtime.simd import (
    LANES,
    both,
    extract,
    is_bitmap,
    load,
    lowest_bit,
    mass,
    nothing,
    popcount,
    signed,
    store,
    total,
    unsigned,
    width_of,
    without,
)
from pannier.model.arrays import Array, Ints, Longs

_BY_WORDS = has_fast_extract()


@helper
def possible_rows(mask: Array) -> int:
    rows = 0
    for at in range(len(mask)):
        rows += popcount(np.uint64(mask[at])) if is_bitmap(mask) else int(mask[at] > 0)
    return rows


@inline
def lacking_any(mask: Array, matrix: Matrix, slots: Ints, out: Array) -> float:
    """Write the rows of a bitmap that lack any of `slots`. Return the number of the others."""
    whole = nothing(mask)
    for at in range(0, len(mask), LANES):
        held = load(mask, at)
        for slot in range(len(slots)):
            held = both(held, load(matrix.cells, slots[slot] * matrix.width + at))
        store(out, at, without(load(mask, at), held))
        whole = whole + mass(held)
    return total(whole)


@helper
def repack(mask: Array, rows: int, matrix: Matrix, slots: Ints, scratch: Longs) -> tuple[Array, Matrix]:
    """`mask` and the columns of `slots`, cut down to the `rows` rows where `mask` is possible."""
    width, by_bits = width_of(max(rows, 1), mask), is_bitmap(mask) and not _BY_WORDS
    packed = Matrix(take(scratch, (len(slots) + 1) * width, mask), width)
    used = take(scratch, rows if by_bits else len(mask) + 1, np.uint32)
    used = used[: _list_bits(mask, used) if by_bits else _list_cells(mask, used)]
    for slot in range(len(slots) + 1):
        source = column(matrix, slots[slot]) if slot < len(slots) else mask
        out = column(packed, slot)
        store(out, width - LANES, nothing(out))
        if not is_bitmap(mask):
            for at in range(len(used)):
                out[at] = source[used[at]]
        elif _BY_WORDS:
            _pack_words(source, mask, used, out)
        else:
            _pack_bits(source, used, out)
    return column(packed, len(slots)), packed


@inline
def _list_cells(mask: Array, used: Array) -> int:
    size = 0
    for at in range(len(mask)):
        used[size] = at
        size += mask[at] > 0
    return size


@inline
def _list_bits(mask: Array, used: Array) -> int:
    size = 0
    for at in range(len(mask)):
        word = np.uint64(mask[at])
        while word:
            used[unsigned(size)] = 64 * at + signed(lowest_bit(word))
            word, size = word & (word - np.uint64(1)), size + 1
    return size


@inline
def _pack_bits(source: Array, used: Array, out: Array) -> None:
    for start in range(0, len(used), 64):
        word, rows = np.uint64(0), used[start : start + 64]
        for at in range(len(rows)):
            row = np.uint64(rows[at])
            bit = np.uint64(source[row >> np.uint64(6)]) >> (row & np.uint64(63)) & np.uint64(1)
            word |= bit << np.uint64(at)
        out[start >> 6] = word


@inline
def _pack_words(source: Array, mask: Array, used: Array, out: Array) -> None:
    word: Any = np.uint64(0)
    written = 0
    for at in range(len(used)):
        wanted = np.uint64(mask[used[at]])
        bits, shift = extract(np.uint64(source[used[at]]), wanted), np.uint64(written & 63)
        word |= bits << shift
        out[unsigned(written >> 6)] = word
        if (written & 63) + popcount(wanted) >= 64:
            word = bits >> np.uint64(1) >> (np.uint64(63) - shift)
        written += popcount(wanted)
    if written & 63:
        out[written >> 6] = word
