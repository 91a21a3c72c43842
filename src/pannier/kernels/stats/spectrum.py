"""The characteristic function of a sum of independent trials, at the few frequencies where it matters.

Chances come as columns: padded with zeros to whole lanes. `copies` is a column that says how many trials
have each chance, or None for one each. docs/methods.md has the derivation.
"""

import math
from typing import NamedTuple

import numpy as np

from pannier.kernels.runtime.jit import helper, inline
from pannier.kernels.runtime.scratch import fill, take
from pannier.kernels.runtime.simd import LANES, Lanes, load, padded, splat, store, total
from pannier.model.arrays import Longs, Reals

NEGLIGIBLE = 29.0  # what is dropped is below exp(-29)
# How many power sums are taken from the chances, and from which variance so many serve for any chances.
_MANY_SUMS, _VARIANCE_FOR_MANY = 6, 26.0
_FEW_SUMS, _VARIANCE_FOR_FEW = 4, 140.0
_MOST_BALANCED = 128  # of the trials, which a smaller variance keeps out of the series
_WORTH_A_SERIES = 128
_BLOCK = 4096

Complex = tuple[Lanes, Lanes]


class Spectrum(NamedTuple):
    """Values at the odd multiples t of π / period, as columns, beside the sine and cosine of t / 2."""

    real: Reals
    imaginary: Reals
    sines: Reals
    cosines: Reals


@inline
def repeated(lanes: Lanes, copies: Reals | None, at: int) -> Lanes:
    if copies is None:
        return lanes
    return lanes * load(copies, at)


@helper
def spectrum(
    chances: Reals, copies: Reals | None, variance: float, lead: float, period: int, scratch: Longs
) -> Spectrum:
    """E exp(it (count + lead)) for an even period, in scratch that the caller gives back.

    That is a product with one factor for each of a few trials, times a series for all the others.
    """
    frequencies = period // 2
    if 2 * variance > NEGLIGIBLE:
        highest = math.asin(math.sqrt(NEGLIGIBLE / (2 * variance)))
        frequencies = min(frequencies, int(highest * period / math.pi + 0.5))
    by_product, by_series, series_copies = chances[:0], chances, copies
    lopsided = 0.25  # the highest p(1 - p) in the series
    if variance < _VARIANCE_FOR_MANY:
        lopsided = max(variance, 1.0) / _MOST_BALANCED
        if copies is None:
            sure, by_product, by_series = _share_out(chances, lopsided, scratch)
            lead += sure
        else:
            by_product, series_copies = _share_out_copies(chances, copies, lopsided, scratch)
    known = _MANY_SUMS if variance < _VARIANCE_FOR_FEW else _FEW_SUMS
    terms = 2 * known if len(by_series) else 0
    sums = take(scratch, 2 * terms, np.float64)
    if terms:
        lead = _power_sums(by_series, series_copies, sums, known, lead)
        _extend(sums, known, 4 * lopsided)
    return _evaluate(by_product, sums, lead, math.pi / period, frequencies, scratch)


@helper
def _share_out(chances: Reals, lopsided: float, scratch: Longs) -> tuple[int, Reals, Reals]:
    """Count the sure trials, and sort the others: chances near 0 or 1, if many, go to a power series."""
    by_product = take(scratch, len(chances) + 1, np.float64)
    by_series = take(scratch, len(chances) + LANES, np.float64)
    lopsided = lopsided if len(chances) >= _WORTH_A_SERIES else 0.0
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
        return sure, by_product[: multiplied + summed], by_series[:0]
    store(by_series, summed, splat(0.0))
    return sure, by_product[:multiplied], by_series[: padded(summed)]


@helper
def _share_out_copies(chances: Reals, copies: Reals, lopsided: float, scratch: Longs) -> tuple[Reals, Reals]:
    """Write out each trial that is not lopsided, of which a small variance allows few. Count the rest."""
    by_product = take(scratch, _MOST_BALANCED + LANES, np.float64)  # the variance is rounded
    left = take(scratch, len(copies), np.float64)
    multiplied = 0
    for at in range(len(chances)):
        left[at] = copies[at]
        if chances[at] * (1 - chances[at]) > lopsided:
            while left[at] > 0:
                by_product[multiplied] = chances[at]
                multiplied, left[at] = multiplied + 1, left[at] - 1
    return by_product[:multiplied], left


@helper
def _power_sums(chances: Reals, copies: Reals | None, sums: Reals, known: int, lead: float) -> float:
    """Set `sums` to Σ vᵏ and Σ (2p - 1) vᵏ in turn, for v = 4p(1 - p) and k ≤ known. Return lead + Σ p."""
    fill(sums, 0.0)
    one, fraction = splat(1.0), 0.0
    for start in range(0, len(chances), _BLOCK):
        even1 = even2 = even3 = even4 = even5 = even6 = splat(0.0)
        odd1 = odd2 = odd3 = odd4 = odd5 = odd6 = lost = splat(0.0)
        mean = one
        for at in range(start, min(start + _BLOCK, len(chances)), LANES):
            chance = load(chances, at)
            # The phase needs the mean to more digits than a plain sum keeps.
            share = repeated(chance, copies, at)
            grown = mean + share
            mean, lost = grown, lost + (share - (grown - mean))
            # Powers of v / 4, with p in place of 2p - 1, take the fewest steps. They are converted below.
            v1 = chance * (one - chance)
            v2 = v1 * v1
            v3 = v2 * v1
            even, odd = repeated(v1, copies, at), share * v1
            even1, even2, even3, even4 = even1 + even, even2 + even * v1, even3 + even * v2, even4 + even * v3
            odd1, odd2, odd3, odd4 = odd1 + odd, odd2 + share * v2, odd3 + share * v3, odd4 + odd * v3
            if known == _MANY_SUMS:
                even, odd = repeated(v3, copies, at), share * v3
                even5, even6 = even5 + even * v2, even6 + even * v3
                odd5, odd6 = odd5 + odd * v2, odd6 + odd * v3
        block, scale = (even1, odd1, even2, odd2, even3, odd3, even4, odd4, even5, odd5, even6, odd6), 1.0
        for at in range(0, 2 * known, 2):
            scale *= 4
            sums[at] += scale * total(block[at])
            sums[at + 1] += scale * total(block[at + 1] + block[at + 1] - block[at])
        whole = math.floor(total(mean))
        lead += whole - LANES
        fraction += total(mean) - whole + total(lost)
    return lead + fraction


@inline
def _extend(sums: Reals, known: int, highest: float) -> None:
    """Estimate the other sums, as if the Chebyshev polynomial of degree `known` on [0, highest] were 0."""
    for at in range(2 * known, len(sums), 2):
        coefficient, even, odd = -1.0, 0.0, 0.0
        for back in range(1, known + 1):
            power = known - back
            coefficient *= -highest * ((power + 1) * (power + 0.5) / ((known + power) * back))
            even += coefficient * sums[at - 2 * back]
            odd += coefficient * sums[at - 2 * back + 1]
        sums[at], sums[at + 1] = even, odd


@helper
def _evaluate(
    chances: Reals, sums: Reals, lead: float, step: float, frequencies: int, scratch: Longs
) -> Spectrum:
    """Multiply one factor for each of `chances`, the series that `sums` describe, and exp(it lead)."""
    size = padded(frequencies)
    real, imaginary = take(scratch, size, np.float64), take(scratch, size, np.float64)
    sines, cosines = take(scratch, size, np.float64), take(scratch, size, np.float64)
    half_angles = take(scratch, size, np.float64)
    half_turn, shift = (
        complex(math.cos(step / 2), math.sin(step / 2)),
        complex(math.cos(step * lead), math.sin(step * lead)),
    )
    turn, shift_turn = half_turn * half_turn, shift * shift
    for at in range(size):
        half_angles[at], cosines[at], sines[at] = (at + 0.5) * step, half_turn.real, half_turn.imag
        real[at], imaginary[at] = shift.real, shift.imag
        half_turn, shift = half_turn * turn, shift * shift_turn
    for at in range(0, size, LANES):
        sine, cosine = load(sines, at), load(cosines, at)
        value = _multiply_trials((load(real, at), load(imaginary, at)), chances, sine, cosine)
        if len(sums):
            value = times(value, _exp(_series(sums, load(half_angles, at), sine, cosine)))
        store(real, at, value[0])
        store(imaginary, at, value[1])
    for at in range(frequencies, size):
        real[at] = imaginary[at] = 0.0
    return Spectrum(real, imaginary, sines, cosines)


@inline
def times(left: Complex, right: Complex) -> Complex:
    return left[0] * right[0] - left[1] * right[1], left[0] * right[1] + left[1] * right[0]


@inline
def _multiply_trials(value: Complex, chances: Reals, sine: Lanes, cosine: Lanes) -> Complex:
    """`value` times ∏ (1 + p (exp(it) - 1))."""
    fall, rise = (sine + sine) * sine, (sine + sine) * cosine
    for trial in range(len(chances)):
        chance = splat(chances[trial])
        value = times(value, (splat(1.0) - chance * fall, chance * rise))
    return value


@inline
def _series(sums: Reals, half_angle: Lanes, sine: Lanes, cosine: Lanes) -> Complex:
    """The logarithm of the characteristic function of a count less its mean, from its power sums."""
    log_modulus = phase = splat(0.0)
    odd_power, integral = sine, half_angle  # sine to the power 2k - 1, and the integral of its power 2k
    for term in range(len(sums) // 2):
        share = 0.5 / (term + 1)
        integral = splat(1 - share) * integral - odd_power * cosine * splat(share)
        log_modulus = log_modulus - splat(sums[2 * term] * share) * odd_power * sine
        phase = phase + splat(sums[2 * term + 1]) * integral
        odd_power = odd_power * (sine * sine)
    return log_modulus, phase


@inline
def _exp(power: Complex) -> Complex:
    """Taylor's series for a 64th of the power, squared six times. The leading 1 is added last."""
    real = imaginary = splat(0.0)
    for term in range(12, 0, -1):
        share = splat(1 / (64 * term))
        real, imaginary = times((power[0] * share, power[1] * share), (real + splat(1.0), imaginary))
    for _ in range(6):
        real, imaginary = times((real, imaginary), (real + splat(2.0), imaginary))
    return real + splat(1.0), imaginary
