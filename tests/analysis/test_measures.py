import math
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mlxtend import frequent_patterns
from naive import statistics

import pannier
from pannier import InputError, add_measures

ITEMS = st.sampled_from("abcd")
CERTAIN = st.lists(st.dictionaries(ITEMS, st.just(1), min_size=1), min_size=1, max_size=12)
UNCERTAIN = st.lists(
    st.dictionaries(ITEMS, st.sampled_from([0.1, 0.3, 1, 1]), min_size=1), min_size=1, max_size=6
)
SHOP = [["a", "b"]] * 4 + [["a", "c"]] * 4 + [["a"]] * 2 + [["b", "d"]] * 10
IN_MLXTEND = ["leverage", "conviction", "jaccard", "kulczynski", "zhang", "certainty"]


def counts_behind(rule, baskets):
    def chances(itemset):
        return np.array([math.prod(Fraction(basket.get(item, 0)) for item in itemset) for basket in baskets])

    left = chances(rule["antecedent"])
    right = 1 - math.prod(1 - chances(each) for each in rule.get("alternatives") or [rule["consequent"]])
    return sum(left * right), sum(left), sum(right), len(baskets)


def check(rules, baskets):
    measured = add_measures(rules)
    assert measured.columns[: rules.width] == rules.columns
    assert ("p_value" in measured.columns) == (rules["count"].dtype == pl.Int64)
    assert not any(column.is_nan().any() for column in measured[:, rules.width :])
    for rule in measured.with_columns(pl.col(pl.Float64).fill_null(math.nan)).iter_rows(named=True):
        counts = counts_behind(rule, baskets)
        expected = statistics.measures(*counts)
        if "p_value" in rule:
            join, *margins = map(int, counts)
            expected["p_value"] = float(
                statistics.fisher_less(join, *margins)
                if "join_count" in rule
                else 1 - statistics.fisher_less(join - 1, *margins)
            )
        if "join_count" in rule:
            del expected["conviction"], expected["zhang"], expected["certainty"]
        assert {name: rule[name] for name in expected} == pytest.approx(
            expected, rel=1e-8, abs=1e-9, nan_ok=True
        )


@given(CERTAIN | UNCERTAIN)
def test_association_rules(baskets):
    check(pannier.association_rules(baskets, min_count=0.01, min_confidence=0), baskets)


@given(CERTAIN | UNCERTAIN)
def test_disjunctive_rules(baskets):
    check(pannier.disjunctive_rules(baskets, min_count=0.01, min_confidence=0, min_gain=0), baskets)


@given(CERTAIN | UNCERTAIN)
def test_dissociation_rules(baskets):
    check(pannier.dissociation_rules(baskets, min_count=2, max_join_count=1, max_lift=None), baskets)


@given(CERTAIN, CERTAIN | UNCERTAIN)
def test_rules_evaluated_on_other_data(baskets, other):
    check(pannier.evaluate(pannier.association_rules(baskets, min_count=1, min_confidence=0), other), other)


def test_evaluate_keeps_the_measures_that_still_apply():
    rules = add_measures(pannier.association_rules(SHOP, min_count=2), "phi", "p_value")
    assert pannier.evaluate(rules, SHOP).equals(rules)
    assert pannier.evaluate(rules, [{"a": 0.5}]).columns == rules.columns[:-1]


def test_an_empty_cell_has_no_sign():
    baskets = [{"a": 0.1}] * 5 + [{"a": 0.3, "b": 0.3, "c": 0.3, "d": 1}]
    rules = pannier.association_rules(baskets, min_count=0.01, min_confidence=0)
    ratios = add_measures(rules, "odds_ratio")["odds_ratio"]
    assert ratios.min() > 0
    assert ratios.max() == math.inf


def test_a_table_that_a_count_of_zero_hides_gives_nulls():
    for rules in (
        pannier.disjunctive_rules(SHOP, min_count=2),
        pannier.dissociation_rules(SHOP, min_count=2, max_join_count=0),
    ):
        measured = add_measures(pannier.evaluate(rules, [["z"]]), "phi", "p_value")
        assert set(measured.select("phi", "p_value").rows()) == {(None, None)}


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("seed", range(3))
def test_equals_mlxtend(seed):
    """Item 0 is in every basket and item 4 implies item 3, which makes denominators 0."""
    matrix = np.random.default_rng(seed).random((32, 5)) < [1, 0.7, 0.5, 0.5, 0.4]
    matrix[:, 3] |= matrix[:, 4]
    itemsets = frequent_patterns.apriori(pd.DataFrame(matrix), min_support=1 / 32)
    theirs = frequent_patterns.association_rules(itemsets, min_threshold=0).rename(
        columns={"zhangs_metric": "zhang"}
    )
    expected = {
        (row["antecedents"], row["consequents"]): list(row[IN_MLXTEND]) for _, row in theirs.iterrows()
    }
    rules = pannier.association_rules(pannier.Transactions.from_matrix(matrix), min_count=1, min_confidence=0)
    ours = add_measures(rules, *IN_MLXTEND).select("antecedent", "consequent", *IN_MLXTEND)
    assert len(ours) == len(expected) > 100
    for antecedent, consequent, *values in ours.rows():
        assert values == pytest.approx(expected[frozenset(antecedent), frozenset(consequent)])


def test_results_of_different_data_can_be_stacked():
    results = [pannier.association_rules(baskets, min_count=2) for baskets in (SHOP, SHOP * 3)]
    assert add_measures(pl.concat(results)).equals(pl.concat(map(add_measures, results)))


def test_only_the_named_columns_are_added_even_to_no_rules():
    rules = pannier.association_rules(SHOP, min_count=100)
    measured = add_measures(add_measures(rules, "phi", "p_value", "phi"), "p_value")
    assert list(measured.schema.items())[rules.width :] == [("phi", pl.Float64), ("p_value", pl.Float64)]


@pytest.mark.parametrize(
    ("make", "name", "message"),
    [
        (lambda rules: rules, "gini", "'gini' is not a measure.*leverage"),
        (lambda rules: rules, ["phi"], "its own argument"),
        (lambda rules: rules.drop("antecedent_support"), "phi", "'antecedent_support'"),
        (lambda rules: rules.with_columns(antecedent_support=0.01), "p_value", "contradict"),
        (lambda rules: rules.rows(), "phi", "Expected the Polars frame"),
        (lambda _: pannier.frequent_itemsets(SHOP, min_count=2), "phi", "itemsets"),
        (lambda _: pannier.exclusive_pairs(SHOP, min_count=2), "phi", "exclusive pairs"),
        (lambda _: pannier.drmud(SHOP, minsup1=0.1, minsup2=0.1, k=3), "phi", "drmud"),
        (lambda _: pannier.dissociation_rules(SHOP, min_count=2, max_join=0), "zhang", "which side"),
        (lambda _: pannier.association_rules([{"a": 0.5, "b": 1}], min_count=0.1), "p_value", "certain data"),
    ],
)
def test_what_cannot_be_measured_is_named(make, name, message):
    rules = make(pannier.association_rules(SHOP, min_count=2))
    with pytest.raises(InputError, match=message):
        add_measures(rules, name)
