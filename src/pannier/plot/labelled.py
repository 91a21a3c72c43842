"""Bars with their names above them, where a long name has the whole width of even a phone."""

from typing import NamedTuple

import altair as alt

from pannier.plot import style

_BAR, _GAP, _DIGIT_WIDTH = 12, 9, 7


class Bar(NamedTuple):
    value: float
    label: str
    colour: str


class Entry(NamedTuple):
    name: str
    bars: list[Bar]
    details: style.Row
    """Text for the tooltip."""


def labelled_bars(
    entries: list[Entry], title: str, subtitle: str | list[str], axis: style.Row
) -> style.Chart:
    """One or more bars under each name."""
    rows, top = list[style.Row](), 0
    for name, bars, details in entries:
        lines = style.wrapped(name, style.WIDE, 9)
        heading = {"name": name, "lines": lines, "line": top}
        top += style.LINE_HEIGHT * (lines.count("\n") + 1) + 1
        for bar in bars:
            rows.append(
                heading
                | details
                | bar._asdict()
                | {"top": top, "pattern": name, "text": f"{name}: {bar.label}"}
            )
            heading, top = {}, top + _BAR + 1
        top += _GAP
    room = _DIGIT_WIDTH * (1 + max(len(row["label"]) for row in rows))  # for the label after a bar
    scale = {"range": [0, {"expr": f"width - {room}"}], "nice": False}
    axis = {"tickCount": 4, "domain": False, "ticks": False, "grid": False} | axis
    base = style.layer().encode(
        alt.X("value:Q", axis=axis, scale=scale, title=axis["title"]), alt.Y("top:Q", scale=None)
    )
    names = (
        style.layer()
        .transform_filter("isValid(datum.lines)")
        .encode(alt.Y("line:Q", scale=None), text="lines:N")
    )
    layers = [
        base.mark_rect(y2={"expr": f"datum.top + {_BAR}"}, cornerRadius=2).encode(
            alt.X2(datum=0),
            alt.Color("colour:N", scale=None),
            description="text:N",
            tooltip=style.tooltips("pattern", *entries[0].details),
        ),
        base.mark_text(align="left", baseline="top", dx=4, dy=1, color=style.MUTED, aria=False).encode(
            text="label:N"
        ),
        names.mark_text(
            x=0,
            align="left",
            baseline="top",
            color=style.INK,
            fontSize=12,
            lineBreak="\n",
            lineHeight=style.LINE_HEIGHT,
            aria=False,
        ),
    ]
    return style.finished(layers, rows, title, subtitle, top - _GAP // 2)
