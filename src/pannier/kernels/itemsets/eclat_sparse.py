"""Eclat on sparse data: an itemset has a list of the rows that hold it.

One pass over those rows counts all its extensions, as in LCM's occurrence deliver (Uno et al., 2004). Where
the rows that are left are dense, the search goes on in `eclat_dense`.
"""

import numpy as np

from pannier.kernels.counting.columns import AS_IT_IS, measure
from pannier.kernels.counting.flattening import Branch, rows_in
from pannier.kernels.counting.layout import Layout, Piece, prefers_columns
from pannier.kernels.counting.occurrences import (
    Counters,
    Partners,
    deliver,
    is_sure_throughout,
    new_counters,
    open_branch,
    own_column,
    part_of,
    tally,
    to_matrix,
    weigh_by_last,
)
from pannier.kernels.itemsets.eclat_dense import Columns, search_columns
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
from pannier.kernels.itemsets.probabilistic import Frequentness
from pannier.kernels.runtime.jit import inline, kernel, recursive
from pannier.kernels.runtime.scratch import TOP, take
from pannier.kernels.runtime.simd import is_bitmap, signed
from pannier.kernels.runtime.sink import Sink
from pannier.model.arrays import Longs


@kernel
def mine_lists(
    layout: Layout,
    piece: Piece,
    query: ItemsetQuery,
    frequentness: Frequentness | None,
    sink: Sink,
    scratch: Longs,
) -> None:
    """Report the frequent itemsets whose rarest item is in `piece`."""
    search = begin(layout, piece, query, sink, scratch)
    counters = new_counters(layout.first, layout.stop, scratch)
    mark = scratch[TOP]
    for item in range(piece.first, piece.stop):
        if is_twin(query, item):
            continue
        scratch[TOP] = mark
        branch = open_branch(layout, item, scratch)
        if not is_bitmap(branch.chances) and joins_given(query, item):
            weigh_by_last(branch, query.given[-1])
        count, variance, probability = _moments(branch, frequentness, scratch)
        if is_wanted(search, 1, count, probability, frequentness):
            node = first_node(search, item, count, variance, probability)
            _search_lists(search, frequentness, node, branch, counters, scratch)


@recursive
def _search_lists(
    search: Search,
    frequentness: Frequentness | None,
    node: Node,
    branch: Branch,
    counters: Counters,
    scratch: Longs,
) -> None:
    """Report a frequent itemset, whose rows are `branch`, and all that grows from it."""
    if ends_here(search, node):
        return
    query, held = search.query, search.trail.items[: node.length]
    items, counts, occurrences = tally(branch, counters, floor_now(query, search.sink), held, scratch)
    kept = earlier = volume = 0
    for at in range(len(items)):
        if query.kind != NODES and _is_perfect(branch, items[at], counts[at], occurrences[at], node.mean):
            if items[at] < held[-1]:
                return
            node = absorb(search, node, items[at])
        else:
            items[kept], counts[kept], occurrences[kept] = items[at], counts[at], occurrences[at]
            kept, earlier, volume = kept + 1, earlier + (items[at] < held[-1]), volume + occurrences[at]
    if is_out_of_size(query, node, kept - earlier):
        return
    if kept == earlier and (frequentness is None or query.kind != MAXIMAL):
        if query.kind != MAXIMAL or kept == 0:
            report_once(search, node)
        return

    if is_bitmap(branch.chances) and node.size + 1 == query.max_size and query.kind < CLOSED:
        report_once(search, node)  # and the tally has all there is to know of the last level
        for at in range(kept):
            if may_descend(search, node, items[at]) and is_wanted(
                search, node.size + 1, counts[at], 1.0, None
            ):
                report_once(search, extend(search.trail, node, items[at], counts[at], 0.0, 1.0))
        return

    # Only on columns does the search for maximal itemsets look ahead, which a dense branch cannot do without.
    must_look_ahead = query.kind == MAXIMAL and 4 * volume >= kept * rows_in(branch)
    if must_look_ahead or prefers_columns(kept, rows_in(branch), volume, branch.chances, 1.0):
        matrix = to_matrix(branch, items[:kept], counters, scratch)
        mask, slots = take(scratch, matrix.width, branch.chances), take(scratch, kept, np.int32)
        own_column(branch, mask)
        for slot in range(kept):
            slots[slot] = slot
        search_columns(
            search,
            frequentness,
            node,
            Columns(matrix, items, mask, signed(AS_IT_IS), slots, earlier, 0.0),
            scratch,
        )
        return

    is_maximal = query.kind == MAXIMAL
    if not is_maximal:
        report_once(search, node)
    start = 0 if is_maximal and frequentness is not None else earlier  # otherwise the count has told already
    partners = Partners(items[start:kept], counts[start:], occurrences[start:])
    delivered, starts = deliver(branch, partners, query.kind >= CLOSED, counters, scratch)
    mark = scratch[TOP]
    for at in range(start, kept):
        scratch[TOP] = mark
        rows = part_of(delivered, starts[at - start], occurrences[at])
        count, variance, probability = _moments(rows, frequentness, scratch)
        is_maximal = is_maximal and not is_likely(probability, frequentness)
        if (
            at >= earlier
            and may_descend(search, node, items[at])
            and is_wanted(search, node.size + 1, count, probability, frequentness)
        ):
            child = extend(search.trail, node, items[at], count, variance, probability)
            _search_lists(search, frequentness, child, rows, counters, scratch)
    if is_maximal:
        report_once(search, node)


@inline
def _is_perfect(branch: Branch, item: int, joint_count: float, occurrences: int, count: float) -> bool:
    if is_bitmap(branch.chances) or occurrences < rows_in(branch):
        return occurrences == rows_in(branch)
    return joint_count >= count * NEARLY and is_sure_throughout(branch, item)


@inline
def _moments(branch: Branch, frequentness: Frequentness | None, scratch: Longs) -> tuple[float, float, float]:
    """The count, its variance and the probability of the itemset that a branch belongs to."""
    if is_bitmap(branch.chances):
        return float(rows_in(branch)), 0.0, 1.0
    count, variance = measure(branch.weights)
    return count, variance, probability_of(branch.weights, count, variance, frequentness, scratch)
