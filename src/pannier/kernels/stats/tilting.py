"""Tiny Poisson binomial probabilities with all their digits, by exponential tilting.

Multiplying the odds of every trial by exp(tilt) moves the mean to the count in question, where the absolute
error of an inversion is a relative one. The factor that undoes the tilt is known exactly, in logarithms.
Chances and copies are as in `spectrum`, and no chance is 1.
"""

import math
from typing import NamedTuple

import numpy as np

from pannier.kernels.runtime.jit import helper, inline, kernel
from pannier.kernels.runtime.scratch import TOP, new_scratch, take
from pannier.kernels.runtime.simd import LANES, load, splat, store, total
from pannier.kernels.stats.poisson_binomial import moments, period_beyond, reach, tail
from pannier.kernels.stats.spectrum import spectrum
from pannier.model.arrays import Longs, Reals

_STEEPEST = 700.0  # exp of this is finite, and a count that needs more is less likely than 1e-300
_TINY = 1e-305
_TRUSTED = 1e-5  # a mass keeps seven digits down to this share of the largest in its window


class Window(NamedTuple):
    """P(count = first + at) is masses[at] exp(log_scale - tilt at)."""

    first: int
    masses: Reals
    tilt: float
    log_scale: float


@helper
def tilt_towards(
    chances: Reals, copies: Reals | None, trials: int, target: float, tilted: Reals
) -> tuple[float, float, float]:
    """Set `tilted` to chances with a mean near `target`. Return the tilt, and their mean and variance.

    This is Newton's method on the log-odds of the mean, which equal chances solve in one step.
    """
    low, high, tilt, steps = -_STEEPEST, _STEEPEST, 0.0, 0
    while True:
        factor = math.exp(tilt)
        for at in range(len(chances)):
            raised = chances[at] * factor
            tilted[at] = raised / (1 - chances[at] + raised)
        mean, variance = moments(tilted, copies)
        if abs(mean - target) <= 0.25 + 0.5 * math.sqrt(variance) or high - low < 1e-9:
            return tilt, mean, variance
        low, high = (tilt, high) if mean < target else (low, tilt)
        hits, misses = max(mean, _TINY), max(trials - mean, _TINY)
        slope = max(variance / hits + variance / misses, 1e-9)
        tilt += (math.log(target / (trials - target)) - math.log(hits) + math.log(misses)) / slope
        steps += 1
        if not low < tilt < high or steps % 4 == 0:
            tilt = (low + high) / 2


@inline
def possible_trials(chances: Reals, copies: Reals | None) -> int:
    trials = 0
    for at in range(len(chances)):
        trials += (chances[at] > 0) * (1 if copies is None else int(copies[at]))
    return trials


@inline
def _log_scale(chances: Reals, copies: Reals | None, tilt: float, first: int) -> float:
    """log E exp(tilt (count - first)). A likely trial counts as 1 less a miss, so nothing large cancels."""
    hit, miss = math.expm1(tilt), math.expm1(-tilt)
    logarithm = lost = growth = likely = 0.0
    for at in range(len(chances) if tilt else 0):
        chance = chances[at]
        gain = (1 - chance) * miss if chance > 0.5 else chance * hit
        if copies is not None:
            logarithm += copies[at] * math.log1p(gain)
            likely += copies[at] * (chance > 0.5)
            continue
        likely += chance > 0.5
        growth += gain + growth * gain  # many trials share one logarithm, of the product 1 + growth
        if abs(growth) > 0.9:
            term = math.log1p(growth)
            grown = logarithm + term
            logarithm, lost, growth = grown, lost + (term - (grown - logarithm)), 0.0
    return logarithm + tilt * (likely - first) + lost + math.log1p(growth)


@helper
def window_near(chances: Reals, copies: Reals | None, trials: int, target: float, scratch: Longs) -> Window:
    """The masses of all counts within reach of a mean tilted towards `target`."""
    tilted = take(scratch, len(chances), np.float64)
    tilt, mean, variance = tilt_towards(chances, copies, trials, target, tilted)
    first, last = max(int(mean - reach(variance)), 0), min(int(mean + reach(variance)), trials)
    period = period_beyond(last - first)
    values = spectrum(tilted, copies, variance, -float(first), period, scratch)
    masses = take(scratch, last - first + 1, np.float64)
    for count in range(len(masses)):
        mass = splat(0.0)
        for at in range(0, len(values.real), LANES):
            real, imaginary = load(values.real, at), load(values.imaginary, at)
            mass = mass + real
            twice_sine = splat(2.0) * load(values.sines, at)
            fall, rise = twice_sine * load(values.sines, at), twice_sine * load(values.cosines, at)
            store(values.real, at, real + (imaginary * rise - real * fall))  # times exp(-it)
            store(values.imaginary, at, imaginary - (real * rise + imaginary * fall))
        masses[count] = max(2 * total(mass) / period, _TINY)
    return Window(first, masses, tilt, _log_scale(chances, copies, tilt, first))


@helper
def log_tail(chances: Reals, copies: Reals | None, edge: float, upward: bool, scratch: Longs) -> float:
    """log P(count > edge) if `upward`, or else log P(count < edge). The edge lies halfway between counts."""
    trials = possible_trials(chances, copies)
    if not 0 < edge < trials:
        return 0.0 if upward == (edge < 0) else -math.inf
    mark = scratch[TOP]
    window = window_near(chances, copies, trials, edge, scratch)
    # Sum the side on which undoing the tilt shrinks the masses, and their errors.
    step = 1 if window.tilt > 0 or (window.tilt == 0 and upward) else -1
    nearest = int(edge + step / 2) - window.first
    at, weight, decay, share = nearest, 1.0, math.exp(-abs(window.tilt)), _TINY
    while 0 <= at < len(window.masses) and weight > 1e-17:
        share += window.masses[at] * weight
        at, weight = at + step, weight * decay
    scratch[TOP] = mark
    logarithm = window.log_scale - window.tilt * nearest + math.log(share)
    return min(logarithm, 0.0) if upward == (step > 0) else math.log1p(-math.exp(logarithm))


def scratch_for(chances: Reals) -> Longs:
    """Enough for the kernels below: tilted chances, their two shares, a window and a spectrum."""
    return new_scratch(4 * len(chances) + 4096)


@kernel
def plain_tail(chances: Reals, mean: float, variance: float, needed: int, scratch: Longs) -> float:
    """P(count >= needed), to an absolute error."""
    return tail(chances, mean, variance, needed, scratch)


@kernel
def tiny_tail(chances: Reals, edge: float, upward: bool, scratch: Longs) -> float:
    """The probability of one side of `edge`, to a relative error."""
    return math.exp(log_tail(chances, None, edge, upward, scratch))


@kernel
def extend_pmf(chances: Reals, target: float, count: int, step: int, pmf: Reals, scratch: Longs) -> int:
    """Fill `pmf` from `count` in steps of ±1, as far as one tilt keeps its digits. Return the next count."""
    mark = scratch[TOP]
    window = window_near(chances, None, len(pmf) - 1, target, scratch)
    largest = 0.0
    for at in range(len(window.masses)):
        largest = max(largest, window.masses[at])
    at = count - window.first
    while 0 <= at < len(window.masses) and window.masses[at] >= _TRUSTED * largest:
        pmf[window.first + at] = math.exp(math.log(window.masses[at]) + window.log_scale - window.tilt * at)
        at += step
    scratch[TOP] = mark
    return window.first + at
