"""The distribution of one itemset's count."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import altair as alt
import numpy as np

from pannier.data.transactions import Data, as_transactions
from pannier.mining.distribution import SupportDistribution, support_distribution
from pannier.model.catalog import Item
from pannier.model.thresholds import count_threshold
from pannier.plot import style
from pannier.plot.wording import amount, joined, percent

_MOST_BARS = 60
_INVISIBLE = 1e-3  # of the tallest bar


class Histogram(NamedTuple):
    """All that differs between the charts of two distributions."""

    title: str
    subtitle: list[str]
    rows: list[style.Row]


def count_distribution(
    data: Data,
    itemset: Item | Iterable[Item],
    *,
    min_support: float | None = None,
    min_count: float | None = None,
) -> style.Chart:
    """The support distribution of an itemset, and the part of it that reaches a threshold.

    >>> count_distribution([{"tea": 1}, {"tea": 0.5}, {"tea": 0.5}], "tea", min_count=2).title.subtitle
    ['Expected count 2.0', 'Reaches 2 with probability 75%']
    """
    data = as_transactions(data)
    threshold = count_threshold(len(data), min_support=min_support, min_count=min_count)
    items = list(itemset) if isinstance(itemset, Iterable) and not isinstance(itemset, str) else [itemset]
    return histogram_chart(histogram_of(support_distribution(data, items), items, threshold))


def histogram_of(counts: SupportDistribution, items: list[Item], threshold: float | None) -> Histogram:
    """Bars over the counts that are probable enough to be seen."""
    pmf = counts.pmf
    visible = np.flatnonzero(pmf >= _INVISIBLE * pmf.max())
    low, high = max(int(visible[0]) - 1, 0), min(int(visible[-1]) + 1, len(pmf) - 1)
    step, needed = math.ceil((high - low + 1) / _MOST_BARS), math.ceil(threshold or 0)
    rows: list[style.Row] = []
    # Bars start at the threshold, so that none lies on both sides of it.
    for start in range(low - (low - needed) % step, high + 1, step):
        first, last = max(start, 0), start + step - 1
        mass = float(pmf[first : last + 1].sum())
        rows.append(
            {
                "from": first - 0.5,
                "to": last + 0.5,
                "mass": float(f"{mass:.4g}"),
                "reaches": first >= needed,
                "count": f"{first:,}" if first == last else f"{first:,} to {last:,}",
                "probability": percent(mass),
            }
        )
    subtitle = [f"Expected count {amount(counts.mean)}"]
    if threshold is not None:
        beyond = (needed > high + (high - low)) - (needed < low - (high - low))
        place = {-1: rows[0]["from"], 0: needed - 0.5, 1: rows[-1]["to"]}[beyond]
        rows[0] |= {"threshold": place, "beyond": beyond}
        subtitle.append(f"Reaches {needed:,} with probability {percent(counts.at_least(needed))}")
    return Histogram(joined(items), subtitle, rows)


def histogram_chart(histogram: Histogram) -> style.Chart:
    """The bars, and a line at the threshold unless it would squeeze them out of sight."""
    axis = {"format": ",d", "tickMinStep": 1, "tickCount": 6, "grid": False}
    scale = {"zero": False, "nice": False, "padding": 8}
    colours = {"domain": [True, False], "range": [style.TOGETHER, style.FAINT]}
    bars = (
        style.layer()
        .mark_rect(x2Offset=-0.5, opacity=0.85)
        .encode(
            alt.X("from:Q", axis=axis, scale=scale, title="transactions that hold the itemset"),
            alt.X2("to:Q"),
            alt.Y("mass:Q", axis={"format": "~%", "tickCount": 4}, title="probability"),
            alt.Y2(datum=0),
            alt.Color("reaches:N", scale=colours, legend=None),
            tooltip=style.tooltips("count", "probability"),
        )
    )
    layers = [bars, *style.threshold_marks(histogram.rows)]
    return style.finished(layers, histogram.rows, histogram.title, histogram.subtitle, 220)
