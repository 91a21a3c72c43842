"""The tables of a report: each finding as a sentence, with its figures."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from pannier.model.results import APART, ONE_OF_SEVERAL
from pannier.plot.style import Row
from pannier.plot.wording import amount, name_of, percent

_TINIEST_P = 1e-300


class Words(NamedTuple):
    text: str
    is_item: bool = False


class Heading(NamedTuple):
    field: str
    text: str
    meaning: str
    spell: Callable[[float], str] = amount


class Line(NamedTuple):
    sentence: list[Words]
    figures: Row


class ReportTable(NamedTuple):
    headings: list[Heading]
    lines: list[Line]


def _p_value(p: float) -> str:
    return f"<{_TINIEST_P:g}" if p < _TINIEST_P else f"{p:.0e}" if p < 0.001 else f"{p:.2g}"


_COMMON = [
    Heading("lift", "Lift", "the count over what chance would give"),
    Heading("units", "Units", "the distinct units, such as customers, behind the row"),
    Heading(
        "holds",
        "Holds",
        "the probability that the rule holds whatever the doubtful items turn out to be",
        percent,
    ),
    Heading(
        "p_adjusted", "Adjusted p", "the chance of anything so striking in all that was examined", _p_value
    ),
]
_FAMILY = "transactions that hold two or more of the items"
_CHANCE = Heading("chance_count", "By chance", "how many would, if the items did not affect each other")


def finding_table(kind: str, rows: list[Row]) -> ReportTable:
    meaning = (
        "transactions that hold the item and at least one of the others"
        if kind == ONE_OF_SEVERAL
        else _FAMILY
    )
    lines = [Line(_finding(row), row) for row in rows if row["kind"] == kind]
    return _table([Heading("count", "Count", meaning), _CHANCE], lines)


def comparison_table(rows: list[Row], by: str) -> ReportTable:
    headings = [
        Heading("support", "In the group", "the share of its transactions that hold the items", percent),
        Heading("other_support", "In the rest", "the same share in all other groups", percent),
    ]
    sentences = (
        [
            Words(f"{by}={name_of(row['group'])}", True),
            Words(" has more of "),
            *_listed(row["itemset"], "with"),
        ]
        for row in rows
    )
    return _table(
        headings, [Line([*words, Words(".")], row) for words, row in zip(sentences, rows, strict=True)]
    )


def _table(headings: list[Heading], lines: list[Line]) -> ReportTable:
    return ReportTable(
        [
            each
            for each in headings + _COMMON
            if any(line.figures.get(each.field) is not None for line in lines)
        ],
        lines,
    )


def _listed(items: Sequence[str | int], conjunction: str) -> list[Words]:
    words = [Words(name_of(items[0]), True)]
    for position, item in enumerate(items[1:], 2):
        words += [Words(f" {conjunction} " if position == len(items) else ", "), Words(name_of(item), True)]
    return words


def _finding(row: Row) -> list[Words]:
    if row["kind"] == ONE_OF_SEVERAL:
        return [*_listed(row["given"], ""), Words(" comes with "), *_listed(row["items"], "or"), Words(".")]
    verb = "go together" if row["kind"] != APART else "stay apart" if row["count"] else "never meet"
    return [*_listed(row["items"], "and"), Words(f" {verb}.")]
