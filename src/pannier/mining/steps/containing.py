"""Turning `containing=` into a search of the rows that hold the items."""

from dataclasses import replace
from functools import partial

import numpy as np

from pannier.execution.branches import Scope
from pannier.kernels.counting.containing import fold_rows
from pannier.model.arrays import Ints, Rows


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
    out = Rows(*map(np.empty_like, rows))
    kept = fold_rows(rows, required, first, last, out)
    entries = out.offsets[kept]
    return Rows(out.offsets[: kept + 1], out.items[:entries], out.chances[:entries])
