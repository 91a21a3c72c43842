"""What a worker does for a search: lay some rows out, and run the kernel on them."""

from dataclasses import replace
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np

from pannier.cluster.packing import unpack
from pannier.cluster.projection import rows_in_scope
from pannier.cluster.shuffling import Delivery, blocks_in
from pannier.cluster.stopping import worker_job
from pannier.cluster.tasks import Parcel
from pannier.cluster.transactions import Part
from pannier.execution.branches import Scope, lay_out
from pannier.execution.workspace import Batch, Quota
from pannier.kernels.layout import Piece
from pannier.kernels.sink import Cancelled
from pannier.model.arrays import Rows


class Search(NamedTuple):
    """The kernel goes by name, because a pickled one loses its cache on disk."""

    module: str
    name: str
    arguments: tuple[Any, ...]
    scope: Scope
    ranks: int


def search_group(delivery: Delivery, search: Parcel, piece: Piece, quota: Quota) -> Batch:
    """Search some of a group's branches. Other ranks lack rows here, so only as partners are they right."""
    return _search(unpack(blocks_in(delivery)), search.contents, piece, quota)


def search_part(part: Part, search: Parcel, piece: Piece, quota: Quota) -> Batch:
    """Search one part's share of some branches."""
    return _search(rows_in_scope(part, search.contents.scope), search.contents, piece, quota)


def add_figures(batches: list[Batch]) -> Batch:
    return batches[0]._replace(figures=sum((batch.figures for batch in batches[1:]), batches[0].figures))


def _search(rows: Rows, search: Search, piece: Piece, quota: Quota) -> Batch:
    kernel, scope = getattr(import_module(search.module), search.name), search.scope
    first, roots = scope.first if scope.looks_back else piece.first, np.arange(*piece[:2], dtype=np.int32)
    occurrences = np.zeros(search.ranks, np.int64)
    np.add.at(occurrences, rows.items, 1)  # bincount would first copy the items at twice their width
    with worker_job() as job:
        layout = lay_out(job, rows, occurrences, replace(scope, first=first, roots=roots))
        if job.stop[0]:  # the layout may be unfinished
            raise Cancelled
        return job.workspace().search(kernel, quota, layout, piece, *search.arguments)
