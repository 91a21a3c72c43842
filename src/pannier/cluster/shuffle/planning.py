"""Planning a shuffle: what each branch needs, and which branches travel together."""

from typing import NamedTuple

from distributed import Future

from pannier.cluster.runtime.serialization import Parcel
from pannier.cluster.runtime.tasks import Tasks
from pannier.cluster.shuffle.grouping import Weights
from pannier.cluster.shuffle.pair_filter import sieve_of
from pannier.cluster.shuffle.partners import count_partners, needed_partners
from pannier.cluster.shuffle.projection import NO_SIEVE, Plan, weigh
from pannier.cluster.shuffle.transfer import is_peer_to_peer
from pannier.cluster.transactions import ClusterTransactions
from pannier.execution.branches import Scope
from pannier.model.arrays import Array, Longs

_COPIES_ON_THE_WAY = 3


class Planned(NamedTuple):
    plan: Plan
    sieve: Future[Parcel]
    occurrences: Longs


def plan_shuffle(tasks: Tasks, data: ClusterTransactions, scope: Scope, roots: range) -> Planned:
    """One group for each worker if that fits. Otherwise the shuffle is large, and worth sieving first."""
    parts, ranks, workers = data.parts, len(data.catalog), len(tasks.workers)
    sent, sieve, room = tasks.send(scope), tasks.send(NO_SIEVE), tasks.memory.for_group

    def weigh_all(sieve: Future[Parcel]) -> Weights:
        totals = tasks.fold(sum, [tasks.submit(weigh, part, sent, sieve, ranks) for part in parts])
        occurrences, entries = tasks.results([totals], "Weighing branches")[0]
        return Weights(occurrences, entries, scope, data.catalog)

    def cut(weights: Weights, room: int) -> tuple[Longs, int]:
        bounds = weights.bounds(roots, workers, room)
        return bounds, 1 + _COPIES_ON_THE_WAY * weights.volume(bounds) // (room * len(parts))

    weights = weigh_all(sieve)
    is_large = len(weights.bounds(roots, workers, room)) > workers + 1
    if is_large and (counted := sieve_of(tasks, data, scope, roots, weights.pairs)):
        sieve, weights = counted, weigh_all(counted)
    bounds, shares = cut(weights, room)
    if is_peer_to_peer(len(parts) * shares, len(bounds) - 1):
        room //= _COPIES_ON_THE_WAY
        bounds, shares = cut(weights, room)
    heavy = {at: root for at, root in enumerate(bounds[:-1].tolist()) if weights.held(root, root + 1) > room}
    partners = _thin(tasks, data, sent, heavy) if scope.looks_back else {}
    return Planned(Plan(scope, ranks, bounds, shares, partners), sieve, weights.occurrences)


def _thin(
    tasks: Tasks, data: ClusterTransactions, scope: Future[Parcel], heavy: dict[int, int]
) -> dict[int, Array]:
    """The partners of each group whose one root is too heavy for a task."""
    needed = []
    for root in heavy.values():
        counts = [tasks.submit(count_partners, part, scope, root, len(data.catalog)) for part in data.parts]
        needed.append(tasks.submit(needed_partners, tasks.fold(sum, counts), scope, root))
    return dict(zip(heavy, tasks.results(needed, "Thinning branches"), strict=True))
