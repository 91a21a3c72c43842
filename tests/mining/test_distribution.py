import math
import pickle
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from naive import statistics
from naive.samples import FIGURE_2
from scipy.stats import binom, poisson_binom

import pannier
from pannier import InputError, Transactions, support_distribution
from pannier.execution import parts
from pannier.kernels.counting.one_itemset import fill_chances
from pannier.mining import distribution

CHANCES = st.sampled_from([1, 1, 0.5, 0.25, 0.1, 0.9, 1e-9, 1 - 1e-9]) | st.floats(1e-6, 1)


def of_chances(chances):
    return support_distribution(Transactions.from_matrix(np.asarray(chances)[:, None]), 0)


@st.composite
def cases(draw):
    chances = draw(st.sampled_from([CHANCES, CHANCES, st.just(1)]))
    baskets = draw(st.lists(st.dictionaries(st.integers(0, 3), chances), max_size=14))
    baskets.append(dict.fromkeys(range(-draw(st.sampled_from([0, 150])), 4), draw(chances)))
    itemset = draw(st.sets(st.integers(0, 3), min_size=1))
    chances = [math.prod(basket.get(item, 0) for item in itemset) for basket in baskets]
    return support_distribution(baskets, itemset), chances


def test_bernecker_figure_2():
    found = support_distribution(FIGURE_2, ["D"])
    assert found.pmf == pytest.approx([0, 0.04, 0.25, 0.42, 0.25, 0.04, 0], abs=1e-14)
    assert found.at_least(3) == pytest.approx(0.71, abs=1e-14)
    assert [found.count_at(each) for each in (0.04, 0.29, 0.71, 0.96, 0.97, 1)] == [5, 4, 3, 2, 1, 1]
    assert support_distribution(FIGURE_2, ["G", "D", "G"]).at_least(2) == pytest.approx(0.5028, abs=1e-14)


@given(cases())
def test_equals_the_recurrence(case):
    found, chances = case
    masses = statistics.pmf(chances)
    assert found.pmf == pytest.approx(masses, rel=1e-6, abs=1e-300)
    assert np.abs(found.pmf - masses).max() < 1e-12
    assert found.mean == pytest.approx(sum(chances), rel=1e-12)
    assert found.sd**2 == pytest.approx(sum(each * (1 - each) for each in chances), abs=1e-14)
    for k in range(-1, len(masses) + 1):
        assert found.at_least(k) == pytest.approx(masses[max(k, 0) :].sum(), rel=1e-7, abs=1e-300)
        assert found.at_most(k) == pytest.approx(masses[: k + 1].sum(), rel=1e-7, abs=1e-300)


@given(cases(), st.sampled_from([1e-30, 3e-6, 0.0123, 0.4321, 0.777, 0.9876, 1 - 3e-7]))
def test_quantiles_follow_their_definitions(case, level):
    found, chances = case
    masses = statistics.pmf(chances)
    counts = range(len(masses))
    assert found.count_at(level) == max(k for k in counts if masses[k:].sum() >= level)
    if level > 0.01:
        low = min(k for k in counts if masses[: k + 1].sum() >= (1 - level) / 2)
        high = min(k for k in counts if masses[k + 1 :].sum() <= (1 - level) / 2)
        assert found.interval(level) == (low, high)


def test_a_probability_of_one_means_surely():
    found = of_chances([1, 1, 0] + [1 - 1e-15] * 50)
    assert (found.count_at(1), found.count_at(0.999999), found.interval(1)) == (2, 52, (2, 52))


@pytest.mark.parametrize("level", [0, 0.5, 0.75, 0.875, 0.99])
def test_interval_breaks_ties_as_scipy_does(level):
    for size in (2, 3, 4, 5):
        assert of_chances([0.5] * size).interval(level) == binom.interval(level, size, 0.5)


def test_a_fractional_count_is_rounded_towards_its_tail():
    found = of_chances([0.5] * 10)
    assert found.at_least(6.5) == found.at_least(0.07 * 100) == found.at_least(7)
    assert found.at_most(3.5) == found.at_most(np.int64(3))


def test_equals_scipy():
    chances = np.random.default_rng(0).random(700)
    found, expected = of_chances(chances), poisson_binom(chances).pmf(np.arange(701))
    assert np.abs(found.pmf - expected).max() < 1e-12
    for k in range(280, 420, 9):
        assert found.at_least(k) == pytest.approx(expected[k:].sum(), abs=1e-11)


@pytest.mark.parametrize("count", [0, 13, 71, 102])
def test_tiny_tails_equal_the_exact_binomial(count):
    expected = math.exp(statistics.log_binomial_at_most(count, 990, 0.5))
    assert 1e-300 < expected < 1e-150
    found = of_chances([0.5] * 990)
    assert found.at_most(count) == pytest.approx(expected, rel=1e-9, abs=0)
    assert found.at_least(990 - count) == pytest.approx(expected, rel=1e-9, abs=0)


def test_chances_at_the_end_of_the_range_of_floats():
    found = of_chances([1e-299, 1e-299, 5e-324, 0.5])
    assert found.at_least(2) == pytest.approx(1e-299, rel=1e-9, abs=0)
    assert found.pmf == pytest.approx([0.5, 0.5, 1e-299, 0, 0], rel=1e-9, abs=1e-305)
    assert of_chances([5e-324]).pmf == pytest.approx([1, 0], rel=1e-12, abs=1e-305)


@pytest.mark.compiled
@pytest.mark.parametrize(("size", "chance"), [(10**7, 0.3), (10**6, 1e-8), (10**6, 1 - 1e-8), (10**6, 1e-4)])
def test_millions_of_transactions(size, chance):
    found = of_chances(np.full(size, chance))
    counts = np.flatnonzero(found.pmf > 1e-300)
    low, middle, high = counts[0], round(size * chance), counts[-1]
    expected = binom.pmf(counts, size, chance)
    assert np.abs(found.pmf[counts] / expected - 1).max() < 1e-6
    assert np.abs(found.pmf[counts] - expected).max() < 1e-11
    assert binom.pmf([low - 1, high + 1], size, chance).max() < 1e-300
    assert found.at_least(middle) == pytest.approx(binom.sf(middle - 1, size, chance), abs=1e-11)
    assert found.at_least(high) == pytest.approx(binom.sf(high - 1, size, chance), rel=1e-7, abs=0)
    assert found.at_most(low) == pytest.approx(binom.cdf(low, size, chance), rel=1e-7, abs=0)


@pytest.mark.parametrize("itemset", [["D"], ["D", "G"]])
def test_parts_and_threads_give_the_same(itemset, monkeypatch):
    whole = support_distribution(FIGURE_2 * 9, itemset)
    expected = whole.pmf, whole.at_least(20), whole.at_least(35), whole.mean
    monkeypatch.setattr(distribution, "_BRIEF", 0)
    monkeypatch.setattr(distribution, "map_parts", partial(parts.map_parts, entries_each=16))
    found = support_distribution(FIGURE_2 * 9, itemset)
    assert found.pmf == pytest.approx(expected[0], rel=1e-6, abs=0)
    assert (found.at_least(20), found.at_least(35), found.mean) == pytest.approx(
        expected[1:], rel=1e-9, abs=0
    )


def test_mean_is_the_count_that_mining_gives():
    for itemset, count in (
        pannier.frequent_itemsets(FIGURE_2, min_count=0.5).select("itemset", "count").rows()
    ):
        assert support_distribution(FIGURE_2, itemset).mean == count


@pytest.mark.parametrize("baskets", [FIGURE_2, [["A", "B"], ["A"], [], ["A", "B"]]])
def test_the_chance_in_each_row(baskets):
    data, chances = Transactions.from_baskets(baskets), np.empty(len(baskets))
    fill_chances(data.rows, data.catalog.ranks_of(["A", "B"], "itemset"), chances)
    assert chances == pytest.approx([0.16, 0, 0, 0, 0, 0.2] if data.is_uncertain else [1, 0, 0, 1])


def test_can_be_pickled_but_not_changed():
    found = pickle.loads(pickle.dumps(support_distribution(FIGURE_2, "D")))
    assert found.count_at(0.71) == 3
    with pytest.raises(ValueError, match="read-only"):
        found.pmf[0] = 1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda found: support_distribution(FIGURE_2, ["d"]), "not an item.*'D'"),
        (lambda found: support_distribution(FIGURE_2, []), "itemset is empty"),
        (lambda found: found.at_least("3"), "k must be a number"),
        (lambda found: found.at_most(math.nan), "k must be a number"),
        (lambda found: found.count_at(0), "above 0"),
        (lambda found: found.count_at(90), "between 0 and 1"),
        (lambda found: found.interval(95), "level must be between 0 and 1"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(InputError, match=message):
        call(support_distribution(FIGURE_2, "D"))
