"""What chance expects in each band: a set of transactions, of one stratum, that are compared with each other.

Uncertain data is tested in several possible worlds, and certain data is its own one world. Every world has
`width` bands, of which the last may be empty. A *cell* is a band's transactions of one size.
"""

import math
from typing import NamedTuple

import numpy as np

from pannier.kernels.runtime.jit import helper, inline
from pannier.kernels.runtime.scratch import fill, take
from pannier.kernels.runtime.simd import LANES, load, padded, splat, total
from pannier.kernels.stats.hypergeometric import Tables, add_table, empty
from pannier.model.arrays import Longs, Reals

MATCHED, SIZES, INDEPENDENT, BY_SIZE = range(4)
"""The kinds of chance. The last is for comparing groups: narrow bands, and no model."""
_ALL_BUT_SURE = 1 - 1e-15


class Margins(NamedTuple):
    """By item and band. Without a model, all but the counts are empty."""

    counts: Reals
    """As fitted, so within rounding of whole numbers."""
    weights: Reals
    blocks: Reals
    """-1 where the item does not occur."""
    twins: Reals
    """The expected join with another item of the same weight."""
    by_size: Longs
    """For `SIZES`: where the item's probabilities start in `Cells.singles` and `Cells.twins`."""


class Cells(NamedTuple):
    """The size model, by cell."""

    transactions: Reals
    picks: Reals
    scales: Reals
    """What turns a weight into the odds of a trial."""
    possible: Reals
    """The lowest block whose items can occur."""
    sure: Reals
    """The lowest block whose items all do."""
    spectra: Reals
    singles: Reals
    twins: Reals


class Bands(NamedTuple):
    chance: int
    worlds: int
    width: int
    first: int
    """The lowest rank that has margins."""
    transactions: Reals
    first_cells: Longs
    """By band, and one more."""
    margins: Margins
    cells: Cells


@inline
def has_model(bands: Bands) -> bool:
    return bands.chance <= SIZES


@inline
def margins_at(bands: Bands, item: int, world: int) -> int:
    """Where an item's margins in a world start."""
    return ((item - bands.first) * bands.worlds + world) * bands.width


@inline
def _both(one: float, weight: float, other: float, other_weight: float) -> float:
    """The expected join of two items of one block, from their own expectations and unequal weights."""
    return one - weight / (other_weight - weight) * (other - one)


@inline
def pair_mean(bands: Bands, one: int, other: int, transactions: float) -> float:
    """The expected join in one band, given where the two items' margins for it are."""
    counts, weights, blocks, twins, _ = bands.margins
    one, other = np.uint64(one), np.uint64(other)  # type: ignore[assignment]
    if not has_model(bands):
        return float(counts[one] * counts[other] / max(transactions, 1.0))
    mean = _both(counts[one], weights[one], counts[other], weights[other])
    mean = twins[one] if weights[one] == weights[other] else mean
    mean = mean if blocks[one] == blocks[other] else min(counts[one], counts[other])
    return float(mean if mean > 1e-9 * counts[one] * counts[other] / max(transactions, 1.0) else 0.0)


@inline
def pair_moments(bands: Bands, item: int, partner: int, world: int, work: Reals) -> tuple[float, float]:
    """The mean of a pair's join and its variance given the margins. `work` has a number for each band."""
    one, other, width = margins_at(bands, item, world), margins_at(bands, partner, world), bands.width
    for band in range(width):
        rows = bands.transactions[np.uint64(world * width + band)]
        work[np.uint64(band)] = pair_mean(bands, one + band, other + band, rows)
    means = variances = splat(0.0)
    for band in range(0, width, LANES):
        both, left = load(work, band), load(bands.margins.counts, one + band)
        only_left, only_right = left - both, load(bands.margins.counts, other + band) - both
        neither = load(bands.transactions, world * width + band) - left - only_right
        agreeing, differing = both * neither, only_left * only_right
        spread = (both + neither) * differing + (only_left + only_right) * agreeing
        means, variances = (
            means + both,
            variances + agreeing * differing * spread / (spread * spread + splat(1e-12)),
        )
    return total(means), total(variances)


@helper
def pair_tables(bands: Bands, item: int, partner: int, envelope: Longs, world: int, tables: Tables) -> None:
    """A pair's table in each band. An `envelope` names another partner for each, if it is not empty."""
    empty(tables)
    one, counts = margins_at(bands, item, world), bands.margins.counts
    for band in range(bands.width):
        if counts[one + band] > 0:
            other = margins_at(bands, partner, world) + band
            other = margins_at(bands, envelope[other], world) + band if len(envelope) else other
            rows = bands.transactions[world * bands.width + band]
            mean = pair_mean(bands, one + band, other, rows)
            add_table(tables, rows, np.rint(counts[one + band]), np.rint(counts[other]), mean)


@helper
def pair_trials(bands: Bands, item: int, partner: int, world: int, scratch: Longs) -> tuple[Reals, Reals]:
    """For `SIZES`, as columns: each cell's probability of holding both items, and its transactions."""
    cells, margins, first = bands.cells, bands.margins, bands.first_cells[world * bands.width]
    size = padded(bands.first_cells[(world + 1) * bands.width] - first)
    chances, copies = take(scratch, size, np.float64), take(scratch, size, np.float64)
    fill(chances, 0.0)
    fill(copies, 0.0)
    for band in range(bands.width):
        one, other = margins_at(bands, item, world) + band, margins_at(bands, partner, world) + band
        if margins.counts[one] > margins.counts[other]:
            one, other = other, one
        start, stop = (
            bands.first_cells[world * bands.width + band],
            bands.first_cells[world * bands.width + band + 1],
        )
        weight, other_weight = margins.weights[one], margins.weights[other]
        for cell in range(start, stop if margins.counts[one] > 0 else start):
            own, theirs = margins.by_size[one] + cell - start, margins.by_size[other] + cell - start
            chance = cells.singles[own]
            if margins.blocks[one] == margins.blocks[other]:
                if cells.picks[cell] == 1 and chance < 1:  # where rounding would leave a trace
                    chance = 0.0
                elif weight == other_weight:
                    chance = cells.twins[own]
                else:
                    chance = _both(chance, weight, cells.singles[theirs], other_weight)
            chances[cell - first], copies[cell - first] = (
                min(max(chance, 0.0), _ALL_BUT_SURE),
                cells.transactions[cell],
            )
    return chances, copies


@inline
def penalty(bands: Bands) -> float:
    """Twice the median of several p-values is a p-value (Rüger). That costs this much surprise."""
    return math.log(2.0) if bands.worlds > 1 else 0.0
