"""Checked thresholds, and what it takes to meet one."""

import math
from dataclasses import dataclass
from numbers import Integral, Real

import numpy as np

from pannier.model.arrays import POSSIBLE
from pannier.model.catalog import Catalog
from pannier.model.errors import InputError
from pannier.model.mentions import option
from pannier.model.text import quoted

SNAP = 1e-12
TOLERANCE = 1e-10
SMALLEST_PROBABILITY = 1e-9
THRESHOLD = f"{option('min_support')} or {option('min_count')}"
"""The two spellings of the main threshold, for a message."""


def number(name: str, value: object, low: float = 0, high: float = math.inf) -> float:
    """A finite number from `low` to `high`."""
    if isinstance(value, bool) or not isinstance(value, Real) or not _is_finite(value):
        raise InputError(f"{option(name)} must be a number, not {quoted(value)}")
    meant = float(str(value)) if isinstance(value, np.floating) else float(value)  # a float32 0.1 is 0.1
    if not low <= meant <= high:
        allowed = f"at least {low:g}" if high == math.inf else f"between {low:g} and {high:g}"
        raise InputError(f"{option(name)} must be {allowed}, not {value}")
    return meant


def _is_finite(value: Real) -> bool:
    try:
        return math.isfinite(value)
    except OverflowError:
        return False


def whole(name: str, value: object, low: int = 1) -> int:
    """An integer of at least `low`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < low:
        raise InputError(f"{option(name)} must be a whole number of at least {low}, not {value!r}")
    return min(int(value), 2**60)


def optional_whole(name: str, value: object, low: int = 1) -> int | None:
    """An integer of at least `low`, or None."""
    return None if value is None else whole(name, value, low)


def at_least(threshold: float) -> float:
    """The lowest value that passes as reaching `threshold`."""
    return threshold * (1 - TOLERANCE)


def at_most(threshold: float) -> float:
    """The highest value that passes as staying within `threshold`."""
    return threshold * (1 + TOLERANCE)


def snap(count: float) -> float:
    """An integer, if only rounding keeps `count` from being one."""
    return float(round(count)) if abs(count - round(count)) <= SNAP * count else count


def count_threshold(transactions: int, *, allow_zero: bool = False, **spellings: object) -> float | None:
    """The count meant by a threshold's two spellings, the fraction first. None if neither is given.

    >>> count_threshold(100, min_support=0.07, min_count=None)
    7.0
    """
    (fraction_name, fraction), (count_name, count) = spellings.items()
    if fraction is not None and count is not None:
        raise InputError(f"Give {option(fraction_name)} or {option(count_name)}, not both")
    if fraction is None and count is None:
        return None
    name, given = (count_name, count) if fraction is None else (fraction_name, fraction)
    value = number(name, given, -math.inf)
    if value < 0 or (value == 0 and not allow_zero):
        raise InputError(f"{option(name)} must be {'at least' if allow_zero else 'above'} 0, not {given}")
    if fraction is None:
        return snap(value)
    if value > 1:
        raise InputError(
            f"{option(name)} is a fraction of the transactions, at most 1, not {given}. "
            f"For a number of transactions, use {option(count_name)}."
        )
    return snap(value * transactions)


def count_floor(count: float, catalog: Catalog) -> float:
    """The lowest (expected) count that reaches `count`, and never 0."""
    return max(at_least(count), POSSIBLE) if catalog.is_uncertain else float(max(math.ceil(count), 1))


@dataclass(frozen=True)
class Minimum:
    """What makes a pattern frequent."""

    count: float
    """The threshold as a number of transactions, unrounded; 0 if there is none."""
    probability: float | None
    floor: float
    """No (expected) count below this can qualify. Without `probability`, every other one does."""

    @property
    def needed(self) -> int:
        """The whole count that `probability` is about."""
        return min(max(math.ceil(self.count), 1), 2**60)


def minimum(
    catalog: Catalog,
    min_support: float | None,
    min_count: float | None,
    min_probability: float | None = None,
    *,
    ranked: bool = False,
) -> Minimum:
    """Check a miner's main threshold. A `ranked` search asks for the best rows and may go without one."""
    count = count_threshold(catalog.transactions, min_support=min_support, min_count=min_count)
    if count is None:
        if min_probability is not None:
            raise InputError(f"{option('min_probability')} needs a count to reach: give {THRESHOLD}")
        if not ranked:
            raise InputError(
                f"Give a threshold: {option('min_support')} (a fraction) "
                f"or {option('min_count')} (transactions)"
            )
        count = 0.0
    if min_probability is None:
        return Minimum(count, None, count_floor(count, catalog))
    probability = number("min_probability", min_probability, 0, 1)
    if probability == 0 and not ranked:
        raise InputError(
            f"{option('min_probability', 0)} lets everything through: raise it, or ask for the top itemsets"
        )
    if 0 < min(probability, 1 - probability) <= SMALLEST_PROBABILITY:
        raise InputError(
            f"{option('min_probability', probability)} is within {SMALLEST_PROBABILITY:g} of 0 or 1, "
            "too close to tell apart from it. Use 1 for 'surely'."
        )
    needed = max(math.ceil(count), 1)
    lowest = lowest_mean(needed, probability) if catalog.is_uncertain else needed
    return Minimum(count, probability, count_floor(lowest, catalog))


def lowest_mean(needed: int, probability: float) -> float:
    """An expected count below which no sum of trials reaches `needed` with this probability."""
    if probability == 0:
        return 0.0
    markov = needed * probability
    if probability > 0.5 + SMALLEST_PROBABILITY:  # the median lies within 1 of the mean
        return max(needed - 1.0, markov)
    low, high = markov, float(needed)
    for _ in range(40):  # bisect Chernoff's bound
        mean = (low + high) / 2
        too_low = needed - mean + needed * math.log(mean / needed) < math.log(probability)
        low, high = (mean, high) if too_low else (low, mean)
    return low
