"""The best disjunctive rules, in memory that follows their number.

A rule's lift needs the count of its alternatives in all the data, and a branch gives only bounds on that. So
the search pauses whenever it has found enough candidates. Their exact lifts then settle which to keep, and
raise the bar for the rest of the search.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from pannier.execution.branches import Branches
from pannier.execution.collecting import THREADS_FOR_THE_TOP, Collector, Limit
from pannier.execution.keys import descending
from pannier.execution.workspace import Batch, Quota
from pannier.kernels.counting.layout import Piece
from pannier.kernels.rules.alternatives import DisjunctiveRecord
from pannier.kernels.rules.disjunctive import mine_disjunctive
from pannier.mining.steps.lists import gather_lists
from pannier.model.arrays import Array, Ints, Longs, offsets_of

_CANDIDATES_IN_A_RUN = 1 << 14


def search_top(
    collector: Collector,
    branches: Branches,
    roots: Ints,
    arguments: tuple[Any, ...],
    complete: Callable[[list[Batch]], None],
    keys_of: Callable[[DisjunctiveRecord], Sequence[Array]],
    limit: Limit,
) -> list[Batch]:
    """Batches that hold just the top rules, in the order of the search. `limit` is on the candidates."""
    top, kept = collector.top, list[tuple[Piece, Batch]]()
    waiting = branches.pieces(roots, False, THREADS_FOR_THE_TOP)  # rare antecedents have the highest lifts
    quota, last = Quota(limit.allowed, top, pause_after=max(_CANDIDATES_IN_A_RUN, top)), Piece(0, 0)

    def search(piece: Piece) -> Batch:
        # A rule that ties with the last of the top takes its place only if the search meets it sooner.
        bar = (*quota.bar[:2], -1.0 if _position(piece) < _position(last) else 0.0)
        return branches.search(mine_disjunctive, piece, arguments, quota._replace(bar=bar))

    while waiting:
        wave, waiting = waiting[:THREADS_FOR_THE_TOP], waiting[THREADS_FOR_THE_TOP:]
        batches = collector.map(search, wave, branches.is_remote, limit)
        quota = quota._replace(rows=quota.rows - sum(batch.rows for batch in batches))
        if quota.rows < 0:
            raise limit.exceeded()
        found = list(zip(wave, batches, strict=True))
        waiting[:0] = [
            piece._replace(first=batch.paused_at[0], step=batch.paused_at[1])
            for piece, batch in found
            if batch.paused_at
        ]

        complete(batches)
        kept = sorted([*kept, *found], key=lambda each: _position(each[0]))
        keys = np.hstack([keys_of(batch.read(DisjunctiveRecord)) for _, batch in kept])
        best, starts = descending(list(keys))[:top], offsets_of(np.array([batch.rows for _, batch in kept]))
        if len(best) == top:
            last = kept[int(np.searchsorted(starts, best[-1], "right")) - 1][0]
            quota = quota._replace(bar=(float(keys[0, best[-1]]), float(keys[1, best[-1]]), 0.0))
        best.sort()
        shares = zip(kept, np.split(best, np.searchsorted(best, starts[1:-1])), starts, strict=False)
        kept = [(piece, _only(batch, own - start)) for (piece, batch), own, start in shares if len(own)]
    return [batch for _, batch in kept]


def _position(piece: Piece) -> tuple[int, int]:
    return piece.first, piece.step


def _only(batch: Batch, numbers: Longs) -> Batch:
    """A batch with only some of its rules."""
    rules = batch.read(DisjunctiveRecord)
    sizes = np.diff(rules.start, append=len(batch.lists)).astype(np.int64)
    offsets, lists = gather_lists(batch.lists, rules.start[numbers], sizes[numbers])
    picked = DisjunctiveRecord(*(field[numbers] for field in rules))._replace(start=offsets[:-1])
    return batch._replace(lists=lists, records=np.column_stack(picked).ravel(), rows=len(numbers))
