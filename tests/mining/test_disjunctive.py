import pytest
from hypothesis import given
from hypothesis import strategies as st
from naive import strategies as some
from naive.compare import check, check_large, check_limit, spelled
from naive.database import Database
from naive.samples import FIGURE_2, MORZY, baskets, medium

import pannier

MINER = "disjunctive_rules"
LOOSE = {"min_confidence": 0.1, "min_gain": 0}


def choices(db):
    return {
        "min_probability": some.probabilities,
        "min_alternative_count": some.counts(db),
        "min_alternative_support": some.counts(db).map(lambda count: count / db.size),
        "min_confidence": some.ratios,
        "min_gain": st.sampled_from([0, 0, 0.01, 0.125, 0.2, 0.25, 1 / 3, 0.5]),
        "min_alternatives": st.sampled_from([1, 1, 3]),
        "max_alternatives": st.sampled_from([2, 4]),
        "max_antecedent_size": st.integers(2, 3),
        "max_alternative_size": st.integers(2, 3),
        "minimal": st.just(True),
        "antecedent": some.some_items(db),
        "consequent": some.some_items(db),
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
    db = data.draw(some.databases([kind], most_items=5))
    options = data.draw(st.sampled_from([LOOSE, {}])) | data.draw(some.options(choices(db)))
    if "min_alternative_count" in options:
        options.pop("min_alternative_support", None)
    if options.get("max_alternatives") == 2:
        options["min_alternatives"] = min(options.get("min_alternatives", 2), 2)
    check(MINER, db, **data.draw(some.minimums(db)), **options)


@pytest.mark.parametrize("column", ["support", "confidence", "gain"])
@pytest.mark.parametrize("db", [Database(MORZY), Database(FIGURE_2)], ids=["certain", "uncertain"])
def test_thresholds_on_a_rules_own_figures(db, column):
    options = {"min_support": 0.2, "min_alternative_count": 0.5} | LOOSE
    for value in pannier.disjunctive_rules(db.transactions, **options)[column].unique().sort()[-5:]:
        assert value in check(MINER, db, **options | {f"min_{column}": value})[column]


@pytest.mark.compiled
@pytest.mark.parametrize("is_uncertain", [False, True])
@pytest.mark.parametrize(
    ("shape", "options"),
    [
        ("sparse", {"min_count": 20, "min_alternative_count": 12, "min_confidence": 0.3, "min_gain": 0.05}),
        ("dense", {"min_count": 200, "min_gain": 0.03}),
        ("dense", {"min_count": 300, "max_antecedent_size": 2, "max_alternatives": 2, "minimal": True}),
        ("mixed", {"min_count": 80, "min_alternative_count": 45, "min_gain": 0.01, "min_alternatives": 1}),
        (
            "mixed",
            {"min_count": 200, "min_alternative_count": 170, "max_alternative_size": 2, "min_gain": 0.02},
        ),
    ],
)
def test_medium_data(shape, options, is_uncertain):
    check_large(MINER, medium(shape, is_uncertain), **options)


@pytest.mark.compiled
@pytest.mark.parametrize("probability", [0.05, 0.9, 1])
def test_medium_data_by_probability(probability):
    check_large(MINER, medium("dense", True), min_count=250, min_probability=probability, max_alternatives=2)


def test_the_only_rule_of_the_worked_example():
    rules = pannier.disjunctive_rules(baskets("ab*4 ac*4 a*2 d*10"), min_count=2)
    assert spelled(rules, "count", "confidence", "lift", "gain") == {"a>b|c": pytest.approx((8, 0.8, 2, 0.4))}


def test_alternatives_that_cover_everything():
    data = baskets("ab*50 ac*50 d*100")
    assert spelled(pannier.disjunctive_rules(data, min_count=10), "confidence") == {"a>b|c": 1}
    assert pannier.disjunctive_rules(data, min_count=10, minimal=True).is_empty()


def test_an_alternative_needs_a_tenth_of_the_rules_count():
    data = baskets("ab*30 ac*3 ad*2")
    rules = pannier.disjunctive_rules(data, min_count=30, min_gain=0)
    assert spelled(rules, "count") == {"a>b|c": 33}


def test_itemsets_as_alternatives():
    rules = pannier.disjunctive_rules(baskets("fs*4 fem*4 e*5 m*5"), min_count=8, max_alternative_size=2)
    assert rules.row(0)[:2] == (["f"], [["e", "m"], ["s"]])


def test_no_rules_still_have_their_columns():
    assert check(MINER, Database(baskets("a b c")), min_count=1).is_empty()


def test_gain_prunes_one_basket_of_forty_items():
    assert pannier.disjunctive_rules([range(40)], min_count=1, max_alternatives=20).is_empty()


@pytest.mark.parametrize("data", [MORZY, FIGURE_2])
def test_max_results(data):
    check_limit(MINER, data, min_count=1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"min_count": None}, "min_support"),
        ({"min_alternative_support": 0.1, "min_alternative_count": 1}, "not both"),
        ({"min_alternative_support": 2}, "min_alternative_count"),
        ({"min_confidence": 1.1}, "min_confidence"),
        ({"min_gain": -0.1}, "min_gain"),
        ({"min_alternatives": 0}, "min_alternatives"),
        ({"min_alternatives": 3, "max_alternatives": 2}, "max_alternatives"),
        ({"max_antecedent_size": 0}, "max_antecedent_size"),
        ({"max_alternative_size": 0}, "max_alternative_size"),
        ({"consequent": ["mlik"]}, "consequent.*'milk'"),
        ({"antecedent": [7]}, "antecedent"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises(pannier.InputError, match=message):
        pannier.disjunctive_rules([["milk", "tea"]], **{"min_count": 1} | options)
