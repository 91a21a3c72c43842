"""Eclat on dense data: the column of an itemset is the intersection of its items' columns."""

from typing import NamedTuple

import numpy as np

from pannier.kernels.counting.all_pairs import count_pairs, reaching
from pannier.kernels.counting.columns import (
    AS_IT_IS,
    Matrix,
    column,
    covers,
    intersect,
    measure,
    new_overlaps,
    overlaps,
)
from pannier.kernels.counting.layout import Layout, Piece
from pannier.kernels.counting.repack import lacking_any, possible_rows, repack
from pannier.kernels.itemsets.eclat_steps import (
    NEARLY,
    Search,
    absorb,
    begin,
    ends_here,
    extend,
    first_node,
    is_likely,
    is_out_of_size,
    is_twin,
    is_wanted,
    joins_given,
    may_descend,
    probability_of,
    report_once,
)
from pannier.kernels.itemsets.perfect_extensions import CLOSED, MAXIMAL, NODES, ItemsetQuery, Node, floor_now
from pannier.kernels.itemsets.probabilistic import Frequentness, is_settled
from pannier.kernels.runtime.jit import helper, inline, kernel, recursive
from pannier.kernels.runtime.scratch import TOP, take
from pannier.kernels.runtime.simd import is_bitmap, signed, width_of
from pannier.kernels.runtime.sink import Sink
from pannier.model.arrays import Array, Ints, Longs, Reals

_LONG = 1 << 14  # rows from which a few columns of chances fill the cache


class Columns(NamedTuple):
    """Where an itemset stands in a matrix, and what may join it."""

    matrix: Matrix
    ranks: Ints
    """By slot."""
    mask: Array
    own: int
    """The itemset's column is `mask` together with this slot, or `AS_IT_IS`."""
    slots: Ints
    """Ascending. `own` may be among them."""
    later: int
    """The lowest slot that extends the itemset. Those below are only looked back at."""
    spared: float
    """How many rows the matrix leaves out, since they hold all its items."""


@kernel
def mine_columns(
    layout: Layout,
    piece: Piece,
    query: ItemsetQuery,
    frequentness: Frequentness | None,
    sink: Sink,
    scratch: Longs,
) -> None:
    """Report the frequent itemsets whose rarest item is in `piece`."""
    search = begin(layout, piece, query, sink, scratch)
    size = layout.stop - layout.first
    ranks, others = take(scratch, size, np.int32), take(scratch, size, np.int32)
    for slot in range(size):
        ranks[slot] = layout.first + slot
    mark, free = scratch[TOP], size - (len(query.given) > 0)
    for slot in range(piece.first - layout.first, piece.stop - layout.first):
        if is_twin(query, ranks[slot]):
            continue
        scratch[TOP], mask = mark, column(layout.matrix, slot)
        if joins_given(query, ranks[slot]):
            mask = take(scratch, len(mask), mask)
            intersect(column(layout.matrix, slot), column(layout.matrix, free), mask)
        count, variance = measure(mask)
        probability = probability_of(mask, count, variance, frequentness, scratch)
        if is_wanted(search, 1, count, probability, frequentness):
            for at in range(size - 1):
                others[at] = at + (at >= slot)
            node = first_node(search, ranks[slot], count, variance, probability)
            slots = others[0 if layout.looks_back else slot : free - (slot < free)]
            search_columns(
                search,
                frequentness,
                node,
                Columns(layout.matrix, ranks, mask, signed(AS_IT_IS), slots, slot, 0.0),
                scratch,
            )


@recursive
def search_columns(
    search: Search, frequentness: Frequentness | None, node: Node, columns: Columns, scratch: Longs
) -> None:
    """Report a frequent itemset and all that grows from it."""
    if ends_here(search, node):
        return
    query, matrix, ranks, spared = search.query, columns.matrix, columns.ranks, columns.spared
    mask = columns.mask if columns.own == AS_IT_IS else take(scratch, matrix.width, columns.mask)
    joint, found = take(scratch, matrix.width, mask), new_overlaps(len(columns.slots), scratch)
    probabilities = take(scratch, len(columns.slots), np.float64)
    size = overlaps(
        columns.mask,
        columns.own,
        node.mean - spared,
        matrix,
        columns.slots,
        floor_now(query, search.sink) - spared,
        mask,
        found,
    )
    kept = earlier = 0
    for at in range(size):
        slot, count, variance, probability = (
            found.slots[at],
            found.counts[at] + spared,
            found.variances[at],
            1.0,
        )
        if query.kind != NODES and _is_perfect(column(matrix, slot), count, mask, node.mean):
            if slot < columns.later:
                return
            node = absorb(search, node, ranks[slot])
            continue
        if (slot >= columns.later or query.kind == MAXIMAL) and not is_settled(count, variance, frequentness):
            intersect(mask, column(matrix, slot), joint)
            probability = probability_of(joint, count, variance, frequentness, scratch)
        found.slots[kept], found.counts[kept], found.variances[kept], probabilities[kept] = (
            slot,
            count,
            variance,
            probability,
        )
        if is_likely(probability, frequentness):
            kept, earlier = kept + 1, earlier + (slot < columns.later)
    if is_out_of_size(query, node, kept - earlier):
        return
    if query.kind != MAXIMAL or kept == 0:
        report_once(search, node)
    if kept == earlier or node.size >= query.max_size:
        return

    slots = found.slots[:kept]
    if query.kind == MAXIMAL:  # if all the extensions fit at once, nothing less is maximal
        count, variance = _join_all(mask, matrix, slots[earlier:], query.floor, spared, joint)
        probability = probability_of(joint, count, variance, frequentness, scratch) if count else 0.0
        if count and is_likely(probability, frequentness):
            whole = Node(count, variance, probability, node.length, node.size, node.depth + 1)
            for at in range(earlier, kept):
                whole = absorb(search, whole, ranks[slots[at]])
            if node.depth > 1 or search.piece.low == 0:
                looking_back = Columns(
                    matrix, ranks, joint, signed(AS_IT_IS), slots[:earlier], columns.later, spared
                )
                search_columns(search, frequentness, whole, looking_back, scratch)
            return

    if kept - earlier >= (6 if is_bitmap(mask) else 5) and matrix.width > 16:
        mask, matrix, ranks, more = _tightened(mask, matrix, ranks, slots, joint, scratch)
        spared += more
    looks_back = query.kind >= CLOSED
    is_screened = (looks_back or node.size + 1 < query.max_size) and _is_worth_screening(
        mask, node.mean, found.counts[:kept], floor_now(query, search.sink)
    )
    screened = Matrix(take(scratch, 0, np.float64), signed(0))
    if not is_bitmap(mask) and is_screened:
        screened = count_pairs(mask, matrix, slots, earlier, scratch)
    mark = scratch[TOP]
    for at in range(earlier, kept):
        scratch[TOP], slot = mark, signed(slots[at])
        if may_descend(search, node, ranks[slot]) and is_wanted(
            search, node.size + 1, found.counts[at], probabilities[at], frequentness
        ):
            child = extend(
                search.trail, node, ranks[slot], found.counts[at], found.variances[at], probabilities[at]
            )
            if at == kept - 1 and not looks_back:
                report_once(search, child)
            else:
                others = slots[0 if looks_back else at + 1 :]
                if is_screened:
                    room = take(scratch, kept, np.int32)
                    others = room[: reaching(screened, at, slots, looks_back, query.floor * NEARLY, room)]
                search_columns(
                    search,
                    frequentness,
                    child,
                    Columns(matrix, ranks, mask, slot, others, slot, spared),
                    scratch,
                )


@inline
def _is_worth_screening(mask: Array, count: float, joint_counts: Reals, floor: float) -> bool:
    """Whether to count all pairs of the extensions at once. That pays for long columns if most pairs fail."""
    if is_bitmap(mask) or len(mask) < _LONG or not 4 <= len(joint_counts) <= 1024:
        return False
    usual = joint_counts[len(joint_counts) >> 1]
    if_independent = usual * usual / count
    # Near the floor, `overlaps` drops a pair after a short stretch, and is quicker.
    return bool(if_independent < floor < count / 2)


@inline
def _is_perfect(cells: Array, joint_count: float, mask: Array, count: float) -> bool:
    if is_bitmap(mask):
        return joint_count == count
    return joint_count >= count * NEARLY and covers(cells, mask)


@helper
def _join_all(
    mask: Array, matrix: Matrix, slots: Ints, floor: float, spared: float, joint: Array
) -> tuple[float, float]:
    """Write the column of `mask` with all of `slots`. Return its count and variance, or 0 below `floor`."""
    for at in range(len(slots)):
        if intersect(joint if at else mask, column(matrix, slots[at]), joint) + spared < floor:
            return 0.0, 0.0
    count, variance = measure(joint)
    return count + spared, variance


@helper
def _tightened(
    mask: Array, matrix: Matrix, ranks: Ints, slots: Ints, telling: Array, scratch: Longs
) -> tuple[Array, Matrix, Ints, float]:
    """Drop the rows that tell nothing, if that is worth the copy. `slots` are then renumbered.

    A row tells nothing if it lacks the itemset. Nor does it if it holds the itemset and all of `slots`, as
    with Zaki's diffsets: the number of those is returned last. `telling` is room for a bitmap of the rest.
    """
    spared = 0.0
    if is_bitmap(mask):
        spared = lacking_any(mask, matrix, slots, telling)
    rows = possible_rows(telling if is_bitmap(mask) else mask)
    if width_of(rows, mask) > (0.5 if is_bitmap(mask) else 0.75) * matrix.width:
        return mask, matrix, ranks, 0.0
    packed_mask, packed = repack(telling if is_bitmap(mask) else mask, rows, matrix, slots, scratch)
    packed_ranks = take(scratch, len(slots), np.int32)
    for at in range(len(slots)):
        packed_ranks[at], slots[at] = ranks[slots[at]], at
    return packed_mask, packed, packed_ranks, spared
