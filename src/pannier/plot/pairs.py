"""Every pair of some items against chance, as a heat map."""

import math
from collections.abc import Iterable
from itertools import combinations

import altair as alt
import numpy as np

from pannier.chance.corrections import bonferroni
from pannier.chance.null import ChanceName, Null
from pannier.chance.testing import Chance, pair_events
from pannier.data.transactions import Data, as_transactions
from pannier.execution.job import Job
from pannier.findings.families import as_itemsets, counter_of
from pannier.ingest.table import Columns, one_or_several
from pannier.model.arrays import Reals
from pannier.model.catalog import Item
from pannier.model.errors import InputError
from pannier.model.mentions import option
from pannier.plot import style
from pannier.plot.bars import checked_top, item_counts
from pannier.plot.wording import amount, joined, name_of, part_of

_MOST_ITEMS = 100
_DOUBLINGS = 2  # of the lift, at the strongest colour
_LEVEL = 0.05
_FADED = 0.12
_TITLE = "Pairs, from apart to together"
_LOOKS = {"together": style.TOGETHER, "apart": style.APART, "may be luck": style.FAINT}


def pair_heatmap(
    data: Data,
    items: Iterable[Item] | None = None,
    *,
    top: int = 15,
    chance: ChanceName = "matched",
    strata: Columns | None = None,
    unit: Columns | None = None,
    threads: int | None = None,
    progress: bool | None = None,
) -> style.Chart:
    """The lift of each pair among `items`, or among the `top` commonest, against the chance in force.

    A pair that is not significant at 5%, after Bonferroni's correction, is faded to grey. Two values of one
    column of records cannot meet, and their cell is left blank.

    >>> [row["lift"] for row in pair_heatmap([["tea", "milk"], ["jam"]]).data["values"]]
    ['0', '0', '2.0']
    """
    data = as_transactions(data)
    catalog, top, null = data.catalog, checked_top(top, _MOST_ITEMS), Null.checked(data, chance, strata, unit)
    chosen = list(item_counts(catalog, top) if items is None else dict.fromkeys(one_or_several(items)))
    if len(ranks := catalog.ranks_of(chosen, "items")) > _MOST_ITEMS:
        raise InputError(
            f"{option('items')} must name at most {_MOST_ITEMS} items for this chart to be legible"
        )
    subtitle = part_of(len(chosen), len(catalog), "item", "commonest" if items is None else "chosen")
    with Job(threads, progress) as job:
        # Items may have been chosen for how they meet, so then every pair of the data counts as a test.
        tests = math.comb(len(chosen) if items is None else len(catalog), 2)
        return heatmap_of(
            Chance.of(job, data, null, int(ranks.min(initial=len(catalog)))), chosen, 2 * tests, subtitle
        )


def heatmap_of(chance: Chance, items: list[Item], tests: int | Reals, subtitle: str) -> style.Chart:
    """With a test that is ready, and corrected for so many, which may differ by a pair's rarer item."""
    catalog = chance.data.catalog
    ranks, groups = [int(catalog.ranks_of(item, "items")[0]) for item in items], catalog.groups
    cells = [
        (x, y)
        for x, y in combinations(range(len(items)), 2)
        if not len(groups) or groups[ranks[x]] != groups[ranks[y]]
    ]
    if not cells:
        return style.nothing(_TITLE, "There are no two items that could meet.")
    pairs = np.sort(np.array(ranks)[cells])
    joins = (
        counter_of(chance.job, chance.data, min(ranks))
        .count(as_itemsets(pairs.tolist()), np.arange(len(pairs)))
        .count
    )
    above, below = (chance.test(pair_events(*pairs.T), upward=upward) for upward in (True, False))
    chances = chance.expected(above, *catalog.counts[pairs.T])
    are_significant = (
        bonferroni(np.maximum(above.surprise, below.surprise), np.full(len(catalog), tests)[pairs[:, 0]])
        <= _LEVEL
    )
    names, rows = [style.wrapped(f"{at + 1}. {name_of(item)}") for at, item in enumerate(items)], []
    for (x, y), join, expected, is_significant in zip(
        cells, joins.tolist(), chances.tolist(), are_significant, strict=True
    ):
        lift = join / expected if expected else math.nan
        depth = min(abs(math.log2(max(lift, 1e-9))) / _DOUBLINGS, 1) if expected else 0
        rows.append(
            {
                "x": x + 1,
                "y": style.keyed(y, names[y]),
                "verdict": ("together" if lift > 1 else "apart") if is_significant else "may be luck",
                "shade": round(0.35 + 0.65 * depth if is_significant else _FADED * (1 + depth), 2),
                "pair": joined([items[x], items[y]]),
                "together": amount(join if catalog.is_uncertain else int(join)),
                "by chance": amount(expected),
                "lift": amount(lift),
            }
        )
    keys = [style.keyed(at, name) for at, name in enumerate(names)]
    return style.finished([_cells(keys)], rows, _TITLE, subtitle, style.height_of(names) * len(items))


def _cells(keys: list[str]) -> alt.Chart:
    """Columns go by the numbers of the rows, since names would not fit under them."""
    cells: alt.Chart = (
        style.layer()
        .mark_rect()
        .encode(
            alt.X(
                "x:O",
                axis={"labelAngle": 0, "title": None, "ticks": False, "domain": False, "labelOverlap": True},
                scale={"paddingInner": 0.06},
            ),
            alt.Y("y:N", axis=style.NAME_AXIS, scale={"domain": keys, "paddingInner": 0.06}),
            alt.Color(
                "verdict:N",
                scale={"domain": [*_LOOKS], "range": [*_LOOKS.values()]},
                legend={"title": None, "columns": 2},
            ),
            alt.Opacity("shade:Q", scale=None),
            description="pair:N",
            tooltip=style.tooltips("pair", "verdict", "together", "by chance", "lift"),
        )
    )
    return cells
