"""The number of itemsets against the threshold."""

import altair as alt
import numpy as np

from pannier.data.transactions import Data, as_transactions
from pannier.mining.itemsets import frequent_itemsets
from pannier.model.thresholds import count_threshold, optional_whole, whole
from pannier.plot import style
from pannier.plot.wording import amount, percent

_POINTS = 150
_TITLE = "Itemsets at each threshold"


def threshold_curve(
    data: Data,
    *,
    min_support: float | None = None,
    min_count: float | None = None,
    max_size: int | None = None,
    top: int = 10_000,
    threads: int | None = None,
    progress: bool | None = None,
) -> style.Chart:
    """How many itemsets each threshold gives, until there are `top`. A threshold that is given is marked.

    >>> chart = threshold_curve([["tea", "milk"], ["tea"]])
    >>> [(row["support"], row["itemsets"]) for row in chart.data["values"]]
    [('100%', '1'), ('50%', '3')]
    """
    data, top = as_transactions(data), whole("top", top)
    marked = count_threshold(len(data), min_support=min_support, min_count=min_count)
    max_size, catalog = optional_whole("max_size", max_size), data.catalog
    if not len(catalog):
        return style.nothing(_TITLE, "There are no itemsets.")
    # Products of probabilities go on shrinking, far below any threshold of use.
    lowest = min(1, catalog.counts[-1] / 100)
    found = frequent_itemsets(
        data, min_count=lowest, max_size=max_size, top=top + 1, threads=threads, progress=progress
    )["count"]
    levels, repeats = np.unique(found.to_numpy(), return_counts=True)
    levels, totals = levels[::-1], np.cumsum(repeats[::-1])
    if len(found) > top:  # more itemsets may share the last count
        levels, totals = levels[:-1], totals[:-1]
    if not len(levels):
        return style.nothing(_TITLE, f"Even the highest threshold gives over {top:,}.")
    picked = np.unique(np.searchsorted(totals, np.geomspace(1, totals[-1], _POINTS).round()))
    rows: list[style.Row] = [
        {
            "x": count / len(data),
            "y": total,
            "support": percent(count / len(data)),
            "count": amount(count),
            "itemsets": f"{total:,}",
        }
        for count, total in zip(levels[picked].tolist(), totals[picked].tolist(), strict=True)
    ]
    shares = [row["x"] for row in rows]
    if marked is not None:
        rows[0]["threshold"] = marked / len(data)
        shares.append(marked / len(data))
    powers = [10**power for power in range(len(str(totals[-1])) + 1)]
    base = style.layer().encode(
        style.share_channel("x:Q", shares, "minimum support"),
        alt.Y("y:Q", scale={"type": "log"}, axis={"format": ",d", "values": powers}, title="itemsets"),
    )
    line = base.mark_line(color=style.TOGETHER, interpolate="step-before")
    points = base.mark_circle(color=style.TOGETHER, size=40, opacity=int(len(rows) < 20), aria=False)
    layers = [line, points.encode(tooltip=style.tooltips("support", "count", "itemsets"))]
    subtitle = "Of any size" if max_size is None else f"Of size {max_size} or less"
    return style.finished([*layers, *style.threshold_marks(rows)], rows, _TITLE, subtitle, 240)
