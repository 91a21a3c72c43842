"""Thinning the branch of a common item, which would be nearly all the data if it looked back in full."""

import numpy as np

from pannier.cluster.parts import Part
from pannier.cluster.runtime.cancellation import worker_job
from pannier.cluster.runtime.packing import unpack
from pannier.cluster.runtime.serialization import Parcel
from pannier.cluster.shuffle.pair_filter import NEARLY
from pannier.cluster.shuffle.projection import NO_SIEVE, rows_of, spans_of
from pannier.execution.branches import Scope
from pannier.kernels.counting.projection import Spans
from pannier.model.arrays import Array, Reals

_MOST_CELLS = 1 << 20
_MOST_LATER_RANKS = 10


def count_partners(part: Part, scope: Parcel, root: int, ranks: int) -> Reals:
    """The count of each rank in the root's branch, apart for each set of later ranks that a row holds.

    The sets are numbered as bit masks. Where no witnesses are sought, there is only the empty one.
    """
    rows = rows_of(part, scope.contents)
    later = ranks - root - 1 if _has_witnesses(scope.contents, root, ranks) else 0
    rows = rows.keeping(rows.items >= scope.contents.first)
    entries = np.flatnonzero(rows.items == root)
    owners = np.searchsorted(rows.offsets, entries, side="right") - 1
    sizes = rows.sizes()[owners].astype(np.int32)
    with worker_job() as job:
        branch = unpack(
            [spans_of(job, rows, Spans(rows.offsets[owners], sizes, root, root + 1), ranks, NO_SIEVE)]
        )
    cells = branch.items.astype(np.int64)
    if later and len(entries):
        bits = (cells > root) << np.maximum(cells - root - 1, 0)
        cells += ranks * np.repeat(np.add.reduceat(bits, branch.offsets[:-1]), sizes)
    weights = branch.chances * np.repeat(rows.chances[entries], sizes) if rows.is_uncertain else None
    return np.bincount(cells, weights, ranks << later).astype(np.float64).reshape(-1, ranks)


def needed_partners(counts: Reals, scope: Parcel, root: int) -> Array:
    """By rank: whether the root's branch needs it, given the counts of all the parts."""
    ranks = counts.shape[1]
    floor = np.broadcast_to(scope.contents.partner_floor, ranks)[root] * NEARLY
    needed: Array = counts.sum(axis=0) >= floor
    if root and _has_witnesses(scope.contents, root, ranks):
        later = ranks - root - 1
        joint = counts[:, :root].reshape(*[2] * later, root)
        for axis in range(later):  # from rows with just these later ranks to rows with at least these
            joint = np.flip(np.flip(joint, axis).cumsum(axis), axis)
        needed[:root] &= np.isin(np.arange(root), joint.argmax(axis=-1))
    needed[root] = True
    return needed


def _has_witnesses(scope: Scope, root: int, ranks: int) -> bool:
    """Whether so few ranks follow the root that each of its itemsets can be given its witness."""
    later = ranks - root - 1
    return scope.seeks_witness and (
        later == 0 or (later <= _MOST_LATER_RANKS and ranks << later <= _MOST_CELLS)
    )
