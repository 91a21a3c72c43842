"""The parts of data on a cluster, and how they come to use the ranks of the whole."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from dask.sizeof import sizeof
from distributed import Future

from pannier.cluster.runtime.packing import Packed, pack, unpack
from pannier.cluster.runtime.serialization import Parcel
from pannier.cluster.runtime.tasks import Tasks, release
from pannier.data.transactions import Transactions
from pannier.ingest.attributes import stacked
from pannier.ingest.draft import Contents
from pannier.ingest.entries import tally
from pannier.model.arrays import Longs, Rows, offsets_of
from pannier.model.catalog import Catalog
from pannier.model.limits import MAX_TRANSACTIONS, require_at_most
from pannier.model.sorting import sort_rows
from pannier.model.summary import Summary

_FIGURES = ("transactions", "entries", "uncertain_entries", "empty_transactions")


@dataclass(frozen=True)
class Part:
    """A run of transactions, in the ranks of the whole data."""

    packed: Packed
    ids: pl.Series | None

    def rows(self) -> Rows:
        return unpack([self.packed])


sizeof.register(Part, lambda part: sizeof((part.packed, part.ids)))


class Unranked(NamedTuple):
    """A part, still in ranks of its own."""

    part: Part
    items: pl.DataFrame
    """By rank: the label, the count, the occurrences and, in records, the column."""
    summary: Summary
    attributes: pl.DataFrame | None


class Ranked(NamedTuple):
    """The parts, and what the client knows of them."""

    parts: list[Future[Part]]
    firsts: Longs
    """The number of each part's first transaction, and then N."""
    catalog: Catalog
    summary: Summary
    attributes: pl.DataFrame | None
    id_type: pl.DataType | None


def unranked(contents: Contents) -> Unranked:
    catalog, rows = contents.catalog, contents.rows
    counts, occurrences = tally(rows, len(catalog))  # the catalog's counts are rounded
    items = {"item": catalog.names, "count": counts, "occurrences": occurrences}
    items |= {} if catalog.columns is None else {"column": catalog.columns}
    summary = Transactions(*contents).summary()
    return Unranked(Part(pack(rows), contents.ids), pl.DataFrame(items), summary, contents.attributes)


def ranked(tasks: Tasks, parts: list[Future[Unranked]], summary: Summary) -> Ranked:
    """Rank the items across the parts, which are then released. Their figures complete the summary."""
    totals = tasks.fold(_add_items, [tasks.submit(getattr, each, "items") for each in parts])
    *known, items = tasks.results(
        [*(tasks.submit(_for_client, each) for each in parts), totals], "Counting items"
    )
    (summaries, attributes, id_types), items = zip(*known, strict=True), items.sort("item")
    sums: dict[str, Any] = {name: sum(getattr(each, name) for each in summaries) for name in _FIGURES}
    sums |= {
        name: sum(getattr(each, name) for each in [summary, *summaries]) for name in ("merged", "ignored")
    }
    summary = replace(
        summary,
        items=len(items),
        largest_transaction=max(each.largest_transaction for each in summaries),
        doubts=tuple(dict.fromkeys(doubt for each in [summary, *summaries] for doubt in each.doubts)),
        **sums,
    )
    require_at_most(summary.transactions, MAX_TRANSACTIONS, "transactions in one data set")
    catalog = Catalog.ranking(
        items["item"].rechunk(),
        items["count"].to_numpy(),
        items["occurrences"].to_numpy(),
        items.get_column("column", default=None),
        transactions=summary.transactions,
        is_uncertain=summary.uncertain_entries > 0,
    )
    sent = tasks.send(catalog)
    reranked = [tasks.submit(_rerank, each, sent) for each in parts]
    release(parts)
    tasks.results([tasks.submit(bool, part) for part in reranked], "Ranking items")
    firsts = offsets_of(np.array([each.transactions for each in summaries]))
    return Ranked(tasks.keep(reranked), firsts, catalog, summary, stacked(attributes), id_types[0])


def _for_client(each: Unranked) -> tuple[Summary, pl.DataFrame | None, pl.DataType | None]:
    return each.summary, each.attributes, None if each.part.ids is None else each.part.ids.dtype


def _add_items(tables: list[pl.DataFrame]) -> pl.DataFrame:
    return pl.concat(tables).group_by("item").agg(pl.sum("count", "occurrences"), pl.col("^column$").first())


def _rerank(each: Unranked, sent: Parcel) -> Part:
    catalog: Catalog = sent.contents
    ranks = catalog.ranks[catalog.labels.search_sorted(each.items["item"]).to_numpy()]
    rows = sort_rows(each.part.rows(), ranks)
    return replace(each.part, packed=pack(rows.uncertain() if catalog.is_uncertain else rows))
