"""The exact probability that a sum of independent trials reaches a count, in linear time.

The count stays within `reach` of its mean, and its characteristic function vanishes beyond some twenty
frequencies, so inverting it at those alone is exact to 1e-12. docs/methods.md has the derivation.
Chances come as columns: padded with zeros to whole lanes.
"""

import math

import numpy as np

from pannier.kernels.jit import helper, inline
from pannier.kernels.lanes import LANES, load, padded, splat, store, total
from pannier.kernels.scratch import TOP, fill, take
from pannier.model.arrays import Array, Longs, Reals

NEGLIGIBLE = 29.0  # what is dropped is below exp(-29)
_TERMS = 6  # of the series, for each pass over the chances
_ONE_PASS_VARIANCE, _TWO_PASS_VARIANCE = 100.0, 24.0
_LOPSIDED = 1 / 64  # two passes are exact for any number of trials with p(1 - p) below this
_WORTH_A_SERIES = 128
_BLOCK = 4096


@inline
def reach(variance: float) -> float:
    """How far a count strays from its mean, but for a negligible probability (Bernstein)."""
    return NEGLIGIBLE / 3 + math.sqrt(NEGLIGIBLE**2 / 9 + 2 * NEGLIGIBLE * variance)


@helper
def moments(chances: Reals) -> tuple[float, float]:
    """The mean and variance of the count."""
    mean = variance = splat(0.0)
    for at in range(0, len(chances), LANES):
        chance = load(chances, at)
        mean = mean + chance
        variance = variance + (chance - chance * chance)
    return total(mean), total(variance)


@helper
def bounds(chances: Array) -> tuple[int, int]:
    """The lowest and the highest count that is possible."""
    sure = possible = 0
    for at in range(len(chances)):
        sure += chances[at] == 1
        possible += chances[at] > 0
    return sure, possible


@helper
def tail(chances: Reals, mean: float, variance: float, needed: int, scratch: Longs) -> float:
    """P(count >= needed). The moments only choose the method, so they may be rough."""
    distance = abs(mean - needed + 0.5)
    if distance > reach(variance):
        return 1.0 if mean > needed else 0.0
    period = 2 * int((distance + reach(variance)) / 2 + 1)
    frequencies = period // 2
    if 2 * variance > NEGLIGIBLE:
        highest = math.asin(math.sqrt(NEGLIGIBLE / (2 * variance)))
        frequencies = min(frequencies, int(highest * period / math.pi + 0.5))

    mark = scratch[TOP]
    sums = take(scratch, 4 * _TERMS, np.float64)
    by_product = by_series = chances[:0]
    lead = 0.5 - needed
    if variance >= _TWO_PASS_VARIANCE:
        by_series = chances
    else:
        by_product = take(scratch, len(chances) + 1, np.float64)
        by_series = take(scratch, len(chances) + LANES, np.float64)
        sure, multiplied, summed = _share_out(chances, by_product, by_series)
        by_product, by_series = by_product[:multiplied], by_series[:summed]
        lead += sure
    terms = 0
    if len(by_series):
        terms = _TERMS if variance >= _ONE_PASS_VARIANCE else 2 * _TERMS
        lead = _power_sums(by_series, sums[: 2 * terms], lead)
    probability = _invert(by_product, sums[: 2 * terms], lead, period, frequencies, scratch)
    scratch[TOP] = mark
    return min(1.0, max(0.0, probability))


@helper
def _share_out(chances: Reals, by_product: Reals, by_series: Reals) -> tuple[int, int, int]:
    """Count the sure trials, and part the doubtful ones: many lopsided ones go to the series."""
    lopsided = _LOPSIDED if len(chances) >= _WORTH_A_SERIES else 0.0
    sure = multiplied = summed = 0
    for at in range(len(chances)):
        chance = chances[at]
        spread = chance * (1 - chance)
        by_product[multiplied] = by_series[summed] = chance
        sure += chance == 1
        multiplied += spread > lopsided
        summed += (spread > 0) & (spread <= lopsided)
    if summed < _WORTH_A_SERIES:
        for at in range(summed):
            by_product[multiplied + at] = by_series[at]
        return sure, multiplied + summed, 0
    store(by_series, summed, splat(0.0))
    return sure, multiplied, padded(summed)


@helper
def _power_sums(chances: Reals, sums: Reals, lead: float) -> float:
    """Set `sums` to Σ vᵏ and Σ (2p - 1) vᵏ in turn, for v = 4p(1 - p) and k from 1. Return lead + Σ p."""
    fill(sums, 0.0)
    one, fraction = splat(1.0), 0.0
    for start in range(0, len(chances), _BLOCK):
        for done in range(0, len(sums), 2 * _TERMS):
            even1 = even2 = even3 = even4 = even5 = even6 = splat(0.0)
            odd1 = odd2 = odd3 = odd4 = odd5 = odd6 = lost = splat(0.0)
            mean = one
            for at in range(start, min(start + _BLOCK, len(chances)), LANES):
                chance = load(chances, at)
                # The phase needs the mean to more digits than a plain sum keeps.
                grown = mean + chance
                mean, lost = grown, lost + (chance - (grown - mean))
                miss = one - chance
                tilt, v1 = chance - miss, splat(4.0) * chance * miss
                v2 = v1 * v1
                v3 = v2 * v1
                low = v3 * v3 * v1 if done else v1
                high = low * v3
                even1, even2, even3 = even1 + low, even2 + low * v1, even3 + low * v2
                even4, even5, even6 = even4 + high, even5 + high * v1, even6 + high * v2
                low, high = low * tilt, high * tilt
                odd1, odd2, odd3 = odd1 + low, odd2 + low * v1, odd3 + low * v2
                odd4, odd5, odd6 = odd4 + high, odd5 + high * v1, odd6 + high * v2
            block = (even1, odd1, even2, odd2, even3, odd3, even4, odd4, even5, odd5, even6, odd6)
            for at in range(2 * _TERMS):
                sums[done + at] += total(block[at])
            if not done:
                whole = math.floor(total(mean))
                lead += whole - LANES
                fraction += total(mean) - whole + total(lost)
    return lead + fraction


@helper
def _invert(chances: Reals, sums: Reals, lead: float, period: int, frequencies: int, scratch: Longs) -> float:
    """P(count + lead > 0), from the characteristic function at the odd multiples of π / period.

    That is the product of one factor for each of `chances`, and of the series that `sums` describe.
    """
    size = padded(frequencies)
    sines, cosines = take(scratch, size, np.float64), take(scratch, size, np.float64)
    real, imaginary = take(scratch, size, np.float64), take(scratch, size, np.float64)
    step = math.pi / period
    half_angle = complex(math.cos(step / 2), math.sin(step / 2))
    turn = half_angle * half_angle
    for at in range(size):
        cosines[at], sines[at] = half_angle.real, half_angle.imag
        half_angle *= turn
    for at in range(0, size, LANES):
        _multiply_trials(chances, sines, cosines, at, real, imaginary)

    shift = complex(math.cos(step * lead), math.sin(step * lead))
    turn = shift * shift
    probability = 0.0
    for at in range(frequencies):
        value = shift * complex(real[at], imaginary[at])
        if len(sums):
            value *= _series(sums, (at + 0.5) * step, sines[at], cosines[at])
        probability += value.imag / sines[at]
        shift *= turn
    return 0.5 + probability / period


@inline
def _multiply_trials(
    chances: Reals, sines: Reals, cosines: Reals, at: int, real: Reals, imaginary: Reals
) -> None:
    """∏ (1 + p (exp(it) - 1)) at eight frequencies, given the sine and cosine of t / 2."""
    twice_sine = load(sines, at) * splat(2.0)
    fall, rise = twice_sine * load(sines, at), twice_sine * load(cosines, at)
    along, across = splat(1.0), splat(0.0)
    for trial in range(len(chances)):
        chance = splat(chances[trial])
        stay, leave = splat(1.0) - chance * fall, chance * rise
        along, across = along * stay - across * leave, along * leave + across * stay
    store(real, at, along)
    store(imaginary, at, across)


@inline
def _series(sums: Reals, half_angle: float, sine: float, cosine: float) -> complex:
    """The characteristic function of a count less its mean, from its power sums."""
    log_modulus = phase = 0.0
    odd_power, integral = sine, half_angle  # sine to the power 2k - 1, and the integral of its power 2k
    for term in range(len(sums) // 2):
        share = 0.5 / (term + 1)
        integral = ((2 * term + 1) * integral - odd_power * cosine) * share
        log_modulus -= sums[2 * term] * odd_power * sine * share
        phase += sums[2 * term + 1] * integral
        odd_power *= sine * sine
    modulus = math.exp(log_modulus)
    return complex(modulus * math.cos(phase), modulus * math.sin(phase))
