"""Confidence against support."""

import altair as alt
import polars as pl

from pannier.model.text import require_frame
from pannier.plot import style
from pannier.plot.bars import checked_top
from pannier.plot.wording import amount, part_of, percent, rules_of

_MOST_POINTS = 20_000
_TITLE = "Confidence against support"
_SHADES = {"and": ["#a9c8e8", "#123a66"], "or": ["#9fd6c1", "#0b4533"], "apart": ["#7a3109", "#f2c3a3"]}


def confidence_support(rules: pl.DataFrame, *, top: int = 2000) -> style.Chart:
    """A point for each of the first rules, shaded by lift where they have one.

    >>> import pannier
    >>> confidence_support(pannier.association_rules([["tea", "milk"], ["jam"]], min_count=1)).title.subtitle
    '2 rules'
    """
    require_frame(rules)
    shown = rules_of(rules[: checked_top(top, _MOST_POINTS)], "support", "confidence")
    # A rule that `evaluate` did not find in the data has no place on a logarithmic axis.
    shown = [rule for rule in shown if rule.figures["support"] and rule.figures["confidence"] is not None]
    if not shown:
        return style.nothing(_TITLE, "There are no rules that hold anywhere.")
    rows = [
        {
            "x": rule.figures["support"],
            "y": rule.figures["confidence"],
            "shade": rule.figures.get("lift") or 0,
            "rule": rule.text,
            "support": percent(rule.figures["support"]),
            "confidence": percent(rule.figures["confidence"]),
            "lift": amount(rule.figures.get("lift")),
        }
        for rule in reversed(shown)  # the best are drawn last, on top
    ]
    shades, supports = _SHADES[shown[0].relation], [row["x"] for row in rows]
    # A lone value would leave the scale without extent.
    heights = {"zero": len({row["y"] for row in rows}) == 1, "padding": 8, "nice": False}
    legend = {"gradientLength": 160, "gradientThickness": 10, "titleOrient": "left", "format": ".3~r"}
    points = (
        style.layer()
        .mark_circle(size=70 if len(rows) < 300 else 28, opacity=0.8, color=shades[1])
        .encode(
            style.share_channel("x:Q", supports, "support"),
            alt.Y("y:Q", scale=heights, axis={"format": "~%", "tickCount": 5}, title="confidence"),
            description="rule:N",
            tooltip=style.tooltips("rule", "support", "confidence", "lift"),
        )
    )
    if len({row["shade"] for row in rows}) > 1:
        points = points.encode(alt.Color("shade:Q", scale={"range": shades}, legend=legend, title="lift"))
    return style.finished([points], rows, _TITLE, part_of(len(rows), len(rules), "rule"), 280)
