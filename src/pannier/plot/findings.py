"""Findings against chance, and groups against the rest."""

import polars as pl

from pannier.model.errors import InputError
from pannier.model.results import COMPARISON, FINDINGS, GROUPS
from pannier.plot import style
from pannier.plot.bars import checked_top
from pannier.plot.labelled import Bar, Entry, labelled_bars
from pannier.plot.wording import amount, checked_kind, joined, name_of, part_of, percent, rules_of

_COLOURS = {"and": style.TOGETHER, "or": style.SEVERAL, "apart": style.APART}


def against_chance(findings: pl.DataFrame, *, top: int = 12) -> style.Chart:
    """The count of each of the first rows of `discover` or `exclusive_groups`, above the count by chance.

    The kinds of finding take turns for the `top` places.

    >>> import pannier
    >>> against_chance(pannier.discover(30 * [["gin", "tonic"], []])).title.subtitle[0]
    '1 finding'
    """
    kind = checked_kind(findings, "count", "chance_count")
    if kind not in (FINDINGS, GROUPS):
        raise InputError(f"This chart shows what discover or exclusive_groups found, not {kind.name} results")
    title, counted = ("Findings", "count") if kind is FINDINGS else ("Overlaps", "overlap_count")
    entries = []
    for rule in rules_of(_first_of_each(findings, "kind", checked_top(top))):
        count, chance = rule.figures[counted], rule.figures["chance_count"]
        bars = [Bar(count, amount(count), _COLOURS[rule.relation]), Bar(chance, amount(chance), style.FAINT)]
        entries.append(Entry(rule.text, bars, {"count": amount(count), "by chance": amount(chance)}))
    if not entries:
        return style.nothing(title, "There are no findings.")
    subtitle = [part_of(len(entries), len(findings), "finding"), "Grey is what chance would give"]
    return labelled_bars(entries, title, subtitle, {"format": "~s", "title": "transactions"})


def group_shares(comparison: pl.DataFrame, *, top: int = 16) -> style.Chart:
    """For the first rows of `compare`: each itemset's share in its group, above its share in the rest.

    The groups take turns for the `top` places.

    >>> import pannier
    >>> orders = pannier.Transactions.from_baskets(20 * [["ice"], []]).with_attributes({"month": 20 * [7, 1]})
    >>> [row["label"] for row in group_shares(pannier.compare(orders, "month")).data["values"]]
    ['100%', '0%']
    """
    if (kind := checked_kind(comparison, "support", "other_support")) is not COMPARISON:
        raise InputError(f"This chart shows what compare found, not {kind.name} results")
    title, shown = "What sets the groups apart", _first_of_each(comparison, "group", checked_top(top))
    entries = [
        Entry(
            f"{name_of(group)}: {joined(items)}",
            [Bar(own, percent(own), style.TOGETHER), Bar(other, percent(other), style.FAINT)],
            {"in the group": percent(own), "in the rest": percent(other)},
        )
        for group, items, own, other in shown["group", "itemset", "support", "other_support"].iter_rows()
    ]
    if not entries:
        return style.nothing(title, "There are no differences.")
    subtitle = [part_of(len(entries), len(comparison), "difference"), "Blue is the group, and grey the rest"]
    return labelled_bars(entries, title, subtitle, {"format": "~%", "title": "share of transactions"})


def _first_of_each(result: pl.DataFrame, column: str, top: int) -> pl.DataFrame:
    """`top` rows in their order, taken from each value of a column in turn."""
    if column not in result.columns:
        return result[:top]
    return result.filter(pl.int_range(pl.len()).over(column).rank("ordinal") <= top)
