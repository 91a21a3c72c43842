"""`top=k` gives the first k rows of the whole result, in memory that follows k however many rows tie."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from naive import strategies as some
from naive.compare import check
from polars.testing import assert_frame_equal

import pannier


def blocks(width, chance=1):
    """Two sets of items that never meet. Within each, all itemsets of a size tie."""
    return [dict.fromkeys(range(start, start + width), chance) for start in (0, width)] * 20


OPTIONS = [
    ("frequent_itemsets", {"min_count": 2, "min_size": 3}),
    ("frequent_itemsets", {"min_count": 2, "min_probability": 0.5, "min_size": 2}),
    ("association_rules", {"min_count": 2}),
    ("disjunctive_rules", {"min_count": 2, "min_gain": 0, "max_antecedent_size": 2}),
    ("drmud", {"minsup1": 0.1, "minsup2": 0.2, "k": 4}),
    ("dissociation_rules", {"min_count": 2, "max_join_count": 0}),
    ("negative_border", {"min_count": 2}),
]


@pytest.fixture
def short_runs(monkeypatch):
    """Small searches then pause and start again as large ones do."""
    monkeypatch.setattr("pannier.execution.workspace._MOST_DISPLACED", 0)
    monkeypatch.setattr("pannier.mining.steps.top_disjunctive._CANDIDATES_IN_A_RUN", 1)


@pytest.mark.parametrize("chance", [1, 0.9])
@pytest.mark.parametrize(("miner", "options"), OPTIONS)
def test_ties_are_cut_as_in_the_whole_result(miner, options, chance):
    mine, data = getattr(pannier, miner), blocks(5, chance)
    whole = mine(data, **options)
    assert len(whole) > 13
    for top in (1, 7, 13):
        assert_frame_equal(mine(data, top=top, **options), whole.head(top), check_exact=True)


@some.fewer_examples
@given(data=st.data())
@pytest.mark.usefixtures("short_runs")
@pytest.mark.parametrize(("miner", "options"), OPTIONS)
def test_pauses_and_fresh_starts_lose_no_row(miner, options, data):
    db = data.draw(some.databases().filter(lambda db: db.size >= 2))
    check(miner, db, top=data.draw(st.integers(1, 3)), **options)


@pytest.mark.compiled
@pytest.mark.usefixtures("short_runs")
@pytest.mark.parametrize("is_uncertain", [False, True])
@pytest.mark.parametrize(("miner", "options"), OPTIONS)
def test_a_search_that_keeps_finding_better_rows(miner, options, is_uncertain):
    random = np.random.default_rng(3)
    present = random.random((120, 12)) < np.linspace(0.1, 0.6, 12)
    chances = present * (random.uniform(0.5, 1, present.shape) if is_uncertain else 1)
    data, mine = pannier.Transactions.from_matrix(chances), getattr(pannier, miner)
    whole = mine(data, **options)
    for top in (1, 4):
        assert_frame_equal(mine(data, top=top, **options), whole.head(top), check_exact=True)


@pytest.mark.compiled
def test_count_sd_is_the_same_with_top():
    random = np.random.default_rng(4)
    chances = (random.random((3000, 40)) < np.linspace(0.02, 0.7, 40)) * random.random((3000, 40))
    data = pannier.Transactions.from_matrix(chances)
    whole = pannier.frequent_itemsets(data, min_count=20, min_size=2)
    best = pannier.frequent_itemsets(data, min_count=20, min_size=2, top=300)
    assert_frame_equal(best, whole.head(300), check_exact=True)
    first = chances[:, best["itemset"][0].to_list()].prod(axis=1)
    assert best["count_sd"][0] == pytest.approx(np.sqrt((first * (1 - first)).sum()), rel=1e-10)


@pytest.fixture
def peak():
    """The most bytes that a call holds in arrays. The second call counts, since the first may compile."""

    def measure(call):
        call()
        tracemalloc.start()
        try:
            return call(), tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    return measure


@pytest.mark.compiled
@pytest.mark.parametrize(
    ("miner", "data", "options"),
    [
        ("association_rules", [range(17)] * 5 + [[99]], {"min_count": 2}),
        ("frequent_itemsets", [range(100_000)], {"min_size": 2}),
        ("disjunctive_rules", blocks(150), {"min_count": 2, "min_gain": 0}),
        ("drmud", blocks(300), {"minsup1": 0.1, "minsup2": 0.2, "k": 5}),
        ("negative_border", [[item] for item in range(5000)], {"min_count": 1}),
        ("dissociation_rules", [[item] for item in range(4000)], {"min_count": 1, "max_join_count": 0}),
    ],
)
def test_millions_of_ties_take_little_memory(miner, data, options, peak):
    rows, held = peak(lambda: getattr(pannier, miner)(data, top=10, threads=1, **options))
    assert len(rows) == 10
    assert held < 200e6


@pytest.mark.compiled
def test_a_level_that_is_too_large_is_refused_before_it_is_listed(peak):
    def mine():
        with pytest.raises(pannier.TooManyResults, match="frequent itemsets"):
            pannier.negative_border([dict.fromkeys(range(30_000), 0.9)] * 3, min_count=2, top=10, threads=1)

    assert peak(mine)[1] < 1e9  # all its pairs would take 9 GB


def test_too_many_rules_to_examine_are_refused(monkeypatch):
    monkeypatch.setattr("pannier.execution.collecting.MAX_RESULTS", 3)
    with pytest.raises(pannier.TooManyResults, match="rules to examine"):
        pannier.disjunctive_rules(blocks(6, 0.9), min_count=2, min_gain=0, top=2, max_results=3)
