"""The kinds of result. All that files, charts, `evaluate` and `supporting` know of one is declared here.

A result is a plain frame, which may have been through a CSV file, so its columns alone tell its kind.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import polars as pl

from pannier.model.catalog import Item
from pannier.model.errors import InputError
from pannier.model.text import require_frame

Relation = Literal["and", "or", "apart"]
"""Items go together, go with one of several, or stay apart."""

ITEM, ITEMSET, ALTERNATIVES = 0, 1, 2
"""What a cell holds, as the number of lists around each item."""


class Pattern(NamedTuple):
    """One row as an event: a transaction holds all of `given`, and at least `needed` of the `members`."""

    relation: Relation
    given: list[Item]
    members: list[list[Item]]
    needed: int


@dataclass(frozen=True, eq=False)
class Kind:
    """A kind of result. To make one is to add it to `KINDS`."""

    name: str
    sides: Mapping[str, int]
    """The columns that hold a row's items, with what each holds."""
    relation: Relation | Callable[[Mapping[str, Any]], Pattern]
    """How the second side relates to the first. Where that is not all, a function that reads a row."""
    measure: str
    """For `evaluate`, the "module:function" that takes `SavedPatterns`. Named, as miners import this."""
    marks: tuple[str, ...] = ()
    """Further columns that tell it from another kind with these sides."""
    when: pl.Expr | None = None
    """What some row meets, if another kind has the very same columns."""
    labels: tuple[str, ...] = ()
    """Columns of names, such as a group's, that belong to the pattern."""
    counts: tuple[str, ...] = ()
    """Its columns of whole numbers, beside `count`."""
    texts: tuple[str, ...] = ()
    """Its columns of sentences."""
    may_be_empty: tuple[str, ...] = ()
    """Sides that a row may leave without items."""

    def __post_init__(self) -> None:
        KINDS.append(self)

    @property
    def is_itemset(self) -> bool:
        """Whether a row is just items that all occur, so that it is no rule."""
        return self.relation == "and" and len(self.sides) == 1

    def pattern(self, row: Mapping[str, Any]) -> Pattern:
        """What one row is about."""
        if callable(self.relation):
            return self.relation(row)
        (given,), *others = (
            [[[row[name]]], [row[name]], row[name]][depth] for name, depth in self.sides.items()
        )
        return Pattern(self.relation, given, others[0] if others else [], len(others))


KINDS: list[Kind] = []


def kind_of(result: pl.DataFrame) -> Kind:
    """The kind that a frame fits. Of several, the one that asks the most of it."""
    require_frame(result)
    fitting = [kind for kind in KINDS if _fits(result, kind)]
    if not fitting:
        raise InputError(f"This is not a result of pannier: its columns are {result.columns}")
    return max(fitting, key=lambda kind: (len(_required(kind)), kind.when is not None))


def _required(kind: Kind) -> set[str]:
    return {*kind.sides, *kind.marks, *kind.labels}


def _fits(result: pl.DataFrame, kind: Kind) -> bool:
    read = [] if kind.when is None else kind.when.meta.root_names()
    if not _required(kind).union(read) <= set(result.columns):
        return False
    return kind.when is None or bool(result.select(kind.when.any()).item())


_SAVED = "pannier.mining.steps.saved_patterns"
_RULE = {"antecedent": ITEMSET, "consequent": ITEMSET}
_RULE_WITH_ALTERNATIVES = {"antecedent": ITEMSET, "alternatives": ALTERNATIVES}

DRMUD = Kind(
    "drmud",
    _RULE_WITH_ALTERNATIVES,
    "or",
    f"{_SAVED}:drmud",
    marks=("summed_count",),
    counts=("summed_count",),
)
DISJUNCTIVE = Kind("disjunctive", _RULE_WITH_ALTERNATIVES, "or", f"{_SAVED}:disjunctive")
DISSOCIATION = Kind(
    "dissociation", _RULE, "apart", f"{_SAVED}:dissociation", marks=("join_count",), counts=("join_count",)
)
ASSOCIATION = Kind("association", _RULE, "and", f"{_SAVED}:association")
_PAIR, _PAIR_COUNTS = {"item_a": ITEM, "item_b": ITEM}, ("count_a", "count_b", "join_count", "units")
EXCLUSIVE = Kind("exclusive", _PAIR, "apart", "pannier.mining.pairs:measure_exclusive", counts=_PAIR_COUNTS)
COOCCURRING = Kind(
    "cooccurring",
    _PAIR,
    "and",
    "pannier.mining.pairs:measure_cooccurring",
    when=(pl.col("lift") > 1) & (pl.col("p_value") < 0.4),  # so high a join is not surprisingly low
    counts=_PAIR_COUNTS,
)
RULES = (ASSOCIATION, DISJUNCTIVE, DRMUD, DISSOCIATION)
ITEMSETS = Kind("itemsets", {"itemset": ITEMSET}, "and", f"{_SAVED}:itemsets")

TOGETHER, ONE_OF_SEVERAL, APART = "together", "one of several", "apart"
"""The kinds of finding."""


def _finding(row: Mapping[str, Any]) -> Pattern:
    members = [[item] for item in row["items"]]
    if row.get("kind") == ONE_OF_SEVERAL:
        return Pattern("or", row["given"], members, 1)
    return Pattern("and" if row.get("kind") == TOGETHER else "apart", [], members, 2)


GROUPS = Kind(
    "groups",
    {"items": ITEMSET},
    _finding,
    "pannier.findings.groups:measure_groups",
    marks=("overlap_count",),
    counts=("overlap_count",),
)
FINDINGS = Kind(
    "findings",
    {"given": ITEMSET, "items": ITEMSET},
    _finding,
    "pannier.findings.discover:measure_findings",
    labels=("kind",),
    counts=("related",),
    texts=("finding",),
    may_be_empty=("given",),
)
COMPARISON = Kind(
    "comparison",
    {"itemset": ITEMSET},
    "and",
    "pannier.findings.compare:measure_comparison",
    labels=("group",),
    counts=("other_count",),
)
