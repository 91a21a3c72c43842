import math

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from naive import statistics
from scipy.stats import binom

from pannier.kernels.runtime.scratch import TOP
from pannier.kernels.stats.poisson_binomial import bounds
from pannier.kernels.stats.tilting import log_tail, plain_tail, scratch_for, tiny_tail

SIZES = st.integers(1, 40) | st.integers(90, 1500)
SHAPES = {
    "uniform": lambda draw, size: draw.random(size),
    "even": lambda draw, size: np.full(size, 0.5),
    "faint": lambda draw, size: draw.random(size) / 100,
    "likely": lambda draw, size: 1 - (0.001 + draw.random(size)) / 100,
    "both ends": lambda draw, size: np.clip(draw.beta(0.05, 0.05, size), 1e-30, 1 - 1e-15),
    "any magnitude": lambda draw, size: 10 ** -draw.uniform(0.01, 40, size),
}


def column(values):
    return np.append(values, np.zeros(-len(values) % 8))


def tail(chances, needed):
    chances = column(chances)
    return plain_tail(chances, chances.sum(), chances @ (1 - chances), needed, scratch_for(chances))


@numba.njit
def log_tail_of_copies(chances, copies, edge, upward, scratch):
    return log_tail(chances, copies, edge, upward, scratch)


@st.composite
def trials(draw, sizes=SIZES):
    generator = np.random.default_rng(draw(st.integers(0, 1000)))
    return SHAPES[draw(st.sampled_from(list(SHAPES)))](generator, draw(sizes))


@given(trials(), st.floats(-10, 10), st.integers(0, 20))
def test_tail_equals_the_recurrence(chances, deviations, settled):
    chances = np.concatenate([np.zeros(settled), chances, np.ones(settled)])
    needed = max(round(chances.sum() + deviations * (0.3 + math.sqrt(chances @ (1 - chances)))), 0)
    assert tail(chances, needed) == pytest.approx(statistics.pmf(chances)[needed:].sum(), abs=3e-12)
    assert bounds(chances) == (settled, len(chances) - settled)


def chances_near_peaks(variance):
    """Those for which the Chebyshev polynomials, and so the errors of the series, are largest."""
    highest = 1 if variance >= 26 else variance / 32
    places = (0.067, 0.25, 0.5, 0.854, 0.999)
    return [(1 + side * math.sqrt(1 - place * highest)) / 2 for place in places for side in (-1, 1)]


@pytest.mark.parametrize(
    ("variance", "chance"),
    [
        (variance, chance)
        for variance in (1, 3, 14.4, 14.6, 25.7, 26, 139.7, 140)
        for chance in (0.5, 0.3, 0.016, 0.0158, 0.9, *chances_near_peaks(variance))
    ],
)
def test_error_bound_holds_where_the_method_changes(variance, chance):
    size = math.ceil(variance / (chance * (1 - chance)))
    for deviations in (-7, -2, -1, -0.5, 0, 0.7, 3):
        needed = round(size * chance + deviations * math.sqrt(variance))
        expected = binom.sf(needed - 1, size, chance)
        assert tail(np.full(size, chance), needed) == pytest.approx(expected, abs=3e-12)


@given(trials(), st.floats(0, 1), st.booleans())
def test_tiny_tails_keep_their_digits(chances, place, upward):
    masses = statistics.pmf(chances)
    count = int(place * np.flatnonzero(masses > 1e-300)[-1])
    expected = (masses[count + 1 :] if upward else masses[: count + 1]).sum()
    chances = column(chances)
    scratch = scratch_for(chances)
    free = scratch[TOP]
    assert tiny_tail(chances, count + 0.5, upward, scratch) == pytest.approx(expected, rel=1e-8, abs=1e-307)
    assert scratch[TOP] == free


@given(trials(st.integers(1, 12)), st.data(), st.floats(0, 1), st.booleans())
def test_copies_stand_for_repeated_trials(chances, data, place, upward):
    copies = [data.draw(st.integers(1, 3) | st.integers(1, 300)) for _ in chances]
    masses = statistics.pmf(np.repeat(chances, copies))
    count = int(place * np.flatnonzero(masses > 1e-300)[-1])
    expected = (masses[count + 1 :] if upward else masses[: count + 1]).sum()
    found = log_tail_of_copies(column(chances), column(copies), count + 0.5, upward, scratch_for(masses))
    assert math.exp(found) == pytest.approx(expected, rel=1e-8, abs=1e-307)


@pytest.mark.parametrize("count", [0, 1, 40])
def test_the_logarithm_does_not_underflow(count):
    found = log_tail_of_copies(column([0.5]), column([5000]), count + 0.5, False, scratch_for(np.empty(5000)))
    assert found == pytest.approx(statistics.log_binomial_at_most(count, 5000, 0.5), abs=1e-8)
