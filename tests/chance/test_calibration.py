"""A small, seeded part of benchmarks/calibration.py."""

from functools import partial

import numpy as np
import pytest

import pannier
from benchmarks import calibration, nulls

pytestmark = pytest.mark.compiled


@pytest.mark.parametrize("name", nulls.GENERATED)
def test_noise_seldom_raises_an_alarm(name):
    raised = calibration.alarms(lambda random: nulls.GENERATED[name](random, 2000), copies=8)
    assert max(raised.values()) <= 2, raised


@pytest.mark.parametrize(
    ("null", "omitted"), [(nulls.two_strata, "strata"), (nulls.households, "unit"), (nulls.trips, "chance")]
)
def test_each_null_does_fool_a_test_that_is_not_told(null, omitted):
    data, options, _ = null(np.random.default_rng(0))
    assert pannier.discover(data, **options).is_empty()
    assert len(pannier.discover(data, chance="sizes" if omitted == "chance" else "matched")) > 1


@pytest.mark.parametrize(("miner", "odds"), [(pannier.exclusive_pairs, 0.2), (pannier.cooccurring_pairs, 4)])
def test_a_planted_pair_is_found_alone(miner, odds):
    mine = partial(miner, min_count=10)
    found = [mine(calibration.planted(np.random.default_rng(seed), 3000, odds)) for seed in range(5)]
    assert [each.select("item_a", "item_b").rows() for each in found] == [[(0, 1)]] * 5


@pytest.mark.compiled
def test_a_slight_misfit_of_the_size_model_is_no_finding():
    data = nulls.lognormal(np.random.default_rng(4)).data
    assert pannier.cooccurring_pairs(data, min_count=20, correction="fdr").is_empty()
