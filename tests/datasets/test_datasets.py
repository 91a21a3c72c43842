import numpy as np
import polars as pl
import pytest
from naive.samples import EXAMPLE_4_1, FIGURE_2, MORZY, baskets

import pannier
from pannier import InputError, Transactions, datasets
from pannier.datasets import EitherOr, Exclusive, Together, generate_baskets, with_probabilities


def holders(data, item):
    return set(data.to_long().filter(pl.col("item") == item)["transaction"])


def either_or_rules(patterns):
    return sorted(
        ([each.antecedent], [[item] for item in sorted(each.alternatives)])
        for each in patterns
        if isinstance(each, EitherOr)
    )


def exclusive_pairs(patterns):
    return sorted(tuple(sorted(each.items)) for each in patterns if isinstance(each, Exclusive))


@pytest.mark.parametrize(
    ("example", "expected"),
    [
        (datasets.bernecker_figure_1, [{"Game": 1, "Music": 0.2}, {"Video": 0.4, "Music": 0.7}]),
        (datasets.bernecker_figure_2, FIGURE_2),
        (datasets.drmud_example, EXAMPLE_4_1),
        (datasets.morzy_example, MORZY),
        (datasets.either_or_example, baskets("ab*4 ac*4 a*2 d*10")),
    ],
)
def test_examples(example, expected):
    assert example().to_long().equals(Transactions.from_baskets(expected).to_long())


def test_the_seed_decides_the_data():
    first, again, other = (generate_baskets(30_000, seed=seed).to_long() for seed in (5, 5, 6))
    assert first.equals(again)
    assert not first.equals(other)


def test_no_stretch_of_baskets_repeats():
    data = generate_baskets(40_000).to_long().group_by("transaction").agg(pl.col("item").str.join())
    assert data["item"].n_unique() > 0.9 * 40_000


@pytest.mark.parametrize("patterns", [0, 2000])
@pytest.mark.parametrize("mean_size", [5, 10, 25])
def test_size_and_shape(mean_size, patterns):
    summary = generate_baskets(4000, items=5000, mean_size=mean_size, patterns=patterns).summary()
    assert (summary.transactions, summary.empty_transactions, summary.uncertain_entries) == (4000, 0, 0)
    assert summary.entries / 4000 == pytest.approx(mean_size, rel=0.15)
    assert 1000 < summary.items <= 5000


@pytest.mark.compiled
def test_the_pool_makes_items_go_together():
    def triples(patterns):
        data = generate_baskets(5000, patterns=patterns)
        return pannier.association_rules(data, min_count=10, min_confidence=0.8, min_lift=10, max_size=3)

    assert len(triples(200)) > 100
    assert triples(0).is_empty()


def test_planted_patterns_have_the_figures_asked_for():
    planted = [Together(("x", "y"), 0.1), EitherOr("a", ("b", "c"), 0.2, 0.7), Exclusive(("p", "q"), 0.3)]
    data = generate_baskets(20_000, items=["milk", "tea", "p"], planted=planted)
    assert data.items == ["a", "b", "c", "milk", "p", "q", "tea", "x", "y"]
    a, b, c, p, q, x, y = (holders(data, item) for item in "abcpqxy")
    assert [len(each) / 20_000 for each in (x & y, a, p, q)] == pytest.approx([0.1, 0.2, 0.3, 0.3], abs=0.01)
    assert len(a & (b | c)) / len(a) == pytest.approx(0.7, abs=0.02)
    assert not p & q
    assert x - y
    assert b - a


@pytest.mark.compiled
@pytest.mark.parametrize("seed", range(3))
def test_the_default_ranking_puts_planted_patterns_first(seed):
    planted = datasets.planted_patterns(together=3, either_or=4, exclusive=5)
    data = generate_baskets(10_000, items=300, patterns=0, planted=planted, seed=seed)
    for each in (data, with_probabilities(data, lowest=0.7, seed=seed)):
        rules = pannier.disjunctive_rules(each, min_support=0.01)
        assert sorted(rules.head(4).select("antecedent", "alternatives").rows()) == either_or_rules(planted)
    for chance in ("sizes", "independent"):
        pairs = pannier.exclusive_pairs(data, min_support=0.01, chance=chance)
        assert sorted(pairs.head(5).select("item_a", "item_b").rows()) == exclusive_pairs(planted)


@pytest.mark.compiled
def test_only_rules_of_the_pool_outrank_planted_ones():
    """The pool's itemsets are real patterns too, and a rarer one has a higher lift."""
    planted = datasets.planted_patterns(together=3, either_or=4, exclusive=5)
    data = generate_baskets(10_000, planted=planted)
    rules = pannier.disjunctive_rules(data, min_support=0.01)
    others = rules.filter(~pl.col("antecedent").list.first().str.starts_with("item"))
    assert sorted(others.head(4).select("antecedent", "alternatives").rows()) == either_or_rules(planted)
    pairs = pannier.exclusive_pairs(data, min_support=0.01)
    assert sorted(pairs.select("item_a", "item_b").rows()) == exclusive_pairs(planted)


@pytest.mark.compiled
def test_the_shop_shows_all_three_kinds_of_pattern():
    shop, planted = datasets.generate_shop(), datasets.SHOP_PATTERNS
    itemsets = pannier.frequent_itemsets(shop, min_support=0.025)["itemset"].to_list()
    assert all(sorted(each.items) in itemsets for each in planted if isinstance(each, Together))
    rules = pannier.disjunctive_rules(shop, min_support=0.02).select("antecedent", "alternatives").rows()
    assert all(rule in rules for rule in either_or_rules(planted))
    apart = pannier.dissociation_rules(shop, min_support=0.05, max_join=0.002, top=6)
    pairs = {tuple(sorted(left + right)) for left, right in apart.select("antecedent", "consequent").rows()}
    assert sorted(pairs) == exclusive_pairs(planted)


@pytest.mark.parametrize(("share", "lowest"), [(0, 0.5), (0.3, 0.001), (1, 0.6)])
def test_probabilities(share, lowest):
    certain = generate_baskets(2000)
    long = with_probabilities(certain, uncertain_share=share, lowest=lowest).to_long()
    assert long.drop("probability").equals(certain.to_long().drop("probability"))
    drawn = long["probability"].filter(long["probability"] < 1).to_numpy()
    assert len(drawn) / len(long) == pytest.approx(share, abs=0.02)
    if share:
        assert np.quantile(drawn, [0, 0.5, 1]) == pytest.approx([lowest, (lowest + 1) / 2, 0.999], abs=0.02)
        assert drawn.min() >= lowest


def test_probabilities_follow_the_seed():
    first, again, other = (with_probabilities(MORZY, seed=seed).to_long() for seed in (1, 1, 2))
    assert first.equals(again)
    assert not first.equals(other)


def test_probabilities_keep_ids_and_the_columns_of_records():
    frame = pl.DataFrame({"id": ["u", "v", "w"], "cap": ["red", "red", "tan"], "ring": ["no", "yes", "yes"]})
    data = with_probabilities(Transactions.from_records(frame, transaction="id"), uncertain_share=1)
    assert data.ids == ["u", "v", "w"]
    rules = pannier.dissociation_rules(data, min_count=1e-4, max_join_count=0, max_side_size=1)
    assert sorted(rules["antecedent"].to_list()) == [["cap=tan"], ["ring=no"]]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: generate_baskets(0), "transactions"),
        (lambda: generate_baskets(10**12), "entries"),
        (lambda: generate_baskets(items="milk"), "items"),
        (lambda: generate_baskets(items=[1, 2]), "items"),
        (lambda: generate_baskets(items=[]), "at least one"),
        (lambda: generate_baskets(mean_size=0), "mean_size"),
        (lambda: generate_baskets(seed=-1), "seed"),
        (lambda: generate_baskets(planted=[("a", "b")]), "planted"),
        (lambda: generate_baskets(planted=[Together(("a", "b")), Exclusive(("b", "c"))]), "'b' is in two"),
        (lambda: Together("milk"), "two or more"),
        (lambda: Together(("a", "b"), 5), "support"),
        (lambda: EitherOr("a", ("a", "b")), "different"),
        (lambda: Exclusive(("a", "b"), 0.6), "support"),
        (lambda: datasets.planted_patterns(exclusive=-1), "exclusive"),
        (lambda: with_probabilities(FIGURE_2), "already"),
        (lambda: with_probabilities(MORZY, lowest=0), "lowest"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(InputError, match=message):
        call()
