"""What every layout is turned into, before it is counted and ranked."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import polars as pl

from pannier.ingest.entries import Repeats, check_repeats, rank_entries, tally
from pannier.ingest.labels import clean_items
from pannier.model.arrays import Array, Ints, Rows, offsets_of
from pannier.model.catalog import Catalog
from pannier.model.sorting import group_entries
from pannier.model.summary import Summary


@dataclass(frozen=True)
class Draft:
    """Rows whose items are positions in `names`. Names may be untidy, repeated, unused or null."""

    entries: Rows
    names: pl.Series
    summary: Summary = field(default_factory=Summary)
    ids: pl.Series | None = None
    groups: Ints | None = None
    """Beside `names`, for records."""

    @staticmethod
    def concat(drafts: "Sequence[Draft]") -> "Draft":
        """The rows of each draft in turn, under the summary of the first. They keep ids if all have them."""
        if len(drafts) == 1:
            return drafts[0]
        firsts = offsets_of(np.array([len(draft.names) for draft in drafts])).tolist()
        parts = [
            draft.entries._replace(items=draft.entries.items.astype(np.int32, copy=False) + first)
            for draft, first in zip(drafts, firsts, strict=False)
        ]
        ids = [draft.ids.to_frame() for draft in drafts if draft.ids is not None]
        return Draft(
            Rows.concat(parts),
            pl.concat(draft.names for draft in drafts),
            drafts[0].summary,
            pl.concat(ids, how="vertical_relaxed").to_series() if len(ids) == len(drafts) else None,
        )

    def take(self, numbers: Array) -> "Draft":
        """Some of the rows, with only the names that they use."""
        entries, is_used = self.entries.take(numbers), np.zeros(len(self.names), np.bool_)
        is_used[entries.items] = True
        return Draft(
            entries._replace(items=(np.cumsum(is_used, dtype=np.int32) - 1)[entries.items]),
            self.names.filter(is_used),
            self.summary,
            None if self.ids is None else self.ids.gather(numbers),
            None if self.groups is None else self.groups[is_used],
        )

    def merged(self) -> "Draft":
        """One row for those that share an id, in order of first appearance."""
        if (ids := self.ids) is None or ids.n_unique() == len(ids):
            return self
        numbered = ids.to_frame("id").with_row_index("row")
        firsts: Array = numbered.select(pl.col("row").first().over("id")).to_series().to_numpy()
        is_first = firsts == np.arange(len(firsts))
        owners = np.repeat((np.cumsum(is_first, dtype=np.int32) - 1)[firsts], self.entries.sizes())
        entries = group_entries(owners, self.entries.items, self.entries.chances, int(is_first.sum()))
        return replace(self, entries=entries, ids=ids.filter(is_first))

    def described(self, *notes: str, **decisions: Any) -> "Draft":
        """The same draft, with more said about how it was read."""
        return replace(self, summary=replace(self.summary, notes=notes + self.summary.notes, **decisions))

    def certain(self) -> "Draft":
        """The same draft, with every possible item present."""
        return replace(self, entries=self.entries.possible().certain())

    def finish(
        self, repeats: Repeats = "max", ignore: Collection[str] = ()
    ) -> tuple[Catalog, Rows, pl.Series | None, Summary]:
        """The parts of a `Transactions`. Only items that can occur get a label."""
        check_repeats(repeats)
        entries, names = self.entries.possible(), clean_items(self.names)
        counts, occurrences = tally(entries, len(names))
        ignored = names.cast(pl.String).is_in(list(ignore)).fill_null(False).to_numpy()
        wanted = names.is_not_null().to_numpy() & ~ignored & (occurrences > 0)
        if occurrences[~wanted].any():
            entries = entries.keeping(wanted[entries.items])

        codes = np.flatnonzero(wanted)
        codes = codes[names.gather(codes).arg_sort().to_numpy()]
        ordered = names.gather(codes)
        is_new = ordered.ne_missing(ordered.shift()).to_numpy()
        places = np.zeros(len(names), np.int32)
        places[codes] = np.cumsum(is_new) - 1
        labels = ordered.filter(is_new).rechunk().alias("item")
        groups = None if self.groups is None else self.groups[codes[is_new]]
        dropped = int(occurrences[ignored].sum())
        catalog, rows = rank_entries(
            entries, labels, places, repeats, groups, (counts * wanted, occurrences * wanted)
        )
        merged = self.summary.merged + len(entries.items) - len(rows.items)
        return (
            catalog,
            rows,
            self.ids,
            replace(self.summary, merged=merged, ignored=self.summary.ignored + dropped),
        )
