"""The one test: whether a pattern's sides join too often, or too seldom, for chance.

A *surprise* is -log p. Matched chance takes the smaller of two. The first reading bands transactions by their
size, and expects the odds ratio of the size model. The second bands them by their number of other items, and
expects none. docs/methods.md says why it takes both.
"""

from typing import NamedTuple

import numpy as np

from pannier.kernels.chance.bands import (
    BY_SIZE,
    INDEPENDENT,
    MATCHED,
    SIZES,
    Bands,
    has_model,
    margins_at,
    pair_mean,
    pair_trials,
    penalty,
)
from pannier.kernels.chance.bitmaps import (
    Events,
    Index,
    Masks,
    by_own_items,
    count_tables,
    counted_rows,
    load_masks,
    ranks_of,
)
from pannier.kernels.chance.events import expect, join_like
from pannier.kernels.chance.units import count_units, normal_surprise, unit_variances
from pannier.kernels.counting.columns import Matrix, column
from pannier.kernels.runtime.jit import helper, inline, kernel
from pannier.kernels.runtime.scratch import TOP, fill, take
from pannier.kernels.runtime.simd import signed
from pannier.kernels.runtime.sink import Field, heed
from pannier.kernels.stats.fisher import FisherTable, log_fisher_less
from pannier.kernels.stats.hypergeometric import (
    Tables,
    add_table,
    empty,
    expected_join,
    join_variance,
    new_tables,
    surprise_at,
)
from pannier.kernels.stats.poisson_binomial import moments
from pannier.kernels.stats.tilting import log_tail
from pannier.model.arrays import Longs, Reals, RealTable

_MISFIT = 0.1
"""In log odds. No model of sizes is this exact, and enough transactions would make its error significant."""
_NOT_SIGNIFICANT = 2.9  # a p-value just above 0.05
UNKNOWN = -1.0
"""In place of a join that is yet to be counted."""


class Tester(NamedTuple):
    """All that a test needs of the data."""

    bands: Bands
    rows: Index
    transactions: int
    fisher: FisherTable
    sizes_vary: bool


class Outcome(NamedTuple):
    """What a test finds. Over several worlds the surprise is that of the median, and the rest are means."""

    surprise: Field
    join: Field
    chance: Field
    """The join that chance would give. With several steps, the transactions that would have any."""
    plain: Field
    """The join that independence would give the first step's sides."""
    units: Field


@inline
def rescaled(outcome: Outcome, plain: Field) -> Field:
    """The chance count for other margins, at which independence gives this join."""
    return plain * (outcome.chance + 1e-12) / (outcome.plain + 1e-12)


@kernel
def run_tests(
    tester: Tester,
    events: Events,
    joins: Reals,
    first: int,
    upward: bool,
    floor: float,
    found: RealTable,
    stop: Longs,
    scratch: Longs,
) -> None:
    """Fill each row of `found` with the outcome of a pattern, from the `first`."""
    for at in range(len(found)):
        heed(stop)
        outcome = outcome_of(tester, events, first + at, joins[first + at], upward, floor, scratch)
        for field in range(len(outcome)):
            found[at, field] = outcome[field]


@helper
def outcome_of(
    tester: Tester, events: Events, pattern: int, join: float, upward: bool, floor: float, scratch: Longs
) -> Outcome:
    """A surprise below `floor` may be given as 0, and the rest of the outcome is then rough."""
    worlds, mark, cost = tester.bands.worlds, scratch[TOP], penalty(tester.bands)
    surprises, needed = take(scratch, worlds, np.float64), floor + cost if floor > 0 else 0.0
    joins = chance = plain = units = 0.0
    tested = failed = 0
    while tested < worlds and (2 * failed < worlds or floor == np.inf):
        inner = scratch[TOP]
        own = _in_world(tester, events, pattern, tested, join, upward, needed, scratch)
        joins, chance, plain, units = (
            joins + own.join,
            chance + own.chance,
            plain + own.plain,
            units + own.units,
        )
        hole, scratch[TOP] = tested, inner
        while hole and surprises[hole - 1] > own.surprise:
            surprises[hole], hole = surprises[hole - 1], hole - 1
        surprises[hole], tested, failed = own.surprise, tested + 1, failed + (own.surprise < needed)
    scratch[TOP] = mark
    surprise = max(surprises[worlds // 2] - cost, 0.0) if tested == worlds else 0.0
    return Outcome(surprise, joins / tested, chance / tested, plain / tested, units / tested)


@inline
def _is_pair(events: Events, pattern: int) -> bool:
    (start, stop), first = ranks_of(events, pattern), events.patterns[pattern]
    return bool(stop - start == 2 and events.events[first] == events.events[first + 1])


@helper
def _in_world(
    tester: Tester,
    events: Events,
    pattern: int,
    world: int,
    join: float,
    upward: bool,
    floor: float,
    scratch: Longs,
) -> Outcome:
    (bands, index, _, _, _), is_pair, start = tester, _is_pair(events, pattern), ranks_of(events, pattern)[0]
    item, partner = events.ranks[start], events.ranks[start + 1]
    masks = Masks(index.bitmaps, index.bitmaps, signed(1))
    if index.rows:
        masks = load_masks(bands, index, events, pattern, world, scratch)
        counts = count_tables(bands, index, masks, counted_rows(masks), world, scratch)
    else:
        counts = _pair_counts(bands, item, partner, join, scratch)
    means, tables = (
        take(scratch, masks.steps * bands.width, np.float64),
        new_tables(masks.steps * bands.width, scratch),
    )
    chance = _fill_means(bands, events, pattern, world, counts, means, scratch)
    join, left, right = _fill_tables(counts, means, bands.width, tables)
    mean, variance = expected_join(tables), join_variance(tables)

    if floor == np.inf:  # only the counts are asked for
        surprise = 0.0
    elif is_pair and bands.chance == SIZES:  # each transaction is a trial, and the margins are not held fixed
        chances, copies = pair_trials(bands, item, partner, world, scratch)
        chance = moments(chances, copies)[0]
        surprise = -log_tail(chances, copies, join - 0.5 if upward else join + 0.5, upward, scratch)
    elif bands.chance == INDEPENDENT and masks.steps == 1 and counts.cells[0] == tester.transactions:
        rows = tester.transactions  # too many joins with a side are too few with its absence
        few, other = (left - join, rows - right) if upward else (join, right)
        surprise = -log_fisher_less(int(few), int(left), int(other), rows, tester.fisher)
    else:
        surprise = surprise_at(tables, int(join), upward, floor, scratch)

    excess = join - mean if upward else mean - join
    if bands.chance == MATCHED and excess < _MISFIT * variance:
        surprise = min(surprise, _NOT_SIGNIFICANT)
    # Where all sizes are equal, the other items only count the pattern's own, and no excess could ever show.
    is_read_twice = (bands.chance == MATCHED or bands.chance == BY_SIZE) and (tester.sizes_vary or not upward)
    if surprise >= floor and is_read_twice:
        by_others = count_tables(
            bands, index, masks, by_own_items(index, events, pattern, masks, scratch), world, scratch
        )
        _fill_tables(by_others, means[:0], bands.width, tables)
        surprise = min(surprise, surprise_at(tables, int(join), upward, floor, scratch))
        excess = min(excess, join - expected_join(tables) if upward else expected_join(tables) - join)
    if surprise >= floor and len(index.units):
        added, squares = unit_variances(bands, index, masks, counts, means, world, scratch)
        surprise = min(surprise / (1 + added / max(variance, 1e-12)), normal_surprise(excess, squares))
    units = count_units(index, masks, upward, world, scratch) if len(index.units) else 0.0
    return Outcome(surprise + 0.0, join, chance, left * right / max(tester.transactions, 1), units)


@inline
def _pair_counts(bands: Bands, item: int, partner: int, join: float, scratch: Longs) -> Matrix:
    """The one table of a pair whose join is known, where nothing else is."""
    counts = take(scratch, 4 * bands.width, np.float64)
    fill(counts, 0.0)
    counts[0], counts[1] = bands.transactions[0], np.rint(bands.margins.counts[margins_at(bands, item, 0)])
    counts[2], counts[3] = np.rint(bands.margins.counts[margins_at(bands, partner, 0)]), join
    return Matrix(counts, signed(4))


@helper
def _fill_means(
    bands: Bands, events: Events, pattern: int, world: int, counts: Matrix, means: Reals, scratch: Longs
) -> float:
    """Set the join that the first reading expects of each step in each band. Return `Outcome.chance`."""
    steps, start, chance = len(means) // bands.width, ranks_of(events, pattern)[0], 0.0
    expected = Matrix(take(scratch, 4 * steps, np.float64), signed(4))
    one, other = (
        margins_at(bands, events.ranks[start], world),
        margins_at(bands, events.ranks[start + 1], world),
    )
    fill(means, 0.0)
    for band in range(bands.width):
        table = column(counts, band)
        if table[0] == 0 or (steps == 1 and table[1] * table[2] == 0):
            continue
        if has_model(bands) and _is_pair(events, pattern):
            means[band] = pair_mean(bands, one + band, other + band, table[0])
            chance += means[band]
            continue
        overlaps = 0.0
        if has_model(bands) or steps > 1:
            overlaps = expect(bands, events, pattern, world, band, expected.cells)
        for step in range(steps):
            table = column(counts, step * bands.width + band)
            mean = (
                join_like(column(expected, step), table)
                if has_model(bands)
                else table[1] * table[2] / table[0]
            )
            means[step * bands.width + band] = mean
        chance += overlaps if steps > 1 else means[band]
    return chance


@helper
def _fill_tables(counts: Matrix, means: Reals, width: int, tables: Tables) -> tuple[float, float, float]:
    """With no means, odds ratios are 1. Return the join, and the counts of the first step's sides."""
    empty(tables)
    join = left = right = 0.0
    for at in range(len(counts.cells) // 4):
        table = column(counts, at)
        join, left, right = join + table[3], left + table[1] * (at < width), right + table[2] * (at < width)
        if table[1] * table[2] > 0:
            add_table(
                tables,
                table[0],
                table[1],
                table[2],
                means[at] if len(means) else table[1] * table[2] / table[0],
            )
    return join, left, right
