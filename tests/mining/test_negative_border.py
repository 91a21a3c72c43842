import pytest
from hypothesis import given
from hypothesis import strategies as st
from naive import strategies as some
from naive.compare import check, check_large, check_limit, spelled
from naive.database import Database
from naive.samples import FIGURE_2, MORZY, baskets, medium

import pannier

MINER = "negative_border"


@pytest.mark.parametrize("kind", some.KINDS)
@given(st.data())
def test_small_data(kind, data):
    db = data.draw(some.databases([kind]))
    check(MINER, db, **data.draw(some.minimums(db)), **data.draw(some.options({"top": some.tops})))


@pytest.mark.compiled
@pytest.mark.parametrize("is_uncertain", [False, True])
@pytest.mark.parametrize(("shape", "count"), [("sparse", 20), ("dense", 40), ("mixed", 12)])
def test_medium_data(shape, count, is_uncertain):
    check_large(MINER, medium(shape, is_uncertain), min_count=count)


def test_morzy():
    border = spelled(pannier.negative_border(MORZY, min_count=2), "count")
    assert border == {"AC": 1, "AE": 1, "BE": 1, "CD": 0, "CE": 0, "ABD": 1}


def test_without_frequent_items_the_border_is_the_items():
    assert spelled(pannier.negative_border(baskets("ab a c"), min_count=3), "count") == {
        "a": 2,
        "b": 1,
        "c": 1,
    }


def test_the_border_is_empty_when_everything_is_frequent():
    assert check(MINER, Database(baskets("abc*2")), min_count=2).is_empty()


@pytest.mark.compiled
def test_one_basket_of_forty_items_has_no_border():
    assert pannier.negative_border([range(40)], min_count=1).is_empty()


@pytest.mark.parametrize("data", [MORZY, FIGURE_2])
def test_max_results(data):
    check_limit(MINER, data, min_count=2)


@pytest.mark.parametrize("options", [{}, {"min_support": 0}, {"min_support": 0.5, "min_count": 1}])
def test_bad_thresholds(options):
    with pytest.raises(pannier.InputError, match="min_support"):
        pannier.negative_border(MORZY, **options)
