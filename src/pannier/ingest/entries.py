"""From loose (transaction, item, chance) entries to ranked rows."""

from typing import Literal, NamedTuple

import numpy as np
import polars as pl

from pannier.model.arrays import CERTAIN, Array, Ints, Longs, Reals, Rows, offsets_of
from pannier.model.blocks import in_parallel, row_blocks
from pannier.model.catalog import Catalog
from pannier.model.errors import InputError
from pannier.model.limits import MAX_ENTRIES, MAX_TRANSACTION_SIZE, require_at_most, require_memory
from pannier.model.mentions import option

Repeats = Literal["max", "any"]
_BLOCK = 1 << 17


class Entries(NamedTuple):
    """Rows of items in any order, with repeats and zeros. `chances` is None if all are certain."""

    offsets: Longs
    items: Array
    chances: Reals | None

    @classmethod
    def grouping(cls, rows: Array, items: Array, chances: Reals | None, transactions: int) -> "Entries":
        """Bring together the entries of each row."""
        offsets = offsets_of(np.bincount(rows, minlength=transactions))
        if (rows[1:] >= rows[:-1]).all():
            return cls(offsets, items, chances)
        order = _sort_keys(rows.astype(np.int64), transactions.bit_length())
        return cls(offsets, items[order], None if chances is None else chances[order])

    @classmethod
    def joining(cls, parts: "list[Entries]") -> "Entries":
        """The rows of each part in turn."""
        if len(parts) == 1:
            return parts[0]
        offsets = offsets_of(np.concatenate([np.diff(part.offsets) for part in parts]))
        items = np.concatenate([part.items for part in parts])
        if all(part.chances is None for part in parts):
            return cls(offsets, items, None)
        chances = [np.ones(len(part.items)) if part.chances is None else part.chances for part in parts]
        return cls(offsets, items, np.concatenate(chances))

    def rows(self) -> Ints:
        """The row of each entry."""
        return np.repeat(np.arange(len(self.offsets) - 1, dtype=np.int32), np.diff(self.offsets))

    def keeping(self, kept: Array) -> "Entries":
        """The same rows with only the entries marked in `kept`."""
        if kept.all():
            return self
        before = np.zeros(len(kept) + 1, np.uint32)
        np.cumsum(kept, out=before[1:])
        chances = None if self.chances is None else self.chances[kept]
        return Entries(before[self.offsets].astype(np.int64), self.items[kept], chances)

    def possible(self) -> "Entries":
        """Without the entries of chance 0."""
        return self if self.chances is None else self.keeping(self.chances > 0)


def check_repeats(repeats: object) -> None:
    """Refuse an unknown way to merge repeats."""
    if repeats not in ("max", "any"):
        raise InputError(f'{option("repeats")} must be "max" or "any", not {repeats!r}')


def require_room(entries: int) -> None:
    """Refuse more entries than can be numbered or held."""
    require_at_most(entries, MAX_ENTRIES, "entries (items within transactions) in one data set")
    require_memory(entries * 16, f"holding {entries:,} entries")


def assemble(
    rows: Array,
    places: Array,
    chances: Reals | None,
    *,
    labels: pl.Series,
    transactions: int,
    repeats: Repeats = "max",
    groups: Ints | None = None,
) -> tuple[Catalog, Rows]:
    """Merge repeats, drop zeros and rank the items. `labels` are sorted, and `places` index them."""
    entries = Entries.grouping(rows, places, chances, transactions).possible()
    return rank_entries(entries, labels, np.arange(len(labels)), repeats, groups)


def rank_entries(
    entries: Entries,
    labels: pl.Series,
    places: Array,
    repeats: Repeats,
    groups: Ints | None,
    tallies: tuple[Reals, Longs] | None = None,
) -> tuple[Catalog, Rows]:
    """Merge repeats and rank the items. The entries hold codes, which `places` turns into places in `labels`.

    No chance may be 0. Items are ranked as if nothing repeated, so that one sort usually does.
    """
    require_room(len(entries.items))
    require_at_most(np.diff(entries.offsets).max(initial=0), MAX_TRANSACTION_SIZE, "items in one transaction")
    if entries.chances is not None and entries.chances.min(initial=1) == 1:
        entries = entries._replace(chances=None)
    counts, occurrences = tally(entries, len(places)) if tallies is None else tallies
    catalog = Catalog.ranking(
        labels,
        np.bincount(places, counts, len(labels))[: len(labels)].astype(np.float64),
        np.bincount(places, occurrences, len(labels))[: len(labels)].astype(np.int64),
        groups,
        transactions=len(entries.offsets) - 1,
        is_uncertain=entries.chances is not None,
    )
    ranks = catalog.ranks[places] if len(labels) else places
    ranked, fresh = sort_rows(entries, ranks, len(labels).bit_length())
    if not fresh.all():
        return rank_entries(_merge(ranked, fresh, repeats), labels, catalog.places, repeats, groups)
    offsets = np.require(ranked.offsets, np.int64, ["C", "W"])
    return catalog, Rows(offsets, ranked.items, CERTAIN if ranked.chances is None else ranked.chances)


def tally(entries: Entries, codes: int) -> tuple[Reals, Longs]:
    """For each code, the sum of its chances and the number of its entries."""
    step = max(_BLOCK, 8 * codes)
    counts, occurrences = np.zeros(codes, np.longdouble), np.zeros(codes, np.int64)
    for start in range(0, len(entries.items), step):
        items = entries.items[start : start + step].astype(np.intp)
        occurrences += np.bincount(items, minlength=codes)
        if entries.chances is not None:
            counts += np.bincount(items, entries.chances[start : start + step], codes)
    return (occurrences if entries.chances is None else counts).astype(np.float64), occurrences


def _sort_keys(keys: Longs, bits: int) -> Array:
    """Sort keys of this many bits in place, and return where each came from."""
    spare = len(keys).bit_length()
    if bits + spare > 63:
        order = np.argsort(keys, kind="stable")
        keys[:] = keys[order]
        return order
    keys <<= spare  # a plain sort, with the positions riding along, is several times as fast as argsort
    keys |= np.arange(len(keys))
    keys.sort()
    order = keys & ((1 << spare) - 1)
    keys >>= spare
    return order


def sort_rows(entries: Entries, ranks: Array, bits: int) -> tuple[Entries, Array]:
    """Turn codes into ranks and sort each row. Also mark the entries that do not repeat the one before."""
    offsets, codes, chances = entries
    ranked = Entries(
        offsets, np.empty(len(codes), np.int32), None if chances is None else np.empty(len(codes))
    )
    fresh = np.ones(len(codes), np.bool_)

    def sort_block(block: tuple[int, int]) -> None:
        first, last = block
        start, stop = offsets[first], offsets[last]
        key_bits = bits + (last - first).bit_length()
        key_type: type[np.signedinteger] = np.int32 if chances is None and key_bits < 32 else np.int64
        keys: Array = np.repeat(
            np.arange(last - first, dtype=key_type) << bits, np.diff(offsets[first : last + 1])
        )
        keys |= ranks.take(codes[start:stop])
        if chances is None or ranked.chances is None:
            keys.sort()
        else:
            ranked.chances[start:stop] = chances[start:stop].take(_sort_keys(keys, key_bits))
        fresh[start + 1 : stop] = keys[1:] != keys[:-1]
        ranked.items[start:stop] = keys & ((1 << bits) - 1)

    in_parallel(sort_block, row_blocks(offsets, _BLOCK))
    return ranked, fresh


def _merge(entries: Entries, fresh: Array, repeats: Repeats) -> Entries:
    merged = entries.keeping(fresh)
    if entries.chances is None or merged.chances is None:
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
