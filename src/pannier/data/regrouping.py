"""New rows from old ones, on the arrays: fewer transactions, and fewer or other items."""

from typing import NamedTuple

import numpy as np
import polars as pl

from pannier.kernels.counting.regroup import recode, regroup, rerank
from pannier.kernels.runtime.simd import RUN
from pannier.model.arrays import CERTAIN, Array, Reals, Rows, offsets_of
from pannier.model.blocks import in_parallel, row_blocks
from pannier.model.catalog import Catalog

_BLOCK = 1 << 20


class _Block(NamedTuple):
    rows: Rows
    counts: Reals
    occurrences: Array


def regrouped(catalog: Catalog, rows: Rows, names: pl.Series, kept: Array | None) -> tuple[Catalog, Rows]:
    """The rows numbered in `kept`, with `names` by rank. Null drops an item, and those of one name merge."""
    labels = names.drop_nulls().unique().sort().alias("item")
    codes = (names.rank("dense").cast(pl.Int32) - 1).fill_null(-1).to_numpy(writable=True)

    def rewritten(block: tuple[int, int]) -> _Block:
        (first, last), room = block, int(np.diff(rows.offsets[list(block)])[0])
        picked = np.arange(first, last) if kept is None else kept[slice(*np.searchsorted(kept, block))].copy()
        chances, counts = np.empty(room) if rows.is_uncertain else CERTAIN, np.zeros(len(labels))
        out = Rows(np.empty(len(picked) + 1, np.int64), np.empty(room + RUN, np.int32), chances)
        if len(labels) == len(names):
            recode(rows, picked, codes, counts, out)
        else:
            regroup(rows, picked, codes, np.full(len(labels), -1), counts, out)
        out = Rows(out.offsets, out.items[: out.offsets[-1]], out.chances[: out.offsets[-1]])
        return _Block(out, counts, np.bincount(out.items, minlength=len(labels)) if len(chances) else counts)

    blocks = in_parallel(rewritten, row_blocks(rows.offsets, max(_BLOCK, 8 * len(labels))) or [(0, 0)])
    counts = sum((block.counts for block in blocks), np.zeros(len(labels), np.longdouble)).astype(np.float64)
    occurrences = sum((block.occurrences for block in blocks), np.zeros(len(labels))).astype(np.int64)
    occurs, columns = occurrences > 0, _columns(catalog, names)
    starts = offsets_of(np.array([len(block.rows.items) for block in blocks]))
    offsets = np.concatenate([[0], *(block.rows.offsets[1:] + starts[at] for at, block in enumerate(blocks))])
    changed = Catalog.ranking(
        labels.filter(occurs),
        counts[occurs],
        occurrences[occurs],
        None if columns is None else columns.filter(occurs),
        transactions=len(offsets) - 1,
        is_uncertain=any((block.rows.chances < 1).any() for block in blocks),
    )
    ranks = np.zeros(len(labels), np.int32)
    ranks[occurs] = changed.ranks
    out = Rows(
        offsets, np.empty(offsets[-1], np.int32), np.empty(offsets[-1]) if rows.is_uncertain else CERTAIN
    )
    in_parallel(
        lambda at: rerank(blocks[at].rows, ranks, out.items[starts[at] :], out.chances[starts[at] :]),
        range(len(blocks)),
    )
    return changed, out if changed.is_uncertain else out.certain()


def _columns(catalog: Catalog, names: pl.Series) -> pl.Series | None:
    """By new place: the column of records that all of an item's members are values of."""
    if catalog.columns is None:
        return None
    shared = pl.when(pl.col("column").n_unique() == 1).then(pl.col("column").first())
    members = pl.DataFrame({"name": names, "column": catalog.columns}).drop_nulls("name")
    return members.group_by("name").agg(shared).sort("name")["column"]
