"""What every layout is turned into, before it is counted and ranked."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from pannier.ingest.attributes import FREQUENCY, first_values, stacked
from pannier.ingest.entries import (
    Repeats,
    check_repeats,
    rank_entries,
    require_room,
    require_transactions,
    tally,
)
from pannier.ingest.labels import clean_items
from pannier.model.arrays import Array, Rows, offsets_of
from pannier.model.catalog import Catalog
from pannier.model.sorting import group_entries
from pannier.model.summary import Summary


class Contents(NamedTuple):
    """What a `Transactions` is made of."""

    catalog: Catalog
    rows: Rows
    ids: pl.Series | None
    summary: Summary
    attributes: pl.DataFrame | None


@dataclass(frozen=True)
class Draft:
    """Rows whose items are positions in `names`. Names may be untidy, repeated, unused or null."""

    entries: Rows
    names: pl.Series
    summary: Summary = field(default_factory=Summary)
    ids: pl.Series | None = None
    columns: pl.Series | None = None
    """Beside `names`, for records: the column that each is a value of."""
    attributes: pl.DataFrame | None = None
    """One row for each row of `entries`."""
    item_values: pl.DataFrame | None = None
    """What some columns say about the items, with the number of rows that say it: see `Context`."""
    has_context: bool = False
    """Whether a `Context` was applied. Baskets without a header have no columns for one."""

    @staticmethod
    def concat(drafts: Sequence[Draft]) -> Draft:
        """The rows of each draft in turn, under the summary of the first. They keep ids if all have them."""
        if len(drafts) == 1:
            return drafts[0]
        firsts = offsets_of(np.array([len(draft.names) for draft in drafts])).tolist()
        parts = [
            draft.entries._replace(items=draft.entries.items.astype(np.int32, copy=False) + first)
            for draft, first in zip(drafts, firsts, strict=False)
        ]
        ids = stacked([None if draft.ids is None else draft.ids.to_frame() for draft in drafts])
        columns = [draft.columns for draft in drafts if draft.columns is not None]
        doubts = tuple(dict.fromkeys(doubt for draft in drafts for doubt in draft.summary.doubts))
        return Draft(
            Rows.concat(parts),
            pl.concat(draft.names for draft in drafts),
            replace(drafts[0].summary, doubts=doubts),
            None if ids is None else ids.to_series(),
            pl.concat(columns) if columns else None,
            stacked([draft.attributes for draft in drafts]),
            stacked([draft.item_values for draft in drafts]),
        )

    def take(self, numbers: Array) -> Draft:
        """Some of the rows, with only the names that they use."""
        entries, is_used = self.entries.take(numbers), np.zeros(len(self.names), np.bool_)
        is_used[entries.items] = True
        return Draft(
            entries._replace(items=(np.cumsum(is_used, dtype=np.int32) - 1)[entries.items]),
            self.names.filter(is_used),
            self.summary,
            None if self.ids is None else self.ids.gather(numbers),
            None if self.columns is None else self.columns.filter(is_used),
            None if self.attributes is None else self.attributes[numbers],
            self.item_values,
        )

    def merged(self) -> Draft:
        """One row for those that share an id, in order of first appearance."""
        if (ids := self.ids) is None or ids.n_unique() == len(ids):
            return self
        numbered = ids.to_frame("id").with_row_index("row")
        firsts: Array = numbered.select(pl.col("row").first().over("id")).to_series().to_numpy()
        is_first = firsts == np.arange(len(firsts))
        homes = (np.cumsum(is_first, dtype=np.int32) - 1)[firsts]
        owners = np.repeat(homes, self.entries.sizes())
        entries = group_entries(owners, self.entries.items, self.entries.chances, int(is_first.sum()))
        return replace(self, entries=entries, ids=ids.filter(is_first)).attributed(self.attributes, homes)

    def attributed(self, attributes: pl.DataFrame | None, homes: Array) -> Draft:
        """With the first values of rows that each belong to one of its transactions, given in `homes`."""
        if attributes is None:
            return self
        firsts, doubts = first_values(attributes, homes)
        return replace(self, attributes=firsts).doubted(*doubts)

    def doubted(self, *doubts: str) -> Draft:
        """The same draft, with something to warn of."""
        return self.described(doubts=tuple(dict.fromkeys(self.summary.doubts + doubts)))

    def having_met(self, words: Iterable[str]) -> Draft:
        """The same draft, knowing that these words of `ignore` stand in its file."""
        return self.described(met=self.summary.met.union(words))

    def expanded(self) -> Draft:
        """With each row as often as its frequency says. Copies cannot share an id, so all get numbers."""
        if self.attributes is None or FREQUENCY not in self.attributes.columns:
            return self
        times = self.attributes[FREQUENCY].to_numpy()
        require_transactions(int(times.sum(dtype=np.float64)), self.attributes.width)
        require_room(int(times @ self.entries.sizes().astype(np.float64)))
        others = self.attributes.drop(FREQUENCY)
        plain = replace(self, ids=None, attributes=others if others.width else None)
        return plain.take(np.repeat(np.arange(len(times)), times))

    def described(self, *notes: str, **decisions: Any) -> Draft:
        """The same draft, with more said about how it was read."""
        return replace(self, summary=replace(self.summary, notes=notes + self.summary.notes, **decisions))

    def certain(self) -> Draft:
        """The same draft, with every possible item present."""
        return replace(self, entries=self.entries.possible().certain())

    def finish(self, repeats: Repeats = "max", ignore: Collection[str] = ()) -> Contents:
        """Count and rank the items. Only those that can occur get a label."""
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
        columns = None if self.columns is None else self.columns.gather(codes[is_new])
        dropped = int(occurrences[ignored].sum())
        catalog, rows = rank_entries(
            entries, labels, places, repeats, columns, (counts * wanted, occurrences * wanted)
        )
        merged = self.summary.merged + len(entries.items) - len(rows.items)
        summary = replace(self.summary, merged=merged, ignored=self.summary.ignored + dropped)
        return Contents(catalog, rows, self.ids, summary, self.attributes)
