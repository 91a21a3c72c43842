"""The data as the test needs it: margins and a model for each band, and an index of the rows."""

from collections.abc import Sequence

import numpy as np

from pannier.chance.null import Null
from pannier.chance.size_model import SizeModel, size_model
from pannier.chance.worlds import FEWER_BANDS, WORLDS, World, drawn, sorted_world, world_of_margins
from pannier.data.transactions import Transactions
from pannier.execution.job import Job
from pannier.execution.parts import map_parts
from pannier.execution.workspace import Workspace
from pannier.kernels.chance.bands import INDEPENDENT, SIZES, Bands, Cells, Margins
from pannier.kernels.chance.bitmaps import Index, index_rows
from pannier.kernels.chance.size_model import FREQUENCIES, REAL
from pannier.kernels.chance.testing import Tester
from pannier.kernels.counting.columns import Matrix
from pannier.kernels.runtime.simd import padded, width_of
from pannier.kernels.stats.fisher import fisher_table
from pannier.model.arrays import CERTAIN, Array, Ints, Longs, Rows, offsets_of
from pannier.model.memory import require_memory

_ROWS_PER_ENTRY = 64  # an item in more than one row of so many gets a bitmap
_STEEPEST = 300.0


def needs_rows(data: Transactions, null: Null) -> bool:
    """Whether a pair's test needs more than its join and the margins."""
    return (
        data.is_uncertain
        or null.kind not in (SIZES, INDEPENDENT)
        or null.strata is not None
        or null.units is not None
    )


def prepared(
    job: Job,
    data: Transactions,
    null: Null,
    first: int,
    *,
    with_rows: bool = True,
    groups: Ints | None = None,
) -> Tester:
    """For the ranks from `first`. The next rank is an unknown item's, and `groups` of rows follow it."""
    catalog = data.catalog
    if with_rows:
        rows, seeds = data.collect().rows, range(WORLDS if data.is_uncertain else 1)
        items = len(catalog) + 1
        worlds = job.map(
            lambda seed: sorted_world(drawn(rows, seed), items, null.strata, null.kind), seeds, "Sorting"
        )
    else:
        histograms = map_parts(data, job, _count_sizes, "Counting sizes")
        longest = max(map(len, histograms))
        histogram = sum(
            (np.pad(each, (0, longest - len(each))) for each in histograms), np.zeros(longest, np.int64)
        )
        worlds = [world_of_margins(histogram, np.append(catalog.counts, 0))]
    bands = _bands(job, worlds, null.kind, first, 0 if groups is None else int(groups.max(initial=0)) + 1)
    index = _index(job, worlds, bands, len(data) * with_rows, null.units, groups)
    sizes = np.concatenate([world.sizes[world.transactions > 0] for world in worlds])
    fisher = fisher_table(len(data) if null.kind == INDEPENDENT else 0)
    return Tester(bands, index, len(data), fisher, len(np.unique(sizes[sizes > 0])) > 1)


def _count_sizes(rows: Rows, _: Workspace) -> Longs:
    return np.bincount(rows.sizes(), minlength=1)


def _bands(job: Job, worlds: Sequence[World], kind: int, first: int, groups: int) -> Bands:
    width, held = padded(max(len(world.spans) for world in worlds)), worlds[0].counts.shape[1] - first
    shape, is_modelled = (held + groups, len(worlds) * width), kind <= SIZES
    require_memory(
        8 * shape[0] * shape[1] * (6 if is_modelled else 2), "what chance expects of each band", FEWER_BANDS
    )
    modelled, transactions = shape if is_modelled else (0, 0), np.zeros(shape[1])
    margins = Margins(
        np.zeros(shape),
        np.zeros(modelled),
        np.full(modelled, -1.0),
        np.zeros(modelled),
        np.zeros(shape if kind == SIZES else (0, 0), np.int64),
    )

    def cells_of(band: int) -> Cells:
        world, own = worlds[band // width], band % width
        low, high = world.spans[own, :2] if own < len(world.spans) else (0, 0)
        filled = low + np.flatnonzero(world.transactions[low:high])
        transactions[band] = world.transactions[filled].sum()
        if not len(filled):
            return _without_model(0)
        margins.counts[:held, band] = world.counts[own, first:]
        if not is_modelled or not len(present := np.flatnonzero(world.counts[own])):
            return _without_model(transactions[band])
        counts = world.counts[own, present].astype(np.int64)
        model = size_model(job, counts, world.sizes[filled], world.transactions[filled])
        return _with_model(model, present - first, margins, band)

    cells = job.map(cells_of, range(shape[1]), "Fitting chance to the sizes")
    if kind == SIZES:
        margins.by_size[:] += offsets_of(np.array([len(each.singles) for each in cells]))[:-1]
    return Bands(
        kind,
        len(worlds),
        width,
        first,
        transactions,
        offsets_of(np.array([len(each.transactions) for each in cells])),
        Margins._make(each.ravel() for each in margins),
        Cells(*map(np.concatenate, zip(*cells, strict=True))),
    )


def _without_model(transactions: float) -> Cells:
    """One cell, if there are transactions, whose spectrum is a single frequency of 0."""
    one, spectrum = np.ones(int(transactions > 0)), np.zeros((int(transactions > 0), 4, FREQUENCIES))
    spectrum[:, REAL, 0] = 1
    return Cells(one * transactions, one, one, one, one, spectrum.ravel(), one[:0], one[:0])


def _with_model(model: SizeModel, items: Longs, margins: Margins, band: int) -> Cells:
    """A band's cells. Also writes its margins: `items` says where, or is negative for none."""
    (tier_of, tiers, draws, fit), heaviest = model, model.fit.log_weights.max()
    tier_of, items = tier_of[items >= 0], items[items >= 0]
    margins.counts[items, band] = (draws.transactions @ fit.singles)[tier_of]
    margins.twins[items, band] = (draws.transactions @ fit.twins)[tier_of]
    margins.weights[items, band] = np.exp(np.maximum(fit.log_weights - heaviest, -_STEEPEST))[tier_of]
    margins.blocks[items, band] = tiers.blocks[tier_of]
    by_size: list[Array] = [np.empty(0), np.empty(0)]
    if margins.by_size.size:
        margins.by_size[items, band], by_size = (
            tier_of * len(draws.picks),
            [fit.singles.T.ravel(), fit.twins.T.ravel()],
        )
    blocks, scales = np.append(tiers.blocks, np.inf), np.exp(np.minimum(heaviest - fit.evens, _STEEPEST))
    return Cells(
        draws.transactions,
        draws.picks.astype(np.float64),
        scales,
        blocks[draws.starts],
        blocks[draws.stops],
        fit.spectra.ravel(),
        *by_size,
    )


def _index(
    job: Job, worlds: Sequence[World], bands: Bands, rows: int, units: Ints | None, groups: Ints | None
) -> Index:
    unknown, width = worlds[0].counts.shape[1] - 1, width_of(rows, CERTAIN)
    sizes = np.array([world.counts[:, bands.first :].sum(axis=0) for world in worlds]).T * (rows > 0)
    if groups is not None:
        sizes = np.vstack([sizes, np.bincount(groups)[:, None].repeat(len(worlds), axis=1)])
    is_common = sizes * _ROWS_PER_ENTRY > rows
    slots = np.where(is_common, np.cumsum(is_common).reshape(sizes.shape) - 1, -1).astype(np.int32)
    starts = offsets_of((sizes * ~is_common).ravel())
    require_memory(8 * int(sizes.sum()), "indexing the transactions")
    tables = [offsets_of(world.transactions) for world in worlds]
    spans = np.zeros((len(worlds), bands.width, 3), np.int64)
    for own, world, before in zip(
        spans, worlds, offsets_of(np.array([len(each) for each in tables])), strict=False
    ):
        own[: len(world.spans)] = world.spans + before
    index = Index(
        rows,
        unknown,
        Matrix(np.zeros(int(is_common.sum()) * width, np.uint64), width),
        slots.ravel(),
        starts,
        np.empty(starts[-1], np.int32),
        np.concatenate(tables),
        spans.ravel(),
        np.empty(0, np.int32) if units is None else np.concatenate([units[world.order] for world in worlds]),
        0 if units is None else int(units.max(initial=0)) + 1,
    )
    marks = None if groups is None else Rows(np.arange(rows + 1), (groups + unknown + 1).astype(np.int32))

    def note(at: int) -> None:
        world, cursors = worlds[at], starts[at : -1 : len(worlds)].copy()
        for each in (world.rows, marks):
            if each is not None and world.order is not None:
                index_rows(each, world.order, bands.first, slots[:, at].copy(), cursors, index)

    job.map(note, range(len(worlds)), "Indexing")
    return index
