"""The tables of a report: each pattern as a sentence, with its figures."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import polars as pl

from pannier.data.transactions import Transactions
from pannier.mining.distribution import support_distribution
from pannier.plot.distribution import Histogram, histogram_of
from pannier.plot.style import Row
from pannier.plot.wording import Rule, amount, name_of, percent, rules_of

_MOST_RULES = 200
_MOST_ITEMSETS = 50
_SURE = 0.95
_TINIEST_P = 1e-300


class Words(NamedTuple):
    text: str
    is_item: bool = False


class Column(NamedTuple):
    field: str
    heading: str
    meaning: str
    spell: Callable[[float], str] = amount


class Line(NamedTuple):
    sentence: list[Words]
    figures: Row
    histogram: Histogram | None = None

    @property
    def items(self) -> list[str]:
        return [words.text for words in self.sentence if words.is_item]


@dataclass(frozen=True)
class ReportTable:
    noun: str
    columns: list[Column]
    lines: list[Line]
    total: int
    """Of which `lines` are the best."""

    @property
    def is_unproven(self) -> bool:
        return any(not line.figures.get("is_proven", True) for line in self.lines)

    @property
    def items(self) -> list[str]:
        names = {item for line in self.lines for item in line.items}
        return sorted(names, key=lambda name: (len(name) if name.isdigit() else 0, name.casefold(), name))


def _p_value(p: float) -> str:
    return f"<{_TINIEST_P:g}" if p < _TINIEST_P else f"{p:.0e}" if p < 0.001 else f"{p:.2g}"


_RULE_COLUMNS = [
    Column("count", "Count", "transactions in which the rule holds"),
    Column("confidence", "Confidence", "how often it holds where its first part does", percent),
    Column("lift", "Lift", "how many times as often as in all transactions"),
]
_APART_COLUMNS = [
    Column("join_count", "Together", "transactions that hold both"),
    Column("chance_count", "By chance", "how many would, if neither affected the other"),
    Column("lift", "Lift", "the first over the second"),
    Column("p_adjusted", "Adjusted p", "the p-value, multiplied by the number of pairs tested", _p_value),
]
_ITEMSET_COLUMNS = [
    Column("count", "Count", "transactions that hold all of the items"),
    Column("support", "Support", "their share of all transactions", percent),
    Column("chance_count", "By chance", "the count if the items were independent"),
]
_SURENESS_COLUMNS = [
    Column("sure_count", "At least", f"the count that is reached with probability {_SURE:.0%}"),
    Column("probability", "Frequent", "the exact probability of reaching the minimum count", percent),
]


def rule_table(rules: pl.DataFrame) -> ReportTable:
    """Association or disjunctive rules."""
    lines = [Line(_leads_to(rule), rule.figures) for rule in rules_of(rules.head(_MOST_RULES))]
    return ReportTable("rule", _RULE_COLUMNS, lines, len(rules))


def apart_table(pairs: pl.DataFrame) -> ReportTable:
    """Pairs that avoid each other."""
    lines = [Line(_avoids(pair), pair.figures) for pair in rules_of(pairs.head(_MOST_RULES))]
    return ReportTable(
        "pair", [each for each in _APART_COLUMNS if each.field in pairs.columns], lines, len(pairs)
    )


def itemset_table(itemsets: pl.DataFrame, data: Transactions, count: float) -> ReportTable:
    """Itemsets, on uncertain data each with the distribution of its count."""
    lines = []
    for row in itemsets.head(_MOST_ITEMSETS).iter_rows(named=True):
        histogram = None
        if data.is_uncertain:
            counts = support_distribution(data, row["itemset"])
            row |= {"sure_count": counts.count_at(_SURE), "probability": counts.at_least(count)}
            histogram = histogram_of(counts, row["itemset"], count)
        lines.append(Line(_listed([name_of(item) for item in row["itemset"]], "and"), row, histogram))
    columns = _ITEMSET_COLUMNS + (_SURENESS_COLUMNS if data.is_uncertain else [])
    return ReportTable("itemset", columns, lines, len(itemsets))


def _listed(names: Sequence[str], conjunction: str) -> list[Words]:
    words = [Words(names[0], True)]
    for position, name in enumerate(names[1:], 2):
        words += [Words(f" {conjunction} " if position == len(names) else ", "), Words(name, True)]
    return words


def _leads_to(rule: Rule) -> list[Words]:
    confidence = rule.figures["confidence"]
    usual = confidence / rule.figures["lift"]
    return [
        Words("Of the transactions with "),
        *_listed(rule.left, "and"),
        Words(f", {'all' if confidence == 1 else percent(confidence)} also have "),
        *_listed(rule.right, rule.relation),
        Words(f", against {percent(usual)} overall."),
    ]


def _avoids(pair: Rule) -> list[Words]:
    join, chance = pair.figures["join_count"], pair.figures["chance_count"]
    meet = "never meet" if join == 0 else "meet once" if join == 1 else f"meet {amount(join)} times"
    return [
        *_listed(pair.left + pair.right, "and"),
        Words(f" {meet}, where chance would give {amount(chance)}."),
    ]
