"""Reporting many itemsets at once, by LCM's hypercube decomposition (Uno et al., 2004).

A *perfect extension* of an itemset is an item that every transaction with the itemset surely holds too.
Adding it changes no count. So an itemset with p of them stands for 2ᵖ itemsets, a *hypercube*, which the
search need not visit. It lists the hypercube once, as its length and then `2 * place + is_optional` for each
item in ascending order, and makes a record for each size of itemset in it. `expand` writes the itemsets out.
"""

from typing import NamedTuple

import numpy as np

from pannier.kernels.runtime.heap import Key
from pannier.kernels.runtime.jit import helper, inline
from pannier.kernels.runtime.simd import unsigned
from pannier.kernels.runtime.sink import (
    NOISE,
    Field,
    Sink,
    admit,
    bar,
    count_rows,
    record,
    reserve,
    sum_as_key,
)
from pannier.kernels.runtime.sorting import sort_into
from pannier.model.arrays import Flags, Ints

ALL, NODES, FREE_NODES, CLOSED, MAXIMAL = range(5)
"""What to report. `NODES` lists every itemset depth first, by its last item and its size alone.
`FREE_NODES` does the same but for perfect extensions. The kinds from `CLOSED` look back."""


PROBABILITY_STEPS = 1e10
_HUGE = 1e140  # its square still fits a float
_COUNTLESS = 2.0**47  # more rows than any memory holds


class ItemsetRecord(NamedTuple):
    """The itemsets of one size in the hypercube that is listed at `start`."""

    count: Field
    start: Field
    size: Field
    rows: Field
    variance: Field = 0.0
    probability: Field = 1.0


CERTAIN_FIELDS = 4
"""Certain data records no variance or probability."""


class NodeRecord(NamedTuple):
    """An itemset, as the one of the size below that came last, with one more item."""

    count: Field
    item: Field
    size: Field
    itemsets: Field
    """How many frequent itemsets it stands for, with its perfect extensions."""
    probability: Field


class ItemsetQuery(NamedTuple):
    """What to search for.

    The ranks in `given` belong to every itemset. The last is the last of all ranks, and stands in the rows
    for them all. Its branch has the itemset of the given ranks alone.
    """

    kind: int
    floor: float
    min_size: int
    max_size: int
    is_uncertain: bool
    by_probability: bool
    places: Ints
    given: Ints
    twins: Flags
    """By rank, or empty: whether an earlier rank is in just the same rows, and so nothing here is closed."""


class Trail(NamedTuple):
    """The ranks on the way to an itemset, and for each whether it is optional."""

    items: Ints
    optional: Ints
    unsorted: Ints
    """Room for `report`."""


class Node(NamedTuple):
    """An itemset: the first `length` items of the trail, of which `size` are required."""

    mean: float
    """Of its count."""
    variance: float
    probability: float
    length: int
    size: int
    depth: int


@inline
def sort_key(query: ItemsetQuery, count: float, probability: float, size: int, sink: Sink) -> Key:
    """What the result is sorted by. No superset has a higher key."""
    count, fewness = sum_as_key(sink, count), -float(max(size, query.min_size))
    if query.by_probability:
        return float(np.rint(probability * PROBABILITY_STEPS)), count, fewness
    return count, 0.0, fewness


@inline
def floor_now(query: ItemsetQuery, sink: Sink) -> float:
    """The count that an extension needs, which rises as a search for the top goes on."""
    if query.kind == MAXIMAL:  # an extension outside the top still spoils an itemset
        return query.floor
    if not query.by_probability:
        return max(query.floor, bar(sink))
    # The count decides only once every row of the top is all but sure.
    return max(query.floor, sink.bar[1] * (1 - NOISE) if sink.bar[0] == PROBABILITY_STEPS else 0.0)


@helper
def report(query: ItemsetQuery, node: Node, trail: Trail, sink: Sink) -> None:
    """Record the itemsets of a node that have an allowed size."""
    if query.kind == NODES or query.kind == FREE_NODES:
        last, itemsets = node.length - 1, 0.0
        while trail.optional[last]:
            last -= 1
        count_rows(sink, 1)
        for taken in range(min(node.length, query.max_size) - node.size + 1):
            itemsets += _binomial(node.length - node.size, taken)
            if itemsets > _HUGE:
                break
        item = float(trail.items[last])
        record(sink, NodeRecord(node.mean, item, float(node.size), itemsets, node.probability))
        return
    start, smallest = -1, max(node.size, query.min_size)
    ways = _binomial(node.length - node.size, smallest - node.size)
    for size in range(smallest, min(node.length, query.max_size) + 1):
        rows = int(min(ways + 0.5, _COUNTLESS))
        ways = ways * (node.length - size) / (size - node.size + 1)
        if not admit(sink, sort_key(query, node.mean, node.probability, size, sink), rows):
            return
        if start < 0:
            start = _list_hypercube(query.places, trail, node.length, sink)
        found = ItemsetRecord(
            node.mean, float(start), float(size), float(rows), node.variance, node.probability
        )
        if query.is_uncertain:
            record(sink, found)
        else:
            record(sink, found[:CERTAIN_FIELDS])


@inline
def _binomial(items: int, chosen: int) -> float:
    """Exact as far as a float can be. It stops where a square would overflow."""
    ways = 1.0
    for taken in range(min(chosen, items - chosen)):
        ways = ways * (items - taken) / (taken + 1)
        if ways > _HUGE:
            break
    return ways


@inline
def _list_hypercube(places: Ints, trail: Trail, length: int, sink: Sink) -> int:
    for at in range(length):
        trail.unsorted[at] = 2 * places[unsigned(trail.items[at])] + trail.optional[at]
    start = reserve(sink, length + 1)
    sink.lists[start] = length
    sort_into(trail.unsorted, length, sink.lists[start + 1 :])
    return start
