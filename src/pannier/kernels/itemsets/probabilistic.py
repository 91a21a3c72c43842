"""Probabilistic frequent itemsets (Bernecker et al., KDD 2009).

An itemset's *frequentness probability* is the probability that its count reaches a threshold. It can only
fall as an itemset grows, so Eclat prunes by it as it does by the count. `stats.poisson_binomial` computes it.
"""

import math
from typing import NamedTuple

from pannier.kernels.runtime.jit import helper, inline
from pannier.kernels.stats.poisson_binomial import bounds, reach, tail
from pannier.model.arrays import Longs, Reals

_FAINT = 1e-300
_BERRY_ESSEEN = 0.57  # over the standard deviation, it bounds the error of a normal tail (Shevtsova, 2010)


class Frequentness(NamedTuple):
    """A count, and the probability with which it must be reached, or in a join be missed."""

    needed: int
    least: float
    """The lowest probability that passes; 1 means surely."""


@inline
def is_settled(mean: float, variance: float, frequentness: Frequentness | None) -> bool:
    """Whether a count that reaches the floor passes without a look at its column."""
    if frequentness is None:
        return True
    return frequentness.least < 1 and mean - frequentness.needed + 0.5 > reach(max(variance, 0.0))


@helper
def probability_of_reaching(
    chances: Reals, mean: float, variance: float, frequentness: Frequentness, scratch: Longs
) -> float:
    """P(count >= needed), which is 0 only if that is impossible. Asked for 'surely', it is 0 or 1.

    Below the least that passes, it may be only an upper bound.
    """
    if frequentness.least == 1:
        return 1.0 if bounds(chances)[0] >= frequentness.needed else 0.0
    if variance > 1:
        spread = math.sqrt(variance)
        normal = math.erfc((frequentness.needed - mean) / (spread * math.sqrt(2.0))) / 2
        highest = normal + _BERRY_ESSEEN / spread
        if highest < frequentness.least:
            return highest
    probability = tail(chances, mean, max(variance, 0.0), frequentness.needed, scratch)
    if probability > 1e-11 or frequentness.least > 1e-11:
        return probability
    return max(probability, _FAINT) if bounds(chances)[1] >= frequentness.needed else 0.0


@helper
def probability_of_missing(
    chances: Reals, mean: float, variance: float, frequentness: Frequentness, scratch: Longs
) -> float:
    """P(count < needed). Asked for 'surely', it is 0 or 1."""
    if frequentness.least == 1:
        return 1.0 if bounds(chances)[1] < frequentness.needed else 0.0
    return 1 - tail(chances, mean, max(variance, 0.0), frequentness.needed, scratch)
