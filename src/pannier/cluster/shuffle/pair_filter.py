"""A first pass that counts pairs, so that a branch travels without the items that it meets too seldom."""

import numpy as np
from distributed import Future

from pannier.cluster.parts import Part
from pannier.cluster.runtime.cancellation import worker_job
from pannier.cluster.runtime.serialization import Parcel
from pannier.cluster.runtime.tasks import Tasks
from pannier.cluster.shuffle.projection import rows_of
from pannier.cluster.transactions import ClusterTransactions
from pannier.execution.branches import Scope
from pannier.kernels.counting.projection import PairFilter, count_pairs
from pannier.model.arrays import Reals

NEARLY = 1 - 1e-9  # the kernel adds the same chances in another order
_CELLS_FOR_A_FREQUENT_PAIR = 8
_MOST_CELLS = 1 << 21
_GOLDEN = (5**0.5 - 1) / 2  # spreads the multiples of a stride evenly


def sieve_of(
    tasks: Tasks, data: ClusterTransactions, scope: Scope, roots: range, pairs: int
) -> Future[Parcel] | None:
    """The sieve for rows with about so many pairs in all, unless it would let most of them pass."""
    floors = np.broadcast_to(scope.partner_floor, len(data.catalog)) * NEARLY
    if (floor := floors[roots.start : roots.stop].min()) < 1:
        return None
    matter = len(data.catalog) - scope.first
    wanted = min(_CELLS_FOR_A_FREQUENT_PAIR * pairs / floor, matter**2, _MOST_CELLS)
    cells = 1 << int(max(wanted - 1, 1)).bit_length()
    stride = matter if cells >= matter**2 else int(cells * _GOLDEN) | 1
    empty, sent = tasks.send(PairFilter(np.empty(0), stride, floors)), tasks.send(scope)
    counts = tasks.fold(sum, [tasks.submit(_count, part, sent, empty, cells) for part in data.parts])
    is_worth_it = tasks.results([tasks.submit(_holds_back_most, counts, floor)], "Counting pairs")[0]
    return tasks.submit(_filled, empty, counts) if is_worth_it else None


def _count(part: Part, scope: Parcel, empty: Parcel, cells: int) -> Reals:
    sieve: PairFilter = empty.contents._replace(cells=np.zeros(cells))
    with worker_job() as job:
        count_pairs(rows_of(part, scope.contents), scope.contents.first, sieve, job.stop)
    return sieve.cells


def _holds_back_most(counts: Reals, floor: float) -> bool:
    return bool(2 * counts[counts < floor].sum() > counts.sum())


def _filled(empty: Parcel, counts: Reals) -> Parcel:
    return Parcel.of(empty.contents._replace(cells=counts))
