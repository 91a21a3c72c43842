"""Many rows that seldom leave cell 0, as one power series, so that a frequency costs no pass over them.

A row multiplies the characteristic function by 1 + z, where z = Σ p (phase - 1) over the other three cells.
For a small z, the sum of log(1 + z) over the rows needs only the sums of products of powers of their chances.
"""

import math
from typing import NamedTuple

import numpy as np

from pannier.kernels.counting.columns import Matrix, column
from pannier.kernels.runtime.jit import helper, inline
from pannier.kernels.runtime.scratch import fill, take
from pannier.kernels.runtime.simd import LANES, load, signed, splat, store, total
from pannier.kernels.stats.spectrum import Complex, times
from pannier.model.arrays import Longs, Reals

CELLS = 4
_DEGREE, _LARGEST_Z = 12, 0.1
_POWERS = _DEGREE + 1
_BLOCK = 256  # rows; a series is not worth it for fewer


class Series(NamedTuple):
    sums: Reals
    """Σ p₁ⁱ p₂ʲ p₃ᵏ over the rows, at (i × _POWERS + j) × _POWERS + k. Empty if there is no series."""
    degrees: Longs
    """By cell: 0 if no row in the series can be in it."""


@helper
def split_off(chances: Reals, swings: Reals, scratch: Longs) -> tuple[int, Series]:
    """Move the rows with a small |z| to a series. The others close up in `chances`, whose size is returned.

    `swings` bound |phase - 1| by cell. The error bound also needs each row to be mostly in cell 0.
    """
    is_worth_it = len(chances) >= CELLS * _BLOCK
    series = Series(take(scratch, _POWERS**3 * is_worth_it, np.float64), take(scratch, CELLS, np.int64))
    if not is_worth_it:
        return len(chances), series
    block = Matrix(take(scratch, 2 * CELLS * _BLOCK, np.float64), signed(_BLOCK))
    fill(series.sums, 0.0)
    fill(series.degrees, 0)
    fill(block.cells, 0.0)
    size = waiting = 0
    for row in range(0, len(chances), CELLS):
        largest = 0.0
        for cell in range(CELLS):
            chance = chances[np.uint64(row + cell)]
            chances[np.uint64(size + cell)] = block.cells[np.uint64(cell * _BLOCK + waiting)] = chance
            largest += chance * swings[cell]
        is_small = (largest <= _LARGEST_Z) & (chances[np.uint64(size)] >= 0.5)
        size, waiting = size + CELLS * (1 - is_small), waiting + is_small
        if waiting == _BLOCK or (waiting and row + CELLS == len(chances)):
            _add_block(block, waiting, series)
            waiting = 0
    return size, series


@helper
def _add_block(block: Matrix, rows: int, series: Series) -> None:
    """The first four columns hold the chances, and the others their products so far."""
    for cell in range(1, CELLS):
        fill(column(block, cell)[rows:], 0.0)
        if _multiply(column(block, cell), column(block, 0), column(block, CELLS)) > 0:
            series.degrees[cell] = _DEGREE
    ones, firsts, seconds, thirds = column(block, 4), column(block, 5), column(block, 6), column(block, 7)
    fill(ones, 1.0)
    for first in range(series.degrees[1] + 1):
        own = _multiply(firsts if first else ones, column(block, 1) if first else ones, firsts)
        for second in range(min(series.degrees[2], _DEGREE - first) + 1):
            if second:
                own = _multiply(seconds if second > 1 else firsts, column(block, 2), seconds)
            at, before = (first * _POWERS + second) * _POWERS, seconds if second else firsts
            series.sums[at] += own
            for third in range(1, min(series.degrees[3], _DEGREE - first - second) + 1):
                series.sums[at + third] += _multiply(
                    thirds if third > 1 else before, column(block, 3), thirds
                )


@inline
def _multiply(left: Reals, right: Reals, out: Reals) -> float:
    whole = splat(0.0)
    for at in range(0, _BLOCK, LANES):
        product = load(left, at) * load(right, at)
        store(out, at, product)
        whole = whole + product
    return total(whole)


@inline
def logarithm(series: Series, first: Complex, second: Complex, third: Complex) -> Complex:
    """Σ log(1 + z), given phase - 1 for each of the three cells. It is Horner's rule, three deep."""
    outer = splat(0.0), splat(0.0)
    for i in range(series.degrees[1], -1, -1):
        middle = splat(0.0), splat(0.0)
        for j in range(min(series.degrees[2], _DEGREE - i), -1, -1):
            inner, start = (splat(0.0), splat(0.0)), (i * _POWERS + j) * _POWERS
            for at in range(start + min(series.degrees[3], _DEGREE - i - j), start - 1, -1):
                inner = _step(inner, third, (splat(_WEIGHTS[at] * series.sums[at]), splat(0.0)))
            middle = _step(middle, second, inner)
        outer = _step(outer, first, middle)
    return outer


@inline
def _step(value: Complex, point: Complex, term: Complex) -> Complex:
    real, imaginary = times(value, point)
    return real + term[0], imaginary + term[1]


def _weight(*powers: int) -> float:
    """Of one product in log(1 + z) = z - z²/2 + z³/3 - …"""
    if not 0 < (degree := sum(powers)) <= _DEGREE:
        return 0.0
    return -((-1.0) ** degree) * math.factorial(degree - 1) / math.prod(map(math.factorial, powers))


_WEIGHTS = np.array([_weight(*powers) for powers in np.ndindex(_POWERS, _POWERS, _POWERS)])
