"""Items to add to baskets."""

from collections.abc import Mapping
from functools import partial
from itertools import accumulate

import numpy as np
import polars as pl

from pannier.analysis.patterns import matched, numbers_among, ranks_in, read_sides
from pannier.data.transactions import Data, Transactions, as_transactions
from pannier.execution.job import Job
from pannier.execution.keys import descending
from pannier.execution.parts import map_parts
from pannier.execution.workspace import Quota, Workspace
from pannier.ingest.baskets import draft_baskets
from pannier.ingest.keys import as_ids, key_columns
from pannier.ingest.table import as_table
from pannier.kernels.counting.known_patterns import Patterns
from pannier.kernels.rules.recommendation import RuleIndex, Suggestion, suggest
from pannier.model.arrays import Ints, Rows, offsets_of
from pannier.model.catalog import Catalog
from pannier.model.errors import InputError
from pannier.model.results import ASSOCIATION, DISJUNCTIVE, DRMUD, kind_of
from pannier.model.thresholds import whole

_ENTRIES_IN_A_TASK = 1 << 15


def recommend(
    rules: pl.DataFrame,
    baskets: Data,
    top: int = 5,
    *,
    threads: int | None = None,
    progress: bool | None = None,
) -> pl.DataFrame:
    """Up to `top` items to add to each basket, each with the best rule behind it.

    `baskets` may be a mapping from id to basket.

    Rules rank by confidence and then by lift. No item is suggested twice, nor one that the basket may hold.
    A rule whose basket has one of its alternatives already suggests nothing, and a record gets no second
    value of a column. In uncertain baskets the confidence is weighed by `chance`, that of the antecedent.

    >>> import pannier
    >>> rules = pannier.association_rules([["tea", "milk"], ["tea", "milk"], ["tea", "jam"]], min_count=1)
    >>> recommend(rules, [["tea"], ["jam"]]).select("basket", "item", "antecedent").rows()
    [(0, 'milk', ['tea']), (1, 'tea', ['jam'])]
    """
    kind, baskets = kind_of(rules), as_baskets(baskets)
    if kind not in (ASSOCIATION, DISJUNCTIVE, DRMUD) or "confidence" not in rules.columns:
        raise InputError("recommend needs association or disjunctive rules, with their confidence")
    catalog, top = baskets.catalog, whole("top", top)
    measures = [name for name in ("confidence", "lift") if name in rules.columns]
    rules = rules.select(*kind.sides, *measures).filter(pl.col("confidence") > 0)
    rules = rules.sort(measures, descending=True, nulls_last=True, maintain_order=True)
    left, right = read_sides(rules, kind)
    items = matched(pl.concat([left.items, right.items]), catalog)
    labels = items.unique().sort()
    numbers = numbers_among(items, labels, np.arange(len(labels)), -1)

    # A rule is tried for the baskets that hold the rarest item of its antecedent.
    rarest = np.minimum.reduceat(
        ranks_in(left.items, catalog).astype(np.int64) << 32 | numbers[: len(left.items)], left.offsets[:-1]
    )
    firsts = rarest.astype(np.int32)
    order = descending([-firsts])
    offsets, by_row = (
        np.concatenate([left.offsets[:-1], len(left.items) + right.offsets]),
        len(rules) + right.by_row,
    )
    by_first = offsets_of(np.bincount(firsts, minlength=len(labels)))
    index = RuleIndex(
        Patterns(offsets, numbers, order, by_row[order], by_row[order + 1], by_first),
        rules["confidence"].cast(pl.Float64).to_numpy()[order],
        order,
        numbers_among(catalog.labels, labels, np.arange(len(labels)), -1)[catalog.places],
        max(min(top, len(labels)), 1),
        *_column_numbers(labels, catalog),
    )
    with Job(threads, progress) as job:
        parts = map_parts(baskets, job, partial(_suggest, index), "Recommending", _ENTRIES_IN_A_TASK)
    before = accumulate((size for size, _ in parts), initial=0)
    found = Suggestion(*np.hstack([part._replace(row=part.row + next(before)) for _, part in parts]))
    picks = Suggestion(*np.array(found, np.int64))
    suggested = pl.DataFrame({"basket": baskets.ids_at(picks.row), "item": labels.gather(picks.item)})
    chances = [pl.Series("chance", found.chance)] if baskets.is_uncertain else []
    return suggested.with_columns(*rules[order[picks.rule]], *chances, pl.Series("rank", picks.rank))


def as_baskets(baskets: Data) -> Transactions:
    """Also takes a mapping from id to basket."""
    if not isinstance(baskets, Mapping):
        return as_transactions(baskets)
    ids = as_ids(key_columns(as_table({"basket": baskets}), [0])) if baskets else None
    return Transactions(*draft_baskets(list(baskets.values())).finish()._replace(ids=ids))


def _column_numbers(labels: pl.Series, catalog: Catalog) -> tuple[Ints, Ints]:
    """The columns of records, from 1, for the items of the rules and by rank for those of the baskets."""
    if catalog.columns is None or labels.dtype != pl.String:
        return np.zeros(len(labels), np.int32), np.empty(0, np.int32)
    titles = sorted(catalog.columns.drop_nulls().unique(), key=len)
    by_rank = numbers_among(catalog.columns, pl.Series(titles), np.arange(len(titles)) + 1, 0)
    numbers = np.append(by_rank, 0).astype(np.int32)[ranks := ranks_in(labels, catalog)]
    for number, title in enumerate(titles, 1):  # a value that no basket has is known by its name alone
        numbers[(ranks == len(catalog)) & labels.str.starts_with(f"{title}=").to_numpy()] = number
    return numbers, by_rank


def _suggest(index: RuleIndex, rows: Rows, workspace: Workspace) -> tuple[int, Suggestion]:
    return len(rows.offsets) - 1, workspace.search(suggest, Quota(), rows, index).read(Suggestion)
