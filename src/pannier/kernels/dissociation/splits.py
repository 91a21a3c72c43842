"""The ways to split an itemset into two frequent sides X and Y.

If the itemset is rare, each split gives Morzy's dissociation rule X ⇏ Y.
"""

from typing import NamedTuple

import numpy as np

from pannier.kernels.itemsets.lattice import MISSING, ROOT, Lattice, child
from pannier.kernels.runtime.jit import helper, inline
from pannier.kernels.runtime.scratch import take
from pannier.kernels.runtime.sink import Field, Sink, admit, may_rank, record, sum_as_key
from pannier.kernels.stats.fisher import FisherTable, log_fisher_less
from pannier.model.arrays import Array, Ints, Longs


class DissociationRecord(NamedTuple):
    """Two sides, as numbers in the lattice, of which `larger` has the higher count."""

    shortfall: Field
    """By how much the join falls short of chance."""
    join: Field
    larger: Field
    smaller: Field
    directions: Field
    """2 for a rule each way, or 1 if only the larger side is confident enough to be the antecedent."""
    probability: Field = 1.0
    """That the join stays within its threshold."""


PLAIN_FIELDS = 5
"""Without `min_probability`, no probability is recorded."""


class Sides(NamedTuple):
    """The frequent itemsets, and the filters on a rule between two, with their tolerance."""

    lattice: Lattice
    min_confidence: float
    max_lift: float
    max_log_p: float
    """0 if any p-value will do."""
    fisher: FisherTable
    by_probability: bool
    is_uncertain: bool


class Splitter(NamedTuple):
    """A depth-first walk that gives each item to the left side or the right, while both stay frequent."""

    lefts: Longs
    rights: Longs
    placed: Longs


@inline
def new_splitter(size: int, scratch: Longs) -> Splitter:
    return Splitter(
        take(scratch, size + 1, np.int64),
        take(scratch, size + 1, np.int64),
        take(scratch, size + 1, np.int64),
    )


@inline
def _start(lattice: Lattice, items: Ints, splitter: Splitter) -> int:
    splitter.lefts[0], splitter.rights[0], splitter.placed[0] = child(lattice, ROOT, items[0]), ROOT, 1
    return 1


@inline
def _advance(lattice: Lattice, items: Ints, splitter: Splitter, pending: int) -> int:
    """Go on to the next whole split. Returns where it is on the stack, or -1. The right side may be empty."""
    lefts, rights, placed = splitter
    while pending:
        pending -= 1
        left, right, done = lefts[pending], rights[pending], placed[pending]
        if done == len(items):
            return pending
        grown = child(lattice, right, items[done])
        lefts[pending], rights[pending], placed[pending] = left, grown, done + 1
        pending += grown != MISSING
        grown = child(lattice, left, items[done])
        lefts[pending], rights[pending], placed[pending] = grown, right, done + 1
        pending += grown != MISSING
    return -1


@helper
def keep_splittable(
    lattice: Lattice,
    items: Ints,
    lasts: Ints,
    candidates: Ints,
    least_chance: float,
    marks: Array,
    splitter: Splitter,
) -> int:
    """Keep the `candidates` whose last rank can join one side of a split of `items`, and count them.

    The two sides must then meet `least_chance` times by chance, a number that only falls as they grow.
    `marks` is all 0 by rank, before and after.
    """
    counts, undecided = lattice.counts, len(candidates)
    least = least_chance * counts[ROOT]
    for at in range(len(candidates)):
        marks[lasts[candidates[at]]] = 1
    split = _advance(lattice, items, splitter, _start(lattice, items, splitter))
    while split >= 0 and undecided:
        left, right = splitter.lefts[split], splitter.rights[split]
        if right == ROOT and least <= 0:  # any item can be the right side by itself
            for at in range(len(candidates)):
                marks[lasts[candidates[at]]] = 0
            break
        for side, other in ((right, left), (left, right)):
            grown = lattice.children[side + 1] - 1
            while undecided and grown >= lattice.children[side] and lattice.lasts[grown] > items[-1]:
                if counts[grown] * counts[other] >= least:
                    undecided -= int(marks[lattice.lasts[grown]])
                    marks[lattice.lasts[grown]] = 0
                grown -= 1
        split = _advance(lattice, items, splitter, split)
    kept = 0
    for at in range(len(candidates)):
        item = lasts[candidates[at]]
        candidates[kept] = candidates[at]
        kept += not marks[item]
        marks[item] = 0
    return kept


@inline
def report_splits(
    sides: Sides, items: Ints, join: float, probability: float, splitter: Splitter, sink: Sink
) -> None:
    """Record the rules of a union that seldom occurs."""
    lattice = sides.lattice
    transactions = lattice.counts[ROOT]
    split = _advance(lattice, items, splitter, _start(lattice, items, splitter))
    while split >= 0:
        larger, smaller = splitter.lefts[split], splitter.rights[split]
        split = _advance(lattice, items, splitter, split)
        if smaller == ROOT:
            continue
        if lattice.counts[larger] < lattice.counts[smaller]:
            larger, smaller = smaller, larger
        most, least = lattice.counts[larger], lattice.counts[smaller]
        chance = most * least / transactions
        directions = int(most - join >= sides.min_confidence * most) + int(
            least - join >= sides.min_confidence * least
        )
        key = sum_as_key(sink, chance - join) if sides.is_uncertain else chance - join, 0.0, 0.0
        if not directions or join > sides.max_lift * chance or not may_rank(sink, key):
            continue
        if sides.max_log_p < 0 and (
            log_fisher_less(int(join), int(most), int(least), int(transactions), sides.fisher)
            > sides.max_log_p
        ):
            continue
        admit(sink, key, directions)
        rule = DissociationRecord(
            chance - join, join, float(larger), float(smaller), float(directions), probability
        )
        if sides.by_probability:
            record(sink, rule)
        else:
            record(sink, rule[:PLAIN_FIELDS])
