"""The branches of a data set, laid out for the kernels and shared out in pieces."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, singledispatch
from itertools import pairwise
from typing import Any, Protocol

import numpy as np

from pannier.data.transactions import Transactions
from pannier.execution.indexing import lay_out
from pannier.execution.job import Job
from pannier.execution.workspace import Batch, Quota
from pannier.kernels.counting.layout import Layout, Piece
from pannier.model.arrays import Array, Ints, Longs, Reals, Rows

Kernel = Callable[..., None]

_PIECES_PER_THREAD = 9


@dataclass(frozen=True)
class Scope:
    """Which branches a search needs, and what they must hold."""

    first: int
    """The rarest rank that matters."""
    looks_back: bool = False
    """Whether a branch also keeps the ranks before its own."""
    roots: Ints | None = None
    """The ranks, a run of them, whose branches can be searched, if not all."""
    rewrite: Callable[[Rows], Rows] | None = None
    """Applied to the rows first, and picklable."""
    partner_floor: Reals | float = 0.0
    """For all branches, or by rank: an item with a lower count in a branch may be left out of it."""
    seeks_witness: bool = False
    """Whether, of the earlier ranks, an itemset needs only the one that it meets most often."""


class Branches(Protocol):
    """Runs `kernel(layout, piece, *arguments, sink, scratch)` wherever the branches are."""

    @property
    def is_remote(self) -> bool:
        """Whether a search only waits, so that all its pieces may start at once."""

    def pieces(self, roots: Ints | None, divisible: bool, threads: int) -> list[Piece]:
        """Pieces, in order of rank, that hold all the scope's branches, or those of `roots` among them.

        They may hold other branches too. A kernel that is `divisible` heeds `Piece.low` and `Piece.high`.
        """

    def search(self, kernel: Kernel, piece: Piece, arguments: tuple[Any, ...], quota: Quota) -> Batch:
        """Called on the job's threads."""

    def additive(self) -> Branches:
        """The same branches, with nothing left out, for a kernel whose counts add up across transactions."""


@singledispatch
def open_branches(data: Transactions, job: Job, scope: Scope) -> Branches:
    """Get the branches ready to be searched, any number of times."""
    rows, occurrences = data.rows, data.catalog.occurrences
    if scope.rewrite is not None:
        (rows,) = job.map(scope.rewrite, [rows], "Selecting")
        (occurrences,) = job.map(partial(np.bincount, minlength=len(occurrences)), [rows.items], "Selecting")
    ranks = roots = range(scope.first, len(occurrences))
    if scope.roots is not None and len(scope.roots):
        roots = range(scope.roots[0], scope.roots[-1] + 1)
    layout = lay_out(job, rows, occurrences, ranks, roots, scope.looks_back)
    return _LocalBranches(job, layout, occurrences, scope)


@dataclass(frozen=True)
class _LocalBranches:
    job: Job
    layout: Layout
    occurrences: Longs
    scope: Scope
    is_remote = False

    def pieces(self, roots: Ints | None, divisible: bool, threads: int) -> list[Piece]:
        return share_out(self.scope, self.occurrences, roots, divisible, threads)

    def search(self, kernel: Kernel, piece: Piece, arguments: tuple[Any, ...], quota: Quota) -> Batch:
        return self.job.workspace().search(kernel, quota, self.layout, piece, *arguments)

    def additive(self) -> Branches:
        return self


def share_out(
    scope: Scope, occurrences: Longs, roots: Ints | None, divisible: bool, threads: int
) -> list[Piece]:
    """What `Branches.pieces` returns, for so many threads."""
    first, stop = scope.first, len(occurrences)
    if roots is None:
        roots = np.arange(first, stop, dtype=np.int32) if scope.roots is None else scope.roots
    if divisible and threads > 1 and 0 < len(roots) < 4 * threads:
        shares = -(-4 * threads // len(roots))
        return [piece for root in roots.tolist() for piece in _divide(root, stop, shares)]
    # Rare items have few rows but many items to meet, so equal numbers of ranks matter too.
    work = occurrences[roots] + occurrences[roots].sum() / max(len(roots), 1)
    return plan_pieces(roots, work, _PIECES_PER_THREAD * threads)


def roots_of(by_first: Longs) -> Ints:
    """The ranks that have work, given where the work of each starts."""
    return np.flatnonzero(np.diff(by_first)).astype(np.int32)


def plan_pieces(roots: Array, work: Array, pieces: int) -> list[Piece]:
    """About so many runs of ranks that take in the roots, with about equal work."""
    if not len(roots):
        return []
    share = (np.cumsum(work) - work) * (pieces / max(work.sum(), 1)) // 1
    cuts = [0, *(np.flatnonzero(np.diff(share)) + 1).tolist(), len(roots)]
    return [Piece(int(roots[start]), int(roots[stop - 1]) + 1) for start, stop in pairwise(cuts)]


def _divide(root: int, stop: int, shares: int) -> list[Piece]:
    """Share one branch out by its second item. The rarest have the most below them."""
    inner = {root + 1 + int((stop - root - 1) * (share / shares) ** 2) for share in range(1, shares)}
    return [
        Piece(root, root + 1, low, high) for low, high in pairwise([0, *sorted(inner - {root + 1}), stop])
    ]
