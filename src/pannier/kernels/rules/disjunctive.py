"""Disjunctive rules X ⇒ Y1 or … or Ym, which widen Alharbi's DRMUD to itemsets and to true counts.

This walks the frequent antecedents X, and lists the itemsets that meet each often enough to be an
alternative. `alternatives` then chooses among those.
"""

import numpy as np

from pannier.kernels.counting.columns import Matrix, column, measure
from pannier.kernels.counting.gather import Gathered, copy, gather, keep, overlap
from pannier.kernels.counting.layout import Layout, Piece
from pannier.kernels.counting.occurrences import Partners, new_counters, pair_counts
from pannier.kernels.itemsets.probabilistic import Frequentness
from pannier.kernels.rules.alternatives import Candidates, Choice, DisjunctiveQuery, Offer, choose, sort_key
from pannier.kernels.rules.association import LEFT, RIGHT
from pannier.kernels.runtime.jit import helper, inline, kernel
from pannier.kernels.runtime.scratch import TOP, claim, fill, take
from pannier.kernels.runtime.simd import signed
from pannier.kernels.runtime.sink import DEEPEST, NOISE, Sink, checkpoint, may_rank
from pannier.kernels.runtime.sorting import order_by_falling
from pannier.model.arrays import Array, Ints, Longs, Reals

_LONGEST = 64  # an itemset of more items has too many subsets to get to
_STEPS = 1 << 31  # the numbers that each antecedent has for its steps


@kernel
def mine_disjunctive(
    layout: Layout,
    piece: Piece,
    query: DisjunctiveQuery,
    frequentness: Frequentness | None,
    sink: Sink,
    scratch: Longs,
) -> None:
    """Record the rules whose antecedent's rarest item is in `piece`."""
    counters = new_counters(layout.first, layout.stop, scratch)
    mark = scratch[TOP]
    for item in range(piece.first, piece.stop):
        if not query.sides[item] & LEFT or query.counts[item] < query.floor:
            continue
        scratch[TOP] = mark
        grows = query.max_antecedent_size > 1
        useful = max(query.alternative_floor, query.min_gain * (query.floor if grows else query.counts[item]))
        items, counts, occurrences = pair_counts(layout, item, counters, min(useful, query.floor), scratch)
        is_plain = not grows and query.max_alternative_size == 1 and query.min_alternatives > 1
        # An alternative that nearly always comes leaves another nothing to add.
        kept, most = 0, query.counts[item] * (1 - query.min_gain + NOISE) if is_plain else np.inf
        for at in range(len(items)):
            side = query.sides[items[at]]
            if (side & RIGHT and useful <= counts[at] <= most) or (
                grows and side & LEFT and items[at] > item and counts[at] >= query.floor
            ):
                items[kept], counts[kept], occurrences[kept] = items[at], counts[at], occurrences[at]
                kept += 1
        if kept >= query.min_alternatives:
            gathered = gather(layout, item, Partners(items[:kept], counts, occurrences), counters, scratch)
            resume = piece.step if item == piece.first else 0
            _grow_antecedents(item, resume, items[:kept], gathered, query, frequentness, sink, scratch)


@helper
def _grow_antecedents(
    item: int,
    resume: int,
    ranks: Ints,
    gathered: Gathered,
    query: DisjunctiveQuery,
    frequentness: Frequentness | None,
    sink: Sink,
    scratch: Longs,
) -> None:
    """Walk the frequent antecedents that start with `item`, depth first, from the step `resume` on."""
    longest, width = min(query.max_antecedent_size, len(ranks) + 1, _LONGEST), len(gathered.own)
    vectors = Matrix(take(scratch, longest * width, gathered.own), width)
    antecedent, slots = take(scratch, longest, np.int32), take(scratch, longest, np.int64)
    is_used = take(scratch, len(ranks), np.int8)
    fill(is_used, 0)
    copy(gathered.own, column(vectors, 0))
    antecedent[0], size, slot, step = item, 1, 0, signed(0)
    _offer_alternatives(
        antecedent[:1],
        column(vectors, 0),
        (step, resume),
        gathered,
        ranks,
        is_used,
        query,
        frequentness,
        sink,
        scratch,
    )
    while size > 1 or (slot < len(ranks) and longest > 1):
        if slot == len(ranks) or size == longest:
            size -= 1
            slot = slots[size]
            is_used[slot] = 0
        elif (
            ranks[slot] > item
            and query.sides[ranks[slot]] & LEFT
            and overlap(column(vectors, size - 1), gathered, slot) >= query.floor
        ):
            vector = column(vectors, size)
            keep(column(vectors, size - 1), gathered, slot, vector)
            antecedent[size], slots[size], is_used[slot] = ranks[slot], slot, 1
            size, step = size + 1, step + _STEPS
            _offer_alternatives(
                antecedent[:size],
                vector,
                (step, resume),
                gathered,
                ranks,
                is_used,
                query,
                frequentness,
                sink,
                scratch,
            )
        slot += 1


@helper
def _offer_alternatives(
    antecedent: Ints,
    vector: Array,
    steps: tuple[int, int],
    gathered: Gathered,
    ranks: Ints,
    is_used: Array,
    query: DisjunctiveQuery,
    frequentness: Frequentness | None,
    sink: Sink,
    scratch: Longs,
) -> None:
    """List what one antecedent may have as an alternative, the most frequent first, and choose among them."""
    checkpoint(sink)
    mark, count = scratch[TOP], measure(vector)[0]
    first_step, resume = steps
    if first_step + _STEPS <= resume or not may_rank(sink, sort_key(query, count, count, 0.0, NOISE, sink)):
        return
    longest, done = min(query.max_alternative_size, _LONGEST), max(resume - first_step, 0)
    room = len(ranks) if longest == 1 else len(scratch) // (8 * longest)
    members = Matrix(take(scratch, room * longest, np.int32), longest)
    sizes, counts = take(scratch, room, np.int32), take(scratch, room, np.float64)
    chosen = take(scratch, min(query.max_alternatives, DEEPEST + 2), np.int32)
    offer = Offer(
        antecedent, count, vector, gathered, ranks, is_used, members, sizes, chosen, first_step, done
    )
    size = _list_alternatives(offer, query, counts, sink, scratch)
    candidates = Candidates(take(scratch, size, np.int32), take(scratch, size, np.float64))
    order_by_falling(counts[:size], candidates.numbers)
    for at in range(size):
        candidates.gains[at] = counts[candidates.numbers[at]]
    choose(
        query,
        frequentness,
        offer,
        Choice(signed(0), 0.0, Matrix(vector, len(vector)), counts, 0.0, 0.0),
        candidates,
        sink,
        scratch,
    )
    scratch[TOP] = mark


@inline
def _list_alternatives(
    offer: Offer, query: DisjunctiveQuery, counts: Reals, sink: Sink, scratch: Longs
) -> int:
    """Write the itemsets that meet the antecedent often enough, and their counts with it. Return how many."""
    floor = max(query.alternative_floor, query.min_gain * offer.frequency)
    longest, width = offer.members.width, len(offer.vector)
    vectors = Matrix(take(scratch, longest * width, offer.vector), width)
    slots = take(scratch, longest, np.int64)
    copy(offer.vector, column(vectors, 0))
    listed = size = slot = 0
    while size or slot < len(offer.ranks):
        if slot == len(offer.ranks):
            checkpoint(sink)
            size -= 1
            slot = slots[size]
        elif query.sides[offer.ranks[slot]] & RIGHT and not offer.is_used[slot]:
            count = overlap(column(vectors, size), offer.gathered, slot)
            if count >= floor:
                if listed == len(counts):  # the room is a share of scratch, so ask for more of that
                    claim(scratch, 8 * len(scratch))
                slots[size], counts[listed], members = slot, count, column(offer.members, listed)
                offer.sizes[listed], listed = size + 1, listed + 1
                for at in range(size + 1):
                    members[at] = slots[at]
                if size + 1 < longest:
                    keep(column(vectors, size), offer.gathered, slot, column(vectors, size + 1))
                    size += 1
        slot += 1
    return listed
