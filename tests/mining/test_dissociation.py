from functools import partial
from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st
from naive import strategies as some
from naive.compare import check, check_large, check_limit, spelled
from naive.database import Database
from naive.samples import FIGURE_2, MORZY, baskets, medium
from scipy.stats import fisher_exact

import pannier

MINER = "dissociation_rules"
CHOICES = {
    "min_probability": some.high_probabilities,
    "min_confidence": some.ratios,
    "minimal": st.just(False),
    "max_side_size": st.integers(1, 3),
    "max_lift": st.none() | some.lifts,
    "max_p": st.sampled_from([1, 0.999, 0.5, 0.2]),
    "top": some.tops,
}


@st.composite
def thresholds(draw, db):
    count = draw(some.counts(db))
    below = [join for join in (1, 0, 0.25, 0.5, 1.5, 2, draw(some.counts(db))) if join < count * 0.999]
    join = draw(st.sampled_from(below))
    return draw(some.spellings(db, count)) | draw(some.spellings(db, join, "max_join", "max_join_count"))


@pytest.mark.parametrize("option", CHOICES)
@some.fewer_examples
@given(st.data())
def test_each_option_alone(option, data):
    db = data.draw(some.databases(["certain", "records"] if option == "max_p" else some.KINDS))
    check(MINER, db, **data.draw(thresholds(db)), **data.draw(some.options(CHOICES, option)))


@pytest.mark.parametrize("kind", some.KINDS)
@given(st.data())
def test_options_combined(kind, data):
    db = data.draw(some.databases([kind]))
    options = {"max_lift": None} | data.draw(some.options(CHOICES))
    if db.is_uncertain:
        options.pop("max_p", None)
    check(MINER, db, **data.draw(thresholds(db)), **options)


@pytest.mark.parametrize(
    ("column", "option"),
    [("join_count", "max_join_count"), ("confidence", "min_confidence"), ("lift", "max_lift")],
)
@pytest.mark.parametrize("db", [Database(MORZY), Database(FIGURE_2)], ids=["certain", "uncertain"])
def test_thresholds_on_a_rules_own_figures(db, column, option):
    options = {"min_count": 1.5, "max_join_count": 1, "minimal": False, "max_lift": None}
    for value in pannier.dissociation_rules(db.transactions, **options)[column].unique().sort()[-5:]:
        assert value in check(MINER, db, **options | {option: value})[column]


@pytest.mark.compiled
@pytest.mark.parametrize(
    "options", [{"max_lift": None}, {"minimal": False, "max_side_size": 2}], ids=["minimal", "all"]
)
@pytest.mark.parametrize("is_uncertain", [False, True])
@pytest.mark.parametrize(
    ("shape", "count", "join"),
    [("sparse", 25, 0), ("sparse", 30, 3), ("dense", 200, 90), ("mixed", 50, 4)],
)
def test_medium_data(shape, count, join, is_uncertain, options):
    # The reference cannot fit a model to so many items.
    check_large(
        MINER,
        medium(shape, is_uncertain),
        min_count=count,
        max_join_count=join,
        chance="independent",
        **options,
    )


@pytest.mark.compiled
@pytest.mark.parametrize("options", [{}, {"minimal": False}, {"minimal": False, "max_p": 0.01}])
def test_medium_records(options):
    check_large(MINER, medium("records"), min_count=100, max_join_count=15, **options)


@pytest.mark.compiled
@pytest.mark.parametrize("minimal", [True, False])
@pytest.mark.parametrize("probability", [0.6, 0.99, 1])
def test_medium_data_by_probability(probability, minimal):
    options = {"min_probability": probability, "minimal": minimal, "max_lift": None}
    check_large(MINER, medium("mixed", True), min_count=50, max_join_count=5, **options)


@pytest.mark.parametrize(
    ("join", "options", "rules"),
    [
        (0, {"minimal": False, "max_lift": None}, 22),
        (0, {"max_lift": None}, 6),
        (1, {"minimal": False, "max_lift": None}, 46),
        (1, {"minimal": False}, 40),
        (1, {"max_lift": None}, 16),
    ],
)
def test_how_many_rules_morzy_has(join, options, rules):
    assert len(check(MINER, Database(MORZY), min_count=2, max_join_count=join, **options)) == rules


def test_a_minimal_rule_need_not_split_a_border_set():
    rules = pannier.dissociation_rules(MORZY, min_count=2, max_join_count=0)
    assert set(spelled(rules, "count")) == {"C>D", "D>C", "C>E", "E>C", "AB>E", "E>AB"}


def test_confidence_depends_on_the_direction():
    rules = spelled(pannier.dissociation_rules(MORZY, min_count=2, max_join_count=1), "confidence")
    assert (rules["A>C"], rules["C>A"]) == pytest.approx((2 / 3, 1 / 2))


def test_values_of_one_column_are_never_opposed():
    db = Database.of_records({"cap": ["red", "red", "tan", "tan"], "ring": ["no", "no", "yes", "yes"]})
    rules = check(MINER, db, min_count=2, max_join_count=0, minimal=False)
    assert set(spelled(rules, "count")) == {
        "cap=red>ring=yes",
        "ring=yes>cap=red",
        "cap=tan>ring=no",
        "ring=no>cap=tan",
    }


@pytest.mark.parametrize("table", [(0, 154, 57, 291), (3, 400, 450, 20), (10, 11, 12, 13), (1, 30, 20, 2000)])
def test_p_values_equal_scipys(table):
    both, only_a, only_b, neither = table
    data = baskets(f"ab*{both} a*{only_a} b*{only_b}") + [[]] * neither
    rules = pannier.dissociation_rules(data, min_count=both + 1, max_join_count=both, max_lift=None)
    expected = fisher_exact([table[:2], table[2:]], alternative="less").pvalue
    assert rules["p_value"].to_list() == pytest.approx([expected] * 2, rel=1e-9, abs=0)


def test_one_basket_of_forty_items_has_nothing_apart():
    assert check(MINER, Database([range(4)]), min_count=1, max_join_count=0).is_empty()
    assert pannier.dissociation_rules([range(40)], min_count=1, max_join_count=0).is_empty()


@pytest.mark.parametrize("data", [MORZY, FIGURE_2])
@pytest.mark.parametrize("minimal", [True, False])
def test_max_results(data, minimal):
    check_limit(MINER, data, min_count=1.5, max_join_count=1, minimal=minimal)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"min_count": None}, "min_support"),
        ({"max_join_count": None}, "max_join"),
        ({"max_join": 0}, "not both"),
        ({"max_join_count": 2}, "max_join"),
        ({"max_join_count": -1}, "max_join_count"),
        ({"min_probability": 0.5}, "min_probability"),
        ({"min_confidence": 2}, "min_confidence"),
        ({"max_side_size": 0}, "max_side_size"),
        ({"max_lift": -1}, "max_lift"),
        ({"max_p": 2}, "max_p"),
        ({"chance": "fisher"}, "chance"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises(pannier.InputError, match=message):
        pannier.dissociation_rules(FIGURE_2, **{"min_count": 2, "max_join_count": 0} | options)


SMALL_BASKETS = [list(pair) for pair in combinations("abcde", 2)] * 100


@pytest.mark.parametrize("chance", [1, 0.9])
def test_only_p_adjusted_follows_the_chance_in_force(chance):
    data = [
        dict.fromkeys(basket, chance)
        for basket in SMALL_BASKETS
        + [["x", *pair] for pair in SMALL_BASKETS[:200]]
        + [["y", *pair] for pair in SMALL_BASKETS[:200]]
    ]
    mine = partial(pannier.dissociation_rules, data, min_count=150, max_join_count=149, max_side_size=1)
    matched, fisher = mine(max_p=1), mine(max_p=1, chance="independent")
    assert matched.drop("p_adjusted").equals(fisher.drop("p_adjusted"))
    assert len(mine(max_p=0.05, chance="independent")) == 22
    assert set(spelled(mine(max_p=0.05), "count")) == {"x>y", "y>x"}
    assert mine(max_p=0.05, top=1).equals(mine(max_p=0.05).head(1))
