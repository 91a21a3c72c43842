"""Whether two sides are tied more closely within some transactions than outside them (Breslow and Day)."""

import math

from pannier.kernels.chance.bitmaps import Events, count_tables, counted_rows, load_masks
from pannier.kernels.chance.testing import Tester
from pannier.kernels.chance.units import normal_surprise
from pannier.kernels.counting.columns import Matrix, column
from pannier.kernels.runtime.jit import helper, kernel
from pannier.kernels.runtime.scratch import TOP
from pannier.kernels.runtime.sink import heed
from pannier.kernels.stats.hypergeometric import mean_at
from pannier.model.arrays import Longs, Reals

_STEEPEST = 25.0


@kernel
def fill_interactions(
    tester: Tester, among: Events, everywhere: Events, surprises: Reals, stop: Longs, scratch: Longs
) -> None:
    """The same patterns, `among` some transactions and `everywhere`. Worlds are averaged."""
    bands, index = tester.bands, tester.rows
    for at in range(len(surprises)):
        heed(stop)
        excess = variance = 0.0
        for world in range(bands.worlds):
            mark = scratch[TOP]
            masks = load_masks(bands, index, among, at, world, scratch)
            inside = count_tables(bands, index, masks, counted_rows(masks), world, scratch)
            masks = load_masks(bands, index, everywhere, at, world, scratch)
            outside = count_tables(bands, index, masks, counted_rows(masks), world, scratch)
            for cell in range(len(outside.cells)):
                outside.cells[cell] -= inside.cells[cell]
            low, high = -_STEEPEST, _STEEPEST
            while high - low > 1e-4:  # bisect for the one odds ratio that fits both
                middle = (low + high) / 2
                is_low = _residual(inside, middle)[0] + _residual(outside, middle)[0] > 0
                low, high = (middle, high) if is_low else (low, middle)
            (own, within), without = _residual(inside, low), _residual(outside, low)[1]
            excess += own / bands.worlds
            variance += within * without / (within + without + 1e-300) / bands.worlds
            scratch[TOP] = mark
        surprises[at] = normal_surprise(excess - 0.5, variance)


@helper
def _residual(tables: Matrix, log_odds: float) -> tuple[float, float]:
    """By how much the joins exceed what this odds ratio gives, and their variance."""
    excess, variance, odds = 0.0, 0.0, math.exp(log_odds)
    for band in range(len(tables.cells) // 4):
        table = column(tables, band)
        sure, rest = max(table[1] + table[2] - table[0], 0.0), abs(table[0] - table[1] - table[2])
        fewer, more = min(table[1], table[2]) - sure, max(table[1], table[2]) - sure
        if fewer > 0:
            mean = mean_at(odds, fewer, more, rest)
            excess += table[3] - sure - mean
            variance += 1 / (
                1 / mean + 1 / (rest + mean) + 1 / max(fewer - mean, 1e-12) + 1 / max(more - mean, 1e-12)
            )
    return excess, variance
