"""Laying rows out for the kernels: as columns if they are dense, and as lists of occurrences otherwise."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from pannier.execution.job import Job
from pannier.execution.parts import split_rows
from pannier.kernels.counting.columns import Matrix
from pannier.kernels.counting.layout import Layout, fill_matrix, list_occurrences, prefers_columns
from pannier.kernels.runtime.scratch import aligned
from pannier.kernels.runtime.simd import width_of
from pannier.model.arrays import Array, Longs, Rows, offsets_of
from pannier.model.memory import require_memory

_WORTH_A_THREAD = 100_000  # entries
_LONGEST_TASK = 1 << 25  # entries; such a task cannot be interrupted
_REPACKING = 2.0  # a bitmap is counted and then, for each pair that is frequent, repacked
_ROWS_IN_A_LINE = 512  # of a bitmap


def lay_out(job: Job, rows: Rows, occurrences: Longs, ranks: range, roots: range, looks_back: bool) -> Layout:
    """The branches of `roots`, over `ranks`. `occurrences` says, by rank, how many of `rows` hold an item."""
    size, entries = len(rows.offsets) - 1, int(occurrences[ranks.start :].sum())
    if not is_dense(ranks, size, entries, rows.chances):
        return as_lists(job, rows, occurrences, ranks, roots, looks_back)
    tasks = max(_threads_for(job, entries), len(rows.items) // _LONGEST_TASK)
    cuts = [size * task // tasks // _ROWS_IN_A_LINE * _ROWS_IN_A_LINE for task in range(tasks)] + [size]

    def run(at: int) -> Rows:
        return rows._replace(offsets=rows.offsets[cuts[at] : cuts[at + 1] + 1])

    return as_columns(job, run, np.diff(cuts).tolist(), rows.chances, ranks, looks_back)


def is_dense(ranks: range, rows: int, entries: int, like: Array) -> bool:
    margin = 1.0 if like.dtype == np.float64 else _REPACKING
    return entries > 0 and prefers_columns(len(ranks), rows, entries, like, margin)


def as_columns(
    job: Job, run: Callable[[int], Rows], sizes: Sequence[int], like: Array, ranks: range, looks_back: bool
) -> Layout:
    """The rows come in numbered runs of these sizes, which need never be in memory together."""
    starts = offsets_of(np.array([width_of(size, like) for size in sizes])).tolist()
    width = starts[-1]
    require_memory(8 * len(ranks) * width, "indexing the transactions")
    cells = aligned(len(ranks) * width, like.dtype)

    def fill(at: int) -> None:
        fill_matrix(run(at), ranks.start, Matrix(cells[starts[at] :], width))

    job.map(fill, range(len(sizes)), "Indexing")
    no_lists = np.empty(0, np.uint32), np.empty(0, like.dtype), np.zeros(len(ranks) + 1, np.int64)
    return Layout(
        ranks.start, ranks.stop, looks_back, Matrix(cells, width), *no_lists, no_lists[0], np.empty(0)
    )


def as_lists(
    job: Job, rows: Rows, occurrences: Longs, ranks: range, roots: range, looks_back: bool
) -> Layout:
    """Only the `occurrences` of the roots are read."""
    listed, is_uncertain = np.zeros(ranks.stop, np.int64), rows.chances.dtype == np.float64
    listed[roots.start : roots.stop] = occurrences[roots.start : roots.stop]
    starts = offsets_of(listed[ranks.start :])
    entries = int(starts[-1])
    require_memory(8 * entries * (1 + is_uncertain), "indexing the transactions")
    layout = Layout(
        ranks.start,
        ranks.stop,
        looks_back,
        Matrix(aligned(0, rows.chances.dtype), 0),
        rows.items.view(np.uint32),
        rows.chances,
        starts,
        np.empty(2 * entries, np.uint32),
        np.empty(entries * is_uncertain),
    )
    if not entries:
        return layout
    threads, cursors = _threads_for(job, entries), starts.copy()
    inner = ranks.start + np.searchsorted(starts, entries * np.arange(1, threads) // threads)
    shares = list(pairwise([roots.start, *np.clip(inner, roots.start, roots.stop).tolist(), roots.stop]))
    runs = split_rows(rows, 1 + len(rows.items) // _LONGEST_TASK)

    def list_share(share: tuple[int, int]) -> None:
        for run in runs:
            if not job.stop[0]:
                list_occurrences(run.offsets, layout, *share, cursors)

    job.map(list_share, shares, "Indexing")
    return layout


def _threads_for(job: Job, entries: int) -> int:
    return min(job.threads, 1 + entries // _WORTH_A_THREAD)
