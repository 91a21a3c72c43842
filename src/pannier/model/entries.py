"""From loose (transaction, item, chance) entries to ranked rows."""

from typing import Literal

import numpy as np
import polars as pl

from pannier.model.arrays import CERTAIN, Array, Ints, Reals, Rows, offsets_of
from pannier.model.catalog import Catalog

Repeats = Literal["max", "any"]


def sort_entries(rows: Array, items: Array, chances: Reals | None) -> tuple[Array, Reals | None]:
    """Sort by row and then by item. Each entry becomes one key, with the item in its low 32 bits."""
    keys = rows.astype(np.int64) << 32 | items
    if chances is None:
        keys.sort()
        return keys, None
    order = np.argsort(keys)
    return keys[order], chances[order]


def assemble(
    rows: Array,
    places: Array,
    chances: Reals | None,
    *,
    labels: pl.Series,
    transactions: int,
    repeats: Repeats = "max",
    groups: Ints | None = None,
) -> tuple[Catalog, Rows]:
    """Merge repeats, drop zeros and rank the items. `labels` are sorted, and `places` index them."""
    if chances is not None:
        possible = chances > 0
        rows, places, chances = rows[possible], places[possible], chances[possible]
    keys, chances = sort_entries(rows, places, chances)
    firsts = np.flatnonzero(np.diff(keys, prepend=-1))
    if chances is not None and len(firsts) < len(keys):
        if repeats == "max":
            chances = np.maximum.reduceat(chances, firsts)
        else:
            chances = 1 - np.multiply.reduceat(1 - chances, firsts)
    if chances is not None and (chances == 1).all():
        chances = None
    rows, places = keys[firsts] >> 32, keys[firsts].astype(np.int32)
    catalog = Catalog.ranking(
        labels,
        np.bincount(places, chances, len(labels)).astype(np.float64),
        np.bincount(places, minlength=len(labels)),
        groups,
        transactions=transactions,
        is_uncertain=chances is not None,
    )
    keys, chances = sort_entries(rows, catalog.ranks[places], chances)
    offsets = offsets_of(np.bincount(rows, minlength=transactions))
    return catalog, Rows(offsets, keys.astype(np.int32), CERTAIN if chances is None else chances)
