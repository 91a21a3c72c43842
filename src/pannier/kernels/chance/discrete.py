"""For the false discovery rate: how many pairs would get each p-value, or a smaller one, by luck alone.

A join is a whole number, so a p-value can take only some values, and a pair of rare items may have no small
one at all. Counting each test for what it can reach finds more than Benjamini and Hochberg's bound.
"""

import math

import numpy as np

from pannier.kernels.chance.bands import SIZES, Bands, pair_tables, pair_trials, penalty
from pannier.kernels.chance.pairs import PairQuery, is_asked, last_partner
from pannier.kernels.runtime.jit import helper, kernel
from pannier.kernels.runtime.scratch import TOP, fill, take
from pannier.kernels.runtime.sink import heed
from pannier.kernels.stats.hypergeometric import USED, Tables, join_variance, new_tables, untilted_masses
from pannier.kernels.stats.poisson_binomial import moments
from pannier.kernels.stats.tilting import possible_trials, window_near
from pannier.model.arrays import Longs, Reals

RESOLVED = 1e-8
"""Masses have too few digits to tell smaller tails apart."""
_TIED = 1e-3  # surprises this close count as equal, which errs on the safe side
_MOST_PARTNERS = 256
_CONTINUOUS = 1000.0  # with a larger variance, steps between p-values are too small to matter


@kernel
def add_null_masses(
    bands: Bands, query: PairQuery, items: Longs, surprises: Reals, masses: Reals, stop: Longs, scratch: Longs
) -> tuple[float, float]:
    """Add each p-value's probability to `masses`, at the number of ascending `surprises` that it reaches.

    Return how many tests are left out as continuous, and how many others can pass `RESOLVED`. Of an item with
    very many partners, an evenly spaced sample stands for all.
    """
    tables, ranks, continuous, unresolved = new_tables(bands.width, scratch), len(query.counts), 0.0, 0.0
    for at in range(len(items)):
        item = items[at]
        lowest = (
            item + 1 if query.upward else last_partner(bands, query, item, ranks, query.floors[item], tables)
        )
        stride = 1 + (ranks - lowest) // _MOST_PARTNERS if query.wanted[item] else 1
        for partner in range(lowest + item % stride, ranks, stride):
            for world in range(bands.worlds if is_asked(query, item, partner) else 0):
                heed(stop)
                # For a median to be that small, half of the worlds' p-values must be (Markov).
                mark, weight = scratch[TOP], stride * (2 / bands.worlds if bands.worlds > 1 else 1.0)
                pair_tables(bands, item, partner, query.envelope[:0], world, tables)
                if join_variance(tables) > _CONTINUOUS:
                    continuous += stride / bands.worlds
                    continue
                null, tail = _null_masses(bands, item, partner, world, tables, scratch)[0], 0.0
                unresolved += stride / bands.worlds * (null[len(null) - 1 if query.upward else 0] < RESOLVED)
                for step in range(len(null)):
                    mass = null[len(null) - 1 - step if query.upward else step]
                    tail += mass
                    masses[_reached(surprises, _TIED - math.log(max(tail, 1e-300)) - penalty(bands))] += (
                        weight * mass
                    )
                scratch[TOP] = mark
    return continuous, unresolved


@helper
def _reached(surprises: Reals, surprise: float) -> int:
    low, high = 0, len(surprises)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if surprises[middle] <= max(surprise, 0.0) else (low, middle)
    return low


@helper
def _null_masses(
    bands: Bands, item: int, partner: int, world: int, tables: Tables, scratch: Longs
) -> tuple[Reals]:
    """The probabilities of the joins that are not negligible, under the first reading."""
    masses = take(scratch, 1, np.float64)
    masses[0] = 1.0
    if bands.chance == SIZES:
        chances, copies = pair_trials(bands, item, partner, world, scratch)
        mean, trials = moments(chances, copies)[0], possible_trials(chances, copies)
        if 0 < mean < trials:
            masses = window_near(chances, copies, trials, mean, scratch).masses
        return (masses,)
    for table in range(tables.totals[USED]):
        own, whole = untilted_masses(tables, table, 1e-15, scratch).values, 0.0
        for at in range(len(own)):
            whole += own[at]
        summed = take(scratch, len(masses) + len(own) - 1, np.float64)
        fill(summed, 0.0)
        for shift in range(len(own)):
            for at in range(len(masses)):
                summed[np.uint64(at + shift)] += own[shift] / whole * masses[at]
        start, stop = 0, len(summed)
        while summed[start] < 1e-16:
            start += 1
        while summed[stop - 1] < 1e-16:
            stop -= 1
        masses = summed[start:stop]
    return (masses,)  # without its allocator, Numba returns an array only in a tuple
