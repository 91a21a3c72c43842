"""Items, rules and figures as the charts and the report word them."""

import math
import unicodedata
from collections.abc import Iterable
from itertools import chain
from typing import NamedTuple

import polars as pl

from pannier.analysis.patterns import read_sides
from pannier.model.catalog import Item
from pannier.model.errors import InputError
from pannier.model.results import Kind, Relation, kind_of
from pannier.model.text import counted, printable
from pannier.plot.style import Row


class Rule(NamedTuple):
    """A row of any result but itemsets. A group of equals, such as exclusive genes, has no left side."""

    relation: Relation
    left: list[str]
    right: list[str]
    """Items, or for "or" the alternatives."""
    figures: Row

    @property
    def text(self) -> str:
        left, right = map(_isolated, self.left), map(_isolated, self.right)
        if not self.left:
            return f"{', '.join(right)} apart" if self.relation == "apart" else " + ".join(right)
        arrow = "apart from" if self.relation == "apart" else "→"
        return f"{' + '.join(left)} {arrow} {(' or ' if self.relation == 'or' else ' + ').join(right)}"


def _isolated(name: str) -> str:
    """Two names in Arabic or Hebrew would swap places around an arrow, but for a left-to-right mark."""
    return f"{name}\u200e" if {"R", "AL"} & set(map(unicodedata.bidirectional, name)) else name


def name_of(item: Item) -> str:
    """An item as text that any page or image can hold."""
    return printable(str(item))


def joined(items: Iterable[Item]) -> str:
    """An itemset in one line."""
    return " + ".join(map(name_of, items))


def checked_kind(result: pl.DataFrame, *figures: str) -> Kind:
    """The kind of a result whose patterns are intact, and which has these columns."""
    kind = kind_of(result)
    read_sides(result, kind)
    if missing := [column for column in figures if column not in result.columns]:
        raise InputError(f"This chart needs the column {missing[0]!r}, which the result does not have")
    return kind


def rules_of(result: pl.DataFrame, *figures: str) -> list[Rule]:
    """The rows of a result of any kind but itemsets."""
    kind = checked_kind(result, *figures)
    if kind.is_itemset:
        raise InputError("This chart shows rules, and these are itemsets. Use itemset_counts.")
    return [_rule(kind, row) for row in result.iter_rows(named=True)]


def _rule(kind: Kind, row: Row) -> Rule:
    relation, given, members, _ = kind.pattern(row)
    right = map(joined, members) if relation == "or" else map(name_of, chain(*members))
    return Rule(relation, list(map(name_of, given)), list(right), row)


def amount(value: float | None) -> str:
    """A count or a ratio, to the digits that a reader takes in.

    >>> amount(1234.5678), amount(12.345), amount(0.012345), amount(7), amount(None)
    ('1,235', '12.3', '0.012', '7', 'n/a')
    """
    if value is None or math.isnan(value):
        return "n/a"
    if isinstance(value, int) or value >= 1000:
        return f"{value:,.0f}"
    return f"{value:.1f}" if value >= 1 else f"{value:.2g}"


def percent(share: float | None) -> str:
    """A share that reads 0% or 100% only if it is.

    >>> percent(0.5), percent(0.01234), percent(0.9999), percent(1), percent(1e-9)
    ('50%', '1.2%', '>99%', '100%', '<0.01%')
    """
    if share is None or math.isnan(share):
        return "n/a"
    if 0.995 <= share < 1:
        return ">99%"
    if 0 < share < 1e-4:
        return "<0.01%"
    return f"{share:.0%}" if share >= 0.1 else f"{100 * share:.2g}%"


def part_of(shown: int, total: int, noun: str, adjective: str = "first") -> str:
    """How many rows are shown, so that nothing is cut silently.

    >>> part_of(2, 5, "rule"), part_of(5, 5, "rule")
    ('The first 2 of 5 rules', '5 rules')
    """
    return counted(total, noun) if shown == total else f"The {adjective} {shown:,} of {counted(total, noun)}"
