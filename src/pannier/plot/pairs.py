"""A heat map of pairs of items, from apart to together."""

import math
from collections.abc import Iterable
from itertools import combinations

import altair as alt

from pannier.data.transactions import Data, as_transactions
from pannier.mining.association import association_rules
from pannier.model.catalog import Item
from pannier.model.errors import InputError
from pannier.model.mentions import option
from pannier.model.thresholds import POSSIBLE
from pannier.plot import style
from pannier.plot.bars import checked_top, item_counts
from pannier.plot.wording import amount, name_of, part_of

_MOST_ITEMS = 100
_DOUBLINGS = 2  # of the lift, at either end of the colours
_TITLE = "Pairs, from apart to together"


def pair_heatmap(
    data: Data,
    items: Iterable[Item] | None = None,
    *,
    top: int = 15,
    threads: int | None = None,
    progress: bool | None = None,
) -> style.Chart:
    """The lift of each pair among `items`, or among the `top` commonest.

    Two values of one column of records cannot meet, and their cell is left blank.

    >>> [row["lift"] for row in pair_heatmap([["tea", "milk"], ["jam"]]).data["values"]]
    ['0', '0', '2.0']
    """
    data = as_transactions(data)
    catalog, top = data.catalog, checked_top(top, _MOST_ITEMS)
    if items is None:
        chosen = list(item_counts(catalog, top))
        subtitle = part_of(len(chosen), len(catalog), "item", "commonest")
    else:
        chosen = list(items) if isinstance(items, Iterable) and not isinstance(items, str) else [items]
        if len(catalog.ranks_of(chosen, "items")) > _MOST_ITEMS:
            raise InputError(
                f"{option('items')} must name at most {_MOST_ITEMS} items for this chart to be legible"
            )
        chosen = list(dict.fromkeys(chosen))
        subtitle = part_of(len(chosen), len(catalog), "item", "chosen")
    ranks = {item: int(catalog.ranks_of(item, "items")[0]) for item in chosen}
    groups = None if catalog.columns is None else catalog.groups
    pairs = [
        (a, b) for a, b in combinations(chosen, 2) if groups is None or groups[ranks[a]] != groups[ranks[b]]
    ]
    if not pairs:
        return style.nothing(_TITLE, "There are no two items that could meet.")
    rules = association_rules(
        data,
        min_count=POSSIBLE,
        min_confidence=0,
        max_size=2,
        antecedent=chosen,
        consequent=chosen,
        threads=threads,
        progress=progress,
    )
    joins = {(a, b): count for (a,), (b,), count in rules["antecedent", "consequent", "count"].iter_rows()}
    keys = {item: style.keyed(position, name_of(item)) for position, item in enumerate(chosen)}
    rows = []
    for a, b in pairs:
        chance = float(catalog.counts[ranks[a]] * catalog.counts[ranks[b]]) / len(data)
        lift = joins.get((a, b), 0) / max(chance, POSSIBLE)
        rows.append(
            {
                "x": keys[a],
                "y": keys[b],
                "shade": round(math.log2(min(max(lift, 2**-_DOUBLINGS), 2**_DOUBLINGS)), 3),
                "pair": f"{name_of(a)} + {name_of(b)}",
                "together": amount(joins.get((a, b), 0)),
                "if independent": amount(chance),
                "lift": amount(lift),
            }
        )
    return style.finished([_cells()], rows, _TITLE, subtitle, style.ROW_HEIGHT * (len(chosen) - 1))


def _cells() -> alt.Chart:
    colours = {
        "domain": [-_DOUBLINGS, 0, _DOUBLINGS],
        "range": [style.APART, "#f3f3f1", style.TOGETHER],
        "interpolate": "lab",
    }
    most = 2**_DOUBLINGS
    legend = {
        "values": colours["domain"],
        "labelExpr": f"datum.value < 0 ? 'apart, ≤ 1/{most}' : datum.value > 0 ? 'together, ≥ {most}' : '1'",
        "gradientLength": 200,
        "gradientThickness": 10,
        "labelOverlap": False,
    }
    cells: alt.Chart = (
        style.layer()
        .mark_rect(stroke="white", strokeWidth=1.5)
        .encode(
            alt.X("x:N", axis=style.NAME_AXIS | {"labelAngle": -90, "labelLimit": 140}),
            alt.Y("y:N", axis=style.NAME_AXIS),
            alt.Color("shade:Q", scale=colours, legend=legend, title="lift"),
            description="pair:N",
            tooltip=style.tooltips("pair", "together", "if independent", "lift"),
        )
    )
    return cells
