"""Association rules (Agrawal and Srikant, 1994): each frequent itemset, split into antecedent and consequent.

All the counts that a rule needs are looked up in the lattice of frequent itemsets.
"""

from typing import NamedTuple

import numpy as np

from pannier.kernels.itemsets.lattice import MISSING, ROOT, Lattice, child
from pannier.kernels.runtime.heap import Key
from pannier.kernels.runtime.jit import helper, inline, kernel
from pannier.kernels.runtime.scratch import take
from pannier.kernels.runtime.simd import signed, unsigned
from pannier.kernels.runtime.sink import (
    Field,
    Sink,
    admit,
    bar,
    checkpoint,
    is_ranked,
    may_rank,
    record,
    sum_as_key,
)
from pannier.model.arrays import Bytes, Ints, Longs

LEFT, RIGHT = 1, 2


class AssociationRecord(NamedTuple):
    """The three itemsets are numbers in the lattice."""

    lift: Field
    count: Field
    antecedent: Field
    consequent: Field
    union: Field


class AssociationQuery(NamedTuple):
    """The thresholds. Each is already lowered a little, to allow for rounding."""

    min_confidence: float
    min_lift: float
    max_consequent_size: int
    rival: float
    """The share of a rule's confidence at which a simpler rule makes it redundant; 0 keeps them all."""
    is_uncertain: bool
    sides: Bytes
    """By rank: `LEFT` if it may be in an antecedent, plus `RIGHT` if in a consequent."""


class _Stack(NamedTuple):
    """By the number of items taken out: two itemsets, and the next position to try."""

    firsts: Longs
    seconds: Longs
    positions: Longs


@inline
def _new_stack(depth: int, scratch: Longs) -> _Stack:
    return _Stack(
        take(scratch, depth, np.int64), take(scratch, depth, np.int64), take(scratch, depth, np.int64)
    )


@kernel
def mine_rules(
    lattice: Lattice, start: int, stop: int, query: AssociationQuery, sink: Sink, scratch: Longs
) -> None:
    """Record the rules of the itemsets numbered from `start` up to `stop`.

    Items move to the consequent one at a time, by rank. That never raises the confidence.
    """
    longest = lattice.starts[stop] - lattice.starts[stop - 1]
    antecedents, consequents, positions = _new_stack(longest + 1, scratch)
    rivals, counts = _new_stack(longest + 1, scratch), lattice.counts
    for union in range(start, stop):
        checkpoint(sink)
        items = lattice.ranks[lattice.starts[union] : lattice.starts[union + 1]]
        highest = counts[union] * counts[ROOT] / (counts[union] * counts[union])  # if the sides never part
        if highest < query.min_lift or not may_rank(sink, _sort_key(query, highest, counts[union], sink)):
            continue
        most, last_to_move = min(len(items) - 1, query.max_consequent_size), len(items) - 1
        while last_to_move >= 0 and query.sides[items[last_to_move]] & LEFT:
            last_to_move -= 1
        antecedents[0], consequents[0], positions[0], moved = union, ROOT, 0, 0
        while moved >= 0:
            position = positions[moved]
            if position == len(items) or moved == most:
                moved -= 1
                continue
            side = query.sides[items[position]]
            positions[moved] = position + 1 if side & LEFT else len(items)
            antecedent = _without(lattice, antecedents[moved], position - moved)
            if (
                not side & RIGHT
                or antecedent == MISSING
                or counts[union] < query.min_confidence * counts[antecedent]
            ):
                continue
            # Moving more items makes the antecedent commoner, and no consequent is rarer than the union.
            highest = counts[union] * counts[ROOT] / (counts[antecedent] * counts[union])
            if highest < query.min_lift or not may_rank(sink, _sort_key(query, highest, counts[union], sink)):
                continue
            consequent = child(lattice, consequents[moved], items[position])
            if consequent == MISSING:
                continue
            if is_ranked(sink):  # nor can the consequent get rarer than with all the items after this one
                rarest = counts[_with_all(lattice, consequent, items[position + 1 :], union)]
                highest = counts[union] * counts[ROOT] / (counts[antecedent] * rarest)
                if not may_rank(sink, _sort_key(query, highest, counts[union], sink)):
                    continue
            moved += 1
            antecedents[moved], consequents[moved], positions[moved] = antecedent, consequent, position + 1
            lift = counts[union] * counts[ROOT] / (counts[antecedent] * counts[consequent])
            if position < last_to_move or lift < max(query.min_lift, bar(sink)):
                continue
            key = _sort_key(query, lift, counts[union], sink)
            if not may_rank(sink, key) or (
                query.rival and _is_redundant(lattice, antecedent, union, query.rival, rivals)
            ):
                continue
            if admit(sink, key, 1):
                sides = float(antecedent), float(consequent)
                record(sink, AssociationRecord(lift, counts[union], sides[0], sides[1], float(union)))


@inline
def _sort_key(query: AssociationQuery, lift: float, count: float, sink: Sink) -> Key:
    return sum_as_key(sink, lift) if query.is_uncertain else lift, count, 0.0


@inline
def _with_all(lattice: Lattice, node: int, items: Ints, otherwise: int) -> int:
    for at in range(len(items)):
        node = child(lattice, node, items[at])
        if node == MISSING:
            return otherwise
    return node


@inline
def _without(lattice: Lattice, node: int, position: int) -> int:
    return signed(lattice.subsets[unsigned(lattice.starts[unsigned(node)] + position)])


@helper
def _is_redundant(lattice: Lattice, antecedent: int, union: int, rival: float, stack: _Stack) -> bool:
    """Whether a smaller antecedent is as confident. One item fewer usually is, so those are tried first."""
    items: Ints = lattice.ranks[lattice.starts[antecedent] : lattice.starts[antecedent + 1]]
    antecedents, unions, positions = stack
    confidence = rival * lattice.counts[union] / lattice.counts[antecedent]
    for most in (min(1, len(items) - 1), len(items) - 1):
        antecedents[0], unions[0], positions[0], dropped = antecedent, union, 0, 0
        while dropped >= 0:
            position = positions[dropped]
            if position == len(items) or dropped == most:
                dropped -= 1
                continue
            positions[dropped] += 1
            within = position - dropped
            while lattice.ranks[lattice.starts[unions[dropped]] + within] != items[position]:
                within += 1
            fewer, joint = (
                _without(lattice, antecedents[dropped], position - dropped),
                _without(lattice, unions[dropped], within),
            )
            if fewer == MISSING or joint == MISSING:
                continue
            if lattice.counts[joint] >= confidence * lattice.counts[fewer]:
                return True
            dropped += 1
            antecedents[dropped], unions[dropped], positions[dropped] = fewer, joint, position + 1
    return False
