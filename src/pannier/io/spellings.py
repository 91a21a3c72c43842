"""Items that differ only in case, width or inner spaces. They are read plainly, and renamed last."""

from dataclasses import replace

import polars as pl

from pannier.ingest.draft import Draft
from pannier.ingest.entries import tally
from pannier.ingest.labels import clean_text, is_text

SPELLING = "ignore_case"


def plain_spelling(names: pl.Series) -> pl.Series:
    """Names without what `ignore_case` ignores."""
    return names.str.normalize("NFKC").str.to_lowercase().str.replace_all(r"\s\s+|[^\S ]", " ")


def plainly_spelled(draft: Draft) -> Draft:
    """With plain names, and among its `item_values` how often each was spelled in each way."""
    if not is_text(draft.names):
        return draft
    written = clean_text(draft.names)
    names, (_, rows) = plain_spelling(written), tally(draft.entries, len(written))
    spellings = pl.DataFrame({"item": names, "value": written, "rows": rows}).with_columns(
        keyword=pl.lit(SPELLING)
    )
    known = [] if draft.item_values is None else [draft.item_values]
    return replace(draft, names=names, item_values=pl.concat([*known, spellings], how="vertical_relaxed"))
