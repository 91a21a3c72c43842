"""The chart that suits a result."""

import polars as pl

from pannier.model.results import COMPARISON, FINDINGS, GROUPS, kind_of
from pannier.plot.bars import itemset_counts
from pannier.plot.findings import against_chance, group_shares
from pannier.plot.graph import rule_graph
from pannier.plot.style import Chart

_RULES_WITH_ALTERNATIVES = 6  # each has an edge to every alternative, and more would tangle


def chart_of(result: pl.DataFrame) -> Chart:
    """The first rows of any miner's result: a graph for rules and pairs, and bars for all else.

    >>> import pannier
    >>> chart_of(pannier.frequent_itemsets([["tea", "milk"], ["tea"]], min_count=1)).title.text
    'Itemsets'
    """
    kind = kind_of(result)
    if kind in (FINDINGS, GROUPS, COMPARISON):
        return group_shares(result) if kind is COMPARISON else against_chance(result)
    if kind.relation == "or":
        return rule_graph(result, top=_RULES_WITH_ALTERNATIVES)
    return itemset_counts(result) if kind.is_itemset else rule_graph(result)
