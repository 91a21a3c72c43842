"""Altair charts of data and results. A notebook shows them, and `save` writes them to a file.

>>> import pannier
>>> rule_graph(pannier.association_rules([["tea", "milk"], ["jam"]], min_count=1)).title.text
'Rules'
"""

from pannier.plot.bars import item_frequencies, itemset_counts
from pannier.plot.choice import chart_of
from pannier.plot.curve import threshold_curve
from pannier.plot.distribution import count_distribution
from pannier.plot.findings import against_chance, group_shares
from pannier.plot.graph import rule_graph
from pannier.plot.oncoprint import oncoprint
from pannier.plot.pairs import pair_heatmap
from pannier.plot.saving import save
from pannier.plot.scatter import confidence_support

__all__ = [
    "against_chance",
    "chart_of",
    "confidence_support",
    "count_distribution",
    "group_shares",
    "item_frequencies",
    "itemset_counts",
    "oncoprint",
    "pair_heatmap",
    "rule_graph",
    "save",
    "threshold_curve",
]
