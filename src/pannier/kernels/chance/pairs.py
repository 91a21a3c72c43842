"""Pairs of items that meet too seldom for chance."""

from typing import NamedTuple

import numpy as np

from pannier.kernels.chance.size_model import SizeModel, pair_chances
from pannier.kernels.counting.layout import Layout, Piece
from pannier.kernels.counting.occurrences import new_counters, pair_counts
from pannier.kernels.runtime.jit import helper, kernel
from pannier.kernels.runtime.scratch import TOP, fill, take
from pannier.kernels.runtime.sink import Sink, admit, bar, checkpoint, record
from pannier.kernels.stats.fisher import log_fisher_less
from pannier.kernels.stats.poisson_binomial import moments
from pannier.kernels.stats.tilting import log_tail
from pannier.model.arrays import Ints, Longs, Reals

WIDTH = 5
RARER, COMMONER, JOIN, CHANCE, SURPRISE = range(WIDTH)
_REMEMBERED = 1 << 12


class PairQuery(NamedTuple):
    """A pair's *surprise* is -log p."""

    least_surprise: float
    transactions: int
    counts: Longs
    """By rank."""
    groups: Ints
    """By rank: items of one group are never paired. Empty if there are no groups."""
    fisher: Reals


@kernel
def mine_exclusive(
    layout: Layout, piece: Piece, query: PairQuery, model: SizeModel | None, sink: Sink, scratch: Longs
) -> None:
    """Record the surprising pairs whose rarer item is in the piece, by descending ranks.

    Under either kind of chance a rarer partner makes the same join less surprising. So once a join has
    failed, no join as large is tested again in that branch, and once 0 has, the branch is done.
    """
    counters = new_counters(layout.first, layout.stop, scratch)
    memory = take(scratch, WIDTH * _REMEMBERED, np.float64)
    fill(memory, -1.0)
    last_place, ties = -1.0, 0
    for item in range(piece.stop - 1, piece.first - 1, -1):
        mark = scratch[TOP]
        partners = pair_counts(layout, item, counters, 1.0, scratch)
        met, too_many = len(partners.items) - 1, query.transactions + 1
        for partner in range(layout.stop - 1, item, -1):
            join = 0
            if met >= 0 and partners.items[met] == partner:
                join, met = int(partners.counts[met]), met - 1
            if join >= too_many or (len(query.groups) and query.groups[item] == query.groups[partner]):
                continue
            checkpoint(sink)
            chance, surprise = _test(query, model, item, partner, join, memory, scratch)
            if len(sink.best) and surprise == sink.best[0]:  # the first to tie for last place keep it
                last_place, ties = surprise, ties + 1 if surprise == last_place else 1
            crowded_out = surprise <= last_place and ties > len(sink.best)
            if surprise >= max(query.least_surprise, bar(sink)) and not crowded_out:
                admit(sink, surprise, 1)
                record(sink, (float(item), float(partner), float(join), chance, surprise))
            elif join == 0:
                break
            else:
                too_many = join
        scratch[TOP] = mark


@kernel
def fill_tests(query: PairQuery, model: SizeModel | None, records: Reals, scratch: Longs) -> None:
    """Complete records that have their ranks and their join."""
    memory = take(scratch, WIDTH * _REMEMBERED, np.float64)
    fill(memory, -1.0)
    for at in range(len(records)):
        item, partner, join = int(records[at, RARER]), int(records[at, COMMONER]), int(records[at, JOIN])
        chance, surprise = _test(query, model, item, partner, join, memory, scratch)
        records[at, CHANCE], records[at, SURPRISE] = chance, surprise


@helper
def _test(
    query: PairQuery,
    model: SizeModel | None,
    item: int,
    partner: int,
    join: int,
    memory: Reals,
    scratch: Longs,
) -> tuple[float, float]:
    """The join that chance would give, and the surprise at this one."""
    if model is None:
        count, other = query.counts[item], query.counts[partner]
        logarithm = log_fisher_less(join, count, other, query.transactions, query.fisher)
        return float(count) * other / query.transactions, -logarithm
    return _test_by_size(model, item, partner, join, memory, scratch)


@helper
def _test_by_size(
    model: SizeModel, item: int, partner: int, join: int, memory: Reals, scratch: Longs
) -> tuple[float, float]:
    """Many pairs share their tiers and their join, so `memory` keeps recent records, with tiers for ranks."""
    low, high = int(model.tiers[item]), int(model.tiers[partner])
    at = WIDTH * ((low * 7919 + high * 61 + join) % _REMEMBERED)
    known = memory[at : at + WIDTH]
    if known[RARER] != low or known[COMMONER] != high or known[JOIN] != join:
        mark = scratch[TOP]
        chances = take(scratch, len(model.transactions), np.float64)
        pair_chances(model, item, partner, chances)
        known[RARER], known[COMMONER], known[JOIN] = low, high, join
        known[CHANCE] = moments(chances, model.transactions)[0]
        known[SURPRISE] = -log_tail(chances, model.transactions, join + 0.5, False, scratch)
        scratch[TOP] = mark
    return known[CHANCE], known[SURPRISE]
