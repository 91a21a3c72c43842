"""Hold a miner to its reference: the same columns, types, rows and order."""

import math
from itertools import pairwise

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import pannier
from naive import miners

PATTERN_COLUMNS = ("itemset", "antecedent", "consequent", "alternatives")
COLUMNS = {
    "frequent_itemsets": "itemset count support",
    "negative_border": "itemset count support",
    "association_rules": (
        "antecedent consequent count support confidence lift antecedent_support consequent_support"
    ),
    "disjunctive_rules": "antecedent alternatives count support confidence lift gain",
    "drmud": "antecedent alternatives summed_count count support confidence",
    "dissociation_rules": (
        "antecedent consequent count support join_count join_support chance_count confidence lift"
    ),
}
RANKINGS = {
    "frequent_itemsets": lambda row: (row["count"], -len(row["itemset"])),
    "negative_border": lambda row: (row["count"],),
    "association_rules": lambda row: (row["lift"], row["count"]),
    "disjunctive_rules": lambda row: (row["lift"], row["count"]),
    "drmud": lambda row: (row["summed_count"],),
    "dissociation_rules": lambda row: (row["chance_count"] - row["join_count"],),
}


def schema_of(miner, db, options):
    names = COLUMNS[miner].split()
    if miner == "frequent_itemsets" and db.is_uncertain:
        names += ["count_sd"]
    if miner == "dissociation_rules" and not db.is_uncertain:
        names += ["p_value", "p_adjusted"]
    if options.get("min_probability") is not None:
        sides = ["antecedent_", "consequent_", "join_"] if miner == "dissociation_rules" else [""]
        names += [f"{side}probability" for side in sides]
    itemset = pl.List(pl.Int64 if isinstance(db.items[0], int) else pl.String)
    types = dict.fromkeys(PATTERN_COLUMNS, itemset) | {"alternatives": pl.List(itemset)}
    if not db.is_uncertain:
        types |= dict.fromkeys(["count", "join_count", "summed_count"], pl.Int64)
    return [(name, types.get(name, pl.Float64)) for name in names]


def frozen(value):
    return tuple(map(frozen, value)) if isinstance(value, list | tuple) else value


def pattern_of(row):
    return tuple(frozen(row[name]) for name in PATTERN_COLUMNS if name in row)


def is_close(column, found, expected):
    if column.endswith("probability"):
        return abs(found - expected) <= 1e-11
    rel_tol = 1e-6 if column == "p_adjusted" else 1e-9  # it may rest on a fitted model
    return math.isclose(
        found, expected, rel_tol=rel_tol, abs_tol=1e-300 if column.startswith("p_") else 1e-11
    )


def may_precede(miner, first, second):
    if (
        miner == "frequent_itemsets"
        and "probability" in first
        and first["probability"] != second["probability"]
    ):
        # Ten decimals decide, of a value that may be off by 1e-11.
        a, b = (
            {round(float(row["probability"]) + error, 10) for error in (-1e-11, 1e-11)}
            for row in (first, second)
        )
        if len(a | b) > 1:
            return max(a) >= min(b)
    for a, b in zip(RANKINGS[miner](first), RANKINGS[miner](second), strict=True):
        is_rounded = isinstance(a, float)
        if a != b or is_rounded:
            return a > b or math.isclose(a, b, rel_tol=1e-11, abs_tol=1e-11)
    return True


def check(miner, db, **options):
    """Assert that `miner` answers as its reference does, and return the frame.

    With `top`, the rows must be the best ones, and the head of the whole result where that can be asked for.
    """
    result = getattr(pannier, miner)(db.transactions, **options)
    top = options.pop("top", None)
    expected = {pattern_of(row): row for row in getattr(miners, miner)(db, **options)}
    assert list(result.schema.items()) == schema_of(miner, db, options)
    rows = result.to_dicts()
    found = [pattern_of(row) for row in rows]
    assert len(set(found)) == len(found), "a row is repeated"
    assert not set(found) - set(expected), f"rows too many: {sorted(set(found) - set(expected))[:5]}"
    left_out = sorted(set(expected) - set(found))
    assert len(found) == min(len(expected), top or math.inf), f"rows missing: {left_out[:5]}"
    for pattern, row in zip(found, rows, strict=True):
        for column in row.keys() - PATTERN_COLUMNS:
            wanted = expected[pattern][column]
            assert is_close(column, row[column], wanted), (
                f"{pattern}: {column} is {row[column]}, not {float(wanted)}"
            )
    for first, second in [*pairwise(found), *((found[-1], each) for each in left_out)]:
        assert may_precede(miner, expected[first], expected[second]), f"{first} is ranked above {second}"
    if top and options.get("min_probability") != 0 and {"min_support", "min_count", "minsup1"} & set(options):
        whole = getattr(pannier, miner)(db.transactions, **options)
        assert_frame_equal(result, whole.head(top), check_exact=True)
    return result


def check_large(miner, db, **options):
    """As `check`, on a result of some size; also its best rows, and the very same frame on any threads."""
    result = check(miner, db, **options)
    assert len(result) > 10, "the case is too thin to show anything"
    mine = getattr(pannier, miner)
    for threads in (1, 3):
        assert_frame_equal(mine(db.transactions, threads=threads, **options), result, check_exact=True)
    for top in {1, 10, len(result) // 2}:
        best, again = (mine(db.transactions, threads=threads, **options | {"top": top}) for threads in (1, 3))
        assert_frame_equal(best, again, check_exact=True)
        # A higher floor may change the order in which a sum is taken.
        assert_frame_equal(best, result.head(top), rel_tol=1e-11, abs_tol=1e-11)


def check_limit(miner, data, **options):
    """`max_results` lets through a result of exactly that size, and no larger one."""
    mine = getattr(pannier, miner)
    whole = mine(data, max_results=None, **options)
    assert_frame_equal(mine(data, max_results=len(whole), **options), whole)
    assert_frame_equal(mine(data, max_results=2, top=2, **options), whole.head(2))
    with pytest.raises(pannier.TooManyResults, match="max_results"):
        mine(data, max_results=len(whole) - 1, **options)


def spelled(result, *columns):
    """A result whose items are letters, as {"ab>c|d": value}; with several columns, tuples of values."""

    def word(side):
        return "|".join(map(word, side)) if isinstance(side[0], tuple) else "".join(side)

    values = result.select(columns).rows() if len(columns) > 1 else result[columns[0]].to_list()
    return dict(zip([">".join(map(word, pattern_of(row))) for row in result.to_dicts()], values, strict=True))
