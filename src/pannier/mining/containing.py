"""Turning `containing=` into a search of the rows that hold the items."""

from dataclasses import replace
from functools import partial

import numpy as np

from pannier.execution.branches import Scope
from pannier.model.arrays import Ints, Rows, offsets_of


def scope_containing(scope: Scope, required: Ints, places: Ints) -> tuple[Scope, Ints, Ints]:
    """Fold the required ranks into the commonest of them, and give that the last rank.

    The other items keep their branches, so that none holds all those rows. Returns the scope, and the
    places and the required items by the new ranks.
    """
    commonest, last = int(required[-1]), len(places) - 1
    places, given = places.copy(), required.copy()
    places[commonest:], given[-1] = np.roll(places[commonest:], -1), last
    fold = partial(_fold, required=required, first=scope.first, last=last)
    return replace(scope, rewrite=fold), places, given


def _fold(rows: Rows, required: Ints, first: int, last: int) -> Rows:
    """The rows that hold all of `required`, with one entry of rank `last` in their place."""
    marked = np.flatnonzero(np.isin(rows.items, required))
    owners = np.searchsorted(rows.offsets, marked, side="right") - 1
    is_whole = np.bincount(owners, minlength=len(rows.offsets) - 1) == len(required)
    folded = marked[is_whole[owners]].reshape(-1, len(required))
    is_kept = np.repeat(is_whole, np.diff(rows.offsets)) & (rows.items >= first)
    is_kept[marked] = False
    entries = np.flatnonzero(is_kept)
    stops = np.searchsorted(entries, rows.offsets[1:][is_whole])
    items, chances = rows.items[entries], rows.chances
    items = np.insert(items - (items > required[-1]), stops, last)
    if len(chances):
        chances = np.insert(chances[entries], stops, chances[folded].prod(axis=1))
    return Rows(offsets_of(np.diff(stops, prepend=0) + 1), items, chances)
