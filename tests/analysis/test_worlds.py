import math

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pannier
from pannier import InputError, Transactions, possible_worlds, sample_world

BASKETS = st.lists(
    st.dictionaries(st.sampled_from("abc"), st.sampled_from([0, 0.2, 0.5, 1, 1])), min_size=1, max_size=3
).filter(lambda baskets: any(any(basket.values()) for basket in baskets))


def entries(data):
    return frozenset(data.to_long().drop_nulls().select("transaction", "item").rows())


def test_bernecker_figure_1():
    worlds = list(possible_worlds([{"Game": 1, "Music": 0.2}, {"Video": 0.4, "Music": 0.7}]))
    expected = [0.144, 0.036, 0.096, 0.024, 0.336, 0.084, 0.224, 0.056]
    assert sorted(probability for _, probability in worlds) == pytest.approx(sorted(expected))
    assert entries(max(worlds, key=lambda each: each[1])[0]) == {(0, "Game"), (1, "Music")}


@given(BASKETS)
def test_each_world_comes_once_with_its_probability(baskets):
    chances = {(row, item): chance for row, basket in enumerate(baskets) for item, chance in basket.items()}
    seen = set()
    for world, probability in possible_worlds(baskets):
        held = entries(world)
        seen.add(held)
        assert (len(world), world.is_uncertain) == (len(baskets), False)
        assert world.items == sorted({item for _, item in held})
        expected = math.prod(chance if entry in held else 1 - chance for entry, chance in chances.items())
        assert probability == pytest.approx(expected)
        assert probability > 0
    assert len(seen) == 2 ** sum(0 < chance < 1 for chance in chances.values())


def test_mining_the_worlds_gives_the_distribution():
    baskets = [{"a": 0.3, "b": 0.9}, {"a": 0.6, "b": 0.5}]
    pmf = np.zeros(3)
    for world, probability in possible_worlds(baskets):
        pmf[pannier.frequent_itemsets(world, min_count=1, min_size=2)["count"].sum()] += probability
    assert pmf == pytest.approx(pannier.support_distribution(baskets, ["a", "b"]).pmf)


def test_twenty_uncertain_entries_are_the_most():
    assert next(possible_worlds([{"a": 0.5, "b": 1}] * 20))[1] == 0.5**20
    with pytest.raises(InputError, match="21 uncertain entries"):
        possible_worlds([{"a": 0.5}] * 21)


def test_worlds_keep_the_ids():
    frame = pl.DataFrame({"night": ["mon", "tue"], "bird": [7, 9], "score": [0.5, 0.5]})
    data = Transactions.from_long(frame, transaction="night", item="bird", probability="score")
    assert sample_world(data).ids == next(possible_worlds(data))[0].ids == ["mon", "tue"]


def test_a_sample_keeps_each_entry_independently_with_its_chance():
    world = sample_world([{"a": 0.2, "b": 0.7, "c": 1}] * 4000, seed=3)
    for itemset, chance in (("a", 0.2), ("b", 0.7), ("c", 1), ("ab", 0.14)):
        count = pannier.support_distribution(world, list(itemset)).mean
        assert abs(count - 4000 * chance) <= 4 * math.sqrt(4000 * chance * (1 - chance))


def test_the_seed_decides_the_sample():
    data = Transactions.from_baskets([{"a": 0.5}] * 100)
    first = entries(sample_world(data, 0))
    assert first == entries(sample_world(data, np.random.default_rng(0)))
    assert first not in (entries(sample_world(data, 1)), entries(sample_world(data)))


def test_certain_data_is_its_only_world():
    data = Transactions.from_records(pl.DataFrame({"cap": ["red", "white"]}))
    assert list(possible_worlds(data)) == [(data, 1.0)]
    assert sample_world(data) is data


@pytest.mark.parametrize("seed", [-1, 0.5, "7", True])
def test_a_bad_seed_is_named(seed):
    with pytest.raises(InputError, match="seed must be a whole number"):
        sample_world([{"a": 0.5}], seed)
