"""What each transaction adds to the branches of each group of ranks, as in parallel FP-growth."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from pannier.cluster.parts import Part
from pannier.cluster.runtime.cancellation import worker_job
from pannier.cluster.runtime.packing import Packed, narrowed, pack, unpack
from pannier.cluster.runtime.serialization import Parcel
from pannier.execution.branches import Scope
from pannier.execution.job import Job
from pannier.execution.parts import split_rows
from pannier.kernels.counting.projection import Cut, PairFilter, Spans, copy_spans, list_spans, weigh_branches
from pannier.model.arrays import Array, Longs, Rows, offsets_of

NO_SIEVE = PairFilter(np.empty(0), 0, np.empty(0))


class Plan(NamedTuple):
    scope: Scope
    ranks: int
    bounds: Longs
    """Group g has the branches of the ranks from `bounds[g]` up to `bounds[g + 1]`."""
    shares: int
    """Each part is the source so many times in a row, for a share of its rows each time."""
    partners: dict[int, Array]
    """For a group that can do without some items, by rank: whether it needs one."""


def rows_of(part: Part, scope: Scope) -> Rows:
    return part.rows() if scope.rewrite is None else scope.rewrite(part.rows())


def weigh(part: Part, scope: Parcel, sieve: Parcel, ranks: int) -> Longs:
    """Two rows, by rank: the transactions in its branch, and the entries."""
    totals = np.zeros((2, ranks), np.int64)
    rows, cut = rows_of(part, scope.contents), _cut(scope.contents)
    with worker_job() as job:
        weigh_branches(rows, cut, sieve.contents, totals[0], totals[1], job.stop)
    return totals


def project(number: int, part: Part, plan: Parcel, sieve: Parcel) -> Iterator[Packed]:
    """For each group, the rows that hold one of its ranks: whole to look back, or else from that rank."""
    scope, ranks, bounds, shares, partners = plan.contents
    rows, groups = split_rows(rows_of(part, scope), shares)[number % shares], len(bounds) - 1
    group_of = np.full(ranks, -1, np.int32)
    group_of[bounds[0] : bounds[-1]] = np.repeat(np.arange(groups), np.diff(bounds))
    spans = np.zeros(groups, np.int64)
    list_spans(rows, _cut(scope), group_of, spans, np.empty(0, np.int64), np.empty(0, np.int32))
    firsts = offsets_of(spans)
    starts, sizes = np.empty(firsts[-1], np.int64), np.empty(firsts[-1], np.int32)
    list_spans(rows, _cut(scope), group_of, firsts[:-1].copy(), starts, sizes)
    with worker_job() as job:
        for group, roots in enumerate(pairwise(bounds.tolist())):
            own = slice(*firsts[group : group + 2])
            block = spans_of(job, rows, Spans(starts[own], sizes[own], *roots), ranks, sieve.contents)
            if group in partners:
                block = pack(unpack([block]).keeping(partners[group][block.items]))
            yield block


def spans_of(job: Job, rows: Rows, spans: Spans, ranks: int, sieve: PairFilter) -> Packed:
    """New rows, each what its branches need of a run of the entries of the old."""
    sizes = spans.sizes.copy()
    items = np.empty(sizes.sum(), np.uint16 if ranks <= 1 << 16 else np.uint32)
    chances = np.empty(len(items) if len(rows.chances) else 0, rows.chances.dtype)
    kept = copy_spans(rows, spans._replace(sizes=sizes), sieve, items, chances, job.stop)
    if kept < len(items):
        items, chances = items[:kept].copy(), chances[:kept].copy()
    return Packed(narrowed(sizes), items, chances)


def _cut(scope: Scope) -> Cut:
    return Cut(scope.first, scope.looks_back)
