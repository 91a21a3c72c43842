"""The chart that suits a result."""

import polars as pl

from pannier.model.results import Kind, kind_of
from pannier.plot.bars import itemset_counts
from pannier.plot.graph import rule_graph
from pannier.plot.style import Chart


def chart_of(result: pl.DataFrame) -> Chart:
    """The first rows of any miner's result: bars for itemsets, and a graph for rules and pairs.

    >>> import pannier
    >>> chart_of(pannier.frequent_itemsets([["tea", "milk"], ["tea"]], min_count=1)).title.text
    'Itemsets'
    """
    return itemset_counts(result) if kind_of(result) is Kind.ITEMSETS else rule_graph(result)
