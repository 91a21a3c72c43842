import pytest
from hypothesis import given
from hypothesis import strategies as st
from naive import strategies as some
from naive.compare import check, check_large, check_limit, spelled
from naive.database import Database
from naive.samples import EXAMPLE_4_1, MORZY, baskets, medium

import pannier

MINER = "drmud"


@pytest.mark.parametrize("kind", some.KINDS)
@given(st.integers(2, 5), st.data())
def test_small_data(kind, k, data):
    db = data.draw(some.databases([kind]))
    minsup1 = data.draw(some.counts(db)) / db.size
    minsup2 = min(sum(data.draw(st.lists(some.counts(db), min_size=1, max_size=k))) / db.size, k - 1)
    check(MINER, db, minsup1=minsup1, minsup2=minsup2, k=k, **data.draw(some.options({"top": some.tops})))


@pytest.mark.compiled
@pytest.mark.parametrize("is_uncertain", [False, True])
@pytest.mark.parametrize(
    ("shape", "minsup1", "minsup2", "k"),
    [("sparse", 0.004, 0.02, 3), ("dense", 0.2, 1.2, 4), ("mixed", 0.03, 0.3, 4)],
)
def test_medium_data(shape, minsup1, minsup2, k, is_uncertain):
    check_large(MINER, medium(shape, is_uncertain), minsup1=minsup1, minsup2=minsup2, k=k)


def test_example_4_1():
    rules = spelled(pannier.drmud(EXAMPLE_4_1, minsup1=0.01, minsup2=0.1, k=4), "summed_count", "count")
    assert len(rules) == 13
    assert rules["a>b|c|d"] == pytest.approx((0.72, 0.56))
    assert rules["a>b|c|g"] == pytest.approx((0.47, 0.428))
    assert rules["a>b|d|g"] == pytest.approx((0.75, 0.5896))
    assert rules["a>c|d|g"] == pytest.approx((0.46, 0.391))
    assert rules["b>a|c|d"][0] == pytest.approx(0.74)


def test_a_sum_on_the_threshold_is_kept():
    db = Database(EXAMPLE_4_1)
    for summed in pannier.drmud(EXAMPLE_4_1, minsup1=0.01, minsup2=0.1, k=4)["summed_count"]:
        assert summed in check(MINER, db, minsup1=0.01, minsup2=summed / 2, k=4)["summed_count"]


def test_the_summed_support_may_reach_k_minus_one():
    rules = pannier.drmud(baskets("abc*2"), minsup1=1, minsup2=2, k=3)
    assert spelled(rules, "summed_count", "count") == {"a>b|c": (4, 2), "b>a|c": (4, 2), "c>a|b": (4, 2)}


def test_no_rules_still_have_their_columns():
    assert check(MINER, Database(MORZY), minsup1=0.1, minsup2=0.1, k=9).is_empty()


@pytest.mark.compiled
def test_one_basket_of_forty_items_is_too_much():
    with pytest.raises(pannier.TooManyResults):
        pannier.drmud([range(40)], minsup1=1, minsup2=1, k=20, max_results=100_000)


@pytest.mark.parametrize("data", [MORZY, EXAMPLE_4_1])
def test_max_results(data):
    check_limit(MINER, data, minsup1=0.01, minsup2=0.1, k=3)


@pytest.mark.parametrize(
    "options", [{"k": 1}, {"k": 2.5}, {"minsup1": -0.1}, {"minsup1": 1.5}, {"minsup2": -1}, {"minsup2": 2.5}]
)
def test_bad_arguments(options):
    with pytest.raises(pannier.InputError, match=rf"\b{next(iter(options))}\b"):
        pannier.drmud(MORZY, **{"minsup1": 0.1, "minsup2": 0.2, "k": 3} | options)
