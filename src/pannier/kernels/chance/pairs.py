"""Pairs of items that meet too seldom for chance."""

from typing import NamedTuple

import numpy as np

from pannier.kernels.chance.size_model import SizeModel, pair_chances
from pannier.kernels.counting.columns import Matrix, column
from pannier.kernels.counting.layout import Layout, Piece
from pannier.kernels.counting.occurrences import new_counters, pair_counts
from pannier.kernels.runtime.jit import helper, kernel
from pannier.kernels.runtime.scratch import TOP, fill, take
from pannier.kernels.runtime.sink import Field, Sink, admit, checkpoint, record
from pannier.kernels.stats.fisher import FisherTable, log_fisher_less
from pannier.kernels.stats.poisson_binomial import moments
from pannier.kernels.stats.tilting import log_tail
from pannier.model.arrays import Ints, Longs

_REMEMBERED = 1 << 12


class PairRecord(NamedTuple):
    """Two ranks, the count of both, the count that chance would give, and -log p."""

    rarer: Field
    commoner: Field
    join: Field
    chance: Field
    surprise: Field


class PairQuery(NamedTuple):
    """A pair's *surprise* is -log p."""

    least_surprise: float
    transactions: int
    counts: Longs
    """By rank."""
    groups: Ints
    """By rank: items of one group are never paired. Empty if there are no groups."""
    fisher: FisherTable


@kernel
def mine_exclusive(
    layout: Layout, piece: Piece, query: PairQuery, model: SizeModel | None, sink: Sink, scratch: Longs
) -> None:
    """Record the surprising pairs whose rarer item is in the piece, by descending ranks.

    Under either kind of chance a rarer partner makes the same join less surprising. So once a join has
    failed, no join as large is tested again in that branch, and once 0 has, the branch is done.
    """
    counters = new_counters(layout.first, layout.stop, scratch)
    memory = _new_memory(scratch)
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
            if surprise >= query.least_surprise and admit(sink, (surprise, float(item), float(partner)), 1):
                record(sink, PairRecord(float(item), float(partner), float(join), chance, surprise))
            elif join == 0:
                break
            else:
                too_many = join
        scratch[TOP] = mark


@kernel
def fill_tests(query: PairQuery, model: SizeModel | None, pairs: PairRecord, scratch: Longs) -> None:
    """Complete records that have their ranks and their join."""
    memory = _new_memory(scratch)
    for at in range(len(pairs.join)):
        item, partner, join = int(pairs.rarer[at]), int(pairs.commoner[at]), int(pairs.join[at])
        pairs.chance[at], pairs.surprise[at] = _test(query, model, item, partner, join, memory, scratch)


@helper
def _new_memory(scratch: Longs) -> PairRecord:
    cells = Matrix(take(scratch, 5 * _REMEMBERED, np.float64), _REMEMBERED)
    fill(cells.cells, -1.0)
    return PairRecord(
        column(cells, 0), column(cells, 1), column(cells, 2), column(cells, 3), column(cells, 4)
    )


@helper
def _test(
    query: PairQuery,
    model: SizeModel | None,
    item: int,
    partner: int,
    join: int,
    memory: PairRecord,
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
    model: SizeModel, item: int, partner: int, join: int, memory: PairRecord, scratch: Longs
) -> tuple[float, float]:
    """Many pairs share their tiers and their join, so `memory` keeps recent records, with tiers for ranks."""
    low, high = int(model.tiers[item]), int(model.tiers[partner])
    at = (low * 7919 + high * 61 + join) % _REMEMBERED
    if memory.rarer[at] != low or memory.commoner[at] != high or memory.join[at] != join:
        mark = scratch[TOP]
        chances = take(scratch, len(model.transactions), np.float64)
        pair_chances(model, item, partner, chances)
        memory.rarer[at], memory.commoner[at], memory.join[at] = low, high, join
        memory.chance[at] = moments(chances, model.transactions)[0]
        memory.surprise[at] = -log_tail(chances, model.transactions, join + 0.5, False, scratch)
        scratch[TOP] = mark
    return memory.chance[at], memory.surprise[at]
