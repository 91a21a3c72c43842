"""The branches of transactions on a cluster: shuffled to the workers in groups of neighbouring ranks."""

import threading
from itertools import pairwise
from typing import Any

import numpy as np
from distributed import Future

from pannier.cluster.runtime.serialization import Parcel
from pannier.cluster.runtime.tasks import Tasks, result_of
from pannier.cluster.searching import RemoteSearch, Shelf, add_records, holder, search_group, search_part
from pannier.cluster.shuffle.planning import plan_shuffle
from pannier.cluster.shuffle.projection import project
from pannier.cluster.shuffle.transfer import Delivery, shuffle
from pannier.cluster.transactions import ClusterTransactions
from pannier.execution.branches import Branches, Kernel, Scope, open_branches, share_out
from pannier.execution.job import Job
from pannier.execution.workspace import Batch, Quota
from pannier.kernels.counting.layout import Piece
from pannier.model.arrays import Ints


@open_branches.register
def _open_branches(data: ClusterTransactions, job: Job, scope: Scope) -> Branches:
    return _Shuffled(_Partwise(data, Tasks(data.client, job), scope))


class _Partwise:
    """Branches left where they are, each spread over all the parts. Nothing is shuffled."""

    is_remote = True

    def __init__(self, data: ClusterTransactions, tasks: Tasks, scope: Scope) -> None:
        self.data, self.ranks, self.tasks, self.scope = data, len(data.catalog), tasks, scope
        self._sent: dict[int, tuple[object, Future[Parcel]]] = {}
        self._searches: dict[Kernel, RemoteSearch] = {}
        self._lock = threading.Lock()

    def pieces(self, roots: Ints | None, divisible: bool, threads: int) -> list[Piece]:
        roots = self.scope.roots if roots is None else roots
        roots = np.arange(self.scope.first, self.ranks, dtype=np.int32) if roots is None else roots
        return [Piece(int(roots[0]), int(roots[-1]) + 1)] if len(roots) else []

    def search(self, kernel: Kernel, piece: Piece, arguments: tuple[Any, ...], quota: Quota) -> Batch:
        search = self.sent(kernel, arguments)
        shares = (self.tasks.submit(search_part, part, piece, quota, *search) for part in self.data.parts)
        batch: Batch = result_of(self.tasks.fold(add_records, list(shares)))
        return batch

    def additive(self) -> Branches:
        return self

    def sent(self, kernel: Kernel, arguments: tuple[Any, ...]) -> list[Future[Parcel]]:
        """The arguments can be large, so each is sent once for all the pieces, and searches, that use it."""
        with self._lock:
            search = self._searches.setdefault(
                kernel, RemoteSearch(kernel.__module__, kernel.__name__, self.scope, self.ranks)
            )
            values = search, *arguments
            self._sent = {
                id(each): self._sent.get(id(each)) or (each, self.tasks.send(each)) for each in values
            }
            return [self._sent[id(each)][1] for each in values]


class _Shuffled:
    """Each branch whole on one worker. The shuffle waits until a search says which branches it needs."""

    is_remote = True
    _shelf: Future[Parcel]

    def __init__(self, spread: _Partwise) -> None:
        self._spread, self._tasks, self._scope = spread, spread.tasks, spread.scope
        self._occurrences = self._bounds = np.zeros(1, np.int64)
        self._groups: list[Future[Delivery]] = []
        self._holders: list[str] = []

    def pieces(self, roots: Ints | None, divisible: bool, threads: int) -> list[Piece]:
        if not (whole := self._spread.pieces(roots, divisible, threads)):
            return []
        if not self._bounds[0] <= whole[0].first < whole[0].stop <= self._bounds[-1]:
            self._shuffle(range(whole[0].first, whole[0].stop))
        pieces = share_out(self._scope, self._occurrences, roots, divisible, self._tasks.slots)
        return [each for piece in pieces for each in self._by_group(piece)]

    def search(self, kernel: Kernel, piece: Piece, arguments: tuple[Any, ...], quota: Quota) -> Batch:
        group, search = self._group_of(piece.first), self._spread.sent(kernel, arguments)
        where = self._groups[group], range(*self._bounds[group : group + 2]), self._shelf
        in_order = -piece.first  # a worker then finishes one group before it lays out the next
        task = self._tasks.submit(
            search_group, *where, piece, quota, *search, near=self._holders[group], priority=in_order
        )
        batch: Batch = result_of(task)
        return batch

    def additive(self) -> Branches:
        return self._spread

    def _group_of(self, rank: int) -> int:
        return int(np.searchsorted(self._bounds, rank, side="right")) - 1

    def _by_group(self, piece: Piece) -> list[Piece]:
        cuts = np.unique(np.clip(self._bounds, piece.first, piece.stop)).tolist()
        return [piece._replace(first=first, stop=stop) for first, stop in pairwise(cuts)]

    def _shuffle(self, roots: range) -> None:
        tasks, data = self._tasks, self._spread.data
        plan, sieve, self._occurrences = plan_shuffle(tasks, data, self._scope, roots)
        self._bounds, self._shelf = plan.bounds, tasks.send(Shelf(self._occurrences))
        sources = [part for part in data.parts for _ in range(plan.shares)]
        self._groups = shuffle(tasks, sources, len(plan.bounds) - 1, project, tasks.send(plan), sieve)
        holders = [tasks.submit(holder, group) for group in self._groups]
        self._holders = tasks.results(holders, "Shuffling branches")
