"""The exact tail of how often two sides meet, over several 2 × 2 tables with fixed margins.

With odds ratios of 1 this is the exact Cochran–Mantel–Haenszel test. As in `tilting`, all odds ratios are
multiplied by one factor that moves the mean to the join in question, and the characteristic function is
inverted there. So the cost is linear in the tables, and a tiny tail keeps its digits.
"""

import math
from typing import NamedTuple

import numpy as np

from pannier.kernels.runtime.jit import helper, inline
from pannier.kernels.runtime.scratch import TOP, claim, fill, take, view
from pannier.kernels.runtime.simd import LANES, load, padded, splat, store
from pannier.kernels.stats.poisson_binomial import period_beyond, reach
from pannier.kernels.stats.spectrum import NEGLIGIBLE, times
from pannier.model.arrays import Longs, Reals

USED, SURE = 0, 1
PINNED = 1e-9  # a mean that lies this near an end of its range leaves the join no choice
_FAINT = 1e-11  # a mass below this share of its table's largest is left out
_STEEPEST = 60.0
_MARGIN = 3.0  # by which a surprise may exceed its deviance


class Tables(NamedTuple):
    """Tables whose join x runs from 0 up to `fewer`. Their cells are x, fewer - x, more - x and rest + x."""

    fewer: Reals
    more: Reals
    rest: Reals
    means: Reals
    """The x at which the cells have the table's odds ratio (Cornfield's mean)."""
    totals: Longs
    """How many tables are `USED`, and how many joins the margins make `SURE`. Those are not in x."""


class Masses(NamedTuple):
    """P(x = first + at) is in proportion to `values[at]`, which is 1 at the mode."""

    first: int
    mode: int
    values: Reals


@helper
def new_tables(most: int, scratch: Longs) -> Tables:
    return Tables(
        take(scratch, most, np.float64),
        take(scratch, most, np.float64),
        take(scratch, most, np.float64),
        take(scratch, most, np.float64),
        take(scratch, 2, np.int64),
    )


@inline
def empty(tables: Tables) -> None:
    tables.totals[USED] = tables.totals[SURE] = 0


@inline
def add_table(tables: Tables, rows: float, left: float, right: float, mean: float) -> None:
    """Add the table that has these margins, and the odds ratio at which its join would be `mean`."""
    sure = max(left + right - rows, 0.0)
    fewer, more, mean = min(left, right) - sure, max(left, right) - sure, mean - sure
    if mean >= fewer * (1 - PINNED):
        sure += fewer
    elif mean > fewer * PINNED:
        at = tables.totals[USED]
        tables.fewer[at], tables.more[at], tables.rest[at] = fewer, more, abs(rows - left - right)
        tables.means[at], tables.totals[USED] = mean, at + 1
    tables.totals[SURE] += int(sure)


@inline
def mean_at(odds: float, fewer: float, more: float, rest: float) -> float:
    """The x at which the cells have this odds ratio: a quadratic's root, in a form where nothing cancels."""
    middle, gap, product = odds * (fewer + more), odds * (more - fewer), odds * fewer * more
    return 2 * product / (rest + middle + math.sqrt(rest * (rest + 2 * middle) + gap * gap + 4 * product))


@inline
def expected_join(tables: Tables) -> float:
    join = float(tables.totals[SURE])
    for at in range(tables.totals[USED]):
        join += tables.means[at]
    return join


@inline
def _odds(tables: Tables, at: int) -> float:
    mean: float = tables.means[at]
    return float(mean * (tables.rest[at] + mean) / ((tables.fewer[at] - mean) * (tables.more[at] - mean)))


@inline
def _variance_at(tables: Tables, at: int, mean: float) -> float:
    """One over the sum of one over each cell."""
    left, right, neither = tables.fewer[at] - mean, tables.more[at] - mean, tables.rest[at] + mean
    agreeing, differing = mean * neither, max(left * right, 0.0)
    return float(agreeing * differing / ((mean + neither) * differing + (left + right) * agreeing + 1e-300))


@inline
def join_variance(tables: Tables) -> float:
    variance = 0.0
    for at in range(tables.totals[USED]):
        variance += _variance_at(tables, at, tables.means[at])
    return variance


@inline
def cannot_reach(floor: float, distance: float, variance: float) -> bool:
    """Whether a sum of trials is plainly less surprising than `floor`, at this distance into its tail.

    Sharing the distance out in proportion to the trials' variances bounds the deviance. The tail is smaller
    than exp(-deviance) by a factor of a few z-scores, which the margin covers.
    """
    if distance <= 0 or floor <= _MARGIN:
        return floor > _MARGIN
    if distance > variance:
        return False
    return 1.1 * distance * distance * (variance + distance) < (floor - _MARGIN) * 2 * variance * variance


@helper
def may_reach(tables: Tables, join: float, upward: bool, floor: float) -> bool:
    """False only if the surprise at this join is plainly below `floor`. That is far quicker to tell."""
    if floor <= _MARGIN:
        return True
    sign, mean = 1.0 if upward else -1.0, expected_join(tables)
    distance = sign * (join - mean)
    if cannot_reach(floor, distance, join_variance(tables)):
        return False
    # The deviance is at most the distance times the tilt that moves the mean that far.
    factor, tilted = math.exp(sign * min((floor - _MARGIN) / distance, _STEEPEST)), float(tables.totals[SURE])
    for at in range(tables.totals[USED]):
        tilted += mean_at(_odds(tables, at) * factor, tables.fewer[at], tables.more[at], tables.rest[at])
    return sign * (join - tilted) > 0.5


@helper
def surprise_at(tables: Tables, join: int, upward: bool, floor: float, scratch: Longs) -> float:
    """-log P(at least `join` joins) if `upward`, or else of at most so many. Below `floor` it may be 0."""
    if not may_reach(tables, float(join), upward, floor):
        return 0.0
    used, most = tables.totals[USED], 0.0
    for at in range(used):
        most += tables.fewer[at]
    join = min(max(join - tables.totals[SURE], 0), int(most))
    edge = join - 0.5 if upward else join + 0.5
    if not 0 < edge < most:
        return 0.0
    mark = scratch[TOP]
    odds, tilted = take(scratch, used, np.float64), take(scratch, used, np.float64)
    for at in range(used):
        odds[at], tilted[at] = _odds(tables, at), tables.means[at]
    tilt, mean, variance = _tilt_towards(tables, odds, edge, most, tilted)
    surprise = 0.0
    if floor <= _MARGIN or 1.1 * _saddlepoint(tables, tilted, tilt, edge - mean, variance) + 2 >= floor:
        surprise = -_log_tail(tables, odds, tilt, edge, most, upward, scratch)
    scratch[TOP] = mark
    return surprise + 0.0


@inline
def _next_tilt(tilt: float, mean: float, variance: float, edge: float, most: float) -> float:
    """Newton's step on the log-odds of the mean."""
    hits, misses = max(mean, 1e-100), max(most - mean, 1e-100)
    slope = max(variance / hits + variance / misses, 1e-9)
    return tilt + math.log(edge * misses / ((most - edge) * hits)) / slope


@inline
def _tilt_towards(
    tables: Tables, odds: Reals, edge: float, most: float, tilted: Reals
) -> tuple[float, float, float]:
    """Move the means in `tilted` until their sum is near `edge`. Return the tilt, that sum, its variance."""
    low, high, tilt, steps = -_STEEPEST, _STEEPEST, 0.0, 0
    while True:
        mean = variance = 0.0
        for at in range(len(odds)):
            mean, variance = mean + tilted[at], variance + _variance_at(tables, at, tilted[at])
        if (mean - edge) ** 2 <= 0.25 * variance or high - low < 1e-6:
            return tilt, mean, variance
        low, high = (tilt, high) if mean < edge else (low, tilt)
        tilt, steps = _next_tilt(tilt, mean, variance, edge, most), steps + 1
        if not low < tilt < high or steps % 5 == 0:
            tilt = (low + high) / 2
        factor = math.exp(tilt)
        for at in range(len(odds)):
            tilted[at] = mean_at(odds[at] * factor, tables.fewer[at], tables.more[at], tables.rest[at])


@inline
def _saddlepoint(tables: Tables, tilted: Reals, tilt: float, miss: float, variance: float) -> float:
    """The surprise, roughly. The tilted means fall short of the edge by `miss`."""
    deviance = tilt * miss
    for at in range(len(tilted)):
        now, before = tilted[at], tables.means[at]
        for margin in (0.0, -tables.fewer[at], -tables.more[at], tables.rest[at]):
            cell = abs(margin + now)
            deviance += cell * math.log(max(cell, 1e-100) / abs(margin + before))
    return deviance + math.log1p(2 * math.sinh(abs(tilt) / 2) * math.sqrt(2 * math.pi * variance))


@inline
def _rise(tables: Tables, at: int, odds: float, x: int) -> tuple[float, float]:
    """P(x + 1) / P(x), as a numerator and a denominator."""
    return odds * (tables.fewer[at] - x) * (tables.more[at] - x), (x + 1) * (tables.rest[at] + x + 1)


@helper
def masses_of(tables: Tables, at: int, odds: float, faint: float, scratch: Longs) -> Masses:
    """One table's masses under an odds ratio, outwards from the mode until they are `faint`."""
    fewer = int(tables.fewer[at])
    # Neighbouring masses are equal where a table with one more in each of its falling cells has the ratio.
    mode = min(int(mean_at(odds, fewer + 1.0, tables.more[at] + 1, tables.rest[at])), fewer)
    radius = int(6 * math.sqrt(fewer)) + 2  # by Hoeffding's bound, the masses beyond are below 1e-31
    lowest, highest = max(mode - radius, 0), min(mode + radius, fewer)
    values = take(scratch, highest - lowest + 1, np.float64)
    values[mode - lowest] = mass = 1.0
    first = last = mode
    while last < highest and mass > faint:
        above, below = _rise(tables, at, odds, last)
        last, mass = last + 1, mass * (above / below)
        values[last - lowest] = mass
    mass = 1.0
    while first > lowest and mass > faint:
        above, below = _rise(tables, at, odds, first - 1)
        first, mass = first - 1, mass * (below / above)
        values[first - lowest] = mass
    return Masses(first, mode, values[first - lowest : last - lowest + 1])


@inline
def untilted_masses(tables: Tables, at: int, faint: float, scratch: Longs) -> Masses:
    return masses_of(tables, at, _odds(tables, at), faint, scratch)


@inline
def _moments(values: Reals) -> tuple[float, float, float]:
    """The sum of some masses, and the mean and variance of their position."""
    whole = first = second = 0.0
    for at in range(len(values)):
        whole, first, second = whole + values[at], first + at * values[at], second + at * at * values[at]
    return whole, first / whole, max(second / whole - (first / whole) ** 2, 0.0)


@helper
def _log_tail(
    tables: Tables, odds: Reals, tilt: float, edge: float, most: float, upward: bool, scratch: Longs
) -> float:
    """log P(x > edge) if `upward`, or else log P(x < edge), starting from a tilt that is about right."""
    used = len(odds)
    modes, bounds = take(scratch, used, np.int64), take(scratch, used + 1, np.int64)
    peaks, mark = take(scratch, used, np.float64), scratch[TOP]
    low, high = -_STEEPEST, _STEEPEST
    while True:  # Cornfield's means are a little off in a small table, and that adds up over many
        scratch[TOP], factor = mark, math.exp(tilt)
        first, bounds[0], mean, variance = 0, 0, 0.0, 0.0
        for at in range(used):
            masses = masses_of(tables, at, odds[at] * factor, _FAINT, scratch)
            whole, middle, spread = _moments(masses.values)
            packed = view(scratch, mark + bounds[at], len(masses.values), np.float64)
            modes[at], peaks[at], bounds[at + 1] = masses.mode, 1 / whole, bounds[at] + len(packed)
            for x in range(len(packed)):  # the tables' probabilities come to lie end to end from the mark
                packed[x] = masses.values[x] * peaks[at]
            scratch[TOP] = mark
            claim(scratch, 8 * bounds[at + 1])
            first, mean, variance = first + masses.first, mean + masses.first + middle, variance + spread
        if abs(mean - edge) <= 0.5 + 1.5 * math.sqrt(variance) or high - low < 1e-6:
            break
        low, high = (tilt, high) if mean < edge else (low, tilt)
        tilt = _next_tilt(tilt, mean, variance, edge, most)
        if not low + (high - low) / 1000 < tilt < high - (high - low) / 1000:
            tilt = (low + high) / 2

    # Sum the side on which undoing the tilt shrinks the masses, and their errors.
    step = 1 if tilt > 0 or (tilt == 0 and upward) else -1
    nearest, probabilities = int(edge + step / 2), view(scratch, mark, bounds[used], np.float64)
    share = _discounted(
        probabilities, bounds, mean - first, variance, nearest - first, step, math.exp(-abs(tilt)), scratch
    )
    logarithm = _log_scale(tables, odds, modes, peaks, tilt, nearest, scratch) + math.log(max(share, 1e-300))
    if upward == (step > 0):
        return min(logarithm, 0.0)
    return math.log1p(-min(math.exp(logarithm), 1 - 1e-15))


@inline
def _log_scale(
    tables: Tables, odds: Reals, modes: Longs, peaks: Reals, tilt: float, nearest: int, scratch: Longs
) -> float:
    """log P(nearest) / Q(nearest), where Q is tilted. It follows from each table's P and Q at Q's mode."""
    logarithm, product, offset, mark = 0.0, 1.0, -nearest, scratch[TOP]
    for at in range(len(odds)):
        masses, goal = masses_of(tables, at, odds[at], _FAINT, scratch), modes[at]
        whole, x = 0.0, min(max(goal, masses.first), masses.first + len(masses.values) - 1)
        for each in range(len(masses.values)):
            whole += masses.values[each]
        product *= masses.values[x - masses.first] / (whole * peaks[at])
        scratch[TOP], offset = mark, offset + goal
        while True:
            if not 1e-200 < product < 1e200:
                logarithm, product = logarithm + math.log(product), 1.0
            if x == goal:
                break
            above, below = _rise(tables, at, odds[at], x if x < goal else x - 1)
            product, x = (
                (product * (above / below), x + 1) if x < goal else (product * (below / above), x - 1)
            )
    return logarithm + math.log(product) + tilt * offset


@inline
def _turn(angle: float) -> complex:
    return complex(math.cos(angle), math.sin(angle))


@inline
def _discounted(
    probabilities: Reals,
    bounds: Longs,
    mean: float,
    variance: float,
    nearest: int,
    step: int,
    decay: float,
    scratch: Longs,
) -> float:
    """Σ Q(nearest + step d) decayᵈ over d from 0, where Q is the convolution of runs of `probabilities`."""
    widest = len(probabilities) - (len(bounds) - 1)
    first, last = max(int(mean - reach(variance)), 0), min(int(mean + reach(variance)) + 1, widest)
    period, terms = period_beyond(last - first), (last - nearest if step > 0 else nearest - first) + 1
    frequencies = period // 2
    if 2 * variance > NEGLIGIBLE:  # a join is a sum of independent trials, so the bound of `spectrum` holds
        highest = math.asin(math.sqrt(NEGLIGIBLE / (2 * variance)))
        frequencies = min(frequencies, int(highest * period / math.pi + 0.5))
    size, angle = padded(frequencies), math.pi / period
    real, imaginary = take(scratch, size, np.float64), take(scratch, size, np.float64)
    fill(real, 0.0)
    fill(imaginary, 0.0)
    point = one = _turn(angle)
    for at in range(frequencies):
        real[at], imaginary[at], point = point.real, point.imag, point * (one * one)
    for at in range(0, size, LANES):
        points, product = (load(real, at), load(imaginary, at)), (splat(1.0), splat(0.0))
        for table in range(len(bounds) - 1):
            value = splat(probabilities[bounds[table + 1] - 1]), splat(0.0)
            for x in range(bounds[table + 1] - 2, bounds[table] - 1, -1):  # Horner's rule
                along, across = times(value, points)
                value = along + splat(probabilities[x]), across
            product = times(product, value)
        store(real, at, product[0])
        store(imaginary, at, product[1])

    # At each frequency the weights form a geometric series.
    shift, ratio, end = _turn(-angle * nearest), _turn(-angle * step), _turn(-angle * step * terms)
    shift_turn, ratio_turn, end_turn = shift * shift, ratio * ratio, end * end
    ratio, end, share = ratio * decay, end * decay ** float(terms), 0.0
    for at in range(frequencies):
        below = 1 - ratio
        term = complex(real[at], imaginary[at]) * shift * (1 - end) * below.conjugate()
        share += term.real / (below.real**2 + below.imag**2)
        shift, ratio, end = shift * shift_turn, ratio * ratio_turn, end * end_turn
    return 2 * share / period
