"""Drafts on the workers: what the client learns of each."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from dask.sizeof import sizeof
from distributed import Future

from pannier.cluster.runtime.tasks import Tasks
from pannier.ingest.draft import Draft
from pannier.ingest.labels import clean_items
from pannier.model.arrays import Rows
from pannier.model.summary import Summary

sizeof.register(Draft, lambda draft: sizeof((draft.entries, draft.names, draft.ids, draft.attributes)))


class Outline(NamedTuple):
    sample: Draft
    """The first transaction, emptied: enough to check that the sources agree, and to describe them."""
    transactions: int
    entries: int
    is_uncertain: bool
    id_range: tuple[Any, Any] | None


def outlines_of(tasks: Tasks, drafts: list[Future[Draft]]) -> list[Outline]:
    return tasks.results([tasks.submit(_outline, draft) for draft in drafts], "Reading")


def _outline(draft: Draft) -> Outline:
    ids, transactions = draft.ids, draft.entries.height
    sample = replace(
        draft,
        entries=Rows(np.zeros(min(transactions, 1) + 1, np.int64), np.empty(0, np.int32)),
        names=clean_items(draft.names).drop_nulls().head(1),
        columns=None if draft.columns is None else draft.columns.head(1),
        attributes=None if draft.attributes is None else draft.attributes.head(1),
        ids=None if ids is None else ids.head(1),
    )
    is_ordered = ids is not None and (ids.dtype.is_integer() or ids.dtype == pl.String)
    id_range = (ids.min(), ids.max()) if ids is not None and is_ordered else None
    return Outline(sample, transactions, len(draft.entries.items), draft.entries.is_uncertain, id_range)


def ids_of(draft: Draft) -> pl.Series:
    assert draft.ids is not None
    return draft.ids


def like(model: Draft, draft: Draft) -> Draft:
    """The draft's rows, with the types of items and ids that all the sources have in common."""
    ids = None if model.ids is None or draft.ids is None else draft.ids.cast(model.ids.dtype)
    names = clean_items(draft.names).cast(clean_items(model.names).dtype)
    return Draft(
        draft.entries, names, Summary(doubts=draft.summary.doubts), ids, draft.columns, draft.attributes
    )
