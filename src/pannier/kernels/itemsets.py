"""Depth-first search for frequent itemsets: on occurrence lists while a branch is sparse, then on columns.

An itemset grows only by items of a later rank, so each is met once, and in an order that depends on the
data alone. For closed and maximal itemsets the search also looks back at the earlier ranks, which cannot
extend an itemset here but can show that it is not one of that kind.
"""

from typing import NamedTuple

import numpy as np

from pannier.kernels.branch import (
    Branch,
    Partners,
    Table,
    deliver,
    is_sure_throughout,
    new_table,
    open_branch,
    own_column,
    part_of,
    rows_in,
    tally,
    to_matrix,
)
from pannier.kernels.columns import (
    Matrix,
    column,
    covers,
    intersect,
    measure,
    overlaps,
    possible_rows,
    repack,
)
from pannier.kernels.cubes import CLOSED, MAXIMAL, NODES, Node, Query, Trail, floor_now, report, score
from pannier.kernels.jit import helper, inline, kernel, recursive
from pannier.kernels.lanes import is_bitmap, width_of
from pannier.kernels.layout import Layout, Piece, prefers_columns
from pannier.kernels.odds import Odds, is_settled, probability_of_reaching
from pannier.kernels.scratch import TOP, take
from pannier.kernels.sink import DEEPEST, Sink, TooDeep, bar, checkpoint
from pannier.model.arrays import Array, Ints, Longs, Reals

_NEARLY = 1 - 1e-9


class Search(NamedTuple):
    query: Query
    piece: Piece
    trail: Trail
    sink: Sink


class Extensions(NamedTuple):
    """Slots that can join an itemset, with the figures of each union."""

    slots: Ints
    counts: Reals
    variances: Reals
    probabilities: Reals


@kernel
def mine_itemsets(
    layout: Layout, piece: Piece, query: Query, odds: Odds | None, sink: Sink, scratch: Longs
) -> None:
    """Report the frequent itemsets whose rarest item is in `piece`."""
    items = layout.stop - layout.first
    trail = Trail(
        take(scratch, items + len(query.given), np.int32), take(scratch, items + len(query.given), np.int32)
    )
    for at in range(len(query.given)):
        trail.items[at], trail.optional[at] = query.given[at], 0
    search, root = (
        Search(query, piece, trail, sink),
        Node(0.0, 0.0, 1.0, len(query.given), len(query.given), 0),
    )
    table = new_table(layout.first, layout.stop, scratch)
    slots, ranks = take(scratch, items, np.int32), take(scratch, items, np.int32)
    for slot in range(items):
        slots[slot], ranks[slot] = slot, layout.first + slot
    mark = scratch[TOP]
    for item in range(piece.first, piece.stop):
        scratch[TOP] = mark
        if layout.matrix.width:
            slot = item - layout.first
            mask = column(layout.matrix, slot)
            count, variance = measure(mask)
            probability = _probability(mask, count, variance, odds, scratch)
            if _is_wanted(search, count, probability, odds):
                node = _extend(trail, root, item, count, variance, probability)
                earlier, later = slots[: slot if layout.looks_back else 0], slots[slot + 1 :]
                _search_columns(search, odds, node, mask, layout.matrix, ranks, earlier, later, scratch)
        else:
            branch = open_branch(layout, item, scratch)
            count, variance, probability = _figures(branch, odds, scratch)
            if _is_wanted(search, count, probability, odds):
                node = _extend(trail, root, item, count, variance, probability)
                _search_lists(search, odds, node, branch, table, scratch)


@recursive
def _search_lists(
    search: Search, odds: Odds | None, node: Node, branch: Branch, table: Table, scratch: Longs
) -> None:
    """Report a frequent itemset, whose rows are `branch`, and all that grows from it."""
    query, _, trail, sink = search
    if _ends_here(search, node):
        return
    last = trail.items[node.length - 1]
    items, counts, occurrences = tally(
        branch, table, floor_now(query, sink), trail.items[: node.length], scratch
    )
    kept = earlier = volume = 0
    for at in range(len(items)):
        if (
            query.kind != NODES
            and occurrences[at] == rows_in(branch)
            and (
                is_bitmap(branch.chances)
                or (counts[at] >= node.count * _NEARLY and is_sure_throughout(branch, items[at]))
            )
        ):
            if items[at] < last:
                return
            node = _absorb(search, node, items[at])
        else:
            items[kept], counts[kept], occurrences[kept] = items[at], counts[at], occurrences[at]
            kept, earlier, volume = kept + 1, earlier + (items[at] < last), volume + occurrences[at]
    if _is_out_of_size(query, node, kept - earlier):
        return
    if kept == earlier and (odds is None or query.kind != MAXIMAL):
        if query.kind != MAXIMAL or kept == 0:
            _report(search, node)
        return

    if prefers_columns(kept, rows_in(branch), volume, branch.chances):
        matrix = to_matrix(branch, items[:kept], table, scratch)
        mask, slots = take(scratch, matrix.width, branch.chances), take(scratch, kept, np.int32)
        own_column(branch, mask)
        for slot in range(kept):
            slots[slot] = slot
        _search_columns(search, odds, node, mask, matrix, items, slots[:earlier], slots[earlier:], scratch)
        return

    looks_back = query.kind >= CLOSED
    partners = Partners(items[:kept], counts[:kept], occurrences[:kept])
    delivered, starts = deliver(branch, partners, looks_back, table, scratch)
    if query.kind != MAXIMAL:
        _report(search, node)
    mark, is_maximal = scratch[TOP], query.kind == MAXIMAL
    for at in range(0 if is_maximal else earlier, kept):
        scratch[TOP] = mark
        child_branch = part_of(delivered, starts[at], occurrences[at])
        count, variance, probability = _figures(child_branch, odds, scratch)
        is_maximal = is_maximal and not _is_likely(probability, odds)
        if (
            at >= earlier
            and _may_descend(search, node, items[at])
            and _is_wanted(search, count, probability, odds)
        ):
            child = _extend(trail, node, items[at], count, variance, probability)
            _search_lists(search, odds, child, child_branch, table, scratch)
    if is_maximal:
        _report(search, node)


@recursive
def _search_columns(
    search: Search,
    odds: Odds | None,
    node: Node,
    mask: Array,
    matrix: Matrix,
    ranks: Ints,
    earlier: Ints,
    later: Ints,
    scratch: Longs,
) -> None:
    """Report a frequent itemset, whose column is `mask`, and all that the slots in `later` grow from it."""
    query, _, trail, sink = search
    if _ends_here(search, node):
        return
    room = len(earlier) + len(later) + 3
    found = Extensions(
        take(scratch, room, np.int32),
        take(scratch, room, np.float64),
        take(scratch, room, np.float64),
        take(scratch, room, np.float64),
    )
    joint = take(scratch, matrix.width, mask)
    kept = behind = 0
    for side in range(0 if len(earlier) else 1, 2):
        candidates, start, behind = later if side else earlier, kept, kept
        overlaps(mask, matrix, candidates, found.counts[start:], found.variances[start:])
        floor = floor_now(query, sink)
        for at in range(len(candidates)):
            slot, count, probability = candidates[at], found.counts[start + at], 1.0
            if count < floor:
                continue
            variance = 0.0 if is_bitmap(mask) else found.variances[start + at]
            if query.kind != NODES and _is_perfect(column(matrix, slot), count, mask, node.count):
                if not side:
                    return
                node = _absorb(search, node, ranks[slot])
                continue
            if odds is not None:  # noqa: SIM102 (Numba drops this block only if the test stands alone)
                if (side or query.kind == MAXIMAL) and not is_settled(count, variance, odds):
                    intersect(mask, column(matrix, slot), joint)
                    probability = probability_of_reaching(joint, count, variance, odds, scratch)
                    if probability < odds.least:
                        continue
            found.slots[kept], found.counts[kept] = slot, count
            found.variances[kept], found.probabilities[kept] = variance, probability
            kept += 1
    slots = found.slots[:kept]
    if _is_out_of_size(query, node, kept - behind):
        return
    if query.kind != MAXIMAL or kept == 0:
        _report(search, node)
    if kept == behind or node.size >= query.max_size:
        return

    if query.kind == MAXIMAL:  # if all the extensions fit at once, nothing less is maximal
        count, variance, probability = _join_all(
            mask, matrix, slots[behind:], query.floor, odds, joint, scratch
        )
        if count >= query.floor and _is_likely(probability, odds):
            whole = Node(count, variance, probability, node.length, node.size, node.depth + 1)
            for at in range(behind, kept):
                whole = _absorb(search, whole, ranks[slots[at]])
            if node.depth > 1 or search.piece.low == 0:
                _search_columns(search, odds, whole, joint, matrix, ranks, slots[:behind], slots[:0], scratch)
            return

    if kept - behind >= (10 if is_bitmap(mask) else 5) and matrix.width > 16:
        rows = int(node.count) if is_bitmap(mask) else possible_rows(mask)
        if width_of(rows, mask) <= (0.4 if is_bitmap(mask) else 0.7) * matrix.width:
            mask, matrix = repack(mask, rows, matrix, slots, scratch)
            joint, packed_ranks = joint[: matrix.width], take(scratch, kept, np.int32)
            for at in range(kept):
                packed_ranks[at], slots[at] = ranks[slots[at]], at
            ranks = packed_ranks

    mark, looks_back = scratch[TOP], query.kind >= CLOSED
    for at in range(behind, kept):
        scratch[TOP] = mark
        item, count, probability = ranks[slots[at]], found.counts[at], found.probabilities[at]
        if _may_descend(search, node, item) and _is_wanted(search, count, probability, odds):
            child = _extend(trail, node, item, count, found.variances[at], probability)
            if not looks_back and (at == kept - 1 or child.size == query.max_size):
                report(query, child, trail, sink)
            else:
                intersect(mask, column(matrix, slots[at]), joint)
                before, after = slots[: at if looks_back else 0], slots[at + 1 :]
                _search_columns(search, odds, child, joint, matrix, ranks, before, after, scratch)


@inline
def _ends_here(search: Search, node: Node) -> bool:
    """Report an itemset that may not grow, if it needs no closer look."""
    checkpoint(search.sink)
    if node.depth > DEEPEST:
        raise TooDeep
    if node.size < search.query.max_size or search.query.kind >= CLOSED:
        return False
    _report(search, node)
    return True


@inline
def _report(search: Search, node: Node) -> None:
    """Of the pieces that share a branch, the first reports its root."""
    if node.depth > 1 or search.piece.low == 0:
        report(search.query, node, search.trail, search.sink)


@inline
def _may_descend(search: Search, node: Node, item: int) -> bool:
    return node.size < search.query.max_size and (
        node.depth > 1 or search.piece.low <= item < search.piece.high
    )


@inline
def _is_out_of_size(query: Query, node: Node, extensions: int) -> bool:
    return node.size > query.max_size or node.length + extensions < query.min_size


@inline
def _is_likely(probability: float, odds: Odds | None) -> bool:
    if odds is None:
        return True
    return probability >= odds.least


@inline
def _is_wanted(search: Search, count: float, probability: float, odds: Odds | None) -> bool:
    """Whether an itemset is frequent, and could still be among the top."""
    if count < search.query.floor or not _is_likely(probability, odds):
        return False
    return score(search.query, count, probability) >= bar(search.sink)


@inline
def _is_perfect(cells: Array, joint_count: float, mask: Array, count: float) -> bool:
    if is_bitmap(mask):
        return joint_count == count
    return joint_count >= count * _NEARLY and covers(cells, mask)


@inline
def _extend(trail: Trail, node: Node, item: int, count: float, variance: float, probability: float) -> Node:
    trail.items[node.length], trail.optional[node.length] = item, 0
    return Node(count, variance, probability, node.length + 1, node.size + 1, node.depth + 1)


@inline
def _absorb(search: Search, node: Node, item: int) -> Node:
    """Add an item that changes no count. A closed or maximal itemset must hold it."""
    optional = int(search.query.kind < CLOSED)
    search.trail.items[node.length], search.trail.optional[node.length] = item, optional
    return Node(
        node.count, node.variance, node.probability, node.length + 1, node.size + 1 - optional, node.depth
    )


@inline
def _probability(cells: Array, count: float, variance: float, odds: Odds | None, scratch: Longs) -> float:
    if odds is None:
        return 1.0
    return probability_of_reaching(cells, count, variance, odds, scratch)


@inline
def _figures(branch: Branch, odds: Odds | None, scratch: Longs) -> tuple[float, float, float]:
    """The count, its variance and the probability of the itemset that a branch belongs to."""
    if is_bitmap(branch.chances):
        return float(rows_in(branch)), 0.0, 1.0
    count, variance = measure(branch.weights)
    return count, variance, _probability(branch.weights, count, variance, odds, scratch)


@helper
def _join_all(
    mask: Array, matrix: Matrix, slots: Ints, floor: float, odds: Odds | None, joint: Array, scratch: Longs
) -> tuple[float, float, float]:
    """Write the column of an itemset with all of `slots`, and return its figures. Gives up below `floor`."""
    for at in range(len(slots)):
        if intersect(joint if at else mask, column(matrix, slots[at]), joint) < floor:
            return 0.0, 0.0, 0.0
    count, variance = measure(joint)
    return count, variance, _probability(joint, count, variance, odds, scratch)
