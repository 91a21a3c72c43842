"""From drafts on the workers to transactions."""

from collections.abc import Collection
from dataclasses import replace
from itertools import pairwise

import numpy as np
from distributed import Future

from pannier.cluster.load.drafts import Outline, like
from pannier.cluster.load.merging import merge_sources
from pannier.cluster.parts import Unranked, ranked, unranked
from pannier.cluster.runtime.serialization import Parcel
from pannier.cluster.runtime.tasks import Tasks, release
from pannier.cluster.transactions import ClusterTransactions
from pannier.ingest.draft import Draft
from pannier.ingest.entries import Repeats
from pannier.io.globs import REPEATED_IDS, SHARED_IDS

_PARTS_IN_A_TASK = 2
_MOST_ENTRIES_IN_A_PART = 1 << 22  # so that a large file still gives work to several threads
_UNCERTAIN_WEIGHT = 3  # of an entry, against a certain one


def assemble(
    tasks: Tasks,
    drafts: list[Future[Draft]],
    outlines: list[Outline],
    model: Draft,
    repeats: Repeats,
    ignore: Collection[str] = (),
    has_several_files: bool = False,
) -> tuple[ClusterTransactions, Draft]:
    """The data, and `model` with all doubts. That is the outlines' samples, combined. Releases the drafts."""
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
    data = ClusterTransactions(tasks.client, *ranked(tasks, finished, model.summary))
    return data, model.described(doubts=data.summary().doubts)


def _runs(outline: Outline, entries_each: int) -> list[slice]:
    count = min(1 + outline.entries // entries_each, max(outline.transactions, 1))
    return [slice(*run) for run in pairwise(outline.transactions * at // count for at in range(count + 1))]


def _finish(draft: Draft, run: slice, model: Parcel, repeats: Repeats, ignore: Collection[str]) -> Unranked:
    draft = like(model.contents, draft.take(np.arange(run.start, run.stop)))
    return unranked(draft.expanded().finish(repeats, ignore))
