"""Merging without a shuffle, where rows sorted by id were cut into sources in the middle of transactions."""

from itertools import pairwise
from typing import Any

import numpy as np
from distributed import Future

from pannier.cluster.load.drafts import ids_of, like
from pannier.cluster.runtime.serialization import Parcel
from pannier.cluster.runtime.tasks import Tasks
from pannier.ingest.draft import Draft


def only_touch(ranges: list[tuple[Any, Any]]) -> bool:
    """Whether each source's ids start no lower than those of the one before end."""
    return all(high <= low for (_, high), (low, _) in pairwise(ranges))


def stitch(
    tasks: Tasks, drafts: list[Future[Draft]], ranges: list[tuple[Any, Any]], model: Future[Parcel]
) -> list[Future[Draft]]:
    """Move each transaction that was cut to the source in which it starts."""
    stitched = []
    for at, (low, high) in enumerate(ranges):
        given = low if at and ranges[at - 1][1] == low else None
        rests, later = [], at + 1
        while given != high and later < len(ranges) and ranges[later][0] == high:
            rests.append(tasks.submit(_with_id, drafts[later], high, model))
            later += 1
        stitched.append(tasks.submit(_stitched, drafts[at], given, rests, model))
    return stitched


def _with_id(draft: Draft, wanted: object, model: Parcel) -> Draft:
    return like(model.contents, draft.take(np.flatnonzero(ids_of(draft) == wanted)))


def _stitched(draft: Draft, given: object, rests: list[Draft], model: Parcel) -> Draft:
    own = like(model.contents, draft.take(np.flatnonzero(ids_of(draft).ne_missing(given))))
    return Draft.concat([own, *rests]).merged()
