"""What each transaction adds to the branches of each group of ranks, as in parallel FP-growth."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pannier.cluster.packing import Packed, keeping, pack
from pannier.cluster.tasks import Parcel
from pannier.cluster.transactions import Part
from pannier.execution.branches import Scope
from pannier.mining.common import gather_lists
from pannier.model.arrays import Array, Longs, Rows

_ROW_WEIGHT = 3  # an offset and a span, against an entry
UNCERTAIN_WEIGHT = 3


class Plan(NamedTuple):
    scope: Scope
    bounds: Longs
    """Group g has the branches of the ranks from `bounds[g]` up to `bounds[g + 1]`."""
    partners: dict[int, Array]
    """For a group that can do without some items, by rank: whether it needs one."""


def rows_in_scope(part: Part, scope: Scope) -> Rows:
    rows = part.rows() if scope.rewrite is None else scope.rewrite(part.rows())
    return keeping(rows, rows.items >= scope.first)


def weigh(part: Part, scope: Parcel, ranks: int) -> Longs:
    """Two rows, by rank: the transactions in its branch, and the branch's size in certain entries."""
    rows = rows_in_scope(part, scope.contents)
    sizes = np.diff(rows.offsets)
    if scope.contents.looks_back:
        lengths = np.repeat(sizes, sizes)
    else:
        lengths = np.repeat(rows.offsets[1:], sizes) - np.arange(len(rows.items))
    occurrences = np.bincount(rows.items, minlength=ranks)
    entries = np.bincount(rows.items, lengths, ranks).astype(np.int64)
    weights = entries * (UNCERTAIN_WEIGHT if len(rows.chances) else 1) + _ROW_WEIGHT * occurrences
    return np.stack([occurrences, weights])


def group_bounds(weights: Longs, first: int, stop: int, most: int) -> Longs:
    """Cut a range of ranks into groups that weigh at most `most`. A heavier branch is a group of its own."""
    totals, bounds = np.concatenate([[0], np.cumsum(weights[:stop])]), [first]
    while bounds[-1] < stop:
        fitting = int(np.searchsorted(totals, totals[bounds[-1]] + most, side="right")) - 1
        bounds.append(max(fitting, bounds[-1] + 1))
    return np.array(bounds)


def project(number: int, part: Part, plan: Parcel) -> Iterator[tuple[int, Packed]]:
    """For each group, the rows that hold one of its ranks: whole to look back, or else from that rank."""
    scope, bounds, partners = plan.contents
    rows, groups = rows_in_scope(part, scope), len(bounds) - 1
    group_of = np.full(max(bounds[-1], rows.items.max(initial=0) + 1), groups, np.min_scalar_type(groups))
    group_of[bounds[0] : bounds[-1]] = np.repeat(np.arange(groups), np.diff(bounds))
    owners = np.repeat(np.arange(len(rows.offsets) - 1, dtype=np.int32), np.diff(rows.offsets))
    targets = group_of[rows.items]
    opens = targets < groups
    opens[1:] &= (targets[1:] != targets[:-1]) | (owners[1:] != owners[:-1])
    heads = np.flatnonzero(opens)
    heads = heads[np.argsort(targets[heads], kind="stable")]
    for group, entries in enumerate(np.split(heads, np.searchsorted(targets[heads], np.arange(1, groups)))):
        starts = rows.offsets[owners[entries]] if scope.looks_back else entries
        block = spans_of(rows, starts, rows.offsets[1:][owners[entries]] - starts)
        yield group, pack(keeping(block, partners[group][block.items]) if group in partners else block)


def spans_of(rows: Rows, starts: Array, sizes: Array) -> Rows:
    """New rows, each a run of the entries of the old."""
    offsets, items = gather_lists(rows.items, starts, sizes)
    if not len(rows.chances):
        return Rows(offsets, items, rows.chances)
    return Rows(offsets, items, gather_lists(rows.chances, 2 * starts, 2 * sizes)[1])  # in 32-bit halves
