"""Counting on sparse data: given a list of the rows that hold an itemset, tally the other items in them."""

from typing import NamedTuple

import numpy as np

from pannier.kernels.counting.columns import (
    AS_IT_IS,
    Matrix,
    column,
    fill_rows,
    measure,
    new_overlaps,
    overlaps,
    put,
    zero,
)
from pannier.kernels.counting.layout import Layout
from pannier.kernels.runtime.jit import helper, inline
from pannier.kernels.runtime.scratch import take
from pannier.kernels.runtime.simd import is_bitmap, padded, prefetch, signed, unsigned, width_of
from pannier.kernels.runtime.sorting import SPARE, sort_into
from pannier.model.arrays import Array, Ints, Longs, Reals


class Branch(NamedTuple):
    """Row r is `items[spans[2r]:spans[2r + 1]]`. On uncertain data `weights` is the itemset's column."""

    items: Array
    chances: Array
    spans: Array
    weights: Reals


class Counters(NamedTuple):
    """Counters by rank. Between uses all are 0, and every slot is -1."""

    counts: Reals
    occurrences: Ints
    slots: Ints
    seen: Array


class Partners(NamedTuple):
    """Items by ascending rank, with the count of each in a branch and the rows where it is possible."""

    items: Ints
    counts: Reals
    occurrences: Ints


@helper
def new_counters(first: int, stop: int, scratch: Longs) -> Counters:
    counts, occurrences = take(scratch, stop, np.float64), take(scratch, stop, np.int32)
    slots = take(scratch, stop, np.int32)
    for item in range(first, stop):
        counts[item], occurrences[item], slots[item] = 0.0, 0, -1
    return Counters(counts, occurrences, slots, take(scratch, stop + 1, np.uint32))


@helper
def open_branch(layout: Layout, item: int, scratch: Longs) -> Branch:
    """The branch of one item in a sparse layout."""
    start, stop = layout.starts[item - layout.first], layout.starts[item - layout.first + 1]
    weights = take(scratch, 0 if is_bitmap(layout.chances) else padded(stop - start), np.float64)
    for row in range(len(weights)):
        weights[row] = layout.weights[start + row] if start + row < stop else 0.0
    return Branch(layout.items, layout.chances, layout.spans[2 * start : 2 * stop], weights)


@inline
def rows_in(branch: Branch) -> int:
    return len(branch.spans) >> 1


@inline
def entries_of(branch: Branch, row: int) -> tuple[int, int]:
    """The span of a row. Rows lie far apart, so this also sends for one that is a few turns away."""
    ahead = unsigned(min(2 * row + 24, len(branch.spans) - 2))
    prefetch(branch.items, branch.spans[ahead])
    prefetch(branch.items, signed(branch.spans[ahead + unsigned(1)]) - 1)
    if not is_bitmap(branch.chances):
        prefetch(branch.chances, branch.spans[ahead])
        prefetch(branch.chances, signed(branch.spans[ahead + unsigned(1)]) - 1)
    return unsigned(branch.spans[unsigned(2 * row)]), unsigned(branch.spans[unsigned(2 * row + 1)])


@inline
def weigh_by_last(branch: Branch, last: int) -> None:
    """Join the last of all ranks to the itemset of an uncertain branch."""
    for row in range(rows_in(branch)):
        begin, end = entries_of(branch, row)
        entry = signed(end) - 1
        branch.weights[row] *= branch.chances[entry] if begin < end and branch.items[entry] == last else 0.0


@helper
def tally(branch: Branch, counters: Counters, floor: float, skip: Ints, scratch: Longs) -> Partners:
    """The items, other than `skip`, whose count in the branch reaches `floor`, which is above 0."""
    items, seen, occurrences = branch.items, counters.seen, counters.occurrences
    distinct = 0
    for row in range(rows_in(branch)):
        weight = 1.0 if is_bitmap(branch.chances) else branch.weights[row]
        for entry in range(*entries_of(branch, row)):
            item = items[entry]
            before = occurrences[item]
            occurrences[item] = before + 1
            seen[unsigned(distinct)] = item
            distinct += before == 0
            if not is_bitmap(branch.chances):
                counters.counts[item] += weight * branch.chances[entry]
    for at in range(len(skip)):
        counters.counts[skip[at]], occurrences[skip[at]] = 0.0, 0

    unsorted = take(scratch, distinct + SPARE, np.int32)
    size = 0
    for at in range(distinct):
        unsorted[unsigned(size)] = seen[at]
        size += (occurrences[seen[at]] if is_bitmap(branch.chances) else counters.counts[seen[at]]) >= floor
    found = take(scratch, size, np.int32)
    sort_into(unsorted, size, found)
    partners = Partners(found, take(scratch, size, np.float64), take(scratch, size, np.int32))
    for at in range(size):
        partners.occurrences[at] = occurrences[found[at]]
        partners.counts[at] = (
            occurrences[found[at]] if is_bitmap(branch.chances) else counters.counts[found[at]]
        )
    for at in range(distinct):
        occurrences[seen[at]] = 0
        if not is_bitmap(branch.chances):
            counters.counts[seen[at]] = 0.0
    return partners


@helper
def pair_counts(layout: Layout, item: int, counters: Counters, floor: float, scratch: Longs) -> Partners:
    """The other items in the branch of one whose count there reaches `floor`, in a layout of either kind."""
    if layout.matrix.width == 0:
        itself = take(scratch, 1, np.int32)
        itself[0] = item
        return tally(open_branch(layout, item, scratch), counters, floor, itself, scratch)
    own, others = item - layout.first, take(scratch, layout.stop - layout.first - 1, np.int32)
    for at in range(len(others)):
        others[at] = at + (at >= own)
    mask, found = column(layout.matrix, own), new_overlaps(len(others), scratch)
    others = others[0 if layout.looks_back else own :]
    size = overlaps(mask, AS_IT_IS, measure(mask)[0], layout.matrix, others, floor, mask, found)
    for at in range(size):  # any row may hold a column's item
        found.slots[at], others[at] = layout.first + found.slots[at], 2**31 - 1
    return Partners(found.slots[:size], found.counts[:size], others[:size])


@helper
def own_column(branch: Branch, cells: Array) -> None:
    """Write the column of the branch's own itemset."""
    if is_bitmap(cells):
        fill_rows(cells, rows_in(branch))
    else:
        for row in range(len(cells)):
            cells[row] = branch.weights[row]


@helper
def to_matrix(branch: Branch, items: Ints, counters: Counters, scratch: Longs) -> Matrix:
    """The columns of `items` over the rows of the branch."""
    width = width_of(rows_in(branch), branch.chances)
    cells = take(scratch, len(items) * width, branch.chances)
    zero(cells)
    for slot in range(len(items)):
        counters.slots[items[slot]] = slot
    for row in range(rows_in(branch)):
        for entry in range(*entries_of(branch, row)):
            slot = counters.slots[branch.items[entry]]
            if slot >= 0:
                put(cells, slot * width, row, branch.chances, entry)
    for slot in range(len(items)):
        counters.slots[items[slot]] = -1
    return Matrix(cells, width)


@helper
def deliver(
    branch: Branch, partners: Partners, looks_back: bool, counters: Counters, scratch: Longs
) -> tuple[Branch, Longs]:
    """The branches of the itemset with each partner in turn, end to end, and the row where each starts."""
    uncertain = not is_bitmap(branch.chances)
    starts, cursors = take(scratch, len(partners.items), np.int64), counters.slots
    size = 0
    for at in range(len(starts)):
        starts[at] = cursors[partners.items[at]] = size
        size += padded(partners.occurrences[at]) if uncertain else partners.occurrences[at]
    spans, weights = take(scratch, 2 * size, np.uint32), take(scratch, size if uncertain else 0, np.float64)
    zero(weights)
    for row in range(rows_in(branch)):
        begin, end = entries_of(branch, row)
        for entry in range(begin, end):
            to = cursors[branch.items[entry]]
            if to >= 0:
                cursors[branch.items[entry]] = to + 1
                spans[unsigned(2 * signed(to))] = begin if looks_back else entry + unsigned(1)
                spans[unsigned(2 * signed(to) + 1)] = end
                if uncertain:
                    weights[to] = branch.weights[row] * branch.chances[entry]
    for at in range(len(starts)):
        cursors[partners.items[at]] = -1
    return Branch(branch.items, branch.chances, spans, weights), starts


@inline
def part_of(delivered: Branch, start: int, rows: int) -> Branch:
    """One of the branches that `deliver` made."""
    spans, weights = (
        delivered.spans[2 * start : 2 * (start + rows)],
        delivered.weights[start : start + padded(rows)],
    )
    return Branch(delivered.items, delivered.chances, spans, weights)


@helper
def is_sure_throughout(branch: Branch, item: int) -> bool:
    """Whether an item that is possible in every row of an uncertain branch is certain in each."""
    for row in range(rows_in(branch)):
        for entry in range(*entries_of(branch, row)):
            if branch.items[entry] == item and branch.chances[entry] < 1:
                return False
    return True
