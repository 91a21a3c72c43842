"""The charts of a report."""

from itertools import chain
from typing import Any

from pannier import plot
from pannier.data.transactions import Transactions
from pannier.plot.bars import item_counts
from pannier.plot.distribution import histogram_chart
from pannier.reporting.findings import Findings
from pannier.reporting.settings import MAX_SIZE, Running
from pannier.reporting.tables import ReportTable

_ITEMS = 14
_FEW_POINTS = 3
_MOST_ON_THE_CURVE = 30_000


def chart_specs(
    data: Transactions, found: Findings, itemsets: ReportTable, running: Running
) -> dict[str, Any]:
    """Vega-Lite by name. A chart with nothing to show is left out."""
    catalog, apart, charts = data.catalog, found.apart.pairs, {}
    if len(catalog):
        frequent = len(found.itemsets) + len(catalog) - catalog.first_reaching(found.count)
        top = min(2 * frequent + 100, _MOST_ON_THE_CURVE)
        charts["items"] = plot.item_frequencies(data, top=_ITEMS)
        charts["curve"] = plot.threshold_curve(
            data, min_count=found.count, max_size=MAX_SIZE, top=top, **running
        )
    if len(catalog) > 1:
        avoiding = chain.from_iterable(apart["item_a", "item_b"].head(_ITEMS).iter_rows())
        items = list(dict.fromkeys([*avoiding, *item_counts(catalog, _ITEMS)]))[:_ITEMS]
        charts["pairs"] = plot.pair_heatmap(data, items, **running)
    for name, rules in (("together", found.together), ("several", found.several), ("apart", apart)):
        if len(rules):
            charts[f"{name}-graph"] = plot.chart_of(rules)
        if len(rules) >= _FEW_POINTS and name != "apart":
            charts[f"{name}-scatter"] = plot.confidence_support(rules, top=500)
    if itemsets.lines and (histogram := itemsets.lines[0].histogram):
        charts["distribution"] = histogram_chart(histogram)
    # The tests check these against Vega-Lite's schema, so each report need not.
    return {name: chart.to_dict(validate=False) for name, chart in charts.items()}
