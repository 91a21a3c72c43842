"""Make one data set of the files of a glob."""

from dataclasses import replace

import polars as pl

from pannier.ingest.draft import Draft
from pannier.ingest.labels import clean_items
from pannier.model.errors import InputError
from pannier.model.summary import Summary

SHARED_IDS = "rows with the same id in different files are one transaction"
REPEATED_IDS = "ids repeat between the files, so the transactions are numbered"


def combine(drafts: list[Draft]) -> Draft:
    """The transactions of each file in turn. Long rows with the same id belong together across files."""
    filtered = sum(draft.summary.filtered for draft in drafts)
    drafts = [draft for draft in drafts if draft.entries.height] or drafts[:1]
    if len(drafts) == 1:
        return drafts[0].described(filtered=filtered)
    first = drafts[0].summary
    for draft in drafts:
        if _shape(draft.summary) != _shape(first):
            raise InputError(
                f"{first.source} and {draft.summary.source} are not laid out alike: "
                f"the first is {_shape(first)} and the second {_shape(draft.summary)}."
            )
    names = [clean_items(draft.names) for draft in drafts]
    kinds = {column.dtype for column in names if column.null_count() < len(column)}
    if len(kinds) > 1:
        raise InputError("Some of the files have text items, and others integers. Use one kind.")
    kind = kinds.pop() if kinds else pl.String()
    joined = Draft.concat(
        [replace(draft, names=column.cast(kind)) for draft, column in zip(drafts, names, strict=True)]
    )
    summary = replace(
        first,
        encoding=", ".join(dict.fromkeys(filter(None, (draft.summary.encoding for draft in drafts)))) or None,
        ignored=sum(draft.summary.ignored for draft in drafts),
        filtered=filtered,
        doubts=joined.summary.doubts,
        met=first.met.union(*(draft.summary.met for draft in drafts)),
        notes=tuple(dict.fromkeys(note for draft in drafts for note in draft.summary.notes)),
    )
    joined = replace(joined, summary=summary)
    if joined.ids is None or joined.ids.n_unique() == len(joined.ids):
        return joined
    if first.layout == "long":
        return joined.merged().described(SHARED_IDS)
    return replace(joined, ids=None).described(REPEATED_IDS)


def _shape(summary: Summary) -> str:
    return f"{summary.layout}{' with probabilities' if summary.probability else ''}"
