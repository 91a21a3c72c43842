"""The one test against its slow reference: strata, both directions, any sides, and the corrections."""

import math
from itertools import combinations

import numba
import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from naive import chance as naive
from naive.strategies import fewer_examples

import pannier
from pannier import Transactions
from pannier.chance import worlds
from pannier.chance.null import Null
from pannier.chance.testing import Chance, pair_events
from pannier.execution.job import Job
from pannier.kernels.chance.bands import MATCHED
from pannier.kernels.chance.bitmaps import by_own_items, count_tables, load_masks
from pannier.kernels.chance.testing import _fill_tables
from pannier.kernels.runtime.scratch import new_scratch
from pannier.kernels.stats.hypergeometric import new_tables, surprise_at

CHANCES = st.sampled_from(["matched", "matched", "sizes", "independent"])
KINDS = st.tuples(st.frozensets(st.sampled_from("abcdef")), st.sampled_from([1, 2, 5, 12]), st.integers(0, 1))
SHOPS = st.lists(KINDS, min_size=1, max_size=10).map(
    lambda kinds: (
        [(sorted(basket), site) for basket, copies, site in kinds for _ in range(copies)]
        + [([*"abcd"], 0), (["e"], 0)]
    )
)
FEWEST = 4
MINERS = {False: pannier.exclusive_pairs, True: pannier.cooccurring_pairs}


@pytest.fixture(autouse=True)
def small_bands(monkeypatch):
    monkeypatch.setitem(worlds._NARROW, MATCHED, (1.3, FEWEST))


def split(shop, has_strata):
    """The baskets, the data, and the keywords for pannier and for the reference."""
    baskets, sites = map(list, zip(*shop, strict=True))
    data = Transactions.from_baskets(baskets).with_attributes({"site": sites})
    return (
        baskets,
        data,
        "site" if has_strata else None,
        {"strata": sites if has_strata else None, "fewest": FEWEST},
    )


def by_pair(found, *columns):
    return {(a, b): rest for a, b, *rest in found.select("item_a", "item_b", *columns).rows()}


@given(SHOPS, CHANCES, st.booleans(), st.booleans(), st.sampled_from([None, 0.5, 0.01]))
def test_pairs(shop, chance, upward, has_strata, max_p):
    baskets, data, strata, options = split(shop, has_strata)
    expected = naive.pairs(baskets, 1, chance, upward, **options)
    found = MINERS[upward](data, min_count=1, chance=chance, strata=strata, max_p=max_p)
    found = by_pair(found, "join_count", "chance_count", "p_value")
    passing = {
        pair
        for pair, row in expected.items()
        if max_p is None or row[4] * len(expected) <= max_p * (1 + 1e-9)
    }
    assert set(found) == passing
    for pair, row in found.items():
        assert row == pytest.approx(expected[pair][2:], rel=1e-6, abs=1e-8 * (row[2] > 1e-3))


@given(
    SHOPS, CHANCES, st.booleans(), st.sampled_from(["ab>c", "a>bc", "a>b|c", "ab>cd|e", "a>b|c|d", "ab!c"])
)
def test_rules(shop, chance, has_strata, rule):
    baskets, data, strata, options = split(shop, has_strata)
    left, right = rule.replace("!", ">").split(">")
    row = {"antecedent": [*left], "alternatives": [[*each] for each in right.split("|")]}
    if "!" in rule:
        row = {"antecedent": [*left], "consequent": [*right], "join_count": 0}
    found = pannier.add_significance(pl.DataFrame([row]), data, chance=chance, strata=strata)
    expected = naive.outcome(baskets, [([left], right.split("|"))], chance, "!" not in rule, **options)
    assert found.select("chance_count", "p_value").row(0) == pytest.approx(expected[1:], rel=1e-5, abs=1e-7)


@given(SHOPS, CHANCES, st.booleans())
def test_groups(shop, chance, has_strata):
    baskets, data, strata, options = split(shop, has_strata)
    members = [item for item in data.catalog.names if item in "abc"][::-1]
    steps = [([[item] for item in members[:at]], [[members[at]]]) for at in (1, 2)]
    group = pl.DataFrame({"items": [[*"abc"]], "overlap_count": 0})
    found = pannier.evaluate(group, data, chance=chance, strata=strata).row(0, named=True)
    held = np.array([len(set(basket) & set("abc")) for basket in baskets])
    assert (found["count"], found["overlap_count"]) == ((held > 0).sum(), (held > 1).sum())
    assert found["p_value"] == pytest.approx(
        naive.outcome(baskets, steps, chance, False, **options)[2], rel=1e-5
    )
    if chance == "sizes" and not has_strata:
        model = naive.size_model(tuple(map(tuple, baskets)))
        assert found["chance_count"] == pytest.approx(
            sum(n for each, n in model if len(each & set("abc")) > 1)
        )


@fewer_examples
@given(SHOPS, CHANCES, st.booleans())
def test_the_false_discovery_rate_counts_what_each_test_can_reach(shop, chance, upward):
    baskets, data, _, options = split(shop, False)
    p_values = {pair: row[4] for pair, row in naive.pairs(baskets, 1, chance, upward, **options).items()}
    nulls = [naive.readings(baskets, [([[a]], [[b]])], chance, **options)[0][0] for a, b in p_values]
    tails = [np.cumsum(masses[::-1] if upward else masses) for masses in nulls]

    def rate(level):
        expected = sum(tail[tail <= level * 1.001].max(initial=0) for tail in tails)
        expected *= 2 if naive.in_force(chance, baskets) == "matched" else 1
        return max(
            level, min(expected, level * len(tails)) / sum(p <= level * (1 + 1e-9) for p in p_values.values())
        )

    found = MINERS[upward](data, min_count=1, chance=chance, correction="fdr", max_p=None)
    for pair, (adjusted,) in by_pair(found, "p_adjusted").items():
        expected = min(1, *(rate(p) for p in p_values.values() if p >= p_values[pair] * (1 - 1e-9)))
        assert adjusted == pytest.approx(expected, rel=2e-3) or p_values[pair] < 1e-8


def test_attraction_shows_among_transactions_of_one_size():
    baskets = [list(pair) for pair in combinations("abcdef", 2)] * 20 + [["a", "b"]] * 80
    assert ("a", "b") in by_pair(pannier.cooccurring_pairs(baskets, min_count=1))


def test_containing_corrects_for_its_own_pairs():
    baskets = [[*"ax"], [*"by"], [*"ay"], [*"bx"], [*"az"], [*"bz"]] * 20
    every, own = (pannier.exclusive_pairs(baskets, min_count=1, containing=items) for items in (None, "a"))
    assert by_pair(own, "p_adjusted")["a", "b"][0] == pytest.approx(
        every["p_adjusted"][0] * 4 / math.comb(5, 2)
    )
    assert list(by_pair(own)) == [("a", "b")]


RABBITS = [(0, 6, 0, 5), (3, 3, 0, 6), (6, 0, 2, 4), (5, 1, 6, 0), (2, 0, 5, 0)]
"""Penicillin and rabbits, from the help of R's mantelhaen.test: cured and died, at once and after a delay."""
R_P_VALUE = 0.0199724517906336
"""From R 4.6.1: mantelhaen.test(Rabbits, exact = TRUE, alternative = "greater")."""


@numba.njit
def second_reading(tester, events, scratch):
    bands, index = tester.bands, tester.rows
    masks, tables = load_masks(bands, index, events, 0, 0, scratch), new_tables(bands.width, scratch)
    counts = count_tables(bands, index, masks, by_own_items(index, events, 0, masks, scratch), 0, scratch)
    join = _fill_tables(counts, counts.cells[:0], bands.width, tables)[0]
    return math.exp(-surprise_at(tables, int(join), True, 0.0, scratch))


def test_the_exact_mantel_haenszel_test_of_r(monkeypatch):
    kinds = (["early", "cured"], ["early"], ["cured"], [])
    rows = [
        (kind, dose)
        for dose, table in enumerate(RABBITS)
        for kind, n in zip(kinds, table, strict=True)
        for _ in range(n)
    ]
    data = Transactions.from_baskets([kind for kind, _ in rows]).with_attributes(
        {"dose": [dose for _, dose in rows]}
    )
    found = pannier.cooccurring_pairs(data, min_count=1, strata="dose")
    assert found.select("join_count", "p_value").row(0) == (16, pytest.approx(R_P_VALUE, rel=1e-9))

    # With a dose written as a number of other items, the second reading has the same tables.
    monkeypatch.setitem(worlds._NARROW, MATCHED, (1.3, 1))
    baskets = [[*kind, *(f"other {n}" for n in range([9, 27, 81, 0, 3][dose]))] for kind, dose in rows]
    data = Transactions.from_baskets(baskets)
    with Job() as job:
        tester = Chance.of(job, data, Null(MATCHED), 0).tester
    pair = pair_events(*data.catalog.ranks_of(["early", "cured"], "items")[:, None])
    assert second_reading(tester, pair, new_scratch(1 << 16)) == pytest.approx(R_P_VALUE, rel=1e-9)


def test_two_species_in_a_file_of_their_own():
    assert len(pannier.exclusive_pairs([["owl"], ["jay"]] * 20, min_count=1)) == 1


def test_units_are_counted_and_a_few_prove_nothing():
    def data(households):
        baskets = [["gin", "tonic"]] * 60 + [["tea"]] * 60 + [[]] * 300
        return Transactions.from_baskets(baskets).with_attributes({"home": households + [None] * 360})

    assert pannier.cooccurring_pairs(data([1, 2, 3] * 20), min_count=1, unit="home").is_empty()
    assert pannier.cooccurring_pairs(data([*range(30)] * 2), min_count=1, unit="home")["units"].to_list() == [
        30
    ]
