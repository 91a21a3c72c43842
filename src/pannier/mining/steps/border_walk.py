"""Running the search of `kernels.dissociation.border_walk`, level by level."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from pannier.execution.branches import Branches, roots_of
from pannier.execution.collecting import Collector, Limit
from pannier.execution.workspace import UNLIMITED, Batch
from pannier.kernels.counting.columns import Matrix
from pannier.kernels.dissociation.border_walk import Level, Walk, cells_of_member, member, walk_level
from pannier.kernels.dissociation.splits import Sides
from pannier.kernels.itemsets.probabilistic import Frequentness
from pannier.model.arrays import Ints, offsets_of
from pannier.model.catalog import Catalog


def walk_levels(
    collector: Collector,
    catalog: Catalog,
    branches: Branches,
    items: Ints,
    walk: Walk,
    sides: Sides | None,
    frequentness: Frequentness | None,
    limit: Limit,
) -> Iterator[tuple[Ints, list[Batch]]]:
    """From the single `items` up: each level's itemsets as rows of ranks, and what was recorded above it."""
    members = np.column_stack([items, np.zeros_like(items), catalog.occurrences[items]]).astype(np.int32)
    size, before = 1, 1
    while len(members) > 1:
        ranks, subsets, _ = member(members.T)
        children = offsets_of(np.bincount(subsets[-1], minlength=before))
        by_first = offsets_of(np.bincount(ranks[0], minlength=len(catalog)))
        room = min(limit.allowed * cells_of_member(size + 1), UNLIMITED)
        matrix = Matrix(members.ravel(), members.shape[1])
        level = Level(size, matrix, ranks[-1].copy(), children, by_first, room)
        check = partial(_check_room, room, [], limit)
        batches = collector.search(
            branches, walk_level, level, walk, sides, frequentness, roots=roots_of(by_first), check=check
        )
        yield ranks.T, [batch._replace(lists=items[:0]) for batch in batches]
        size, before = size + 1, len(members)
        members = np.concatenate([batch.lists for batch in batches]).reshape(-1, cells_of_member(size))


def _check_room(room: int, taken: list[int], limit: Limit, batch: Batch) -> Batch:
    """Refuse a level that is too large while it is being listed, and not once it fills the memory."""
    taken.append(len(batch.lists))
    if sum(taken) > room:
        raise limit.exceeded()
    return batch
