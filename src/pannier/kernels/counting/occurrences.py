"""Counting on sparse data: given a list of the rows that hold an itemset, tally the other items in them."""

import math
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
from pannier.kernels.counting.flattening import (
    Branch,
    Flat,
    entries_of,
    flatten,
    flatten_some,
    new_flat,
    rows_in,
)
from pannier.kernels.counting.layout import Layout
from pannier.kernels.runtime.jit import helper, inline
from pannier.kernels.runtime.scratch import fill, take
from pannier.kernels.runtime.simd import (
    RUN,
    count_below,
    is_bitmap,
    padded,
    signed,
    unsigned,
    width_of,
)
from pannier.kernels.runtime.sorting import sort_into
from pannier.model.arrays import Array, Ints, Longs, Reals


class Counters(NamedTuple):
    """Counters by rank. Between uses all are 0, and every slot is -1."""

    counts: Reals
    occurrences: Ints
    slots: Ints
    first: int
    flat: Flat


class Partners(NamedTuple):
    """Items by ascending rank, with the count of each in a branch and the rows where it is possible."""

    items: Ints
    counts: Reals
    occurrences: Ints


@helper
def new_counters(first: int, stop: int, scratch: Longs) -> Counters:
    counts, occurrences = take(scratch, stop, np.float64), take(scratch, stop + RUN, np.int32)
    slots = take(scratch, stop, np.int32)
    fill(counts[first:], 0.0)
    fill(occurrences[first:], 0)
    fill(slots[first:], -1)
    return Counters(counts, occurrences, slots, first, new_flat(stop - first, scratch))


@helper
def open_branch(layout: Layout, item: int, scratch: Longs) -> Branch:
    """The branch of one item in a sparse layout."""
    start, stop = layout.starts[item - layout.first], layout.starts[item - layout.first + 1]
    weights = take(scratch, 0 if is_bitmap(layout.chances) else padded(stop - start), np.float64)
    for row in range(len(weights)):
        weights[row] = layout.weights[start + row] if start + row < stop else 0.0
    return Branch(layout.items, layout.chances, layout.spans[2 * start : 2 * stop], weights)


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
    counts, occurrences, _, first, flat = counters
    is_certain, row, size, volume = is_bitmap(branch.chances), signed(0), 0, 0
    while row < rows_in(branch):
        row, size = flatten(branch, row, flat, is_certain)
        for at in range(size):
            item = np.uint32(flat.items[at])
            occurrences[item] += 1
            if not is_certain:
                counts[item] += branch.weights[flat.rows[at]] * branch.chances[flat.entries[at]]
        volume += size
    for at in range(len(skip)):
        counts[skip[at]], occurrences[skip[at]] = 0.0, 0

    is_short = volume < min((len(counts) - first) >> 2, flat.block)  # the flat items are then all of them
    size = _sift_entries(branch, counters, size, floor) if is_short else _sift_ranks(branch, counters, floor)
    found = Partners(
        take(scratch, size, np.int32), take(scratch, size, np.float64), take(scratch, size, np.int32)
    )
    if is_short:
        sort_into(flat.items, size, found.items)
    for at in range(size):
        item = np.uint32(found.items[at] if is_short else flat.items[at])
        found.items[at], found.occurrences[at] = item, abs(occurrences[item])
        found.counts[at] = found.occurrences[at] if is_certain else counts[item]
        counts[item], occurrences[item] = 0.0, 0
    if not is_short:
        fill(occurrences[first:], 0)
        if not is_certain:
            fill(counts[first:], 0.0)
    return found


@inline
def _sift_entries(branch: Branch, counters: Counters, size: int, floor: float) -> int:
    """List once each flat item that reaches `floor`, and clear the counters of the others.

    An item that is listed already is known by its negated occurrences.
    """
    counts, occurrences, items, kept = counters.counts, counters.occurrences, counters.flat.items, 0
    least = _fewest_rows(floor)
    for at in range(size):
        item = np.uint32(items[at])
        rows = signed(occurrences[item])
        is_new = rows >= least
        if not is_bitmap(branch.chances):
            is_new &= counts[item] >= floor
            counts[item] *= counts[item] >= floor
        occurrences[item] = -rows if is_new else min(rows, 0)
        items[unsigned(kept)] = item
        kept += is_new
    return kept


@inline
def _sift_ranks(branch: Branch, counters: Counters, floor: float) -> int:
    """List the ranks that reach `floor` in place of the flat items."""
    counts, occurrences, least, kept = counters.counts, counters.occurrences, _fewest_rows(floor), 0
    for start in range(counters.first, len(counts), RUN):
        if count_below(occurrences, start, least) < RUN:
            for item in range(unsigned(start), unsigned(min(start + RUN, len(counts)))):
                counters.flat.items[unsigned(kept)] = item
                kept += occurrences[item] >= least if is_bitmap(branch.chances) else counts[item] >= floor
    return kept


@inline
def _fewest_rows(floor: float) -> int:
    return math.ceil(min(floor, 2.0**31 - 1))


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
    row, flat = signed(0), counters.flat
    while row < rows_in(branch):
        row, size = flatten_some(branch, row, counters.slots, flat)
        for pick in range(size):
            at = flat.picked[pick]
            put(
                cells,
                counters.slots[np.uint32(flat.items[at])] * width,
                signed(flat.rows[at]),
                branch.chances,
                flat.entries[at],
            )
    for slot in range(len(items)):
        counters.slots[items[slot]] = -1
    return Matrix(cells, width)


@helper
def deliver(
    branch: Branch, partners: Partners, looks_back: bool, counters: Counters, scratch: Longs
) -> tuple[Branch, Longs]:
    """The branches of the itemset with each partner in turn, end to end, and the row where each starts."""
    uncertain = not is_bitmap(branch.chances)
    starts, slots, flat = take(scratch, len(partners.items), np.int64), counters.slots, counters.flat
    size = 0
    for at in range(len(starts)):
        starts[at], slots[partners.items[at]] = size, at
        size += padded(partners.occurrences[at]) if uncertain else partners.occurrences[at]
    spans, weights = take(scratch, 2 * size, np.uint32), take(scratch, size if uncertain else 0, np.float64)
    zero(weights)
    next_row = signed(0)
    while next_row < rows_in(branch):
        next_row, size = flatten_some(branch, next_row, slots, flat)
        for pick in range(size):
            place = flat.picked[pick]
            slot = np.uint32(slots[np.uint32(flat.items[place])])
            row, entry = signed(flat.rows[place]), flat.entries[place]
            to = starts[slot]
            starts[slot] = to + 1
            spans[unsigned(2 * to)] = branch.spans[unsigned(2 * row)] if looks_back else entry + np.uint32(1)
            spans[unsigned(2 * to + 1)] = branch.spans[unsigned(2 * row + 1)]
            if uncertain:
                weights[unsigned(to)] = branch.weights[unsigned(row)] * branch.chances[entry]
    for at in range(len(starts)):
        starts[at], slots[partners.items[at]] = starts[at] - partners.occurrences[at], -1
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
