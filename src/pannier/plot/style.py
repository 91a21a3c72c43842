"""The look that all charts share, and how values reach Vega.

An item's name is only ever a value in the data, never a field or part of an expression, so Vega finds nothing
special in it. Options are plain dicts, which spares Altair a schema check for each.
"""

import math
import textwrap
from collections.abc import Iterable, Sequence
from typing import Any

import altair as alt

Chart = alt.LayerChart
Row = dict[str, Any]

INK, MUTED, FAINT, GRID = "#1f2933", "#5b6673", "#b4bdc7", "#e9edf1"
TOGETHER, SEVERAL, APART = "#2b6cb0", "#1b7f5f", "#c2571a"
WIDTH = 560
ROW_HEIGHT = 22
MOST_ROWS = 1000
"""Of a chart that grows by a row for each item or pattern."""

LINE_HEIGHT = 14
NARROW, WIDE = 15, 38
"""The characters in a line of a name: beside a chart, and above a bar. Either fits on a phone."""
_KEY_DIGITS = 6
_CONFIG: Row = {
    "font": "Helvetica, Arial, sans-serif",
    "view": {"stroke": None},
    "title": {
        "anchor": "start",
        "frame": "bounds",
        "color": INK,
        "fontSize": 14,
        "offset": 12,
        "limit": WIDTH + 100,
        "subtitleColor": MUTED,
        "subtitleFontSize": 12,
        "subtitlePadding": 5,
    },
    "axis": {
        "labelColor": MUTED,
        "labelFontSize": 11,
        "labelLimit": 260,
        "titleColor": MUTED,
        "titleFontSize": 12,
        "titleFontWeight": "normal",
        "titlePadding": 8,
        "gridColor": GRID,
        "domainColor": FAINT,
        "tickColor": FAINT,
    },
    "legend": {
        "orient": "bottom",
        "labelColor": INK,
        "labelFontSize": 12,
        "titleColor": MUTED,
        "titleFontSize": 12,
        "titleFontWeight": "normal",
    },
}

NAME_AXIS: Row = {
    "labelExpr": f"split(slice(datum.value, {_KEY_DIGITS}), '\\n')",
    "labelLineHeight": LINE_HEIGHT,
    "labelBaseline": "middle",
    "labelOffset": {"expr": f"{-LINE_HEIGHT / 2} * (length(split(datum.value, '\\n')) - 1)"},
    "labelColor": INK,
    "labelFontSize": 12,
    "labelPadding": 6,
    "title": None,
    "ticks": False,
    "domain": False,
    "aria": False,
}
"""For a field that holds `keyed` names."""


def keyed(position: int, name: str) -> str:
    """A category that sorts by position, and that JavaScript cannot mistake for `constructor`."""
    return f"{position:0{_KEY_DIGITS}}{name}"


def wrapped(name: str, width: int = NARROW, most: int = 5) -> str:
    """A name in lines. One that needs more than the `most` loses its middle, since ends tell names apart."""
    lines = textwrap.wrap(name, width) or [name]
    return "\n".join(lines if len(lines) <= most else [*lines[: most // 2], "…", *lines[-(most // 2) :]])


def height_of(names: Iterable[str]) -> int:
    """Of a row that can hold any of these wrapped names."""
    return ROW_HEIGHT + LINE_HEIGHT * max((name.count("\n") for name in names), default=0)


def layer() -> alt.Chart:
    """A layer that draws the rows of its chart."""
    return alt.Chart()


def tooltips(*fields: str) -> list[Any]:
    """Tooltips of fields that already hold text."""
    return [{"field": field, "type": "nominal"} for field in fields]


def finished(
    layers: Sequence[Any], rows: list[Row], title: str, subtitle: str | list[str], height: int
) -> Chart:
    """The layers as one chart in the common look."""
    described = alt.TitleParams(
        lines if len(lines := wrapped(title, WIDE).split("\n")) > 1 else title, subtitle=subtitle
    )
    config: Any = _CONFIG
    values: Any = {"values": rows}
    chart = Chart(layer=list(layers), title=described, width=WIDTH, height=height, config=config)
    # Set afterwards, or Altair would copy and check every row.
    chart.data = values
    return chart


def nothing(title: str, message: str) -> Chart:
    """What stands in for a chart with no rows."""
    text = layer().mark_text(color=MUTED, fontSize=13).encode(text="message:N")
    return finished([text], [{"message": message}], title, "", 60)


def share_channel(field: str, shares: Sequence[float], title: str) -> alt.X:
    """Percentages along x, on a logarithmic scale if they span more than a power of ten."""
    axis: Row = {"format": ".3~p", "labelOverlap": "greedy", "labelSeparation": 6}
    scale: Row = {"nice": False, "padding": 12}
    low, high = min(shares), max(shares)
    if high <= 10 * low:
        return alt.X(field, scale=scale | {"zero": low == high}, axis=axis | {"tickCount": 5}, title=title)
    # Vega would draw nine grid lines to each power of ten.
    powers = range(math.floor(math.log10(low)), 1)
    ticks = (digit * 10.0**power for power in powers for digit in ((1,) if high > 1e4 * low else (1, 2, 5)))
    axis["values"] = [tick for tick in ticks if low <= tick <= high]
    return alt.X(field, scale=scale | {"type": "log"}, axis=axis, title=title)


def threshold_marks(rows: list[Row]) -> list[alt.Chart]:
    """A labelled line at the first row's `threshold`, or only an arrow if that is `beyond` an edge (±1)."""
    if "threshold" not in rows[0]:
        return []
    marked = layer().transform_filter("isValid(datum.threshold)").encode(x="threshold:Q")

    def by_side(left: str, within: str, right: str) -> Any:
        return {"expr": f"datum.beyond < 0 ? {left!r} : datum.beyond > 0 ? {right!r} : {within!r}"}

    label = by_side("← threshold", "threshold", "threshold →")
    return [
        marked.mark_rule(color=INK, strokeDash=[4, 3], opacity={"expr": "datum.beyond ? 0 : 1"}),
        marked.mark_text(text=label, align=by_side("left", "center", "right"), y=-7, color=INK),
    ]
