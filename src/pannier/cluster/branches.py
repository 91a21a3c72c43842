"""The branches of transactions on a cluster: shuffled to the workers in groups of neighbouring ranks."""

import threading
from typing import Any

import numpy as np
from distributed import Future

from pannier.cluster.partners import count_partners, needed_partners
from pannier.cluster.projection import Plan, group_bounds, project, weigh
from pannier.cluster.searching import Search, add_figures, search_group, search_part
from pannier.cluster.shuffling import Delivery, shuffle
from pannier.cluster.tasks import Parcel, Tasks, result_of
from pannier.cluster.transactions import ClusterTransactions
from pannier.execution.branches import Branches, Kernel, Scope, open_branches, share_out
from pannier.execution.job import Job
from pannier.execution.workspace import Batch, Quota
from pannier.kernels.layout import Piece
from pannier.model.arrays import Array, Ints, Longs

_TASKS_PER_SLOT = 2  # one runs while the next is on its way


@open_branches.register
def _open_branches(data: ClusterTransactions, job: Job, scope: Scope) -> Branches:
    tasks = Tasks(data.client, job)
    job.widen(_TASKS_PER_SLOT * tasks.slots)
    return _Shuffled(_Partwise(data, tasks, scope))


class _Partwise:
    """Branches left where they are, each spread over all the parts. Nothing is shuffled."""

    def __init__(self, data: ClusterTransactions, tasks: Tasks, scope: Scope) -> None:
        self.parts, self.ranks, self.tasks, self.scope = data.parts, len(data.catalog), tasks, scope
        self._sent: tuple[Kernel, tuple[Any, ...], Future[Parcel]] | None = None
        self._lock = threading.Lock()

    def pieces(self, roots: Ints | None, divisible: bool, threads: int) -> list[Piece]:
        roots = self.scope.roots if roots is None else roots
        roots = np.arange(self.scope.first, self.ranks, dtype=np.int32) if roots is None else roots
        return [Piece(int(roots[0]), int(roots[-1]) + 1)] if len(roots) else []

    def search(self, kernel: Kernel, piece: Piece, arguments: tuple[Any, ...], quota: Quota) -> Batch:
        search = self.sent(kernel, arguments)
        shares = (self.tasks.submit(search_part, part, search, piece, quota) for part in self.parts)
        batch: Batch = result_of(self.tasks.fold(add_figures, list(shares)))
        return batch

    def additive(self) -> Branches:
        return self

    def sent(self, kernel: Kernel, arguments: tuple[Any, ...]) -> "Future[Parcel]":
        """The arguments can be large, so all the pieces of a search share one copy."""
        with self._lock:
            if self._sent is None or self._sent[0] is not kernel or self._sent[1] is not arguments:
                search = Search(kernel.__module__, kernel.__name__, arguments, self.scope, self.ranks)
                self._sent = kernel, arguments, self.tasks.send(search)
            return self._sent[2]


class _Shuffled:
    """Each branch whole on one worker. The shuffle waits until a search says which branches it needs."""

    def __init__(self, spread: _Partwise) -> None:
        self._spread, self._tasks, self._scope = spread, spread.tasks, spread.scope
        self._occurrences = self._bounds = np.zeros(1, np.int64)
        self._groups: list[Future[Delivery]] = []

    def pieces(self, roots: Ints | None, divisible: bool, threads: int) -> list[Piece]:
        if not (whole := self._spread.pieces(roots, divisible, threads)):
            return []
        if not self._bounds[0] <= whole[0].first < whole[0].stop <= self._bounds[-1]:
            self._shuffle(whole[0].first, whole[0].stop)
        pieces = share_out(self._scope, self._occurrences, roots, divisible, min(threads, self._tasks.slots))
        return [
            piece._replace(first=max(piece.first, int(first)), stop=min(piece.stop, int(stop)))
            for piece in pieces
            for group in range(self._group_of(piece.first), self._group_of(piece.stop - 1) + 1)
            for first, stop in [self._bounds[group : group + 2]]
        ]

    def search(self, kernel: Kernel, piece: Piece, arguments: tuple[Any, ...], quota: Quota) -> Batch:
        group, search = self._groups[self._group_of(piece.first)], self._spread.sent(kernel, arguments)
        batch: Batch = result_of(self._tasks.submit(search_group, group, search, piece, quota))
        return batch

    def additive(self) -> Branches:
        return self._spread

    def _group_of(self, rank: int) -> int:
        return int(np.searchsorted(self._bounds, rank, side="right")) - 1

    def _shuffle(self, first: int, stop: int) -> None:
        tasks, parts, scope = self._tasks, self._spread.parts, self._tasks.send(self._scope)
        totals = tasks.fold(sum, [tasks.submit(weigh, part, scope, self._spread.ranks) for part in parts])
        self._occurrences, weights = tasks.results([totals], "Weighing branches")[0]
        most = min(tasks.capacity, int(weights[first:stop].sum()) // (_TASKS_PER_SLOT * tasks.slots))
        self._bounds = group_bounds(weights, first, stop, most)
        plan = tasks.send(Plan(self._scope, self._bounds, self._thin(weights, scope)))
        self._groups = shuffle(tasks, parts, len(self._bounds) - 1, project, plan)
        tasks.results([tasks.submit(len, group) for group in self._groups], "Shuffling branches")

    def _thin(self, weights: Longs, scope: "Future[Parcel]") -> dict[int, Array]:
        """The partners of each branch that looks back and is too heavy for a task."""
        tasks, ranks, needed = self._tasks, self._spread.ranks, {}
        for group, root in enumerate(self._bounds[:-1].tolist()):
            if self._scope.looks_back and weights[root] > tasks.capacity:
                counts = [
                    tasks.submit(count_partners, each, scope, root, ranks) for each in self._spread.parts
                ]
                needed[group] = tasks.submit(needed_partners, tasks.fold(sum, counts), scope, root)
        return dict(zip(needed, tasks.results(list(needed.values()), "Thinning branches"), strict=True))
