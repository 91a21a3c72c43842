"""What a worker does for a search: lay some rows out, and run the kernel on them."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np
from distributed import get_worker

from pannier.cluster.parts import Part
from pannier.cluster.runtime.cancellation import worker_job
from pannier.cluster.runtime.packing import Packed, unpack
from pannier.cluster.runtime.serialization import Parcel
from pannier.cluster.shuffle.projection import rows_of
from pannier.execution.branches import Scope
from pannier.execution.indexing import as_columns, as_lists, is_dense, lay_out
from pannier.execution.job import Job
from pannier.execution.workspace import Batch, Quota
from pannier.kernels.counting.layout import Layout, Piece
from pannier.kernels.runtime.sink import Cancelled
from pannier.model.arrays import Longs


class RemoteSearch(NamedTuple):
    """The kernel goes by name, because a pickled one loses its cache on disk."""

    module: str
    name: str
    scope: Scope
    ranks: int


@dataclass
class _Place:
    layout: Layout | None = None
    lock: threading.Lock = field(default_factory=threading.Lock)


class Shelf:
    """A worker's latest layouts of a shuffle's groups. It travels and spills empty, and ends with the job."""

    def __init__(self, occurrences: Longs) -> None:
        self.occurrences = occurrences
        self._places: dict[range, _Place] = {}
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return Shelf, (self.occurrences,)

    def get(self, roots: range, most: int, make: Callable[[], Layout]) -> Layout:
        """Made once, however many threads ask. Older layouts go first, so that `most` are kept."""
        with self._lock:
            place = self._places[roots] = self._places.pop(roots, _Place())
            for older in list(self._places)[:-most]:
                del self._places[older]
        with place.lock:
            if place.layout is None:
                place.layout = make()
            return place.layout


def holder(blocks: list[Packed]) -> str:
    """The address of the worker that has a group."""
    return str(get_worker().address)


def search_group(
    blocks: list[Packed],
    roots: range,
    shelf: Parcel,
    piece: Piece,
    quota: Quota,
    search: Parcel,
    *arguments: Parcel,
) -> Batch:
    """Search some of a group's branches. Other ranks lack rows here, so only as partners are they right."""
    scope, occurrences, threads = (
        search.contents.scope,
        shelf.contents.occurrences,
        get_worker().state.nthreads,
    )
    with worker_job(threads) as job:  # the other threads mostly wait for the same layout

        def make() -> Layout:
            return _finished(job, _lay_out_group(job, blocks, occurrences, roots, scope))

        return _run(job, shelf.contents.get(roots, threads, make), piece, quota, search.contents, arguments)


def search_part(part: Part, piece: Piece, quota: Quota, search: Parcel, *arguments: Parcel) -> Batch:
    """Search one part's share of some branches."""
    scope, roots = search.contents.scope, range(piece.first, piece.stop)
    rows, occurrences = rows_of(part, scope), np.zeros(search.contents.ranks, np.int64)
    np.add.at(occurrences, rows.items, 1)  # bincount would first copy the items at twice their width
    with worker_job() as job:
        layout = lay_out(
            job, rows, occurrences, _reach(scope, roots, len(occurrences)), roots, scope.looks_back
        )
        return _run(job, _finished(job, layout), piece, quota, search.contents, arguments)


def add_records(batches: list[Batch]) -> Batch:
    return batches[0]._replace(records=sum((batch.records for batch in batches[1:]), batches[0].records))


def _lay_out_group(job: Job, blocks: list[Packed], occurrences: Longs, roots: range, scope: Scope) -> Layout:
    ranks, like = _reach(scope, roots, len(occurrences)), blocks[0].chances
    sizes, entries = [len(block.sizes) for block in blocks], sum(len(block.items) for block in blocks)
    if is_dense(ranks, sum(sizes), entries, like):  # as the commonest items are, whose rows would not fit
        return as_columns(job, lambda at: unpack([blocks[at]]), sizes, like, ranks, scope.looks_back)
    return as_lists(job, unpack(blocks), occurrences, ranks, roots, scope.looks_back)


def _reach(scope: Scope, roots: range, ranks: int) -> range:
    return range(scope.first if scope.looks_back else roots.start, ranks)


def _finished(job: Job, layout: Layout) -> Layout:
    if job.stop[0]:
        raise Cancelled
    return layout


def _run(
    job: Job, layout: Layout, piece: Piece, quota: Quota, search: RemoteSearch, arguments: tuple[Parcel, ...]
) -> Batch:
    kernel = getattr(import_module(search.module), search.name)
    return job.workspace().search(kernel, quota, layout, piece, *(each.contents for each in arguments))
