"""Items to add to baskets."""

from functools import partial
from itertools import accumulate

import numpy as np
import polars as pl

from pannier.analysis.patterns import matched, numbers_among, ranks_in, read_sides
from pannier.data.transactions import Data, as_transactions
from pannier.execution.job import Job
from pannier.execution.keys import descending
from pannier.execution.parts import map_parts
from pannier.execution.workspace import Quota, Workspace
from pannier.kernels.counting.known_patterns import Patterns
from pannier.kernels.rules.recommendation import RuleIndex, Suggestion, suggest
from pannier.model.arrays import Rows, offsets_of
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

    Rules rank by confidence and then by lift. No item is suggested twice, nor one that the basket may hold.
    A rule whose basket has one of its alternatives already suggests nothing. In uncertain baskets the
    confidence is weighed by `chance`, that of the antecedent.

    >>> import pannier
    >>> rules = pannier.association_rules([["tea", "milk"], ["tea", "milk"], ["tea", "jam"]], min_count=1)
    >>> recommend(rules, [["tea"], ["jam"]]).select("basket", "item", "antecedent").rows()
    [(0, 'milk', ['tea']), (1, 'tea', ['jam'])]
    """
    kind, baskets = kind_of(rules), as_transactions(baskets)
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
    )
    with Job(threads, progress) as job:
        parts = map_parts(baskets, job, partial(_suggest, index), "Recommending", _ENTRIES_IN_A_TASK)
    before = accumulate((size for size, _ in parts), initial=0)
    found = Suggestion(*np.hstack([part._replace(row=part.row + next(before)) for _, part in parts]))
    picks = Suggestion(*np.array(found, np.int64))
    suggested = pl.DataFrame({"basket": baskets.ids_at(picks.row), "item": labels.gather(picks.item)})
    chances = [pl.Series("chance", found.chance)] if baskets.is_uncertain else []
    return suggested.with_columns(*rules[order[picks.rule]], *chances, pl.Series("rank", picks.rank))


def _suggest(index: RuleIndex, rows: Rows, workspace: Workspace) -> tuple[int, Suggestion]:
    return len(rows.offsets) - 1, workspace.search(suggest, Quota(), rows, index).read(Suggestion)
