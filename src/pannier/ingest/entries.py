"""From rows as they were read, with items in any order and perhaps repeated, to ranked rows."""

from typing import Literal

import numpy as np
import polars as pl

from pannier.model.arrays import Array, Longs, Reals, Rows
from pannier.model.catalog import Catalog
from pannier.model.errors import InputError
from pannier.model.limits import (
    MAX_ENTRIES,
    MAX_TRANSACTION_SIZE,
    MAX_TRANSACTIONS,
    require_at_most,
    require_memory,
)
from pannier.model.mentions import option
from pannier.model.sorting import sort_rows

Repeats = Literal["max", "any"]
_BLOCK = 1 << 17


def check_repeats(repeats: object) -> None:
    """Refuse an unknown way to merge repeats."""
    if repeats not in ("max", "any"):
        raise InputError(f'{option("repeats")} must be "max" or "any", not {repeats!r}')


def require_room(entries: int) -> None:
    """Refuse more entries than can be numbered or held."""
    require_at_most(entries, MAX_ENTRIES, "entries (items within transactions) in one data set")
    require_memory(entries * 16, f"holding {entries:,} entries")


def require_transactions(transactions: int, attributes: int = 0) -> None:
    """The same for transactions, which take room even when they are empty."""
    require_at_most(transactions, MAX_TRANSACTIONS, "transactions in one data set")
    require_memory(transactions * (32 + 16 * attributes), f"holding {transactions:,} transactions")


def rank_entries(
    entries: Rows,
    labels: pl.Series,
    places: Array,
    repeats: Repeats,
    columns: pl.Series | None,
    tallies: tuple[Reals, Longs] | None = None,
) -> tuple[Catalog, Rows]:
    """Merge repeats and rank the items. The entries hold codes, which `places` turns into places in `labels`.

    No chance may be 0. Items are ranked as if nothing repeated, so that one sort usually does.
    """
    require_room(len(entries.items))
    require_at_most(int(entries.sizes().max(initial=0)), MAX_TRANSACTION_SIZE, "items in one transaction")
    if entries.is_uncertain and entries.chances.min(initial=1) == 1:
        entries = entries.certain()
    counts, occurrences = tally(entries, len(places)) if tallies is None else tallies
    catalog = Catalog.ranking(
        labels,
        np.bincount(places, counts, len(labels))[: len(labels)].astype(np.float64),
        np.bincount(places, occurrences, len(labels))[: len(labels)].astype(np.int64),
        columns,
        transactions=entries.height,
        is_uncertain=entries.is_uncertain,
    )
    ranks = catalog.ranks[places] if len(labels) else places
    ranked = sort_rows(entries, ranks)
    if not (fresh := _first_of_their_item(ranked)).all():
        return rank_entries(_merge(ranked, fresh, repeats), labels, catalog.places, repeats, columns)
    return catalog, ranked._replace(offsets=np.require(ranked.offsets, np.int64, ["C", "W"]))


def tally(entries: Rows, codes: int) -> tuple[Reals, Longs]:
    """For each code, the sum of its chances and the number of its entries."""
    step = max(_BLOCK, 8 * codes)
    counts, occurrences = np.zeros(codes, np.longdouble), np.zeros(codes, np.int64)
    for start in range(0, len(entries.items), step):
        items = entries.items[start : start + step].astype(np.intp)
        occurrences += np.bincount(items, minlength=codes)
        if entries.is_uncertain:
            counts += np.bincount(items, entries.chances[start : start + step], codes)
    return (counts if entries.is_uncertain else occurrences).astype(np.float64), occurrences


def _first_of_their_item(rows: Rows) -> Array:
    """In sorted rows, which entries do not repeat the one before."""
    fresh = np.ones(len(rows.items) + 1, np.bool_)
    np.not_equal(rows.items[1:], rows.items[:-1], out=fresh[1:-1])
    fresh[rows.offsets] = True
    return fresh[:-1]


def _merge(entries: Rows, fresh: Array, repeats: Repeats) -> Rows:
    merged = entries.keeping(fresh)
    if not entries.is_uncertain:
        return merged
    again = np.flatnonzero(~fresh)
    into = again - np.arange(1, len(again) + 1)
    if repeats == "max":
        np.maximum.at(merged.chances, into, entries.chances[again])
        return merged
    firsts = np.flatnonzero(np.diff(into, prepend=-1))
    with np.errstate(divide="ignore"):  # in logarithms, tiny chances do not round to 0
        misses = np.add.reduceat(np.log1p(-entries.chances[again]), firsts)
        either = -np.expm1(misses + np.log1p(-merged.chances[into[firsts]]))
    sure = np.isneginf(misses) | (merged.chances[into[firsts]] == 1)
    merged.chances[into[firsts]] = np.where(sure, 1, np.minimum(either, np.nextafter(1, 0)))
    return merged
