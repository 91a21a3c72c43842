"""Advice is tested by following it."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from naive import strategies as some
from naive.samples import FIGURE_2, MORZY, baskets

import pannier
from pannier.analysis.advice import advise


def strict_options(miner, db):
    items, sure = some.some_items(db, 2), st.sampled_from([0.6, 0.99, 1])
    sides = {"min_probability": sure, "min_confidence": some.ratios, "antecedent": items, "consequent": items}
    return {
        "frequent_itemsets": {
            "min_probability": some.probabilities,
            "min_size": st.integers(1, 3),
            "max_size": st.integers(3, 4),
            "kind": st.sampled_from(["closed", "maximal"]),
            "containing": some.some_items(db, 4),
        },
        "association_rules": sides | {"min_lift": some.lifts, "prune_redundant": st.just(True)},
        "disjunctive_rules": sides
        | {"min_gain": some.ratios, "min_alternative_count": some.counts(db), "minimal": st.just(True)},
        "dissociation_rules": {
            "min_probability": sure,
            "min_confidence": some.ratios,
            "max_lift": some.ratios,
        }
        | ({} if db.is_uncertain else {"max_p": st.just(0.1)}),
    }[miner]


LOOSEST = {
    "association_rules": {"min_confidence": 0, "max_size": 2},
    "disjunctive_rules": {"min_confidence": 0, "min_gain": 0, "max_alternatives": 2},
    "dissociation_rules": {"max_lift": None, "max_side_size": 1},
}
"""If these give a rule at the same threshold, there must be advice."""


def follow(miner, data, **options):
    """The advice on an empty result, after checking that it gives something."""
    assert miner(data, **options).is_empty()
    advice = advise(miner, data, **options)
    assert advice is None or len(miner(data, **options | advice.changes))
    return advice


@pytest.mark.parametrize(
    "name", ["frequent_itemsets", "association_rules", "disjunctive_rules", "dissociation_rules"]
)
@given(some.databases(), st.sampled_from([1, 0.8, 0.5, 0.2]), st.data())
def test_advice_is_true(name, db, share, data):
    miner, count = getattr(pannier, name), share * db.size
    options = data.draw(some.spellings(db, count)) | data.draw(some.options(strict_options(name, db)))
    if name == "dissociation_rules":
        join = count * data.draw(st.sampled_from([0, 0.3, 0.9]))
        options |= data.draw(some.spellings(db, join, "max_join", "max_join_count"))
    if miner(db.transactions, **options).is_empty():
        advice = follow(miner, db.transactions, **options)
        threshold = {
            key: options[key] for key in options if re.fullmatch("min_(support|count)|max_join.*", key)
        }
        assert advice or (name in LOOSEST and miner(db.transactions, **threshold, **LOOSEST[name]).is_empty())


@pytest.mark.parametrize(
    ("name", "data", "options", "changes"),
    [
        ("frequent_itemsets", baskets("ab c d e"), {"min_support": 0.6}, {"min_support": 0.25}),
        ("frequent_itemsets", baskets("a*2 b"), {"min_support": 0.9}, {"min_support": 0.666}),
        ("frequent_itemsets", MORZY, {"min_count": 3, "min_size": 2}, {"min_count": 2}),
        ("frequent_itemsets", MORZY, {"top": 3, "min_size": 4}, {"min_size": 1}),
        ("frequent_itemsets", MORZY, {"min_count": 1, "containing": ["C", "E"]}, {"containing": None}),
        ("frequent_itemsets", MORZY, {"min_count": 1, "kind": "maximal", "max_size": 2}, {"max_size": None}),
        ("frequent_itemsets", FIGURE_2, {"min_count": 5, "min_probability": 0.9}, {"min_count": 2}),
        (
            "frequent_itemsets",
            FIGURE_2,
            {"min_count": 9, "min_probability": 0, "top": 1},
            {"min_count": 3, "min_probability": None},
        ),
        ("frequent_itemsets", [range(9), range(12)], {"min_count": 2, "min_size": 11}, {"min_size": 9}),
        ("frequent_itemsets", [range(9)], {"min_count": 2, "min_size": 11}, {"min_size": 6, "min_count": 1}),
        ("association_rules", MORZY, {"min_count": 4}, {"min_count": 2}),
        ("association_rules", baskets("ab a*2 b*2"), {"min_count": 1}, {"min_confidence": 0.33}),
        ("association_rules", MORZY, {"min_count": 2, "min_lift": 3, "consequent": ["D"]}, {"min_lift": 1.6}),
        (
            "disjunctive_rules",
            baskets("ab*4 ac*4 a*2 d*10"),
            {"min_count": 2, "min_gain": 0.5},
            {"min_gain": 0.4},
        ),
        ("disjunctive_rules", baskets("ab*5 ac*5 d"), {"min_count": 2, "minimal": True}, {"minimal": False}),
        ("drmud", MORZY, {"minsup1": 0.2, "minsup2": 2, "k": 3}, {"minsup2": 0.8}),
        ("dissociation_rules", MORZY, {"min_count": 3, "max_join_count": 0}, {"max_join_count": 2}),
        (
            "exclusive_pairs",
            baskets("a*30 b*30 c*40"),
            {"min_support": 0.5, "chance": "independent"},
            {"min_support": 0.2},
        ),
    ],
)
def test_advice_changes_no_more_than_it_must(name, data, options, changes):
    assert follow(getattr(pannier, name), data, **options).changes == changes


@pytest.mark.parametrize(
    ("name", "data"), [("frequent_itemsets", [[]]), ("association_rules", baskets("a b"))]
)
def test_no_advice_where_nothing_helps(name, data):
    assert follow(getattr(pannier, name), data, min_count=1) is None
