"""Chance that respects transaction sizes: k items are drawn in proportion to the product of their weights.

That is independent trials, one for each item, given that exactly k succeed. So the probability of holding an
item is a ratio of two masses of a sum of trials, which one spectrum gives for all items at once. Items of
equal count form a *tier* and share a weight. Tiers ascend by count.
"""

import math
from typing import NamedTuple

import numpy as np

from pannier.kernels.runtime.jit import helper, inline, kernel
from pannier.kernels.runtime.scratch import TOP, fill, take
from pannier.kernels.runtime.simd import padded
from pannier.kernels.stats.poisson_binomial import moments, period_beyond, reach
from pannier.kernels.stats.spectrum import Spectrum, spectrum
from pannier.kernels.stats.tilting import tilt_towards
from pannier.model.arrays import Ints, Longs, Reals

_ALL_BUT_SURE = 1 - 1e-15


class Draws(NamedTuple):
    """By size: it holds `picks` items of the tiers from `starts` up to `stops`, and all later tiers."""

    starts: Longs
    stops: Longs
    picks: Longs


class SizeModel(NamedTuple):
    """The fitted model. Its tables have one column over the sizes for each tier."""

    tiers: Ints
    """By rank."""
    blocks: Longs
    """By tier. An item is possible only where those of all later blocks are sure."""
    log_weights: Reals
    """By tier, comparable within a block."""
    transactions: Reals
    """A column: how many have each size."""
    picks: Reals
    """A column: how many items each size picks from its block."""
    singles: Reals
    """The probability of holding a given item of the tier."""
    twins: Reals
    """The probability of holding two given items of the tier, if it has two."""


@kernel
def fill_inclusions(
    log_weights: Reals, members: Reals, draws: Draws, singles: Reals, twins: Reals, scratch: Longs
) -> None:
    """Set row s of `singles` and `twins`, for the tiers of `members` items that size s picks from."""
    for size in range(len(draws.picks)):
        start, stop, picks = draws.starts[size], draws.stops[size], draws.picks[size]
        if start < stop:
            _include(
                log_weights[start:stop],
                members[start:stop],
                picks,
                singles[size, start:stop],
                twins[size, start:stop],
                scratch,
            )


@helper
def _include(
    log_weights: Reals, members: Reals, picks: int, singles: Reals, twins: Reals, scratch: Longs
) -> None:
    mark = scratch[TOP]
    chances, copies = _trials_near(log_weights, members, picks, scratch)
    mean, variance = moments(chances, copies)
    period = period_beyond(abs(mean - picks) + reach(variance) + 2)
    _condition(chances, spectrum(chances, copies, variance, -float(picks), period, scratch), singles, twins)
    scratch[TOP] = mark


@helper
def _trials_near(log_weights: Reals, members: Reals, picks: int, scratch: Longs) -> tuple[Reals, Reals]:
    """Chances and copies of trials whose odds are as the weights, and of which about `picks` succeed."""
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
    return chances, copies


@helper
def _set_chances(log_weights: Reals, even: float, chances: Reals) -> None:
    for tier in range(len(log_weights)):
        chances[tier] = 1 / (1 + math.exp(min(even - log_weights[tier], 300.0)))


@inline
def _condition(chances: Reals, values: Spectrum, singles: Reals, twins: Reals) -> None:
    """A trial that must succeed has the factor p exp(it) in place of 1 - p + p exp(it)."""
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


@helper
def pair_chances(model: SizeModel, rarer: int, commoner: int, chances: Reals) -> None:
    """Set `chances` to the probability, for each size, of holding the items of two ranks."""
    low, high = model.tiers[rarer], model.tiers[commoner]
    shared = model.blocks[low] == model.blocks[high]
    gap = model.log_weights[high] - model.log_weights[low]
    ratio = 1 / math.expm1(min(gap, 700.0)) if shared and low != high else 0.0
    for size in range(len(chances)):
        single = model.singles[low, size]
        chance = (
            model.twins[low, size] if low == high else single - ratio * (model.singles[high, size] - single)
        )
        if shared and model.picks[size] == 1 and single < 1:  # where rounding would leave a trace
            chance = 0.0
        chances[size] = min(max(chance, 0.0), _ALL_BUT_SURE)
