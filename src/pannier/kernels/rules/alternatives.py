"""Choosing the alternatives Y1, …, Ym of a disjunctive rule, for one antecedent X.

An alternative is worth the transactions of X that hold it and no other alternative. So the search divides the
transactions of X into parts: those that no chosen alternative covers, and for each one those that it alone
covers. A new alternative gains its overlap with the first part, and lowers the worth of the others. Gains and
worths only fall as a rule grows, so the search turns back once one is below `min_gain`.
"""

from typing import NamedTuple

import numpy as np

from pannier.kernels.counting.columns import Matrix, column, measure
from pannier.kernels.counting.gather import Gathered, drop, keep, overlap, product
from pannier.kernels.itemsets.probabilistic import Frequentness, probability_of_reaching
from pannier.kernels.runtime.heap import Key
from pannier.kernels.runtime.jit import helper, inline, recursive
from pannier.kernels.runtime.scratch import TOP, take
from pannier.kernels.runtime.sink import (
    DEEPEST,
    NOISE,
    Field,
    Sink,
    TooDeep,
    admit,
    checkpoint,
    count_rows,
    is_ranked,
    may_rank,
    pause_if_due,
    record,
    reserve,
    sum_as_key,
)
from pannier.model.arrays import Array, Bytes, Ints, Longs, Reals

_NOT_QUITE_SURE = 1 - 2.0**-53


class DisjunctiveRecord(NamedTuple):
    """A rule. From `start`, the lists hold the size of each of its itemsets, and then all their ranks."""

    count: Field
    antecedent_count: Field
    least_worth: Field
    probability: Field
    start: Field
    itemsets: Field
    """How many it has: the antecedent, and then the alternatives."""
    anywhere: Field
    """The count of the alternatives, with the antecedent or without. A second pass fills it in."""


class DisjunctiveQuery(NamedTuple):
    """The thresholds. Each is already lowered a little, to allow for rounding."""

    floor: float
    alternative_floor: float
    min_confidence: float
    min_gain: float
    min_alternatives: int
    max_alternatives: int
    max_antecedent_size: int
    max_alternative_size: int
    is_minimal: bool
    is_uncertain: bool
    transactions: float
    counts: Reals
    sides: Bytes
    """By rank, as for association rules."""


class Offer(NamedTuple):
    """An antecedent, and the alternatives that it may have."""

    antecedent: Ints
    frequency: float
    """The count of the antecedent."""
    vector: Array
    gathered: Gathered
    ranks: Ints
    """By slot."""
    is_used: Array
    """By slot."""
    members: Matrix
    """By alternative: the slots of its items."""
    sizes: Ints
    """By alternative: how many items it has."""
    chosen: Ints
    first_step: int
    """The search may pause before each first alternative. These steps are numbered on from here."""
    steps_done: int
    """How many of them an earlier run took."""


class Choice(NamedTuple):
    """The first `size` alternatives of `Offer.chosen`."""

    size: int
    covered: float
    parts: Matrix
    """The transactions of the antecedent that none covers, and then those that each alone covers."""
    worths: Reals
    outside_least: float
    outside_most: float
    """Bounds on the count of the alternatives where the antecedent is absent."""


class Candidates(NamedTuple):
    """Alternatives, each with a bound on what it would add."""

    numbers: Ints
    gains: Reals


@recursive
def choose(
    query: DisjunctiveQuery,
    frequentness: Frequentness | None,
    offer: Offer,
    choice: Choice,
    candidates: Candidates,
    sink: Sink,
    scratch: Longs,
) -> None:
    """Record the rules that add some of `candidates` to a choice."""
    if choice.size > DEEPEST:
        raise TooDeep
    size, width = choice.size + 1, choice.parts.width
    needed, spare = max(query.floor, query.min_confidence * offer.frequency), query.max_alternatives - size
    numbers, gains, best_later = _survey(query, offer, choice, candidates, needed, scratch)
    parts, worths = (
        Matrix(take(scratch, (size + 1) * width, offer.vector), width),
        take(scratch, size, np.float64),
    )
    mark = scratch[TOP]
    for at in range(0 if choice.size else offer.steps_done, len(numbers)):
        checkpoint(sink)
        if not choice.size:
            pause_if_due(sink, offer.antecedent[0], offer.first_step + at)
        scratch[TOP], count = mark, choice.covered + gains[at]
        later = min(spare, len(numbers) - at - 1)
        if count + later * best_later[at] < needed or size + later < query.min_alternatives:
            continue
        slots = _slots(offer, numbers[at])[0]
        slot = product(offer.gathered, slots)
        least, most = _outside(query, offer, choice, slots, slot, is_ranked(sink))
        reachable = min(count + later * best_later[at], offer.frequency)
        if not may_rank(sink, sort_key(query, offer.frequency, reachable, least, NOISE, sink)):
            continue
        least_worth = _weigh(query, offer, choice, slot, gains[at], worths)
        if least_worth < query.min_gain * offer.frequency:
            continue

        offer.chosen[choice.size] = numbers[at]
        grown, probability = Choice(size, count, parts, worths, least, most), 1.0
        if later or (frequentness is not None and count >= needed):
            _cut_parts(offer, choice, slot, parts)
        holds = count >= needed
        if frequentness is not None:  # noqa: SIM102 (Numba drops this block only if the test stands alone)
            if holds:
                probability = _probability(offer, grown, 0, frequentness, scratch)
                holds = probability >= frequentness.least
        if (
            holds
            and size >= query.min_alternatives
            and may_rank(sink, sort_key(query, offer.frequency, count, least, NOISE, sink))
            and not (query.is_minimal and _can_spare_one(offer, grown, needed, frequentness, scratch))
        ):
            count_rows(sink, 1)
            if is_ranked(sink):  # the bar may rise only by what the rule is sure to reach
                admit(sink, sort_key(query, offer.frequency, count, most, -NOISE, sink), 1)
            start = float(_list_rule(offer, size, sink))
            record(
                sink,
                DisjunctiveRecord(count, offer.frequency, least_worth, probability, start, size + 1.0, 0.0),
            )
        if later and not (holds and query.is_minimal):
            _set_used(offer, slots, 1)
            choose(
                query,
                frequentness,
                offer,
                grown,
                Candidates(numbers[at + 1 :], gains[at + 1 :]),
                sink,
                scratch,
            )
            _set_used(offer, slots, 0)


@inline
def _slots(offer: Offer, alternative: int) -> tuple[Ints]:
    return (column(offer.members, alternative)[: offer.sizes[alternative]],)


@inline
def _set_used(offer: Offer, slots: Ints, is_used: int) -> None:
    for at in range(len(slots)):
        offer.is_used[slots[at]] = is_used


@helper
def _survey(
    query: DisjunctiveQuery,
    offer: Offer,
    choice: Choice,
    candidates: Candidates,
    needed: float,
    scratch: Longs,
) -> tuple[Ints, Reals, Reals]:
    """The candidates that are still of use, what each adds, and the most that any after it adds."""
    size = len(candidates.numbers)
    numbers, gains, best_later = (
        take(scratch, size, np.int32),
        take(scratch, size, np.float64),
        take(scratch, size, np.float64),
    )
    least, kept = query.min_gain * offer.frequency, 0
    if choice.size + 1 == query.max_alternatives:
        least = max(least, needed - choice.covered - needed * 1e-15)
    for at in range(size):
        slots, is_free = _slots(offer, candidates.numbers[at])[0], candidates.gains[at] >= least
        for member in range(len(slots)):
            is_free = is_free and not offer.is_used[slots[member]]
        if is_free:
            numbers[kept], gains[kept] = candidates.numbers[at], candidates.gains[at]
            if choice.size:
                gains[kept] = overlap(column(choice.parts, 0), offer.gathered, product(offer.gathered, slots))
            kept += gains[kept] >= least
    best = 0.0
    for at in range(kept - 1, -1, -1):
        best_later[at], best = best, max(best, gains[at])
    return numbers[:kept], gains, best_later


@inline
def _outside(
    query: DisjunctiveQuery, offer: Offer, choice: Choice, slots: Ints, slot: int, is_ranked: bool
) -> tuple[float, float]:
    """`Choice.outside_least` and `outside_most` with one more alternative. Only a search for the top asks."""
    if not is_ranked:
        return 0.0, 0.0
    rarest = query.transactions
    for at in range(len(slots)):
        rarest = min(rarest, query.counts[offer.ranks[slots[at]]])
    outside = max(rarest - overlap(offer.vector, offer.gathered, slot), 0.0)
    least = max(choice.outside_least, outside if len(slots) == 1 else 0.0)
    return least, min(choice.outside_most + outside, query.transactions - offer.frequency)


@inline
def sort_key(
    query: DisjunctiveQuery, frequency: float, count: float, outside: float, noise: float, sink: Sink
) -> Key:
    """The lift and the count. On uncertain data the lift is moved by `noise`, so that it stays a bound."""
    lift = count * query.transactions / (frequency * (count + outside))
    return lift * (1 + noise * query.is_uncertain), sum_as_key(sink, count), 0.0


@inline
def _weigh(
    query: DisjunctiveQuery, offer: Offer, choice: Choice, slot: int, gain: float, worths: Reals
) -> float:
    """Write what each alternative alone covers once `slot` joins. Return the least, or any too little."""
    least = worths[choice.size] = gain
    for at in range(choice.size - 1, -1, -1):
        worths[at] = max(choice.worths[at] - overlap(column(choice.parts, at + 1), offer.gathered, slot), 0.0)
        least = min(least, worths[at])
        if least < query.min_gain * offer.frequency:
            break
    return least


@inline
def _cut_parts(offer: Offer, choice: Choice, slot: int, parts: Matrix) -> None:
    for at in range(choice.size + 1):
        drop(column(choice.parts, at), offer.gathered, slot, column(parts, at))
    keep(column(choice.parts, 0), offer.gathered, slot, column(parts, choice.size + 1))


@helper
def _probability(
    offer: Offer, choice: Choice, spared: int, frequentness: Frequentness, scratch: Longs
) -> float:
    """That the rule's count is reached, without the alternative numbered `spared` from 1, if any."""
    mark = scratch[TOP]
    chances = take(scratch, len(offer.vector), np.float64)
    uncovered, alone = column(choice.parts, 0), column(choice.parts, spared)
    for row in range(len(chances)):
        missed = uncovered[row] + alone[row] if spared else uncovered[row]
        chances[row] = min(max(offer.vector[row] - missed, 0.0), _NOT_QUITE_SURE if missed > 0 else 1.0)
    mean, variance = measure(chances)
    probability = probability_of_reaching(chances, mean, variance, frequentness, scratch)
    scratch[TOP] = mark
    return probability


@inline
def _can_spare_one(
    offer: Offer, choice: Choice, needed: float, frequentness: Frequentness | None, scratch: Longs
) -> bool:
    for at in range(choice.size if choice.size > 1 else 0):
        if choice.covered - choice.worths[at] >= needed:
            if frequentness is None:
                return True
            if _probability(offer, choice, at + 1, frequentness, scratch) >= frequentness.least:
                return True
    return False


@helper
def _list_rule(offer: Offer, alternatives: int, sink: Sink) -> int:
    start = reserve(sink, alternatives + 1 + len(offer.antecedent))
    sink.lists[start] = len(offer.antecedent)
    for at in range(len(offer.antecedent)):
        sink.lists[start + alternatives + 1 + at] = offer.antecedent[at]
    for at in range(alternatives):
        slots = _slots(offer, offer.chosen[at])[0]
        sink.lists[start + 1 + at], to = len(slots), reserve(sink, len(slots))
        for member in range(len(slots)):
            sink.lists[to + member] = offer.ranks[slots[member]]
    return start
