"""From drafts on the workers to parts that all use the ranks of the whole data."""

from collections.abc import Collection
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from distributed import Future

from pannier.cluster.load.drafts import Outline, like
from pannier.cluster.load.merging import merge_sources
from pannier.cluster.runtime.packing import Packed, pack, unpack
from pannier.cluster.runtime.serialization import Parcel
from pannier.cluster.runtime.tasks import Tasks, release
from pannier.cluster.transactions import ClusterTransactions, Part
from pannier.data.transactions import Transactions
from pannier.ingest.draft import Draft
from pannier.ingest.entries import Repeats, tally
from pannier.ingest.labels import clean_items
from pannier.io.globs import REPEATED_IDS, SHARED_IDS
from pannier.model.arrays import offsets_of
from pannier.model.catalog import Catalog
from pannier.model.limits import MAX_ENTRIES, require_at_most
from pannier.model.sorting import sort_rows
from pannier.model.summary import Summary

_PARTS_IN_A_TASK = 2
_MOST_ENTRIES_IN_A_PART = 1 << 22  # so that a large file still gives work to several threads
_UNCERTAIN_WEIGHT = 3  # of an entry, against a certain one
_ADDITIVE = ("transactions", "entries", "uncertain_entries", "empty_transactions", "merged", "ignored")


class _Finished(NamedTuple):
    """A part, still in ranks of its own."""

    packed: Packed
    ids: pl.Series | None
    items: pl.DataFrame
    """By rank: the label, the count and the occurrences."""
    summary: Summary


def assemble(
    tasks: Tasks,
    drafts: "list[Future[Draft]]",
    outlines: list[Outline],
    model: Draft,
    repeats: Repeats,
    ignore: Collection[str] = (),
    has_several_files: bool = False,
) -> ClusterTransactions:
    """`model` is the samples of the outlines, combined. The drafts are released on the way."""
    notes = tuple(note for note in model.summary.notes if note != SHARED_IDS)  # the samples may share by luck
    model = replace(model, summary=replace(model.summary, notes=notes))
    capacity = tasks.memory.entries_to_read // (
        _UNCERTAIN_WEIGHT if any(each.is_uncertain for each in outlines) else 1
    )
    filled = [at for at, each in enumerate(outlines) if each.transactions] or [0]
    drafts, outlines = [drafts[at] for at in filled], [outlines[at] for at in filled]
    drafts, outlines, is_shared = merge_sources(tasks, drafts, outlines, model, capacity)
    if is_shared and model.summary.layout != "long":
        model = replace(model, ids=None).described(REPEATED_IDS)
    elif is_shared and has_several_files:
        model = model.described(SHARED_IDS)
    sent = tasks.send(model)
    finished = [
        tasks.submit(_finish, draft, run, sent, repeats, ignore)
        for draft, each in zip(drafts, outlines, strict=True)
        for run in _runs(each, min(capacity // _PARTS_IN_A_TASK, _MOST_ENTRIES_IN_A_PART))
    ]
    release(drafts)
    return _ranked(tasks, finished, model)


def _runs(outline: Outline, entries_each: int) -> list[slice]:
    count = min(1 + outline.entries // entries_each, max(outline.transactions, 1))
    return [slice(*run) for run in pairwise(outline.transactions * at // count for at in range(count + 1))]


def _ranked(tasks: Tasks, finished: "list[Future[_Finished]]", model: Draft) -> ClusterTransactions:
    totals = tasks.fold(_add_items, [tasks.submit(getattr, each, "items") for each in finished])
    *summaries, items = tasks.results(
        [*(tasks.submit(getattr, each, "summary") for each in finished), totals], "Counting items"
    )
    items = items.sort("item")
    sums: dict[str, Any] = {
        name: sum(getattr(each, name) for each in [model.summary, *summaries]) for name in _ADDITIVE
    }
    summary = replace(
        model.summary,
        items=len(items),
        largest_transaction=max(each.largest_transaction for each in summaries),
        **sums,
    )
    require_at_most(summary.transactions, MAX_ENTRIES, "transactions in one data set")
    labels, groups = items["item"].rechunk(), None
    if model.groups is not None:
        by_name = dict(zip(clean_items(model.names), model.groups, strict=True))
        groups = np.array([by_name[label] for label in labels], np.int32)
    catalog = Catalog.ranking(
        labels,
        items["count"].to_numpy(),
        items["occurrences"].to_numpy(),
        groups,
        transactions=summary.transactions,
        is_uncertain=summary.uncertain_entries > 0,
    )
    sent = tasks.send(catalog)
    parts = [tasks.submit(_rerank, each, sent) for each in finished]
    release(finished)
    tasks.results([tasks.submit(bool, part) for part in parts], "Ranking items")
    firsts = offsets_of(np.array([each.transactions for each in summaries]))
    return ClusterTransactions(
        tasks.client, tasks.keep(parts), firsts, catalog, summary, model.ids is not None
    )


def _finish(draft: Draft, run: slice, model: Parcel, repeats: Repeats, ignore: Collection[str]) -> _Finished:
    draft = like(model.contents, draft.take(np.arange(run.start, run.stop)))
    catalog, rows, ids, summary = draft.finish(repeats, ignore)
    counts, occurrences = tally(rows, len(catalog))  # the catalog's counts are rounded
    items = {"item": catalog.labels.gather(catalog.places), "count": counts, "occurrences": occurrences}
    return _Finished(
        pack(rows), ids, pl.DataFrame(items), Transactions(catalog, rows, ids, summary).summary()
    )


def _add_items(tables: list[pl.DataFrame]) -> pl.DataFrame:
    return pl.concat(tables).group_by("item").sum()


def _rerank(finished: _Finished, sent: Parcel) -> Part:
    catalog: Catalog = sent.contents
    ranks = catalog.ranks[catalog.labels.search_sorted(finished.items["item"]).to_numpy()]
    rows = sort_rows(unpack([finished.packed]), ranks)
    return Part(pack(rows.uncertain() if catalog.is_uncertain else rows), finished.ids)
