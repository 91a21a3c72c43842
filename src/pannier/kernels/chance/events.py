"""How probably a transaction holds each side of a pattern, under the size model or for independent items.

At each frequency of a size's spectrum, items act as if they were independent, with complex numbers for
probabilities. So "and" is a product and "or" is one less a product, and the frequencies then add up.
"""

import numpy as np

from pannier.kernels.chance.bands import Bands, has_model, margins_at
from pannier.kernels.chance.bitmaps import Events
from pannier.kernels.chance.size_model import FALL, FREQUENCIES, IMAGINARY, REAL, RISE
from pannier.kernels.runtime.jit import helper, inline
from pannier.kernels.runtime.scratch import fill
from pannier.kernels.runtime.simd import LANES, Lanes, load, splat, total
from pannier.kernels.stats.hypergeometric import mean_at
from pannier.kernels.stats.spectrum import Complex, times
from pannier.model.arrays import Reals


@helper
def expect(bands: Bands, events: Events, pattern: int, world: int, band: int, tables: Reals) -> float:
    """Set `tables` to the four counts that each step expects. Return that of two or more of the events."""
    first, stop, overlaps = events.patterns[pattern], events.patterns[pattern + 1], 0.0
    own, nothing = world * bands.width + band, (splat(0.0), splat(0.0))
    fill(tables, 0.0)
    for cell in range(bands.first_cells[own], bands.first_cells[own + 1]):
        spectra, start = bands.cells.spectra, cell * 4 * FREQUENCIES
        for at in range(start, start + FREQUENCIES, LANES):
            if at > start and spectra[at] == 0:
                break
            turn = load(spectra, at + FALL * FREQUENCIES), load(spectra, at + RISE * FREQUENCIES)
            rows = splat(bands.cells.transactions[cell])
            given = (
                rows * load(spectra, at + REAL * FREQUENCIES),
                rows * load(spectra, at + IMAGINARY * FREQUENCIES),
            )
            some = several = nothing
            for event in range(first, stop):
                held = nothing
                for itemset in range(events.events[event], events.events[event + 1]):
                    missing = splat(1.0) - held[0], splat(0.0) - held[1]
                    for entry in range(events.itemsets[itemset], events.itemsets[itemset + 1]):
                        missing = times(
                            missing, _present(bands, events.ranks[entry], world, band, cell, turn)
                        )
                    held = held[0] + missing[0], held[1] + missing[1]
                if event == first:
                    given = times(given, held) if events.events[event] < events.events[event + 1] else given
                    continue
                joint, once_more = (
                    times(some, held),
                    times((some[0] - several[0], some[1] - several[1]), held),
                )
                if event > first + 1:
                    table = 4 * (event - first - 2)
                    tables[table] += total(given[0])
                    tables[table + 1] += total(times(given, some)[0])
                    tables[table + 2] += total(times(given, held)[0])
                    tables[table + 3] += total(times(given, joint)[0])
                some = some[0] + held[0] - joint[0], some[1] + held[1] - joint[1]
                several = several[0] + once_more[0], several[1] + once_more[1]
            overlaps += total(times(given, several)[0])
    return max(overlaps, 0.0)


@inline
def _present(bands: Bands, item: int, world: int, band: int, cell: int, turn: tuple[Lanes, Lanes]) -> Complex:
    """p exp(it) / (1 - p + p exp(it)), for the chance p of an item's trial."""
    at, cells, margins = margins_at(bands, item, world) + band, bands.cells, bands.margins
    if not has_model(bands):
        return splat(margins.counts[at] / cells.transactions[cell]), splat(0.0)
    if margins.blocks[at] < cells.possible[cell] or margins.blocks[at] >= cells.sure[cell]:
        return splat(1.0 if margins.blocks[at] >= cells.sure[cell] else 0.0), splat(0.0)
    odds = margins.weights[at] * cells.scales[cell]
    chance, miss, one = splat(odds / (1 + odds)), splat(1 / (1 + odds)), splat(1.0)
    scale = chance / (one - (chance + chance) * miss * turn[0])
    return scale * (one - miss * turn[0]), scale * miss * turn[1]


@inline
def join_like(expected: Reals, table: Reals) -> float:
    """The join that gives a table's margins the odds ratio of the expected one."""
    rows, left, right, both = expected[0], expected[1], expected[2], expected[3]
    sure = max(table[1] + table[2] - table[0], 0.0)
    fewer, more = min(table[1], table[2]) - sure, max(table[1], table[2]) - sure
    neither = rows - left - right + both
    if (
        fewer == 0 or both <= 1e-9 * left * right / rows or neither <= 1e-10 * rows
    ):  # the sizes leave no choice
        return float(sure)
    if left - both <= 1e-10 * left or right - both <= 1e-10 * right:
        return float(sure + fewer)
    odds = both * neither / ((left - both) * (right - both))
    return float(sure + mean_at(odds, fewer, more, np.abs(table[0] - table[1] - table[2])))
