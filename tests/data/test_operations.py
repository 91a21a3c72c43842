"""Each operation equals doing it to a long frame in Polars, and building the data again."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from naive import strategies as some
from polars.testing import assert_frame_equal

import pannier
from pannier import InputError, PannierWarning, Transactions

NAMES = st.sampled_from(["x", "y", "z", "a"])


@st.composite
def attributed(draw):
    data = draw(some.databases()).transactions
    days = draw(st.lists(st.none() | st.integers(1, 3), min_size=len(data), max_size=len(data)))
    return data.with_attributes(pl.DataFrame({"day": days}, {"day": pl.Int64}))


def assert_built_from(data, long, repeats="max"):
    expected = Transactions.from_long(
        long, transaction="transaction", item="item", probability="probability", keep="day", repeats=repeats
    )
    assert (data.ids, data.items, data.is_uncertain) == (expected.ids, expected.items, expected.is_uncertain)
    assert data.attributes.rows() == expected.attributes.rows()
    assert data.catalog.places.tolist() == expected.catalog.places.tolist()
    assert data.catalog.occurrences.tolist() == expected.catalog.occurrences.tolist()
    np.testing.assert_allclose(data.catalog.counts, expected.catalog.counts, rtol=1e-12)
    for own, theirs in zip(data.rows, expected.rows, strict=True):
        assert own.dtype == theirs.dtype
        np.testing.assert_allclose(own, theirs, rtol=1e-12)


@given(attributed(), st.integers(0, 3))
def test_filter(data, day):
    expected = data.to_long().filter(pl.col("day") > day)
    for condition in (f"DAY > {day}", pl.col("day") > day, data.attributes["day"] > day):
        assert_built_from(data.filter(condition), expected)


@given(attributed(), st.data())
def test_without(data, draws):
    items = draws.draw(st.lists(st.sampled_from(data.items))) if data.items else []
    assert_built_from(
        data.without(items), data.to_long().with_columns(pl.col("item").replace(dict.fromkeys(items)))
    )


@given(attributed().filter(lambda data: data.items), st.data())
def test_roll_up(data, draws):
    mapping = draws.draw(st.dictionaries(st.sampled_from(data.items), NAMES, min_size=1))
    texts = {str(item): name for item, name in mapping.items()}
    expected = data.to_long().with_columns(pl.col("item").cast(pl.String).replace(texts))
    assert_built_from(data.roll_up(mapping), expected, "any")
    assert_built_from(
        data.roll_up(pl.DataFrame([[*texts], [*texts.values()]], orient="col")), expected, "any"
    )


@given(attributed().filter(lambda data: data.items), st.data())
def test_rename_never_merges(data, draws):
    mapping = draws.draw(st.dictionaries(st.sampled_from(data.items), NAMES, min_size=1))
    names = {str(item): mapping.get(item, str(item)) for item in data.items}
    shared = [code for code, name in names.items() if [*names.values()].count(name) > 1 and name != code]
    names |= {code: f"{names[code]} ({code})" for code in shared}
    expected = data.to_long().with_columns(pl.col("item").cast(pl.String).replace(names))
    assert_built_from(data.rename(mapping), expected)


def test_long_rows_in_several_blocks(monkeypatch):
    monkeypatch.setattr("pannier.data.regrouping._BLOCK", 50)
    random = np.random.default_rng(0)
    data = Transactions.from_matrix(random.random((30, 400)) * (random.random((30, 400)) < 0.6))
    data, mapping = (
        data.with_attributes({"day": range(30)}),
        dict(enumerate(random.integers(0, 300, 400).tolist())),
    )
    assert_built_from(
        data.roll_up(mapping), data.to_long().with_columns(pl.col("item").replace(mapping)), "any"
    )


SHOP = Transactions.from_baskets([["tea"], ["tea", "jam"], []]).with_attributes(
    {"chance": [1, 2, 3], "day": "aab"}
)


def test_attributes_follow_the_rows():
    assert pannier.supporting({"itemset": ["jam"]}, SHOP.filter("chance > 1")).rows(named=True) == [
        {"transaction": 1, "chance": 1.0, "items": ["jam", "tea"], "chance_attribute": 2, "day": "a"}
    ]
    assert_frame_equal(
        pannier.sample_world(pannier.datasets.with_probabilities(SHOP)).attributes, SHOP.attributes
    )
    assert (
        "filtered out 1 transaction; left out 1 item"
        in SHOP.filter("day = 'a'").without("jam").summary().line()
    )
    assert len(SHOP) == 3


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda: SHOP.filter("night = 1"), "The columns are 'chance', 'day'"),
        (lambda: SHOP.filter(pl.col("night") == 1), "The columns are 'chance', 'day'"),
        (lambda: SHOP.filter("chance + 1"), "true or false"),
        (lambda: SHOP.filter([True]), "each of the 3"),
        (lambda: SHOP.filter([0, 1, 2]), "True or False"),
        (lambda: Transactions.from_baskets([[1]]).filter("a = 1"), "no attributes"),
        (lambda: SHOP.with_attributes({"a": [1]}), "1 row for 3 transactions"),
        (lambda: SHOP.with_attributes({"id": [0, 1], "a": [1, 2]}, on="id"), "no row for 1 transaction"),
        (lambda: SHOP.with_attributes({"id": [0, 1, 2, 1]}, on="id"), "id 1 has several rows"),
        (lambda: SHOP.rename(["tea"]), "a dict or a frame"),
    ],
)
def test_bad_arguments(change, message):
    with pytest.raises(InputError, match=message):
        change()


def test_a_mapping_that_matches_nothing_is_a_doubt():
    with pytest.warns(PannierWarning, match="None of 'TEA'") as doubts:
        assert SHOP.rename({"TEA": "chai"}).items == SHOP.items
    assert doubts[0].filename == __file__


PEOPLE = pl.DataFrame({"age": range(18, 58), "kids": [0, 1] * 20, "zip": [f"{n:05}" for n in range(40)]})


def test_numbers_become_intervals():
    def values(column, **options):
        return [
            item for item in Transactions.from_records(PEOPLE, **options).items if item.startswith(column)
        ]

    assert values("age") == ["age=18..27", "age=28..37", "age=38..47", "age=48..57"]
    assert values("age", bins=2) == ["age=18..37", "age=38..57"]
    assert (len(values("age", bins=False)), len(values("zip")), len(values("kids"))) == (40, 40, 2)
    assert "cut 'age' into intervals" in Transactions.from_records(PEOPLE).summary().notes


def test_a_common_number_is_an_interval_of_its_own():
    data = Transactions.from_records({"gain": ["0"] * 90 + [str(n + 0.5) for n in range(30)] + ["?"]})
    assert data.items == ["gain=0", "gain=0.5..29.5", "gain=?"]


def test_a_column_stands_for_its_values():
    people = Transactions.from_records(PEOPLE.with_columns(retired=pl.col("age") > 47)).without("zip")
    rules = pannier.association_rules(
        people, min_count=10, min_confidence=1, antecedent="age", consequent="retired"
    )
    assert pannier.to_text(rules).select("antecedent", "consequent").row(0) == ("age=48..57", "retired=true")
    assert len(rules) == 4


def test_a_record_gets_no_second_value():
    known = Transactions.from_records({"odor": ["foul", "foul", "foul", "none"], "a=b": ["p", "p", "e", "e"]})
    rules = pannier.association_rules(known, min_count=1, min_confidence=0, consequent="a=b")
    assert pannier.recommend(rules, known).is_empty()
    new = Transactions.from_records({"odor": ["foul", "foul"], "a=b": ["e", None]})
    assert pannier.recommend(rules, new, top=1).select("basket", "item").rows() == [(1, "a=b=p")]


def test_no_mushroom_gets_the_other_class(real_data):
    data = pannier.read(real_data / "baskets" / "mushrooms.csv", layout="records")
    rules = pannier.association_rules(data, min_support=0.01, max_size=2, consequent="type")
    assert pannier.recommend(rules, data).is_empty()
    assert pannier.recommend(rules, data.without("type"), top=1).height == 8124
