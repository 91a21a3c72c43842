import math
import pickle
from itertools import islice

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from naive import strategies as some
from naive.compare import check, check_large, check_limit, spelled
from naive.database import Database, subsets
from naive.samples import FIGURE_2, MORZY, baskets, medium

import pannier
from pannier import InputError, TooManyResults

MINER = "frequent_itemsets"
FORTY = [range(40)]


def choices(db):
    return {
        "min_probability": some.probabilities,
        "min_size": some.sizes,
        "max_size": some.sizes,
        "kind": st.sampled_from(["closed", "maximal"]),
        "containing": some.some_items(db, 2),
        "top": some.tops,
    }


def draw_options(data, db, only=None):
    options = data.draw(some.options(choices(db), only))
    if options.get("min_size", 1) > options.get("max_size", math.inf):
        options["min_size"], options["max_size"] = options["max_size"], options["min_size"]
    return options


@pytest.mark.parametrize("option", choices(Database(MORZY)))
@some.fewer_examples
@given(some.databases(), st.data())
def test_each_option_alone(option, db, data):
    check(MINER, db, **data.draw(some.minimums(db)), **draw_options(data, db, option))


@pytest.mark.parametrize("kind", some.KINDS)
@given(st.data())
def test_options_combined(kind, data):
    db = data.draw(some.databases([kind]))
    check(MINER, db, **data.draw(some.minimums(db)), **draw_options(data, db))


@given(some.databases(), some.tops, st.data())
def test_top_without_a_threshold(db, top, data):
    options = draw_options(data, db) | {"top": top}
    options.pop("min_probability", None)
    check(MINER, db, **options)


@given(some.databases(["uncertain", "certain"]), some.tops, st.data())
def test_the_top_k_query(db, top, data):
    options = draw_options(data, db) | {"top": top, "min_probability": 0}
    check(MINER, db, **data.draw(some.minimums(db)), **options)


@some.fewer_examples
@given(some.databases(["uncertain"], most_items=3, most_rows=3), st.integers(1, 3))
def test_probability_is_the_share_of_possible_worlds(db, count):
    shares = dict.fromkeys(subsets(db.items), 0)
    for world, probability in db.worlds():
        for itemset in shares:
            shares[itemset] += probability * (sum(basket >= set(itemset) for basket in world) >= count)
    assert shares == {itemset: db.at_least(db.chances(itemset), count) for itemset in shares}
    result = pannier.frequent_itemsets(db.transactions, min_count=count, min_probability=0, top=7)
    found = {tuple(itemset): p for itemset, p in result.select("itemset", "probability").rows()}
    assert found == pytest.approx({itemset: float(p) for itemset, p in shares.items() if p}, abs=1e-11)


@given(some.databases(), st.data())
def test_iteration_gives_the_same_rows(db, data):
    options = data.draw(some.minimums(db)) | draw_options(data, db)
    options = {name: options[name] for name in options.keys() - {"top", "kind", "containing"}}
    if "min_probability" in options and data.draw(st.booleans()):
        options["min_probability"] = 0
    frame = pannier.frequent_itemsets(db.transactions, top=1000, **options)
    assert [row._asdict() for row in pannier.iter_itemsets(db.transactions, **options)] == frame.to_dicts()


@pytest.mark.compiled
@pytest.mark.parametrize("kind", ["all", "closed", "maximal"])
@pytest.mark.parametrize("is_uncertain", [False, True])
@pytest.mark.parametrize(("shape", "count"), [("sparse", 5), ("dense", 25), ("mixed", 6)])
def test_medium_data(shape, count, is_uncertain, kind):
    check_large(MINER, medium(shape, is_uncertain), min_count=count, kind=kind)


@pytest.mark.compiled
@pytest.mark.parametrize("probability", [0.01, 0.9, 1])
@pytest.mark.parametrize(("shape", "count"), [("sparse", 12), ("dense", 80), ("mixed", 20)])
def test_medium_data_by_probability(shape, count, probability):
    check_large(MINER, medium(shape, True), min_count=count, min_probability=probability)


@pytest.mark.compiled
@pytest.mark.parametrize("is_uncertain", [False, True])
@pytest.mark.parametrize("kind", ["all", "closed"])
def test_medium_data_with_constraints(is_uncertain, kind):
    db = medium("mixed", is_uncertain)
    item = sorted(db.items, key=lambda item: db.count((item,)))[-4]
    check_large(MINER, db, min_count=35, min_size=2, max_size=4, containing=[item], kind=kind)


@pytest.mark.compiled
@pytest.mark.parametrize("options", [{}, {"min_probability": 0.2}, {"min_size": 3}])
@pytest.mark.parametrize("is_uncertain", [False, True])
def test_iteration_over_many_rows(is_uncertain, options):
    data = medium("mixed", is_uncertain).transactions
    frame = pannier.frequent_itemsets(data, min_count=8, **options)
    assert len(frame) > 500
    rows = list(pannier.iter_itemsets(data, min_count=8, **options))
    assert [row.itemset for row in rows] == frame["itemset"].to_list()
    assert np.allclose([row[1:] for row in rows], frame.drop("itemset").to_numpy(), rtol=1e-11, atol=1e-11)


def test_bernecker_by_expected_count():
    assert set(spelled(pannier.frequent_itemsets(FIGURE_2, min_count=2), "count")) == set("ADFG")


def test_bernecker_by_probability():
    result = pannier.frequent_itemsets(FIGURE_2, min_count=2, min_probability=0.5)
    expected = {"G": 1, "D": 0.96, "A": 0.9, "F": 0.9, "C": 0.73, "DG": 0.5028}
    assert spelled(result, "probability") == pytest.approx(expected)
    assert result["count"].to_list()[-2:] == pytest.approx([1.8, 1.52])


def test_morzy_has_ten_frequent_itemsets():
    found = spelled(pannier.frequent_itemsets(MORZY, min_count=2), "count")
    assert set(found) == {*"ABCDE", "AB", "AD", "BC", "BD", "DE"}


@pytest.mark.parametrize(
    ("data", "options", "expected"),
    [
        (baskets("ac*7 b*93"), {"min_support": 0.07}, {"a": 7, "b": 93, "c": 7, "ac": 7}),
        (baskets("a*5 b"), {"min_support": 5 / 6}, {"a": 5}),
        (baskets("a*2 b"), {"min_support": 1}, {}),
        (baskets("a*2 b"), {"min_count": 1.0}, {"a": 2, "b": 1}),
        (baskets("a*2 b"), {"min_count": 10**30}, {}),
        ([{"a": 0.5}] * 100, {"min_count": 10, "min_probability": 1}, {}),
        ([{"a": 0.1}] * 10, {"min_count": 1}, {"a": 1}),
        (baskets("ab ac a"), {"min_count": 1}, {"a": 3, "b": 1, "c": 1, "ab": 1, "ac": 1}),
        (baskets("abb"), {"min_count": 1}, {"a": 1, "b": 1, "ab": 1}),
        ([["a"], [], []], {"min_support": 0.5}, {}),
        ([{"a": 1, "b": 0}], {"top": 5}, {"a": 1}),
        (baskets("ab c d e"), {"min_support": 0.6}, {}),
        ([[], []], {"min_count": 1}, {}),
    ],
)
def test_cases(data, options, expected):
    assert spelled(pannier.frequent_itemsets(data, **options), "count") == pytest.approx(expected)


@some.fewer_examples
@given(some.databases(), st.data())
def test_a_rows_own_figures_keep_it(db, data):
    row = data.draw(st.sampled_from(pannier.frequent_itemsets(db.transactions, top=30).to_dicts()))
    for options in ({"min_support": row["support"]}, {"min_count": row["count"]}):
        assert row["itemset"] in pannier.frequent_itemsets(db.transactions, **options)["itemset"].to_list()


def test_one_basket_of_eleven_items():
    assert len(pannier.frequent_itemsets([range(11)], min_count=1)) == 2047


@pytest.mark.compiled
@pytest.mark.parametrize("data", [FORTY, [dict.fromkeys(range(40), 1), {0: 0.5}]])
def test_one_basket_of_forty_items_is_too_much(data):
    with pytest.raises(TooManyResults, match="max_size"):
        pannier.frequent_itemsets(data, min_count=1)


def test_one_basket_of_forty_items_answers_narrower_questions():
    assert len(pannier.frequent_itemsets(FORTY, min_count=1, max_size=2)) == 820
    for kind in ("closed", "maximal"):
        assert pannier.frequent_itemsets(FORTY, min_count=1, kind=kind).rows() == [([*range(40)], 1, 1.0)]
    assert len(pannier.frequent_itemsets(FORTY, min_count=1, min_size=39)) == 41
    assert len(pannier.frequent_itemsets(FORTY, min_count=1, containing=range(37))) == 8
    best = pannier.frequent_itemsets(FORTY, top=10)
    assert best["itemset"].list.len().to_list() == [1] * 10
    assert [tuple(row) for row in islice(pannier.iter_itemsets(FORTY, min_count=1), 10)] == best.rows()


@pytest.mark.compiled
def test_every_basket_with_an_item_of_its_own():
    data = [[-1, own] for own in range(100_000)]
    assert len(pannier.frequent_itemsets(data, min_count=1)) == 200_001


def test_nothing_of_one_data_set_shows_in_the_next():
    pannier.frequent_itemsets(FIGURE_2, min_count=1)
    pannier.frequent_itemsets(MORZY, min_count=1)
    assert pannier.frequent_itemsets([["x"]], min_count=1).rows() == [(["x"], 1, 1.0)]


@pytest.mark.parametrize("data", [MORZY, FIGURE_2])
@pytest.mark.parametrize("options", [{}, {"kind": "closed"}, {"kind": "maximal"}, {"min_size": 2}])
def test_max_results(data, options):
    check_limit(MINER, data, min_count=0.5, **options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "min_support"),
        ({"min_support": 0}, "min_support"),
        ({"min_support": 2}, "min_count"),
        ({"min_support": -1}, "min_support"),
        ({"min_support": math.nan}, "min_support"),
        ({"min_support": "2%"}, "min_support"),
        ({"min_support": 0.5, "min_count": 2}, "not both"),
        ({"min_probability": 0.5, "top": 3}, "min_probability"),
        ({"min_count": 1, "min_probability": 0}, "min_probability"),
        ({"min_count": 1, "min_probability": 1e-10}, "min_probability"),
        ({"min_count": 1, "min_probability": 1 - 1e-10}, "min_probability"),
        ({"min_count": 1, "min_probability": 1.5}, "min_probability"),
        ({"min_count": 1, "min_size": 0}, "min_size"),
        ({"min_count": 1, "max_size": 1.5}, "max_size"),
        ({"min_count": 1, "min_size": 3, "max_size": 2}, "max_size"),
        ({"min_count": 1, "kind": "open"}, "closed"),
        ({"min_count": 1, "containing": ["mlik"]}, "containing.*'milk'"),
        ({"min_count": 1, "top": 0}, "top"),
        ({"min_count": 1, "threads": 0}, "threads"),
        ({"min_count": 1, "max_results": -1}, "max_results"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises(InputError, match=message):
        pannier.frequent_itemsets([["milk", "tea"]], **options)


def test_iteration_refuses_bad_arguments_before_the_first_row():
    with pytest.raises(InputError, match="min_count"):
        pannier.iter_itemsets(MORZY, min_support=2)


@pytest.mark.parametrize("data", [["milk", "tea"], pl.DataFrame({"order": [1], "item": ["tea"]}), [[1, "a"]]])
def test_bad_data(data):
    with pytest.raises(InputError):
        pannier.frequent_itemsets(data, min_count=1)


@pytest.mark.parametrize("options", [{"min_count": 0.5}, {"min_count": 1, "min_probability": 0.5}])
@pytest.mark.parametrize("others", [0, 300])
def test_one_long_uncertain_basket_is_maximal_at_once(options, others):
    data = [dict.fromkeys(range(40), 0.999), *([item] for item in range(100, 100 + others))]
    assert pannier.frequent_itemsets(data, kind="maximal", min_size=2, **options)["itemset"].to_list() == [
        list(range(40))
    ]


def test_a_float32_threshold_means_what_it_shows():
    assert len(pannier.frequent_itemsets(baskets("a*10 b*90"), min_support=np.float32(0.1))) == 2


def test_a_threshold_beyond_any_float_is_bad_input():
    with pytest.raises(pannier.InputError, match="min_count"):
        pannier.frequent_itemsets([["a"]], min_count=10**400)


def test_rows_of_the_iterator_can_be_pickled():
    row = next(pannier.iter_itemsets(FIGURE_2))
    assert pickle.loads(pickle.dumps(row))._asdict() == row._asdict()


@pytest.mark.compiled
@pytest.mark.parametrize("kind", ["closed", "maximal"])
def test_equal_items_of_very_long_baskets_are_searched_once(kind):
    baskets = [range(100_000), range(0, 100_000, 2)] * 2
    found = pannier.frequent_itemsets(baskets, min_count=2, kind=kind)
    assert (
        found.select(pl.col("itemset").list.len(), "count").rows()
        == [(50_000, 4), (100_000, 2)][kind == "maximal" :]
    )


@pytest.mark.compiled
def test_items_that_are_everywhere_give_no_choice_and_no_dissociation():
    baskets = [range(30_000)] * 3
    assert pannier.disjunctive_rules(baskets, min_count=1).is_empty()
    assert pannier.dissociation_rules(baskets, min_count=1, max_join=0).is_empty()
    assert pannier.exclusive_pairs(baskets, min_count=1).is_empty()


def by_products(chances, floor, kind):
    """Every itemset of a matrix that reaches a count, from the product of its columns."""
    counts, level = {}, {(): np.ones(len(chances))}
    while level:
        grown = (
            ((*items, item), column * chances[:, item])
            for items, column in level.items()
            for item in range(max(items, default=-1) + 1, chances.shape[1])
        )
        level = {items: column for items, column in grown if column.sum() >= floor}
        counts |= {items: column.sum() for items, column in level.items()}
    spoiled = {
        (*items[:at], *items[at + 1 :])
        for items in counts
        for at in range(len(items))
        if kind == "maximal"
        or (kind == "closed" and counts.get(items[:at] + items[at + 1 :]) == counts[items])
    }
    return {items: count for items, count in counts.items() if items not in spoiled}


def nearly_full(random):
    """Most rows hold every item, so a search can set them aside."""
    present = (random.random((2000, 9)) < 0.8) | (random.random((2000, 1)) < 0.7)
    return np.column_stack([present, present[:, 0] | present[:, 1]]) * 1.0, 1650


def long_scores(random):
    """Long enough to be screened in blocks, with three columns that go together."""
    chances = random.random((16_500, 8)) ** 3
    chances[:, :3] = np.maximum(chances[:, :3], random.random((16_500, 1)) < 0.02)
    return chances, 400


def scattered(random):
    """Sparse, with empty rows, and a few rows that are longer than a run, of which one is the last."""
    present = random.random((600, 300)) < 0.01
    present[-1] = present[7] = random.random(300) < 0.1
    return present * 1.0, 3


@pytest.mark.parametrize("kind", ["all", "closed", "maximal"])
@pytest.mark.parametrize("shape", [nearly_full, long_scores, scattered])
def test_shapes_that_the_search_shortens(shape, kind):
    chances, floor = shape(np.random.default_rng(0))
    found = pannier.frequent_itemsets(pannier.Transactions.from_matrix(chances), min_count=floor, kind=kind)
    expected = by_products(chances, floor, kind)
    assert max(map(len, expected)) > 2
    assert {tuple(row[0]): row[1] for row in found.rows()} == pytest.approx(expected)


@pytest.mark.compiled
@pytest.mark.parametrize("items", [4096, 4097, 4099, 4100])
def test_a_branch_that_just_fills_a_block_and_ends_in_an_empty_row(items):
    common = range(1, 513)
    rows = [[0, *common], [0, *common], [0], *([item] for item in 2 * [*common])]
    rows += [[item] for item in 5 * [*range(513, items)]]
    found = pannier.frequent_itemsets(rows, min_count=2, min_size=2, max_size=2)
    assert found["count"].to_list() == [2] * math.comb(513, 2)
