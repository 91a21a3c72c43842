"""Bringing together the rows of a transaction that is spread over several sources.

In general one shuffle by id merges them, and a second puts the transactions back in their order.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
from distributed import Future

from pannier.cluster.load.boundaries import only_touch, stitch
from pannier.cluster.load.drafts import Outline, ids_of, like, outlines_of
from pannier.cluster.runtime.serialization import Parcel
from pannier.cluster.runtime.tasks import Tasks, release
from pannier.cluster.shuffle.transfer import Delivery, shuffle
from pannier.ingest.draft import Draft
from pannier.model.arrays import Array, Longs, offsets_of

_BUCKETS_IN_A_TASK = 2

Placed = tuple[Draft, Longs]
"""Rows, and the position of each among those of all the sources."""


def merge_sources(
    tasks: Tasks, drafts: list[Future[Draft]], outlines: list[Outline], model: Draft, capacity: int
) -> tuple[list[Future[Draft]], list[Outline], bool]:
    """Drafts with whole transactions, their outlines, and whether any id was in several sources.

    Only long rows are merged. Drafts that are replaced are released.
    """
    ranges, is_long = _id_ranges(outlines), model.summary.layout == "long"
    lie_apart = ranges and all(high < low for (_, high), (low, _) in pairwise(sorted(ranges)))
    if model.ids is None or len(drafts) == 1 or lie_apart:
        return drafts, outlines, False
    if ranges and is_long and only_touch(ranges):
        whole = stitch(tasks, drafts, ranges, tasks.send(model))
        release(drafts)
    else:
        count = max(_BUCKETS_IN_A_TASK * sum(each.entries for each in outlines) // capacity, tasks.slots)
        buckets, sizes = _merge_by_id(tasks, drafts, outlines, tasks.send(model), count)
        is_shared = sum(sizes) < sum(each.transactions for each in outlines)
        if not (is_shared and is_long):
            release(buckets)
            return drafts, outlines, is_shared
        release(drafts)
        whole = _restore_order(tasks, buckets, sizes)
    return whole, outlines_of(tasks, whole), True


def _id_ranges(outlines: list[Outline]) -> list[tuple[Any, Any]]:
    """The lowest and highest id of each source, or nothing if they cannot be compared."""
    ranges = [each.id_range for each in outlines if each.id_range is not None]
    return ranges if len(ranges) == len(outlines) and len({type(low) for low, _ in ranges}) == 1 else []


def _merge_by_id(
    tasks: Tasks,
    drafts: list[Future[Draft]],
    outlines: list[Outline],
    model: Future[Parcel],
    buckets: int,
) -> tuple[list[Future[Placed]], list[int]]:
    """Whole transactions in buckets, and how many each has."""
    firsts = offsets_of(np.array([each.transactions for each in outlines]))
    deliveries = shuffle(tasks, drafts, buckets, _split_by_id, model, tasks.send(firsts), buckets)
    merged = [tasks.submit(_merge, delivery) for delivery in deliveries]
    release(deliveries)
    sizes = tasks.results([tasks.submit(_size, bucket) for bucket in merged], "Merging transactions")
    return merged, sizes


def _restore_order(tasks: Tasks, buckets: list[Future[Placed]], sizes: list[int]) -> list[Future[Draft]]:
    """Runs of consecutive transactions. Any bucket is a random sample, so the largest says where to cut."""
    cuts = tasks.submit(_cuts, buckets[int(np.argmax(sizes))], len(buckets))
    deliveries = shuffle(tasks, buckets, len(buckets), _split_at, cuts)
    drafts = [tasks.submit(_sort, delivery) for delivery in deliveries]
    release([*buckets, *deliveries])
    return drafts


def _size(placed: Placed) -> int:
    return len(placed[1])


def _split_by_id(number: int, draft: Draft, model: Parcel, firsts: Parcel, buckets: int) -> Iterator[Placed]:
    draft = like(model.contents, draft)
    targets = (ids_of(draft).hash(seed=0) % buckets).to_numpy()
    return _split((draft, firsts.contents[number] + np.arange(len(targets))), targets, buckets)


def _split_at(number: int, placed: Placed, cuts: Longs) -> Iterator[Placed]:
    return _split(placed, np.searchsorted(cuts, placed[1], side="right"), len(cuts) + 1)


def _split(placed: Placed, targets: Array, count: int) -> Iterator[Placed]:
    order = np.argsort(targets.astype(np.min_scalar_type(count)), kind="stable")
    for rows in np.split(order, np.searchsorted(targets[order], np.arange(1, count))):
        yield placed[0].take(rows), placed[1][rows]


def _joined(delivery: Delivery) -> Placed:
    drafts, positions = zip(*delivery, strict=True)
    return Draft.concat(drafts), np.concatenate(positions)


def _merge(delivery: Delivery) -> Placed:
    draft, positions = _joined(delivery)
    return draft.merged(), positions[ids_of(draft).is_first_distinct().to_numpy()]


def _cuts(placed: Placed, runs: int) -> Longs:
    return placed[1][len(placed[1]) * np.arange(1, runs) // runs]


def _sort(delivery: Delivery) -> Draft:
    draft, positions = _joined(delivery)
    return draft.take(np.argsort(positions, kind="stable"))
