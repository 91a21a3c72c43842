"""The probability that a whole rule holds, against possible worlds, a recurrence and a simulation."""

import math
from fractions import Fraction

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pannier
from pannier import InputError, Transactions, add_probability

RULES = {
    "association": {"antecedent": ["x"], "consequent": ["y"]},
    "longer": {"antecedent": ["x", "z"], "consequent": ["y"]},
    "disjunctive": {"antecedent": ["x"], "alternatives": [["y"], ["z"]]},
    "dissociation": {"antecedent": ["x"], "consequent": ["y"], "join_count": 0},
}
CHANCES = st.sampled_from([0, 1, 1, 0.5, 0.2, 0.99])
SHOPS = st.lists(st.fixed_dictionaries(dict.fromkeys("xyz", CHANCES)), min_size=1, max_size=4)


def probability(kind, data, **thresholds):
    return add_probability(pl.DataFrame([RULES[kind]]), data, **thresholds)["rule_probability"][0]


def meets(kind, left, right, both, min_count=None, min_confidence=None, max_join_count=None):
    """For numbers or arrays of counts."""
    is_apart, met = kind == "dissociation", left >= 0
    if min_count is not None:
        met = met & ((np.minimum(left, right) if is_apart else both) >= min_count)
    if min_confidence is not None:
        share = Fraction(str(min_confidence))
        met = (
            met
            & (left > 0)
            & ((left - both if is_apart else both) * share.denominator >= left * share.numerator)
        )
    return met if max_join_count is None else met & (both <= max_join_count)


@pytest.mark.parametrize("kind", RULES)
@given(SHOPS, st.data())
def test_equals_the_sum_over_possible_worlds(kind, baskets, data):
    choices = {"min_count": [1, 1.5, 2, 3], "min_confidence": [0, 0.25, 0.5, 0.6, 1]}
    choices |= {"max_join_count": [0, 1, 1.5]} if kind == "dissociation" else {}
    optional = {name: st.sampled_from(values) for name, values in choices.items()}
    thresholds, rule, expected = (
        data.draw(st.fixed_dictionaries({}, optional=optional).filter(bool)),
        RULES[kind],
        0,
    )
    for world, chance in pannier.possible_worlds(baskets):
        rows = [set(world.catalog.names[world.rows.take(np.array([row])).items]) for row in range(len(world))]
        left = np.array([row >= set(rule["antecedent"]) for row in rows])
        right = np.array(
            [
                any(row >= set(each) for each in rule.get("alternatives") or [rule["consequent"]])
                for row in rows
            ]
        )
        expected += chance * meets(kind, left.sum(), right.sum(), (left & right).sum(), **thresholds)
    found = probability(kind, baskets, **thresholds)
    assert found == pytest.approx(expected, abs=1e-10)
    assert found in (0, 1) or Transactions.from_baskets(baskets).is_uncertain


def shaped(shape, rows):
    random = np.random.default_rng(1)
    x, y = random.random((2, rows))
    return {
        "even": (x, y),
        "x is certain": (np.ones(rows), y),
        "y is certain": (x, (y > 0.3) * 1.0),
        "nearly always": (x, 1 - y / 50),
        "rare": (x**6, y**3),
        "never both": (x * (y > 0.5), x * (y <= 0.5)),
        "seldom": (x**300 + x**3 / 30, y**300 + x * y / 40),
    }[shape]


SHAPES = ["even", "x is certain", "y is certain", "nearly always", "rare", "never both"]


def near_the_means(kind, x, y):
    both = (x * y).sum()
    if kind == "dissociation":
        return {"min_count": math.floor(min(x.sum(), y.sum())) - 1, "max_join_count": math.ceil(both)}
    return {"min_count": max(math.floor(both), 1), "min_confidence": round(both / x.sum(), 3)}


@pytest.mark.compiled
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("kind", "rows"), [("association", 400), ("dissociation", 130)])
def test_equals_a_plain_recurrence(kind, rows, shape):
    check_against_recurrence(kind, *shaped(shape, rows), rows)


@pytest.mark.parametrize(
    ("kind", "rows"), [("association", 600), pytest.param("dissociation", 900, marks=pytest.mark.compiled)]
)
def test_small_chances_in_a_series_equal_the_recurrence(kind, rows):
    x, y = (each.clip(max=1) for each in shaped("seldom", rows))
    check_against_recurrence(kind, x, y if kind == "dissociation" else y**0.2, 45)


def check_against_recurrence(kind, x, y, highest):
    masses = np.ones((1, 1, 1))  # by both, only the left and only the right
    for p, q in zip(x, y, strict=True):
        right = (1 - p) * q * (kind == "dissociation")
        grown = np.pad(masses * (1 - p - right), [(0, 1), (0, 1), (0, int(right > 0))])
        first, second, third = masses.shape
        grown[1:, :second, :third] += masses * p * q
        grown[:first, 1:, :third] += masses * p * (1 - q)
        grown[:first, :second, -third:] += masses * right
        masses = grown[: highest + 1, : highest + 1, : highest + 1]
    both, only_left, only_right = np.indices(masses.shape)
    data, thresholds = Transactions.from_matrix({"x": x, "y": y}), near_the_means(kind, x, y)
    for subset in (thresholds, *({name: value} for name, value in thresholds.items())):
        expected = masses[meets(kind, both + only_left, both + only_right, both, **subset)].sum()
        assert probability(kind, data, **subset) == pytest.approx(expected, abs=1e-9)


@pytest.mark.compiled
@pytest.mark.parametrize(
    ("kind", "shape"), [("association", "even"), ("association", "x is certain"), ("dissociation", "even")]
)
def test_equals_a_simulation_of_many_transactions(kind, shape):
    x, y = (each.round(1) for each in shaped(shape, 100_000))
    kinds, rows = np.unique(np.column_stack([x, y]), axis=0, return_counts=True)
    p, q = kinds.T
    cells = np.column_stack([p * q, p * (1 - q), (1 - p) * q, (1 - p) * (1 - q)])
    both, only_left, only_right, _ = (
        np.random.default_rng(0).multinomial(rows, cells, (10_000, len(rows))).sum(axis=1).T
    )
    thresholds = near_the_means(kind, x, y)
    expected = meets(kind, both + only_left, both + only_right, both, **thresholds).mean()
    assert 0.02 < expected < 0.98
    assert probability(kind, Transactions.from_matrix({"x": x, "y": y}), **thresholds) == pytest.approx(
        expected, abs=0.017
    )


def test_the_counts_are_not_independent():
    assert probability(
        "association", 2 * [{"x": 1, "y": 0.5}], min_count=1, min_confidence=0.6
    ) == pytest.approx(1 / 4)


@pytest.mark.parametrize(
    ("rules", "options", "message"),
    [
        (RULES["association"], {}, "Give a threshold"),
        (RULES["association"], {"max_join": 0}, "only to dissociation"),
        (RULES["association"], {"min_confidence": 2}, "between 0 and 1"),
        ({"itemset": ["x"]}, {"min_count": 1}, "two sides"),
    ],
)
def test_bad_arguments(rules, options, message):
    with pytest.raises(InputError, match=message):
        add_probability(pl.DataFrame([rules]), [["x"]], **options)
