"""Allowing for units, such as households, whose transactions are not independent of each other."""

import math

import numpy as np

from pannier.kernels.chance.bands import Bands
from pannier.kernels.chance.bitmaps import Index, Masks, bit, rows_of
from pannier.kernels.counting.columns import Matrix, column
from pannier.kernels.runtime.jit import helper, inline
from pannier.kernels.runtime.scratch import TOP, fill, take
from pannier.kernels.runtime.simd import lowest_bit, signed, unsigned
from pannier.model.arrays import Longs, Reals


@helper
def unit_variances(
    bands: Bands, index: Index, masks: Masks, tables: Matrix, means: Reals, world: int, scratch: Longs
) -> tuple[float, float]:
    """What habits add to the variance of the join, and the sum of the squares of the units' residuals.

    If the sides are independent of each other, the joins in two transactions of one unit covary by the
    product of what each side covaries.
    """
    mark, size, units = scratch[TOP], index.unit_count, index.units[world * index.rows :]
    residuals, sums, added = take(scratch, size, np.float64), take(scratch, 3 * size, np.float64), 0.0
    fill(residuals, 0.0)
    given = column(masks.sides, 0)
    for step in range(masks.steps):
        left, right = column(masks.sides, 2 * step + 1), column(masks.sides, 2 * step + 2)
        left_products = right_products = pairs = 0.0
        fill(sums, 0.0)
        for band in range(bands.width):
            table = column(tables, step * bands.width + band)
            if table[0] == 0:
                continue
            left_share, right_share = table[1] / table[0], table[2] / table[0]
            centre = means[step * bands.width + band] / table[0] - left_share * right_share
            left_products -= table[1] * (1 - left_share)
            right_products -= table[2] * (1 - right_share)
            for row in range(*rows_of(index, world * bands.width + band, 0)):
                if bit(given, row):
                    unit, one, other = units[row], bit(left, row) - left_share, bit(right, row) - right_share
                    residuals[unsigned(unit)] += one * other - centre
                    sums[unsigned(3 * unit)] += one
                    sums[unsigned(3 * unit + 1)] += other
                    sums[unsigned(3 * unit + 2)] += 1
        for unit in range(size):
            left_products, right_products = (
                left_products + sums[3 * unit] ** 2,
                right_products + sums[3 * unit + 1] ** 2,
            )
            pairs += sums[3 * unit + 2] * (sums[3 * unit + 2] - 1)
        added += max(left_products, 0.0) * max(right_products, 0.0) / max(pairs, 1.0)
    squares = 0.0
    for unit in range(size):
        squares += residuals[unit] ** 2
    scratch[TOP] = mark
    return added, squares


@helper
def count_units(index: Index, masks: Masks, only_joins: bool, world: int, scratch: Longs) -> float:
    """The number of units that have a join, or else any of the events."""
    mark, found = scratch[TOP], 0
    seen = take(scratch, index.unit_count, np.int32)
    fill(seen, 0)
    for step in range(masks.steps):
        left, right = column(masks.sides, 2 * step + 1), column(masks.sides, 2 * step + 2)
        for word in range(len(left)):
            rows = left[word] & right[word] if only_joins else left[word] | right[word]
            while rows:
                unit = index.units[world * index.rows + 64 * word + signed(lowest_bit(rows))]
                found, seen[unit], rows = found + 1 - seen[unit], 1, rows & (rows - np.uint64(1))
    scratch[TOP] = mark
    return float(found)


@inline
def normal_surprise(excess: float, variance: float) -> float:
    """-log of the normal tail beyond an excess."""
    score = excess / math.sqrt(max(variance, 1e-12))
    if score < 30:
        return -math.log(0.5 * math.erfc(score / math.sqrt(2.0)))
    return score * score / 2 + math.log(score * math.sqrt(2 * math.pi))
