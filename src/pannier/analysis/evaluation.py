"""Measuring known patterns on other data."""

from typing import Literal

import numpy as np
import polars as pl

from pannier.analysis.measures import add_measures, measures_in
from pannier.analysis.patterns import pattern_columns, ranks_in, read_side
from pannier.data.transactions import Data, as_transactions
from pannier.execution.branches import Scope, open_branches
from pannier.execution.job import Job
from pannier.mining.exclusive import pair_figures
from pannier.mining.steps import result_columns
from pannier.mining.steps.known_patterns import Counter, Itemsets, runs, sum_runs
from pannier.mining.steps.lists import pick_lists
from pannier.mining.steps.result_columns import Measures
from pannier.model.arrays import Longs, Reals, offsets_of
from pannier.model.results import Kind, kind_of


def evaluate(
    result: pl.DataFrame,
    data: Data,
    *,
    chance: Literal["sizes", "independent"] = "sizes",
    threads: int | None = None,
    progress: bool | None = None,
) -> pl.DataFrame:
    """The patterns of any result, in the same order, measured on `data`.

    An item that the data lacks counts 0, and a ratio that is then undefined is null. Columns that depend on
    a search, the probabilities and `p_adjusted`, are left out. `chance` is that of `exclusive_pairs`.

    >>> import pannier
    >>> rules = pannier.association_rules([["tea", "milk"], ["tea"], ["tea"]], min_count=1)
    >>> later = [["milk", "tea"], ["milk"], ["jam"], ["jam"]]
    >>> evaluate(rules, later).select("antecedent", "consequent", "confidence", "lift").rows()
    [(['milk'], ['tea'], 0.5, 2.0)]
    """
    kind, data = kind_of(result), as_transactions(data)
    catalog, names = data.catalog, pattern_columns(kind)
    sides = [read_side(result, name) for name in names]
    ranks = np.concatenate([ranks_in(side.items, catalog) for side in sides])
    itemsets = Itemsets(offsets_of(np.concatenate([np.diff(side.offsets) for side in sides])), ranks)
    lefts, by_row = np.arange(len(result)), len(result) + sides[-1].by_row
    scope = Scope(int(ranks.min(initial=len(catalog))), looks_back=kind in (Kind.DISJUNCTIVE, Kind.DRMUD))
    with Job(threads, progress) as job, np.errstate(divide="ignore", invalid="ignore"):
        counter = Counter(job, catalog, open_branches(data, job, scope))
        if kind is Kind.ITEMSETS:
            counted = counter.count(itemsets, lefts)
            measured = result_columns.itemset_measures(catalog, counted.count, counted.variance)
        elif scope.looks_back:
            measured = _of_alternatives(counter, itemsets, lefts, by_row, kind)
        else:
            joins, left, right = _two_sides(counter, itemsets, len(result))
            if kind is Kind.EXCLUSIVE:
                measured = pair_figures(data, job, ranks[: len(result)], ranks[len(result) :], joins, chance)
            elif kind is Kind.ASSOCIATION:
                measured = result_columns.association_measures(catalog, joins, left, right)
            else:
                measured = result_columns.dissociation_measures(catalog, joins, left, right)
                if not catalog.is_uncertain:
                    measured["p_value"] = np.exp(result_columns.log_fisher(joins, left, right, len(data)))
    evaluated = result.select(names).with_columns(
        pl.Series(name, values, nan_to_null=True) for name, values in measured.items()
    )
    added = [name for name in measures_in(result, evaluated) if name not in evaluated.columns]
    return add_measures(evaluated, *added) if added else evaluated


def _picked(itemsets: Itemsets, numbers: Longs) -> Itemsets:
    return Itemsets(*pick_lists(itemsets.ranks, itemsets.offsets, numbers))


def _two_sides(counter: Counter, itemsets: Itemsets, rules: int) -> tuple[Reals, Reals, Reals]:
    """The counts of the unions, the left sides and the right sides. `itemsets` holds the last two in turn."""
    paired = _picked(itemsets, np.arange(2 * rules).reshape(2, -1).T.ravel())
    offsets = np.concatenate([paired.offsets[:-1:2], len(paired.ranks) + itemsets.offsets])
    counts = counter.count(
        Itemsets(offsets, np.concatenate([paired.ranks, itemsets.ranks])), np.arange(3 * rules)
    ).count
    return counts[:rules], counts[rules : 2 * rules], counts[2 * rules :]


def _of_alternatives(
    counter: Counter, itemsets: Itemsets, antecedents: Longs, by_row: Longs, kind: Kind
) -> Measures:
    starts, stops, sizes = by_row[:-1], by_row[1:], np.diff(by_row)
    whole = counter.count(itemsets, antecedents, starts, stops)
    each, owners = runs(starts, sizes), np.repeat(antecedents, sizes)
    if kind is Kind.DRMUD:
        summed = sum_runs(counter.count(itemsets, owners, each, each + 1).covered, sizes)
        return result_columns.drmud_measures(counter.catalog, whole.covered, whole.count, summed)
    # With a rule's alternatives listed twice over, all but any one of them are a run.
    twice = np.concatenate([antecedents, runs(np.repeat(starts, 2), np.repeat(sizes, 2))])
    after = each + np.repeat(starts - len(antecedents), sizes) + 1
    fewer = counter.count(
        _picked(itemsets, twice), owners, after, after + np.repeat(sizes, sizes) - 1
    ).covered
    worth = np.maximum(whole.covered - np.maximum.reduceat(fewer, starts - len(antecedents)), 0)
    anywhere = counter.count_any(itemsets, starts, stops)
    return result_columns.disjunctive_measures(counter.catalog, whole.covered, whole.count, anywhere, worth)
