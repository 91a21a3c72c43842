"""Turning `containing=` into the search of a single branch."""

from functools import partial

import numpy as np

from pannier.execution.branches import Scope
from pannier.model.arrays import Ints, Rows, offsets_of


def scope_containing(required: Ints, first: int, places: Ints) -> tuple[Scope, Ints, Ints]:
    """Fold the required ranks into the rarest of them, and give that the rank `first`.

    Its branch then holds every other item. Returns that branch's scope, the places by the new ranks, and
    the other required ranks, which keep their numbers.
    """
    rarest = int(required[0])
    places = places.copy()
    places[first : rarest + 1] = np.roll(places[first : rarest + 1], 1)
    rewrite = partial(_fold, required=required, first=first)
    return Scope(first, roots=np.array([first], np.int32), rewrite=rewrite), places, required[1:]


def _fold(rows: Rows, required: Ints, first: int) -> Rows:
    """The rows that hold all of `required`, with one entry of rank `first` in their place."""
    marked = np.flatnonzero(np.isin(rows.items, required))
    owners = np.searchsorted(rows.offsets, marked, side="right") - 1
    is_whole = np.bincount(owners, minlength=len(rows.offsets) - 1) == len(required)
    folded = marked[is_whole[owners]].reshape(-1, len(required))
    is_kept = np.repeat(is_whole, np.diff(rows.offsets)) & (rows.items >= first)
    is_kept[marked] = False
    entries = np.flatnonzero(is_kept)
    starts = np.searchsorted(entries, rows.offsets[:-1][is_whole])
    items, chances = rows.items[entries], rows.chances
    items = np.insert(items + (items < required[0]), starts, first)
    if len(chances):
        chances = np.insert(chances[entries], starts, chances[folded].prod(axis=1))
    return Rows(offsets_of(np.diff(starts, append=len(entries)) + 1), items, chances)
