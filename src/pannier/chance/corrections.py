"""From surprises to p-values that allow for the number of tests."""

import math
from typing import Literal

import numpy as np

from pannier.execution.job import Job
from pannier.kernels.chance.bands import MATCHED, Bands
from pannier.kernels.chance.discrete import RESOLVED, add_null_masses
from pannier.kernels.chance.pairs import PairQuery
from pannier.model.arrays import Longs, Reals
from pannier.model.errors import InputError
from pannier.model.mentions import option
from pannier.model.text import quoted
from pannier.model.thresholds import at_most, number

Correction = Literal["bonferroni", "fdr"]
_TASKS = 16


def checked_level(max_p: float | None) -> float:
    """`max_p` as a number. None keeps everything, as 1 does."""
    level = 1.0 if max_p is None else number("max_p", max_p, 0, 1)
    if level == 0:
        raise InputError(f"{option('max_p')} must be above 0, as every p-value is")
    return level


def is_fdr(correction: object) -> bool:
    if not isinstance(correction, str) or correction not in ("bonferroni", "fdr"):
        raise InputError(f"{option('correction')} must be 'bonferroni' or 'fdr', not {quoted(correction)}")
    return correction == "fdr"


def least_surprise(level: float, tests: float) -> float:
    """What passes Bonferroni's correction for so many tests."""
    return 0.0 if level == 1 else math.log(max(tests, 1)) - math.log(at_most(level)) if level else math.inf


def weighted_tests(items: int, examined: int) -> Reals:
    """Bonferroni's factor for the pairs of the `examined` items in both directions, by the rarer's rank.

    Half of the level is shared evenly. The other half goes to the commonest items' pairs, or millions of rare
    ones would drown them: the pairs whose rarer item is the k-th commonest share it in proportion to 1 / k.
    """
    place, examined = np.maximum(items - np.arange(items), 2.0), max(examined, 2)
    by_place = 1 / (place * (place - 1) * (1 / np.arange(2, examined + 1)).sum())
    return np.asarray(4 / (1 / math.comb(examined, 2) + by_place))


def bonferroni(surprises: Reals, tests: float | Reals) -> Reals:
    adjusted: Reals = np.exp(np.minimum(np.log(np.maximum(tests, 1.0)) - surprises, 0))
    return adjusted


def false_discovery_rates(job: Job, bands: Bands, query: PairQuery, surprises: Reals, tests: int) -> Reals:
    """For each of all the pairs that reach the query's floor: the lowest rate at which it is listed.

    At a level t, that is the number of pairs that chance would bring to t, over the number that are there.
    """
    levels, own, repeats = np.unique(surprises, return_inverse=True, return_counts=True)

    def masses_of(task: int) -> Reals:
        items, masses = np.arange(bands.first + task, len(query.counts), _TASKS), np.zeros(len(levels) + 1)

        def attempt(scratch: Longs) -> tuple[float, float]:
            masses[:] = 0
            return add_null_masses(bands, query, items, levels, masses, job.stop, scratch)

        return np.append(job.workspace().call(attempt), masses)

    continuous, unresolved, _, *masses = sum(
        job.map(masses_of, range(_TASKS), "Correcting"), np.zeros(len(levels) + 3)
    )
    p_values, discrete = np.exp(-levels), np.cumsum(masses[::-1])[::-1]
    expected = continuous * p_values + np.where(p_values < RESOLVED, max(unresolved, 1) * p_values, discrete)
    # Sizes within a band still differ a little, and unlike Bonferroni's this bound has no slack for that.
    expected *= 2 if bands.chance == MATCHED else 1
    rates = np.minimum(expected, tests * p_values) / np.cumsum(repeats[::-1])[::-1]
    adjusted: Reals = np.minimum(np.minimum.accumulate(np.maximum(rates, p_values)), 1)[own]
    return adjusted
