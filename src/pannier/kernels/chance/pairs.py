"""All pairs of items that meet too seldom, or too often, for chance."""

import math
from typing import NamedTuple

import numpy as np

from pannier.kernels.chance.bands import SIZES, Bands, pair_moments, pair_tables
from pannier.kernels.chance.bitmaps import Events
from pannier.kernels.chance.testing import Tester, outcome_of, rescaled
from pannier.kernels.counting.layout import Layout, Piece
from pannier.kernels.counting.occurrences import new_counters, pair_counts
from pannier.kernels.runtime.jit import helper, inline, kernel
from pannier.kernels.runtime.scratch import TOP, take
from pannier.kernels.runtime.simd import signed
from pannier.kernels.runtime.sink import Field, Sink, admit, bar, checkpoint, record
from pannier.kernels.stats.hypergeometric import SURE, Tables, cannot_reach, may_reach, new_tables
from pannier.kernels.stats.strength import strength
from pannier.model.arrays import POSSIBLE, Flags, Ints, Longs, Reals

_BETWEEN_LOOKS = 16
_SLACK = 0.9
"""Pairs are screened in the first world alone, against this share of the floor. Margins differ little."""


class PairRecord(NamedTuple):
    """Two ranks, the count of both, the count that chance would give, -log p, and the units behind it."""

    rarer: Field
    commoner: Field
    join: Field
    chance: Field
    surprise: Field
    units: Field


class PairQuery(NamedTuple):
    upward: bool
    """Whether to look for too many joins."""
    floors: Reals
    """By the rank of a pair's rarer item: the least surprise."""
    is_tested: bool
    """If not, every pair that may reach the floor is recorded, with its `strength` for a surprise."""
    counts: Reals
    """By rank."""
    groups: Ints
    """By rank: items of one group are never paired. Empty if there are no groups."""
    wanted: Flags
    """By rank: a pair needs one such item."""
    envelope: Longs
    """By item and band: the rank, up to the item's own, that is the commonest in that band."""


@kernel
def mine_pairs(
    layout: Layout, piece: Piece, query: PairQuery, tester: Tester, sink: Sink, scratch: Longs
) -> None:
    """Record the surprising pairs whose rarer item is in the piece, by descending ranks."""
    bands, counters = tester.bands, new_counters(layout.first, layout.stop, scratch)
    tables, work, pair = (
        new_tables(bands.width, scratch),
        take(scratch, bands.width, np.float64),
        _new_pair(scratch),
    )
    # No p-value is below 1 / N for each join, or 1 / N² where the margins are not held fixed.
    most_per_join = math.log(tester.transactions + 1.0) * (2 if bands.chance == SIZES else 1)
    for item in range(piece.stop - 1, piece.first - 1, -1):
        mark, floor = scratch[TOP], _floor(query, item, sink)
        lowest = item + 1 if query.upward else last_partner(bands, query, item, layout.stop, floor, tables)
        if lowest == layout.stop:
            continue
        partners = pair_counts(layout, item, counters, POSSIBLE, scratch)
        met, partner = len(partners.items) - 1, layout.stop
        while True:
            partner = (partners.items[met] if met >= 0 else 0) if query.upward and floor > 0 else partner - 1
            if partner < lowest:
                break
            join = 0.0
            if met >= 0 and partners.items[met] == partner:
                join, met = partners.counts[met], met - 1
            # A typical world's join lies within two standard deviations of the expected one.
            likely = join + (2 if query.upward else -2) * math.sqrt(join) * (bands.worlds > 1)
            if not is_asked(query, item, partner) or (query.upward and likely * most_per_join < floor):
                continue
            likely, needed = max(likely, 0.0), floor * _SLACK if bands.worlds > 1 else floor
            chance, variance = pair_moments(bands, item, partner, 0, work)
            if cannot_reach(needed, likely - chance if query.upward else chance - likely, variance):
                continue
            if not query.is_tested:
                for world in range(1, bands.worlds):
                    chance += pair_moments(bands, item, partner, world, work)[0]
                chance /= bands.worlds
                if strength(join, chance) < bar(sink):
                    continue
            pair_tables(bands, item, partner, query.envelope[:0], signed(0), tables)
            if not may_reach(tables, likely, query.upward, needed):
                continue
            checkpoint(sink)
            surprise, units = strength(join, chance), 0.0
            if query.is_tested:
                pair.ranks[0], pair.ranks[1] = item, partner
                found = outcome_of(tester, pair, signed(0), join, query.upward, floor, scratch)
                surprise, units, chance = found.surprise, found.units, found.chance
                if bands.worlds > 1:  # the worlds' margins differ a little from the expected ones
                    chance = rescaled(found, query.counts[item] * query.counts[partner] / tester.transactions)
            if (surprise >= floor or not query.is_tested) and admit(
                sink, (surprise, float(item), float(partner)), 1
            ):
                record(sink, PairRecord(float(item), float(partner), join, chance, surprise, units))
                floor = _floor(query, item, sink)
        scratch[TOP] = mark


@inline
def _floor(query: PairQuery, item: int, sink: Sink) -> float:
    return float(max(query.floors[item], bar(sink)) if query.is_tested else query.floors[item])


@inline
def is_asked(query: PairQuery, item: int, partner: int) -> bool:
    if len(query.groups) and query.groups[item] == query.groups[partner]:
        return False
    return bool(query.wanted[item] or query.wanted[partner])


@inline
def _new_pair(scratch: Longs) -> Events:
    pair = Events(
        take(scratch, 2, np.int64),
        take(scratch, 4, np.int64),
        take(scratch, 3, np.int64),
        take(scratch, 2, np.int32),
    )
    pair.patterns[0], pair.patterns[1], pair.events[0] = 0, 3, 0
    for at in range(3):
        pair.events[at + 1] = pair.itemsets[at] = at
    return pair


@helper
def last_partner(bands: Bands, query: PairQuery, item: int, stop: int, floor: float, tables: Tables) -> int:
    """The lowest rank that an item could avoid significantly. With rarer ones, not even no join would do."""
    low, high = item + 1, stop
    while high - low > (0 if high == stop else _BETWEEN_LOOKS):
        middle, reaching = high - 1 if high == stop else (low + high) // 2, 0
        for world in range(bands.worlds):
            pair_tables(bands, item, middle, query.envelope, world, tables)
            reaching += tables.totals[SURE] > 0 or may_reach(tables, 0.0, query.upward, 0.9 * floor)
        low, high = (low, middle) if 2 * reaching > bands.worlds else (middle + 1, high)
    return low
