"""A frame's columns tell its kind, and the kind tells how to read a row."""

from pkgutil import resolve_name

import polars as pl
import pytest

from pannier import InputError
from pannier.analysis.patterns import read_sides
from pannier.io.results.cells import DEPTHS
from pannier.model import results
from pannier.model.results import ITEM, ITEMSET, KINDS, Kind, Pattern, kind_of
from pannier.plot import chart_of


@pytest.fixture
def declare(monkeypatch):
    """Kinds that are gone after the test."""
    monkeypatch.setattr(results, "KINDS", list(KINDS))
    return lambda sides, relation, **more: Kind("toy", sides, relation, "", **more)


@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.name)
def test_each_kind_is_sound(kind):
    assert callable(resolve_name(kind.measure))
    assert dict(kind.sides) == {name: DEPTHS[name] for name in kind.sides}, "a file gives a name one depth"
    if kind.when is None:
        assert kind_of(pl.DataFrame(schema=[*kind.labels, *kind.sides, *kind.marks])) is kind


@pytest.mark.parametrize(
    ("row", "pattern"),
    [
        ({"itemset": ["a", "b"]}, ("and", ["a", "b"], [], 0)),
        ({"antecedent": ["a"], "consequent": ["b", "c"]}, ("and", ["a"], [["b", "c"]], 1)),
        ({"antecedent": ["a"], "consequent": ["b"], "join_count": 0}, ("apart", ["a"], [["b"]], 1)),
        ({"antecedent": [1], "alternatives": [[2], [3, 4]]}, ("or", [1], [[2], [3, 4]], 1)),
        ({"item_a": "a", "item_b": "b"}, ("apart", ["a"], [["b"]], 1)),
    ],
)
def test_a_row_as_a_pattern(row, pattern):
    assert kind_of(pl.DataFrame([row])).pattern(row) == pattern


def test_values_tell_kinds_with_the_same_columns_apart(declare):
    sides = {"left": ITEM, "right": ITEM}
    apart, together = declare(sides, "apart"), declare(sides, "and", when=pl.col("lift") > 1)
    pairs = pl.DataFrame({"left": "a", "right": ["b", "c"], "lift": [0.5, 2]})
    frames = pairs, pairs[:1], pairs.clear(), pairs.drop("lift")
    assert list(map(kind_of, frames)) == [together, apart, apart, apart]


def test_labels_name_the_bars(declare):
    declare({"itemset": ITEMSET}, "and", labels=("season",))
    result = pl.DataFrame({"season": ["May"], "itemset": [["a", "b"]], "count": [1], "support": [0.5]})
    assert [row["name"] for row in chart_of(result).data["values"]] == ["May: a + b"]


def test_only_a_side_that_may_be_empty_is(declare):
    kind = declare(
        {"if": ITEMSET, "then": ITEMSET}, lambda _: Pattern("and", [], [], 0), may_be_empty=("if",)
    )
    result = pl.DataFrame({"if": [[], ["a"]], "then": [["b"], ["c"]]})
    assert [side.offsets.tolist() for side in read_sides(result, kind)] == [[0, 0, 1], [0, 1, 2]]
    with pytest.raises(InputError, match="'then' has an empty list"):
        read_sides(result.with_columns(then="if"), kind)
