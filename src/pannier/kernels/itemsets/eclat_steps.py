"""The steps that Eclat takes alike on dense and on sparse data.

An itemset grows only by items of a later rank, so each is met once, and in an order that depends on the
data alone. For closed and maximal itemsets the search also *looks back*: it counts the earlier ranks too.
They are never added, but one that always or often goes with an itemset shows it not to be closed or maximal.
"""

from typing import NamedTuple

import numpy as np

from pannier.kernels.counting.layout import Layout, Piece
from pannier.kernels.itemsets.perfect_extensions import CLOSED, ItemsetQuery, Node, Trail, report, sort_key
from pannier.kernels.itemsets.probabilistic import Frequentness, probability_of_reaching
from pannier.kernels.runtime.jit import helper, inline
from pannier.kernels.runtime.scratch import take
from pannier.kernels.runtime.sink import DEEPEST, Sink, TooDeep, checkpoint, is_ranked, may_rank
from pannier.kernels.runtime.sorting import SPARE
from pannier.model.arrays import Array, Longs

NEARLY = 1 - 1e-9
"""An item that keeps this share of an expected count may be certain throughout, and gets an exact look."""


class Search(NamedTuple):
    query: ItemsetQuery
    piece: Piece
    trail: Trail
    sink: Sink


@helper
def begin(layout: Layout, piece: Piece, query: ItemsetQuery, sink: Sink, scratch: Longs) -> Search:
    """A search whose trail starts with the given ranks."""
    given = len(query.given)
    room = layout.stop - layout.first + given + SPARE
    trail = Trail(take(scratch, room, np.int32), take(scratch, room, np.int32), take(scratch, room, np.int32))
    for at in range(given):
        trail.items[at], trail.optional[at] = query.given[at], 0
    return Search(query, piece, trail, sink)


@inline
def joins_given(query: ItemsetQuery, item: int) -> bool:
    """Whether a branch counts only together with the given ranks, and is not itself theirs."""
    return len(query.given) > 0 and item != query.given[-1]


@inline
def is_twin(query: ItemsetQuery, item: int) -> bool:
    return len(query.twins) > 0 and query.twins[item]


@inline
def first_node(search: Search, item: int, count: float, variance: float, probability: float) -> Node:
    """The itemset of a branch's own item, with the given ranks."""
    given = len(search.query.given)
    held = given if joins_given(search.query, item) else max(given - 1, 0)
    return extend(search.trail, Node(0.0, 0.0, 1.0, held, held, 0), item, count, variance, probability)


@inline
def ends_here(search: Search, node: Node) -> bool:
    """Report an itemset that may not grow, if it needs no closer look."""
    checkpoint(search.sink)
    if node.depth > DEEPEST:
        raise TooDeep
    if node.size < search.query.max_size or search.query.kind >= CLOSED:
        return False
    report_once(search, node)
    return True


@inline
def report_once(search: Search, node: Node) -> None:
    """Of the pieces that share a branch, the first reports its root."""
    if node.depth > 1 or search.piece.low == 0:
        report(search.query, node, search.trail, search.sink)


@inline
def may_descend(search: Search, node: Node, item: int) -> bool:
    in_piece = node.depth > 1 or search.piece.low <= item < search.piece.high
    return in_piece and node.size < search.query.max_size


@inline
def is_out_of_size(query: ItemsetQuery, node: Node, extensions: int) -> bool:
    return node.size > query.max_size or node.length + extensions < query.min_size


@inline
def probability_of(
    cells: Array, count: float, variance: float, frequentness: Frequentness | None, scratch: Longs
) -> float:
    if frequentness is None:
        return 1.0
    return probability_of_reaching(cells, count, variance, frequentness, scratch)


@inline
def is_likely(probability: float, frequentness: Frequentness | None) -> bool:
    if frequentness is None:
        return True
    return probability >= frequentness.least


@inline
def is_wanted(
    search: Search, size: int, count: float, probability: float, frequentness: Frequentness | None
) -> bool:
    """Whether an itemset of at least this size is frequent, and could still be among the top."""
    if count < search.query.floor or not is_likely(probability, frequentness):
        return False
    sink = search.sink
    return not is_ranked(sink) or may_rank(sink, sort_key(search.query, count, probability, size, sink))


@inline
def extend(trail: Trail, node: Node, item: int, count: float, variance: float, probability: float) -> Node:
    trail.items[node.length], trail.optional[node.length] = item, 0
    return Node(count, variance, probability, node.length + 1, node.size + 1, node.depth + 1)


@inline
def absorb(search: Search, node: Node, item: int) -> Node:
    """Add an item that changes no count. A closed or maximal itemset must hold it."""
    optional = int(search.query.kind < CLOSED)
    search.trail.items[node.length], search.trail.optional[node.length] = item, optional
    size = node.size + 1 - optional
    return Node(node.mean, node.variance, node.probability, node.length + 1, size, node.depth)
