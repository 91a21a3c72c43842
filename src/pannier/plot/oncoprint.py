"""Transactions by items, sorted so that exclusion shows as steps."""

from collections.abc import Iterable, Iterator
from itertools import groupby

import altair as alt
import numpy as np
import polars as pl

from pannier.data.transactions import Data, as_transactions
from pannier.ingest.table import as_text
from pannier.kernels.counting.one_itemset import fill_chances
from pannier.model.catalog import Items
from pannier.model.errors import InputError
from pannier.model.mentions import option
from pannier.model.text import counted
from pannier.plot import style
from pannier.plot.wording import name_of, percent

_TITLE = "Transactions by items"
_MOST_ITEMS, _MOST_TRACKS, _MOST_VALUES, _MOST_COLUMNS = 50, 4, 5, 600


def oncoprint(data: Data, items: Items) -> style.Chart:
    """A row for each item, and a column for each transaction that holds any. Attributes are tracks below.

    A probable item is paler. Beyond 600 transactions, neighbours share a column.

    >>> oncoprint([["KRAS"], ["EGFR"], ["KRAS"], []], ["EGFR", "KRAS"]).title.subtitle
    '3 of 4 transactions hold any'
    """
    data = as_transactions(data).collect()
    catalog, ranks = data.catalog, data.catalog.ranks_of(items, "items", by_column=True)[::-1]
    if not 0 < len(ranks) <= _MOST_ITEMS:
        raise InputError(
            f"{option('items')} must name from 1 to {_MOST_ITEMS} items for this chart to be legible"
        )
    chances = np.empty((len(ranks), len(data)))
    for rank, own in zip(ranks, chances, strict=True):
        fill_chances(data.rows, np.array([rank], np.int32), own)
    tracks = [_few_values(column) for column in data.attributes[:, :_MOST_TRACKS]]
    by_track = [track.rank("dense").to_numpy() for track in tracks]
    order = np.lexsort([*by_track[::-1], *(chances[::-1] == 0), *(chances[::-1] < 0.5)])
    order = order[chances.max(axis=0)[order] > 0]
    starts = np.unique(np.linspace(0, len(order), _MOST_COLUMNS + 1).astype(np.int64))

    rows: list[style.Row] = []
    for at, (rank, own) in enumerate(zip(ranks.tolist(), chances, strict=True)):
        name, shades = (
            name_of(catalog.names[rank]),
            np.add.reduceat(own[order], starts[:-1]) / np.diff(starts),
        )
        key = style.keyed(at, style.wrapped(f"{name} {percent(catalog.counts[rank] / len(data))}"))
        rows += [
            run | {"key": key, "item": name}
            for run in _runs(shades.round(1).tolist(), starts.tolist(), "shade")
        ]
    for at, track in enumerate(tracks, len(ranks)):
        values = [f"{name_of(track.name)}: {name_of(value)}" for value in track.gather(order[starts[:-1]])]
        key = style.keyed(at, style.wrapped(name_of(track.name)))
        rows += [run | {"key": key} for run in _runs(values, starts.tolist(), "value")]
    subtitle = f"{len(order):,} of {counted(len(data), 'transaction')} {'may ' * data.is_uncertain}hold any"
    height = style.height_of(row["key"] for row in rows) * (len(ranks) + len(tracks))
    return style.finished(_layers(bool(tracks)), rows, _TITLE, subtitle, height)


def _few_values(column: pl.Series) -> pl.Series:
    """As text: numbers in halves if they are many, and otherwise the commonest values."""
    if column.dtype.is_numeric() and column.n_unique() > _MOST_VALUES:
        middle = float(np.nanmedian(column.cast(pl.Float64).to_numpy()))
        column = (column <= middle).replace_strict(
            {True: f"up to {middle:.10g}", False: f"over {middle:.10g}"}, default=None
        )
    text = as_text(column).fill_null("unknown").alias("value")
    commonest = text.value_counts().sort("count", "value", descending=[True, False])["value"][:_MOST_VALUES]
    return text.set(~text.is_in(commonest.implode()), "other").alias(column.name)


def _runs(values: Iterable[object], starts: list[int], field: str) -> Iterator[style.Row]:
    """One rectangle for neighbours of one value."""
    at = 0
    for value, run in groupby(values):
        start, at = starts[at], at + len(list(run))
        yield {field: value, "from": start, "to": starts[at]}


def _layers(has_tracks: bool) -> list[alt.Chart]:
    base = style.layer().encode(
        alt.X(
            "from:Q",
            title="transactions",
            axis={"grid": False, "format": ",d", "tickMinStep": 1, "tickCount": 5},
            scale={"nice": False},
        ),
        alt.X2("to:Q"),
        alt.Y("key:N", axis=style.NAME_AXIS, scale={"paddingInner": 0.2}),
    )
    items = base.transform_filter("isValid(datum.shade)").encode(tooltip=style.tooltips("item"))
    tracks = base.transform_filter("isValid(datum.value)").encode(
        alt.Color(
            "value:N", scale={"scheme": "tableau20"}, legend={"title": None, "columns": 1, "symbolLimit": 30}
        ),
        tooltip=style.tooltips("value"),
    )
    return [
        items.mark_rect(color=style.GRID, aria=False),
        items.mark_rect(color=style.APART, aria=False).encode(alt.Opacity("shade:Q", scale=None)),
        *[tracks.mark_rect(aria=False)] * has_tracks,
    ]
