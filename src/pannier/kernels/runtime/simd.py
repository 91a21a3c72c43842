"""Vector operations on eight cells of a column, which work alike on bitmaps and on probabilities.

A *column* says how far each of some transactions holds something: one bit each in uint64 cells on certain
data, one float64 cell each on uncertain data. Columns are padded with zeros to whole lanes. Written in
these terms, a kernel serves both kinds of data. Lanes also add, subtract, multiply and divide.
"""

from collections.abc import Callable
from typing import Any, cast

import numpy as np

from pannier.kernels.runtime import intrinsics
from pannier.kernels.runtime.intrinsics import LANES as LANES
from pannier.kernels.runtime.intrinsics import RUN as RUN
from pannier.kernels.runtime.jit import compiled_as, inline, specialised
from pannier.model.arrays import Array

Lanes = Array

signed = cast(Callable[[Any], int], np.int64)
"""Widens a number, and makes a literal one like any other."""
unsigned = cast(Callable[[Any], int], np.uint64)
"""Marks an index as not negative, which spares a hot loop the test for counting from the end."""


@specialised(intrinsics.is_bitmap)
def is_bitmap(cells: Array) -> bool:
    """A constant to the compiler, which keeps only the side of a test that applies."""
    return bool(cells.dtype == np.uint64)


@compiled_as(intrinsics.load)
def load(cells: Array, at: int) -> Lanes:
    return cells[at : at + LANES].copy()


@compiled_as(intrinsics.store)
def store(cells: Array, at: int, lanes: Lanes) -> None:
    cells[at : at + LANES] = lanes


@compiled_as(intrinsics.splat)
def splat(value: float) -> Lanes:
    return np.full(LANES, value, np.float64)


@compiled_as(intrinsics.nothing)
def nothing(like: Array) -> Lanes:
    return np.zeros(LANES, like.dtype)


@compiled_as(intrinsics.both)
def both(left: Lanes, right: Lanes) -> Lanes:
    return np.asarray(left & right if is_bitmap(left) else left * right)


@compiled_as(intrinsics.without)
def without(left: Lanes, right: Lanes) -> Lanes:
    return np.asarray(left & ~right if is_bitmap(left) else left * (1 - right))


@compiled_as(intrinsics.mass)
def mass(lanes: Lanes) -> Lanes:
    """How many transactions each cell stands for."""
    return np.bitwise_count(lanes).astype(np.uint64) if is_bitmap(lanes) else lanes


@compiled_as(intrinsics.total)
def total(lanes: Lanes) -> float:
    return float(lanes.sum())


@compiled_as(intrinsics.add_totals)
def add_totals(sums: Array, at: int, four: tuple[Lanes, Lanes, Lanes, Lanes]) -> None:
    """Add the totals of four lanes to the four sums from `at`. Of bitmaps, each must be below 2³¹."""
    sums[at : at + 4] += [lanes.sum() for lanes in four]


@compiled_as(intrinsics.count_below)
def count_below(values: Array, at: int, limit: int) -> int:
    """How many of a *run*, the sixteen 32-bit values from `at`, are below `limit`."""
    return int((values[at : at + RUN] < limit).sum())


@compiled_as(intrinsics.copy_run)
def copy_run(source: Array, at: int, out: Array, to: int) -> None:
    out[to : to + RUN] = source[at : at + RUN]


@compiled_as(intrinsics.fill_run)
def fill_run(out: Array, to: int, first: int, step: int) -> None:
    out[to : to + RUN] = first + step * np.arange(RUN)


@compiled_as(intrinsics.lowest_bit)
def lowest_bit(word: Any) -> int:
    """The position of the lowest bit that is set."""
    return (int(word) & -int(word)).bit_length() - 1


@compiled_as(intrinsics.prefetch)
def prefetch(array: Array, at: int) -> None:
    """Ask for a cell that will be needed soon. It may lie outside the array."""


@compiled_as(intrinsics.popcount)
def popcount(word: Any) -> int:
    return int(word).bit_count()


@compiled_as(intrinsics.extract)
def extract(word: Any, mask: Any) -> Any:
    """The bits of `word` where `mask` has one, packed together. Only if `has_fast_extract`."""
    packed, bit = np.uint64(0), np.uint64(1)
    while mask:
        rest = mask & (mask - np.uint64(1))
        if word & (mask ^ rest):
            packed |= bit
        mask, bit = rest, bit << np.uint64(1)
    return packed


@inline
def padded(cells: int) -> int:
    return (cells + LANES - 1) & -LANES


@inline
def width_of(transactions: int, like: Array) -> int:
    """The number of cells in a column."""
    return padded((transactions + 63) >> 6 if is_bitmap(like) else transactions)
