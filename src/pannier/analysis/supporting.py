"""The transactions behind one pattern."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from pannier.analysis.patterns import ranks_in, read_sides
from pannier.data.attributes import beside
from pannier.data.transactions import Data, as_transactions
from pannier.execution.job import Job
from pannier.execution.parts import map_parts
from pannier.execution.workspace import Workspace
from pannier.findings.compare import compared_by, group_labels
from pannier.ingest.table import Column
from pannier.kernels.counting.one_itemset import fill_chances
from pannier.mining.steps.lists import pick_lists, sorted_within
from pannier.model.arrays import Ints, Longs, Reals, Rows
from pannier.model.errors import InputError
from pannier.model.lists import itemset_column
from pannier.model.results import COMPARISON, kind_of


def supporting(
    pattern: pl.DataFrame | Mapping[str, Any] | tuple[Any, ...], data: Data, *, by: Column | None = None
) -> pl.DataFrame:
    """The transactions in which one row of a result holds, the likeliest first, with items and attributes.

    `pattern` is a frame of one row, a mapping such as `result.row(0, named=True)`, or what `iter_itemsets`
    yields. For a dissociation or an exclusive pair these are the exceptions, which hold both sides. The
    chances add up to the pattern's count, or to its join. For a row of `compare`, `by` names the groups'
    attribute if several could be it.

    >>> supporting({"itemset": ["milk", "tea"]}, [["tea"], {"tea": 1, "milk": 0.5, "jam": 1}]).rows()
    [(1, 0.5, ['jam', 'milk', 'tea'])]
    """
    row, data = _as_frame(pattern), as_transactions(data)
    catalog, kind = data.catalog, kind_of(row)
    read_sides(row, kind)
    _, given, members, needed = kind.pattern(row.row(0, named=True))
    itemsets = [np.unique(ranks_in(pl.Series(items), catalog)) for items in (given, *members)]
    find = partial(_holding, itemsets[0], itemsets[1:], needed)
    with Job() as job:
        totals, rows, chances, sizes, ranks = zip(
            *map_parts(data, job, find, "Finding transactions"), strict=True
        )
    numbers = np.concatenate(
        [part + before for part, before in zip(rows, np.cumsum([0, *totals[:-1]]), strict=True)]
    )
    offsets, places = sorted_within(catalog.places[np.concatenate(ranks)], np.concatenate(sizes))
    columns = {
        "transaction": data.ids_at(numbers),
        "chance": np.concatenate(chances),
        "items": itemset_column(catalog.labels, offsets, places),
    }
    found = beside(pl.DataFrame(columns), data.attributes, numbers)
    if kind is COMPARISON:
        found = found.filter(
            group_labels(data, compared_by(row, data, by)).cast(pl.String).gather(numbers)
            == str(row["group"][0])
        )
    return found.sort("chance", descending=True, maintain_order=True)


def _as_frame(pattern: Any) -> pl.DataFrame:
    if hasattr(pattern, "_asdict"):
        pattern = pattern._asdict()
    if isinstance(pattern, Mapping):
        try:
            return pl.DataFrame({str(name): [value] for name, value in pattern.items()})
        except (TypeError, pl.exceptions.PolarsError) as error:
            raise InputError("A pattern's items must be all text or all integers, in lists") from error
    if not isinstance(pattern, pl.DataFrame) or len(pattern) != 1:
        raise InputError("supporting takes one row of a result: pass result[0] or result.row(0, named=True)")
    return pattern


def _holding(
    given: Ints, members: list[Ints], needed: int, rows: Rows, _: Workspace
) -> tuple[int, Longs, Reals, Longs, Ints]:
    """The number of rows; and those where the pattern may hold, with their chances, sizes and items."""

    def chances_of(ranks: Ints) -> Reals:
        chances = np.empty(len(rows.offsets) - 1)
        fill_chances(rows, ranks, chances)
        return chances

    # at_least[n] is each row's chance of holding n or more of the members so far.
    at_least = np.zeros((needed + 1, len(rows.offsets) - 1))
    at_least[0] = 1
    for member in members:
        at_least[1:] += (at_least[:-1] - at_least[1:]) * chances_of(member)
    chances = at_least[needed] * (chances_of(given) if len(given) else 1)
    found = np.flatnonzero(chances)
    sizes = np.diff(rows.offsets)[found]
    return len(chances), found, chances[found], sizes, pick_lists(rows.items, rows.offsets, found)[1]
