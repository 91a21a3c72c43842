"""All frequent itemsets in a prefix tree, so that a rule's search can look up the count of any subset."""

from typing import NamedTuple

from pannier.kernels.itemsets.perfect_extensions import NodeRecord
from pannier.kernels.runtime.jit import inline, kernel
from pannier.kernels.runtime.simd import signed, unsigned
from pannier.model.arrays import Indices, Ints, Longs, Reals

ROOT, MISSING = 0, -1


class Lattice(NamedTuple):
    """Itemsets numbered by size and then by their ranks. Number 0, the `ROOT`, is the empty set."""

    counts: Reals
    lasts: Ints
    """The highest rank of each."""
    children: Longs
    """The itemsets that add a later rank to n are numbered from `children[n]` up to `children[n + 1]`."""
    singles: Ints
    """By rank: the number of that item alone."""
    starts: Longs
    """Where the items of each lie in `ranks` and `subsets`."""
    ranks: Ints
    subsets: Ints
    """Beside each item: the number of the itemset without it."""


@inline
def find(lasts: Ints, start: int, stop: int, item: int) -> int:
    """Where in an ascending run of `lasts` an item is."""
    size = stop - start
    while size > 1:
        half = size >> 1
        start += half * (lasts[unsigned(start + half)] <= item)
        size -= half
    return start if size > 0 and lasts[unsigned(start)] == item else MISSING


@inline
def child(lattice: Lattice, node: int, item: int) -> int:
    """The number of an itemset with one later rank added."""
    if node <= ROOT:
        return signed(lattice.singles[item]) if node == ROOT else MISSING
    return find(lattice.lasts, lattice.children[node], lattice.children[node + 1], item)


@kernel
def number_nodes(
    nodes: NodeRecord, cursors: Longs, parents: Ints, lasts: Ints, counts: Reals, probabilities: Reals
) -> None:
    """Number itemsets that come depth first. `cursors` holds the next free number of each size."""
    for at in range(len(nodes.size)):
        size = int(nodes.size[at])
        node = cursors[size]
        cursors[size] += 1
        parents[node], lasts[node] = cursors[size - 1] - 1, int(nodes.item[at])
        counts[node], probabilities[node] = nodes.count[at], nodes.probability[at]


@kernel
def link_nodes(
    lattice: Lattice, parents: Ints, places: Ints, sorted_places: Indices, start: int, stop: int
) -> None:
    """Write the ranks, subsets and sorted places of some itemsets from those of their parents."""
    for node in range(start, stop):
        item, to = lattice.lasts[node], lattice.starts[node]
        source, inherited = lattice.starts[parents[node]], lattice.starts[node + 1] - to - 1
        place, before = places[item], 0
        for at in range(inherited):
            lattice.ranks[to + at] = lattice.ranks[source + at]
            lattice.subsets[to + at] = child(lattice, signed(lattice.subsets[source + at]), item)
            is_before = sorted_places[source + at] < place
            sorted_places[to + at + 1 - is_before] = sorted_places[source + at]
            before += is_before
        lattice.ranks[to + inherited], lattice.subsets[to + inherited] = item, parents[node]
        sorted_places[to + before] = place
