"""The transactions behind a pattern as bitmaps, and their 2 × 2 table in each band.

Rows are sorted by stratum and size, so a band is a run of bits. A pattern is a list of *events*, and an event
holds where any of its itemsets does. The first says which transactions count, and may be empty for all. Each
*step* then joins one more event with the union of those before it. A rule has one step.
"""

from typing import Annotated, NamedTuple

import numpy as np

from pannier.kernels.chance.bands import Bands
from pannier.kernels.counting.columns import Matrix, column, fill_rows, zero
from pannier.kernels.runtime.jit import helper, inline, kernel
from pannier.kernels.runtime.scratch import fill, take
from pannier.kernels.runtime.simd import LANES, both, load, popcount, signed, store, unsigned, without
from pannier.model.arrays import Array, Ints, Longs, OneOf, Reals, Rows


class Index(NamedTuple):
    """Which sorted rows hold each item in each world. With no `rows`, only margins are known."""

    rows: int
    items: int
    """Ranks past this one mark groups, and add nothing to a transaction's size."""
    bitmaps: Annotated[Matrix, OneOf(np.uint64)]
    slots: Ints
    """By item and world: its bitmap, or -1 if it is rare enough to have a list."""
    starts: Longs
    lists: Ints
    row_at: Longs
    """By world, stratum and size: the first row that is no smaller."""
    spans: Longs
    """For each band: where its lowest size, the next band's and its stratum's end stand in `row_at`."""
    units: Ints
    """By world and row. Empty if transactions are independent."""
    unit_count: int


class Events(NamedTuple):
    """Nested lists: patterns of events, events of itemsets, and itemsets of ranks."""

    patterns: Longs
    events: Longs
    itemsets: Longs
    ranks: Ints


class Masks(NamedTuple):
    """One pattern in one world."""

    items: Matrix
    """One bitmap for each of its ranks."""
    sides: Matrix
    """The transactions that count, and within them the two sides of each step."""
    steps: int


@kernel
def tally_bands(rows: Rows, order: Longs, bounds: Longs, counts: Annotated[Ints, 2]) -> None:
    """Count each item in each band. `bounds` are positions in `order`."""
    for band in range(len(bounds) - 1):
        for at in range(bounds[band], bounds[band + 1]):
            for entry in range(rows.offsets[order[at]], rows.offsets[order[at] + 1]):
                counts[band, unsigned(rows.items[unsigned(entry)])] += 1


@kernel
def index_rows(rows: Rows, order: Longs, first: int, slots: Ints, cursors: Longs, index: Index) -> None:
    """Note each row under its items. `slots` and `cursors` are one world's, by rank from `first`."""
    cells, width = index.bitmaps
    for at in range(len(order)):
        for entry in range(rows.offsets[order[at]], rows.offsets[order[at] + 1]):
            item = rows.items[unsigned(entry)] - first
            if item >= 0 and slots[unsigned(item)] >= 0:
                _set(cells, slots[unsigned(item)] * width, at)
            elif item >= 0:
                index.lists[unsigned(cursors[unsigned(item)])] = at
                cursors[unsigned(item)] += 1


@inline
def _set(cells: Array, start: int, row: int) -> None:
    cells[unsigned(start + (row >> 6))] |= np.uint64(1) << np.uint64(row & 63)


@inline
def bit(cells: Array, row: int) -> float:
    return float(cells[unsigned(row >> 6)] >> np.uint64(row & 63) & np.uint64(1))


@inline
def new_bitmaps(index: Index, count: int, scratch: Longs) -> Matrix:
    return Matrix(take(scratch, count * index.bitmaps.width, np.uint64), index.bitmaps.width)


@inline
def ranks_of(events: Events, pattern: int) -> tuple[int, int]:
    """Where a pattern's ranks start and stop."""
    first, stop = events.patterns[pattern], events.patterns[pattern + 1]
    return events.itemsets[events.events[first]], events.itemsets[events.events[stop]]


@helper
def load_masks(bands: Bands, index: Index, events: Events, pattern: int, world: int, scratch: Longs) -> Masks:
    (start, stop), first = ranks_of(events, pattern), events.patterns[pattern]
    steps = events.patterns[pattern + 1] - first - 2
    items, sides = new_bitmaps(index, stop - start, scratch), new_bitmaps(index, 1 + 2 * steps, scratch)
    for at in range(start, stop):
        entry, cells = (events.ranks[at] - bands.first) * bands.worlds + world, column(items, at - start)
        if index.slots[entry] >= 0:
            for word in range(0, len(cells), LANES):
                store(cells, word, load(index.bitmaps.cells, index.slots[entry] * len(cells) + word))
        else:
            zero(cells)
            for listed in range(index.starts[entry], index.starts[entry + 1]):
                _set(cells, 0, index.lists[unsigned(listed)])
    given = column(sides, 0)
    fill_rows(given, index.rows)
    for event in range(steps + 2):
        low, high = events.events[first + event], events.events[first + event + 1]
        cells = column(sides, event if event < 2 else 2 * event - 2)
        for word in range(0, len(cells) if low < high else 0, LANES):
            counted = missing = load(given, word)
            for itemset in range(low, high):
                held = missing
                for at in range(events.itemsets[itemset], events.itemsets[itemset + 1]):
                    held = both(held, load(items.cells, (at - start) * items.width + word))
                missing = without(missing, held)
            store(cells, word, without(counted, missing))
    for step in range(1, steps):
        union, before, added = (
            column(sides, 2 * step + 1),
            column(sides, 2 * step - 1),
            column(sides, 2 * step),
        )
        for word in range(len(union)):
            union[word] = before[word] | added[word]
    return Masks(items, sides, steps)


@inline
def rows_of(index: Index, band: int, larger: int) -> tuple[int, int]:
    """The rows that would lie in a band if they had so many items fewer."""
    low, high, end = index.spans[3 * band], index.spans[3 * band + 1], index.spans[3 * band + 2]
    return index.row_at[min(low + larger, end)], index.row_at[min(high + larger, end)]


@inline
def _between(word: int, start: int, stop: int) -> Array:
    """The bits of a word that belong to these rows."""
    ones = ~np.uint64(0)
    low = ones << np.uint64(start & 63) if word == start >> 6 else ones
    return low & (ones >> np.uint64(-stop & 63) if word == (stop - 1) >> 6 else ones)  # type: ignore[return-value]


@helper
def add_counts(within: Array, left: Array, right: Array, start: int, stop: int, table: Reals) -> None:
    """Add to `table`, of the rows `within` a run: all, those on the left, on the right, and on both sides."""
    rows = lefts = rights = joins = 0
    for word in range(start >> 6, (stop + 63) >> 6 if start < stop else 0):
        counted = within[unsigned(word)] & _between(word, start, stop)
        one, other = counted & left[unsigned(word)], counted & right[unsigned(word)]
        rows, joins = rows + popcount(counted), joins + popcount(one & other)
        lefts, rights = lefts + popcount(one), rights + popcount(other)
    table[0], table[1], table[2], table[3] = (
        table[0] + rows,
        table[1] + lefts,
        table[2] + rights,
        table[3] + joins,
    )


@helper
def count_tables(
    bands: Bands, index: Index, masks: Masks, within: Matrix, world: int, scratch: Longs
) -> Matrix:
    """The counts of `add_counts` for each step and band. Bitmap k of `within` is banded as if k smaller."""
    tables = Matrix(take(scratch, 4 * masks.steps * bands.width, np.float64), signed(4))
    fill(tables.cells, 0.0)
    for step in range(masks.steps):
        left, right = column(masks.sides, 2 * step + 1), column(masks.sides, 2 * step + 2)
        for larger in range(len(within.cells) // within.width):
            for band in range(bands.width):
                start, stop = rows_of(index, world * bands.width + band, larger)
                add_counts(
                    column(within, larger),
                    left,
                    right,
                    start,
                    stop,
                    column(tables, step * bands.width + band),
                )
    return tables


@inline
def counted_rows(masks: Masks) -> Matrix:
    return Matrix(column(masks.sides, 0), masks.sides.width)


@helper
def by_own_items(index: Index, events: Events, pattern: int, masks: Masks, scratch: Longs) -> Matrix:
    """Bitmap k has the transactions that count and hold just k of the pattern's items."""
    start, stop = ranks_of(events, pattern)
    exactly = new_bitmaps(index, stop - start + 1, scratch)
    cells, width, own = exactly.cells, exactly.width, 0
    zero(cells)
    for word in range(0, width, LANES):
        store(cells, word, load(masks.sides.cells, word))
    for at in range(start, stop):
        if events.ranks[at] <= index.items:
            own += 1
            for word in range(0, width, LANES):
                held = load(masks.items.cells, (at - start) * width + word)
                for count in range(own, 0, -1):  # the two parts are disjoint, so adding them unites them
                    gained = both(load(cells, (count - 1) * width + word), held)
                    store(
                        cells, count * width + word, without(load(cells, count * width + word), held) + gained
                    )
                store(cells, word, without(load(cells, word), held))
    return Matrix(cells[: (own + 1) * width], width)
