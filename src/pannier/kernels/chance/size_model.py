"""Chance that respects transaction sizes: k items are drawn in proportion to the product of their weights.

That is independent trials, one for each item, given that exactly k succeed. So the probability of holding an
item is a ratio of two masses of a sum of trials, which one spectrum gives for all items at once. Items of
equal count form a *tier* and share a weight. Tiers ascend by count.
"""

import math
from typing import Annotated, NamedTuple

import numpy as np

from pannier.kernels.runtime.jit import helper, inline, kernel
from pannier.kernels.runtime.scratch import TOP, fill, take
from pannier.kernels.runtime.simd import padded, signed
from pannier.kernels.runtime.sink import heed
from pannier.kernels.stats.poisson_binomial import moments, period_beyond, reach
from pannier.kernels.stats.spectrum import Spectrum, spectrum
from pannier.kernels.stats.tilting import tilt_towards
from pannier.model.arrays import Longs, Reals, RealTable

FREQUENCIES = 40
"""No spectrum of a size has more."""
REAL, IMAGINARY, FALL, RISE = range(4)
"""The rows of a size's spectrum. exp(it) is 1 - FALL + i RISE, and the real parts add up to 1."""
_LARGEST_SET = 22  # of items whose joint probability a spectrum gives exactly
_FITTED = 1e-10  # the relative error that is left in an expected count
_LONGEST_STEP = 2.0  # in the log-ratio of the weights of neighbouring tiers


class Tiers(NamedTuple):
    counts: Reals
    members: Reals
    """How many items have that count."""
    blocks: Longs
    """An item is possible only where those of all later blocks are sure."""


class Draws(NamedTuple):
    """By size: it holds `picks` items of the tiers from `starts` up to `stops`, and all later tiers."""

    starts: Longs
    stops: Longs
    picks: Longs
    transactions: Reals


class Fit(NamedTuple):
    log_weights: Reals
    """By tier, comparable within a block."""
    singles: RealTable
    """By size and tier: the probability of holding a given item."""
    twins: RealTable
    """The same for two given items, if the tier has two."""
    evens: Reals
    """By size: the log-weight at which a trial has even odds."""
    spectra: Annotated[Reals, 3]
    """By size, row and frequency."""


@kernel
def fit_weights(tiers: Tiers, draws: Draws, fit: Fit, rounds: int, stop: Longs, scratch: Longs) -> bool:
    """Maximise the likelihood, which is concave in the log-weights, by damped Newton steps."""
    size = len(tiers.counts)
    shortfall, step, slope = take(scratch, size, np.float64), take(scratch, size, np.float64), 0.0
    fill(step, 0.0)
    for _ in range(rounds):
        for at in range(len(draws.picks)):
            heed(stop)
            _include(tiers, draws, fit, at, signed(2), scratch)
        is_fitted, slope_here = True, 0.0
        for tier in range(size):
            shortfall[tier] = tiers.counts[tier]
            for at in range(len(draws.picks)):
                shortfall[tier] -= draws.transactions[at] * fit.singles[at, tier]
            is_fitted &= abs(shortfall[tier]) <= _FITTED * tiers.counts[tier]
            slope_here += tiers.members[tier] * shortfall[tier] * step[tier]
        if is_fitted:
            for at in range(len(draws.picks)):
                _include(tiers, draws, fit, at, signed(_LARGEST_SET), scratch)
            return True
        is_past = slope_here < -slope / 2  # far past the maximum along the last step
        shrinkage = 2.0 if is_past else _newton_step(tiers, draws, fit.singles, shortfall, step, scratch)
        slope = slope / 2 if is_past else 0.0
        for tier in range(size):
            step[tier] /= shrinkage
            fit.log_weights[tier] += -step[tier] if is_past else step[tier]
            slope += 0.0 if is_past else tiers.members[tier] * shortfall[tier] * step[tier]
    return False


@helper
def _newton_step(
    tiers: Tiers, draws: Draws, singles: Reals, shortfall: Reals, step: Reals, scratch: Longs
) -> float:
    """Solve roughly for the step, by conjugate gradients. Return by what factor it is too long.

    The covariance of two items is taken to be in proportion to their variances, as Hájek did.
    """
    mark, members, size, sizes = scratch[TOP], tiers.members, len(step), len(draws.picks)
    diagonal, rest = take(scratch, size, np.float64), take(scratch, size, np.float64)
    direction, product = take(scratch, size, np.float64), take(scratch, size, np.float64)
    pulls = take(scratch, sizes, np.float64)
    fill(diagonal, 1e-12)
    for at in range(sizes):
        whole, squares = 1e-100, 0.0
        for tier in range(size):
            variance = _variance(singles[at, tier])
            whole, squares = whole + members[tier] * variance, squares + members[tier] * variance * variance
        # A size leaves one degree of freedom fewer than it has items, which matters where it has few.
        scale = draws.transactions[at] / max(1 - squares / (whole * whole), 0.5)
        pulls[at] = scale / whole
        for tier in range(size):  # a common factor of the weights is free, so the diagonal is raised a little
            diagonal[tier] += scale * _variance(singles[at, tier]) * (1 + 1e-9)
    error = 0.0
    for tier in range(size):
        step[tier], rest[tier], direction[tier] = 0.0, shortfall[tier], shortfall[tier] / diagonal[tier]
        error += members[tier] * rest[tier] * direction[tier]
    enough = 1e-4 * error
    for _ in range(size):
        for tier in range(size):
            product[tier] = diagonal[tier] * direction[tier]
        for at in range(sizes):
            pull = 0.0
            for tier in range(size):
                pull += _variance(singles[at, tier]) * members[tier] * direction[tier]
            for tier in range(size):
                product[tier] -= pulls[at] * pull * _variance(singles[at, tier])
        curvature, before, error = 0.0, error, 0.0
        for tier in range(size):
            curvature += members[tier] * direction[tier] * product[tier]
        for tier in range(size):
            step[tier] += before / curvature * direction[tier]
            rest[tier] -= before / curvature * product[tier]
            error += members[tier] * rest[tier] * rest[tier] / diagonal[tier]
        if error <= enough:
            break
        for tier in range(size):
            direction[tier] = rest[tier] / diagonal[tier] + error / before * direction[tier]
    excess = 1.0
    for tier in range(1, size):
        if tiers.blocks[tier] == tiers.blocks[tier - 1]:
            excess = max(excess, abs(step[tier] - step[tier - 1]) / _LONGEST_STEP)
    scratch[TOP] = mark
    return excess


@inline
def _variance(chance: float) -> float:
    return max(chance * (1 - chance), 0.0)


@helper
def _include(tiers: Tiers, draws: Draws, fit: Fit, size: int, largest_set: int, scratch: Longs) -> None:
    """Set one size's part of the fit from the weights."""
    start, stop, picks, mark = draws.starts[size], draws.stops[size], draws.picks[size], scratch[TOP]
    if start == stop:
        return
    chances, copies, even = _trials_near(
        fit.log_weights[start:stop], tiers.members[start:stop], picks, scratch
    )
    mean, variance = moments(chances, copies)
    period = period_beyond(abs(mean - picks) + reach(variance) + largest_set)
    values = spectrum(chances, copies, variance, -float(picks), period, scratch)
    mass = _condition(chances, values, fit.singles[size, start:stop], fit.twins[size, start:stop])
    fit.evens[size] = even
    for at in range(len(values.real) if largest_set > 2 else 0):
        fit.spectra[size, REAL, at], fit.spectra[size, IMAGINARY, at] = (
            values.real[at] / mass,
            values.imaginary[at] / mass,
        )
        fit.spectra[size, FALL, at] = 2 * values.sines[at] ** 2 * (values.real[at] != 0)
        fit.spectra[size, RISE, at] = 2 * values.sines[at] * values.cosines[at]
    scratch[TOP] = mark


@helper
def _trials_near(
    log_weights: Reals, members: Reals, picks: int, scratch: Longs
) -> tuple[Reals, Reals, float]:
    """Chances and copies of trials whose odds are as the weights, and of which about `picks` succeed.

    The third value is the log-weight that has even odds.
    """
    width = padded(len(members))
    chances, copies = take(scratch, width, np.float64), take(scratch, width, np.float64)
    fill(chances, 0.0)
    fill(copies, 0.0)
    items, pivot = 0, 0.0
    for tier in range(len(members) - 1, -1, -1):
        if items < picks:
            pivot = log_weights[tier]
        copies[tier] = members[tier]
        items += int(members[tier])
    _set_chances(log_weights, pivot, chances)
    tilt = tilt_towards(chances, copies, items, float(picks), take(scratch, width, np.float64))[0]
    _set_chances(log_weights, pivot - tilt, chances)  # afresh, as the tilt would magnify rounding near 1
    return chances, copies, pivot - tilt


@helper
def _set_chances(log_weights: Reals, even: float, chances: Reals) -> None:
    for tier in range(len(log_weights)):
        chances[tier] = 1 / (1 + math.exp(min(even - log_weights[tier], 300.0)))


@inline
def _condition(chances: Reals, values: Spectrum, singles: Reals, twins: Reals) -> float:
    """A trial that must succeed has the factor p exp(it) in place of 1 - p + p exp(it).

    Returns the sum of the real parts.
    """
    fill(singles, 0.0)
    fill(twins, 0.0)
    mass = 0.0
    for at in range(len(values.real)):
        real, imaginary = values.real[at], values.imaginary[at]
        if real == 0 and imaginary == 0:
            continue
        mass += real
        fall, rise = 2 * values.sines[at] ** 2, 2 * values.sines[at] * values.cosines[at]
        for tier in range(len(singles)):
            chance, miss = chances[tier], 1 - chances[tier]
            scale = chance / (1 - 2 * chance * miss * fall)
            along, across = scale * (1 - miss * fall), scale * miss * rise
            singles[tier] += real * along - imaginary * across
            twins[tier] += real * (along * along - across * across) - 2 * imaginary * along * across
    for tier in range(len(singles)):
        singles[tier] /= mass
        twins[tier] /= mass
    return mass
