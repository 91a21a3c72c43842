"""The tail of the Poisson binomial distribution, in linear time.

That is the probability that independent trials, each with its own chance, reach a count. Bernecker et al.
get it from a recurrence in quadratic time. But the count stays within `reach` of its mean, and its
characteristic function vanishes beyond some twenty frequencies. So inverting it at those alone is exact to
3e-12. docs/methods.md has the derivation. Chances come as columns: padded with zeros to whole lanes.
"""

import math

from pannier.kernels.runtime.jit import helper, inline
from pannier.kernels.runtime.scratch import TOP
from pannier.kernels.runtime.simd import LANES, load, splat, total
from pannier.kernels.stats.spectrum import NEGLIGIBLE as NEGLIGIBLE
from pannier.kernels.stats.spectrum import repeated, spectrum
from pannier.model.arrays import Array, Longs, Reals


@inline
def reach(variance: float) -> float:
    """How far a count strays from its mean, but for a negligible probability (Bernstein)."""
    return NEGLIGIBLE / 3 + math.sqrt(NEGLIGIBLE**2 / 9 + 2 * NEGLIGIBLE * variance)


@inline
def period_beyond(distance: float) -> int:
    """The shortest even period that keeps counts this far apart from being taken for each other."""
    return 2 * int(distance / 2 + 1)


@helper
def moments(chances: Reals, copies: Reals | None = None) -> tuple[float, float]:
    """The mean and variance of the count."""
    mean = variance = splat(0.0)
    for at in range(0, len(chances), LANES):
        chance = load(chances, at)
        mean = mean + repeated(chance, copies, at)
        variance = variance + repeated(chance - chance * chance, copies, at)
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
    period = period_beyond(distance + reach(variance))
    mark = scratch[TOP]
    values = spectrum(chances, None, variance, 0.5 - needed, period, scratch)
    sign = 0.0
    for at in range(len(values.sines)):
        sign += values.imaginary[at] / values.sines[at]
    scratch[TOP] = mark
    return min(1.0, max(0.0, 0.5 + sign / period))
