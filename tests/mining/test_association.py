import pytest
from hypothesis import given
from hypothesis import strategies as st
from naive import strategies as some
from naive.compare import check, check_large, check_limit, spelled
from naive.database import Database
from naive.samples import FIGURE_2, MORZY, baskets, medium

import pannier

MINER = "association_rules"


def choices(db):
    return {
        "min_probability": some.probabilities,
        "min_confidence": some.ratios,
        "min_lift": some.lifts,
        "max_size": st.integers(2, 4),
        "max_consequent_size": some.sizes,
        "antecedent": some.some_items(db),
        "consequent": some.some_items(db),
        "prune_redundant": st.just(True),
        "top": some.tops,
    }


@pytest.mark.parametrize("option", choices(Database(MORZY)))
@some.fewer_examples
@given(some.databases(most_items=5), st.data())
def test_each_option_alone(option, db, data):
    check(MINER, db, **data.draw(some.minimums(db)), **data.draw(some.options(choices(db), option)))


@pytest.mark.parametrize("kind", some.KINDS)
@given(st.data())
def test_options_combined(kind, data):
    db = data.draw(some.databases([kind]))
    check(MINER, db, **data.draw(some.minimums(db)), **data.draw(some.options(choices(db))))


@pytest.mark.parametrize("column", ["support", "confidence", "lift"])
@pytest.mark.parametrize("db", [Database(MORZY), Database(FIGURE_2)], ids=["certain", "uncertain"])
def test_thresholds_on_a_rules_own_figures(db, column):
    options = {"min_support": 0.1, "min_confidence": 0}
    for value in pannier.association_rules(db.transactions, **options)[column].unique().sort()[-6:]:
        assert value in check(MINER, db, **options | {f"min_{column}": value})[column]


@pytest.mark.compiled
@pytest.mark.parametrize(
    "options",
    [{"min_confidence": 0.3}, {"prune_redundant": True, "min_lift": 1.01, "max_consequent_size": 2}],
    ids=["plain", "pruned"],
)
@pytest.mark.parametrize("is_uncertain", [False, True])
@pytest.mark.parametrize(("shape", "count"), [("sparse", 6), ("dense", 150), ("mixed", 25)])
def test_medium_data(shape, count, is_uncertain, options):
    check_large(MINER, medium(shape, is_uncertain), min_count=count, **options)


@pytest.mark.compiled
@pytest.mark.parametrize("probability", [0.05, 0.9])
def test_medium_data_by_probability_with_sides(probability):
    db = medium("mixed", True)
    sides = {"antecedent": db.items[10:], "consequent": db.items[:70]}
    check_large(MINER, db, min_count=70, min_probability=probability, **sides)


def test_a_rule_on_the_confidence_threshold_is_kept():
    rules = pannier.association_rules(baskets("ab*3 a c"), min_count=1, min_confidence=0.75)
    assert spelled(rules, "count", "confidence", "lift") == {"a>b": (3, 0.75, 1.25), "b>a": (3, 1, 1.25)}


def test_an_item_in_every_basket_appears_on_both_sides():
    rules = pannier.association_rules(baskets("ab ab a"), min_count=1)
    assert spelled(rules, "confidence") == pytest.approx({"b>a": 1, "a>b": 2 / 3})


def test_a_longer_antecedent_must_be_more_confident():
    data = baskets("abc*2 ac*2 bc b*3")
    rules = pannier.association_rules(data, min_count=2, consequent=["c"], prune_redundant=True)
    assert set(spelled(rules, "count")) == {"a>c", "b>c"}


def test_no_rules_still_have_their_columns():
    assert check(MINER, Database(baskets("a b c")), min_count=1).is_empty()


def test_limits_apply_inside_the_search_of_forty_items():
    assert len(pannier.association_rules([range(40)], min_count=1, max_size=2)) == 40 * 39
    assert len(pannier.association_rules([range(40)], min_count=1, antecedent=[1, 2], consequent=[3])) == 3


@pytest.mark.compiled
def test_one_basket_of_forty_items_is_too_much():
    with pytest.raises(pannier.TooManyResults):
        pannier.association_rules([range(40)], min_count=1, max_results=100_000)


@pytest.mark.parametrize("data", [MORZY, FIGURE_2])
def test_max_results(data):
    check_limit(MINER, data, min_count=0.5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"min_count": None}, "min_support"),
        ({"min_support": 0.5}, "not both"),
        ({"min_confidence": 50}, "min_confidence"),
        ({"min_confidence": -0.1}, "min_confidence"),
        ({"min_lift": -1}, "min_lift"),
        ({"min_probability": 0}, "min_probability"),
        ({"max_size": 0}, "max_size"),
        ({"max_consequent_size": 0}, "max_consequent_size"),
        ({"consequent": ["mlik"]}, "consequent.*'milk'"),
        ({"antecedent": ["Tea"]}, "antecedent.*'tea'"),
        ({"top": -1}, "top"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises(pannier.InputError, match=message):
        pannier.association_rules([["milk", "tea"]], **{"min_count": 1} | options)
