"""The probability that the counts of up to four cells meet some linear conditions, in linear time.

Each row falls in one cell, with chances of its own. As for one count, the characteristic function is inverted
at the few frequencies where it is not negligible. Counts that move together would leave it large along a
ridge, so the cells are joined in a tree, most often exchanged first, and each coordinate counts a subtree.
docs/methods.md has the derivation.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from pannier.kernels.counting.columns import Matrix, column
from pannier.kernels.runtime.jit import helper, inline
from pannier.kernels.runtime.scratch import TOP, fill, take
from pannier.kernels.runtime.simd import LANES, load, padded, signed, splat, store
from pannier.kernels.runtime.sink import heed
from pannier.kernels.stats.multinomial_series import CELLS as CELLS
from pannier.kernels.stats.multinomial_series import Series, logarithm, split_off
from pannier.kernels.stats.spectrum import times
from pannier.model.arrays import Longs, Reals

NEGLIGIBLE = 26.0
"""What is dropped is below exp(-26), or 5e-12."""


class Axes(NamedTuple):
    """Coordinate k counts cell `cells[k]` and all below it in the tree. The last has the widest window."""

    cells: Longs
    parents: Longs
    """By cell. Cell 0 is the root."""
    lows: Longs
    periods: Longs
    """Odd, and the width of the window that starts at the low."""
    highest: Longs
    """The highest frequency that matters, in whole turns over the period."""


@inline
def reach(variance: Any) -> Any:
    """How far a sum of steps of at most 1 strays from its mean (Bernstein)."""
    return NEGLIGIBLE / 3 + np.sqrt(NEGLIGIBLE**2 / 9 + 2 * NEGLIGIBLE * variance)


@helper
def meets_all(chances: Reals, conditions: Matrix, stop: Longs, scratch: Longs) -> float:
    """`chances` has four to a row, and is changed. A condition is a weight for each cell, and then a bound.

    It is met if the weighted counts reach the bound. Cell 0 weighs nothing, and weights differ by 1 at most.
    """
    mark, kept = scratch[TOP], 0
    unsettled = Matrix(take(scratch, len(conditions.cells), np.float64), conditions.width)
    for at in range(len(conditions.cells) // conditions.width):
        condition = column(conditions, at)
        mean, variance = _moments(chances, condition)
        if variance > 0 and abs(mean - condition[CELLS]) <= reach(variance):
            for cell in range(CELLS + 1):
                column(unsettled, kept)[cell] = condition[cell]
            kept += 1
        elif mean < condition[CELLS]:
            scratch[TOP] = mark
            return 0.0
    probability = 1.0
    if kept:
        unsettled = Matrix(unsettled.cells[: kept * conditions.width], conditions.width)
        probability = _invert(chances[: _simplify(chances, unsettled)], unsettled, stop, scratch)
    scratch[TOP] = mark
    return min(max(probability, 0.0), 1.0)


@inline
def _moments(chances: Reals, weights: Reals) -> tuple[float, float]:
    mean = variance = 0.0
    for row in range(0, len(chances), CELLS):
        first = second = 0.0
        for cell in range(1, CELLS):
            share = chances[np.uint64(row + cell)] * weights[cell]
            first, second = first + share, second + share * weights[cell]
        mean, variance = mean + first, variance + (second - first * first)
    return mean, variance


@helper
def _simplify(chances: Reals, conditions: Matrix) -> int:
    """Merge cells that weigh the same, and move rows that are sure into the bounds. Return the size left."""
    count, size = len(conditions.cells) // conditions.width, 0
    for cell in range(1, CELLS):
        for other in range(cell):
            differences = 0
            for at in range(count):
                differences += column(conditions, at)[cell] != column(conditions, at)[other]
            if not differences:
                for row in range(0, len(chances), CELLS):
                    chances[row + other], chances[row + cell] = (
                        chances[row + other] + chances[row + cell],
                        0.0,
                    )
                break
    for row in range(0, len(chances), CELLS):
        possible = last = 0
        for cell in range(CELLS):
            chances[size + cell] = chances[row + cell]
            if chances[row + cell] > 0:
                possible, last = possible + 1, cell
        if possible > 1:
            size += CELLS
        else:
            for at in range(count):
                column(conditions, at)[CELLS] -= column(conditions, at)[last]
    return size


@helper
def _choose_axes(chances: Reals, exchanges: Reals, scratch: Longs) -> Axes:
    """Prim's heaviest tree. `exchanges` is set to Σ p q for each two cells."""
    axes = Axes(
        take(scratch, CELLS, np.int64),
        take(scratch, CELLS, np.int64),
        take(scratch, CELLS, np.int64),
        take(scratch, CELLS, np.int64),
        take(scratch, CELLS, np.int64),
    )
    fill(exchanges, 0.0)
    for row in range(0, len(chances), CELLS):
        for pair in range(CELLS * CELLS):
            exchanges[pair] += (
                chances[np.uint64(row + pair // CELLS)] * chances[np.uint64(row + pair % CELLS)]
            )
    fill(axes.parents, -1)
    axes.parents[0] = 0
    for _ in range(CELLS - 1):
        best = -1
        for pair in range(CELLS * CELLS):
            is_across = axes.parents[pair // CELLS] >= 0 and axes.parents[pair % CELLS] < 0
            if is_across and (best < 0 or exchanges[pair] > exchanges[best]):
                best = pair
        axes.parents[best % CELLS] = best // CELLS
    below = take(scratch, CELLS, np.float64)
    for cell in range(1, CELLS):
        for other in range(CELLS):
            below[other] = _is_below(axes, other, cell)
        (mean, variance), possible = _moments(chances, below), 0
        for row in range(0, len(chances), CELLS):
            possible += (
                chances[row + 1] * below[1] + chances[row + 2] * below[2] + chances[row + 3] * below[3] > 0
            )
        radius = reach(max(variance, 0.0))
        low = max(int(mean - radius), 0)
        period = (min(int(mean + radius) + 1, possible) - low + 1) | 1
        weight, highest = exchanges[cell * CELLS + axes.parents[cell]], period // 2
        if 2 * weight > NEGLIGIBLE:
            highest = int(math.acos(1 - NEGLIGIBLE / weight) * period / (2 * math.pi))
        at = cell - 1
        while at and axes.periods[at - 1] > period:
            axes.cells[at], axes.lows[at] = axes.cells[at - 1], axes.lows[at - 1]
            axes.periods[at], axes.highest[at], at = axes.periods[at - 1], axes.highest[at - 1], at - 1
        axes.cells[at], axes.lows[at], axes.periods[at], axes.highest[at] = cell, low, period, highest
    return axes


@inline
def _is_below(axes: Axes, cell: int, top: int) -> bool:
    while cell and cell != top:
        cell = axes.parents[cell]
    return cell == top


@inline
def _turns(axes: Axes, axis: int, scratch: Longs) -> Matrix:
    """The cosine and the sine of each multiple of an axis's lowest frequency."""
    period = axes.periods[axis]
    turns = Matrix(take(scratch, 2 * period, np.float64), period)
    for at in range(period):
        turns.cells[at], turns.cells[period + at] = (
            math.cos(2 * math.pi * at / period),
            math.sin(2 * math.pi * at / period),
        )
    return turns


@inline
def _turn(turns: Matrix, multiple: int) -> complex:
    at = np.uint64(multiple % turns.width)
    return complex(turns.cells[at], turns.cells[np.uint64(turns.width) + at])


@helper
def _invert(chances: Reals, conditions: Matrix, stop: Longs, scratch: Longs) -> float:
    exchanges = take(scratch, CELLS * CELLS, np.float64)
    axes = _choose_axes(chances, exchanges, scratch)
    turns = (
        _turns(axes, signed(0), scratch),
        _turns(axes, signed(1), scratch),
        _turns(axes, signed(2), scratch),
    )
    real, imaginary = _characteristic(chances, exchanges, axes, turns, stop, scratch)
    (top_1, top_2), length = (axes.highest[0], axes.highest[1]), padded(axes.highest[2] + 1)
    plane = (2 * top_2 + 1) * length
    planes = Matrix(take(scratch, 2 * plane, np.float64), plane)
    line, probability = Matrix(take(scratch, 2 * length, np.float64), length), 0.0
    for first in range(axes.lows[0], axes.lows[0] + axes.periods[0]):
        heed(stop)
        _transform(real, imaginary, top_1, turns[0], first, planes)
        for second in range(axes.lows[1], axes.lows[1] + axes.periods[1]):
            low, high = _interval(conditions, axes, first, second)
            if low < high:
                _transform(column(planes, 0), column(planes, 1), top_2, turns[1], second, line)
                probability += _sum_between(line, axes.highest[2], turns[2], low, high)
    return float(probability / axes.periods[0] / axes.periods[1] / axes.periods[2])


@helper
def _characteristic(
    chances: Reals,
    exchanges: Reals,
    axes: Axes,
    turns: tuple[Matrix, Matrix, Matrix],
    stop: Longs,
    scratch: Longs,
) -> tuple[Reals, Reals]:
    """On the grid of frequencies, 0 where negligible. The last axis starts at 0, and has a mirror image."""
    top_1, top_2, length = axes.highest[0], axes.highest[1], padded(axes.highest[2] + 1)
    size = (2 * top_1 + 1) * (2 * top_2 + 1) * length
    real, imaginary = take(scratch, size, np.float64), take(scratch, size, np.float64)
    places, phases = take(scratch, LANES, np.int64), take(scratch, 2 * CELLS * LANES, np.float64)
    fill(real, 0.0)
    fill(imaginary, 0.0)
    fill(phases, 0.0)
    swings = take(scratch, CELLS, np.float64)
    for cell in range(CELLS):  # any further from cell 0's phase, and the decay below is past NEGLIGIBLE
        swings[cell] = math.sqrt(min(2 * NEGLIGIBLE / max(exchanges[cell], 1.0), 4.0)) * (cell > 0)
    (left, series), waiting = split_off(chances, swings, scratch), 0
    for place in range(size):
        frequencies = (
            place // length // (2 * top_2 + 1) - top_1,
            place // length % (2 * top_2 + 1) - top_2,
            place % length,
        )
        if frequencies[2] <= axes.highest[2]:
            decay = 0.0  # the modulus is at most exp(-Σ exchanges × (1 - cos(difference of phases)))
            for cell in range(CELLS):
                phase = 1 + 0j
                for axis in range(CELLS - 1):
                    if _is_below(axes, cell, axes.cells[axis]):
                        phase *= _turn(turns[axis], frequencies[axis])
                phases[2 * cell * LANES + waiting], phases[(2 * cell + 1) * LANES + waiting] = (
                    phase.real,
                    phase.imag,
                )
                for other in range(cell):
                    along, across = (
                        phases[2 * other * LANES + waiting],
                        phases[(2 * other + 1) * LANES + waiting],
                    )
                    decay += exchanges[cell * CELLS + other] * (1 - phase.real * along - phase.imag * across)
            places[waiting], waiting = place, waiting + (decay <= NEGLIGIBLE)
        if waiting == LANES or (waiting and place == size - 1):
            heed(stop)
            _multiply_rows(chances[:left], series, phases)
            for lane in range(waiting):
                real[places[lane]], imaginary[places[lane]] = phases[lane], phases[LANES + lane]
            waiting = 0
    return real, imaginary


@inline
def _multiply_rows(chances: Reals, series: Series, phases: Reals) -> None:
    """Write the product over the rows in place of cell 0's phases, for eight frequencies at once."""
    one = splat(1.0)
    along_1, along_2, along_3 = (
        load(phases, 2 * LANES) - one,
        load(phases, 4 * LANES) - one,
        load(phases, 6 * LANES) - one,
    )
    across_1, across_2, across_3 = load(phases, 3 * LANES), load(phases, 5 * LANES), load(phases, 7 * LANES)
    product = one, splat(0.0)
    if len(series.sums):
        real, imaginary = logarithm(series, (along_1, across_1), (along_2, across_2), (along_3, across_3))
        store(phases, 0, real)
        store(phases, LANES, imaginary)
        for lane in range(LANES):
            modulus, angle = math.exp(min(phases[lane], 0.0)), phases[LANES + lane]
            phases[lane], phases[LANES + lane] = modulus * math.cos(angle), modulus * math.sin(angle)
        product = load(phases, 0), load(phases, LANES)
    for row in range(0, len(chances), CELLS):
        first, second = splat(chances[np.uint64(row + 1)]), splat(chances[np.uint64(row + 2)])
        third = splat(chances[np.uint64(row + 3)])
        along = one + first * along_1 + second * along_2 + third * along_3
        product = times(product, (along, first * across_1 + second * across_2 + third * across_3))
    store(phases, 0, product[0])
    store(phases, LANES, product[1])


@helper
def _transform(real: Reals, imaginary: Reals, highest: int, turns: Matrix, count: int, out: Matrix) -> None:
    """Sum the slowest axis of a grid away, at one count."""
    for at in range(0, out.width, LANES):
        along = across = splat(0.0)
        for frequency in range(-highest, highest + 1):
            turn, place = _turn(turns, -frequency * count), (frequency + highest) * out.width + at
            term = times((load(real, place), load(imaginary, place)), (splat(turn.real), splat(turn.imag)))
            along, across = along + term[0], across + term[1]
        store(out.cells, at, along)
        store(out.cells, out.width + at, across)


@inline
def _interval(conditions: Matrix, axes: Axes, first: int, second: int) -> tuple[int, int]:
    """The counts on the last axis, from the low up to the high, at which every condition is met."""
    low, high = axes.lows[2], axes.lows[2] + axes.periods[2]
    for at in range(len(conditions.cells) // conditions.width):
        weights = column(conditions, at)
        needed = weights[CELLS] - first * _slope(weights, axes, 0) - second * _slope(weights, axes, 1)
        slope = _slope(weights, axes, 2)
        if slope * (axes.lows[2] + axes.periods[2] * (slope > 0)) < needed:
            return 0, 0
        if slope > 0 and slope * low < needed:
            low = math.ceil(needed / slope)
        elif slope < 0 and slope * (high - 1) < needed:
            high = math.floor(needed / slope) + 1
    return low, high


@inline
def _slope(weights: Reals, axes: Axes, axis: int) -> float:
    return float(weights[axes.cells[axis]] - weights[axes.parents[axes.cells[axis]]])


@inline
def _sum_between(line: Matrix, highest: int, turns: Matrix, low: int, high: int) -> float:
    """At each frequency the counts form a geometric series."""
    mass: float = line.cells[0] * (high - low)
    step_low, step_high = _turn(turns, -low), _turn(turns, -high)
    at_low = at_high = 1 + 0j
    for frequency in range(1, highest + 1):
        at_low, at_high = at_low * step_low, at_high * step_high
        term = complex(line.cells[frequency], line.cells[line.width + frequency]) * (at_low - at_high)
        # 1 / (1 - exp(-it)) is (1 - i cot(t / 2)) / 2, and each frequency counts for its mirror too.
        cosine, sine = turns.cells[frequency], turns.cells[turns.width + frequency]
        mass += term.real + term.imag * (1 + cosine) / sine
    return mass
