"""evaluate, supporting and recommend."""

from functools import partial

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from naive.samples import medium
from naive.strategies import databases
from polars.testing import assert_frame_equal

import pannier
from pannier import InputError, Transactions

GENERAL = {"max_antecedent_size": 2, "max_alternative_size": 2, "min_alternatives": 1}
MINERS = {
    "itemsets": pannier.frequent_itemsets,
    "association": partial(pannier.association_rules, min_confidence=0.2),
    "disjunctive": partial(pannier.disjunctive_rules, min_confidence=0.2, min_gain=0.05, **GENERAL),
    "drmud": lambda data, min_count: pannier.drmud(data, minsup1=0.02, minsup2=0.1, k=3),
    "dissociation": partial(pannier.dissociation_rules, max_join_count=0.2, max_lift=None),
    "border": pannier.negative_border,
}
LETTERS = st.lists(
    st.dictionaries(st.sampled_from("abcdef"), st.sampled_from([1, 1, 0.5, 0.2])), min_size=1, max_size=8
)
CERTAIN_LETTERS = st.lists(st.dictionaries(st.sampled_from("abcdef"), st.just(1)), min_size=1, max_size=8)
BASKETS = LETTERS | CERTAIN_LETTERS


def chance(basket, itemset):
    product = 1
    for item in itemset:
        product *= basket.get(item, 0)
    return product


def chance_of_any(basket, itemsets):
    none = 1
    for itemset in itemsets:
        none *= 1 - chance(basket, itemset)
    return 1 - none


def chance_of_row(basket, row):
    if "alternatives" in row:
        return chance(basket, row["antecedent"]) * chance_of_any(basket, row["alternatives"])
    return chance(basket, row.get("itemset") or row["antecedent"] + row["consequent"])


def ratio(above, below):
    return above / below if below else None


def assert_same_figures(evaluated, mined):
    mined = mined.drop("p_adjusted", strict=False)
    assert_frame_equal(evaluated.select(mined.columns), mined, rel_tol=1e-9, abs_tol=1e-9)


@pytest.mark.parametrize("miner", MINERS)
@given(databases(most_items=5))
def test_evaluate_gives_the_mined_figures(miner, db):
    mined = MINERS[miner](db.transactions, min_count=0.5).head(40)
    assert_same_figures(pannier.evaluate(mined, db.transactions), mined)


@pytest.mark.compiled
@pytest.mark.parametrize("miner", ["itemsets", "association", "disjunctive", "dissociation"])
@pytest.mark.parametrize("is_uncertain", [False, True])
def test_evaluate_gives_the_mined_figures_on_occurrence_lists(miner, is_uncertain):
    data = medium("sparse", is_uncertain).transactions
    mined = MINERS[miner](data, min_count=12)
    assert len(mined) > 20
    assert_same_figures(pannier.evaluate(mined, data), mined)


@pytest.mark.parametrize("miner", ["itemsets", "association", "disjunctive", "dissociation"])
@given(BASKETS, BASKETS)
def test_evaluate_on_other_data(miner, before, after):
    mined = MINERS[miner](before, min_count=0.5).head(20)
    for row in pannier.evaluate(mined, after).iter_rows(named=True):
        count = sum(chance_of_row(basket, row) for basket in after)
        assert row["join_count" if miner == "dissociation" else "count"] == pytest.approx(count)
        if miner in ("association", "disjunctive"):
            options = row.get("alternatives") or [row["consequent"]]
            left = sum(chance(basket, row["antecedent"]) for basket in after)
            right = sum(chance_of_any(basket, options) for basket in after)
            assert row["confidence"] == pytest.approx(ratio(count, left))
            assert row["lift"] == pytest.approx(ratio(count * len(after), left * right))


def test_evaluate_leaves_out_what_depends_on_the_search_and_keeps_added_measures():
    data = pannier.datasets.bernecker_figure_2()
    rules = pannier.association_rules(data, min_count=1, min_probability=0.5)
    evaluated = pannier.evaluate(pannier.add_measures(rules, "leverage"), data)
    assert evaluated.columns == [*rules.drop("probability").columns, "leverage"]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (pannier.to_text, "not its text"),
        (lambda rules: rules.with_columns(antecedent=pl.col("antecedent").list.head(0)), "empty list"),
        (lambda rules: rules.with_columns(antecedent=pl.lit([None], pl.List(pl.String))), "missing item"),
        (lambda rules: rules.to_pandas(), "Polars frame|one row"),
        (lambda rules: rules.drop("antecedent"), "not a result"),
    ],
)
@pytest.mark.parametrize("use", [pannier.evaluate, pannier.recommend, pannier.supporting])
def test_spoilt_results_are_refused(use, spoil, message):
    rules = pannier.association_rules([["a", "b"]], min_count=1).head(1)
    with pytest.raises(InputError, match=message):
        use(spoil(rules), [["a"]])


@pytest.mark.parametrize("miner", ["itemsets", "association", "disjunctive", "dissociation"])
@given(BASKETS, BASKETS)
def test_supporting(miner, before, after):
    for row in MINERS[miner](before, min_count=0.5).head(3).iter_rows(named=True):
        found = pannier.supporting(row, after)
        wanted = {at: held for at, basket in enumerate(after) if (held := chance_of_row(basket, row))}
        assert dict(found.select("transaction", "chance").rows()) == pytest.approx(wanted)
        assert found["items"].to_list() == [sorted(after[at]) for at in found["transaction"]]
        assert found["chance"].is_sorted(descending=True)


def test_supporting_takes_any_form_of_row_and_gives_the_ids():
    frame = pl.DataFrame({"id": ["x", "y", "y"], "item": ["a", "a", "b"]})
    data = Transactions.from_long(frame, transaction="id", item="item")
    itemsets = pannier.frequent_itemsets(data, min_count=1)
    for row in (itemsets[-1], list(pannier.iter_itemsets(data))[-1], {"item_a": "a", "item_b": "b"}):
        assert pannier.supporting(row, data).rows() == [("y", 1.0, ["a", "b"])]
    with pytest.raises(InputError, match="one row"):
        pannier.supporting(itemsets, data)
    with pytest.raises(InputError, match="all text or all integers"):
        pannier.supporting({"itemset": [1, "a"]}, data)


@pytest.mark.parametrize("miner", ["association", "disjunctive"])
@given(BASKETS, BASKETS, st.integers(1, 4))
def test_recommend(miner, before, after, top):
    rules = MINERS[miner](before, min_count=0.5).head(30)
    ranked = rules.sort("confidence", "lift", descending=True, maintain_order=True).to_dicts()
    wanted = []
    for number, basket in enumerate(after):
        offers = sorted(
            (-chance(basket, rule["antecedent"]) * rule["confidence"], merit, item)
            for merit, rule in enumerate(ranked)
            for options in [rule.get("alternatives") or [rule["consequent"]]]
            if chance(basket, rule["antecedent"]) and not chance_of_any(basket, options)
            for option in options
            for item in option
            if item not in basket
        )
        best = {}
        for _, merit, item in offers:
            best.setdefault(item, ranked[merit]["antecedent"])
        wanted += [(number, *offer, rank) for rank, offer in enumerate(list(best.items())[:top], 1)]
    assert (
        pannier.recommend(rules, after, top).select("basket", "item", "antecedent", "rank").rows() == wanted
    )


def test_recommend_refuses_rules_about_absence():
    apart = pannier.dissociation_rules([["a"], ["b"]], min_count=1, max_join_count=0)
    with pytest.raises(InputError, match="association or disjunctive"):
        pannier.recommend(apart, [["a"]])


def test_numbers_match_whether_they_came_as_integers_or_as_text():
    as_integers, as_text = [[1, 2], [1]], [["1", "2"], ["1"]]
    for before, after in ((as_integers, as_text), (as_text, as_integers)):
        rules = pannier.association_rules(before, min_count=1)
        assert_frame_equal(pannier.evaluate(rules, after), rules)
        assert pannier.recommend(rules, after).select("basket", "item").rows() == [(1, after[0][1])]
    with pytest.raises(InputError, match="text, but those of the data are integers"):
        pannier.evaluate(pannier.frequent_itemsets([["001"]], min_count=1), as_integers)


def test_recommend_takes_baskets_by_id():
    rules = pannier.association_rules([["tea", "milk"]] * 2, min_count=1)
    assert pannier.recommend(rules, {"ann": ["tea"], "bo": []}).select("basket", "item").rows() == [
        ("ann", "milk")
    ]


@given(
    st.lists(st.lists(st.sampled_from("abcde"), unique=True, min_size=2), min_size=1, max_size=8),
    st.integers(1, 3),
)
def test_recommendations_are_scored_as_by_hand(baskets, top):
    rules, data = (
        pannier.association_rules(baskets, min_count=1, min_confidence=0.4),
        pannier.Transactions.from_baskets(baskets),
    )
    ranked = [[item for item in data.catalog.names if item in basket] for basket in baskets]
    hidden = [
        basket.pop(at)
        for basket, at in zip(ranked, np.random.default_rng(7).integers([*map(len, ranked)]), strict=True)
    ]
    popular = sorted(
        (item for item in data.catalog.names if any(item in each for each in ranked)),
        key=lambda item: -sum(item in each for each in ranked),
    )
    lists = {
        "rules": [pannier.recommend(rules, [basket], top)["item"].to_list() for basket in ranked],
        "popular": [[item for item in popular if item not in basket][:top] for basket in ranked],
    }
    for method, *scores in pannier.evaluate_recommendations(rules, baskets, top=top, seed=7).rows():
        ranks = [
            1 / (own.index(item) + 1) if item in own else 0
            for own, item in zip(lists[method], hidden, strict=True)
        ]
        assert scores == pytest.approx(
            [np.mean(np.ceil(ranks)), np.mean(ranks), np.mean([*map(bool, lists[method])])]
        )
