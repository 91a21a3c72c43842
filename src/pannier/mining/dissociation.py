"""Dissociation rules: frequent itemsets that seldom meet (Morzy, DaWaK 2006)."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from pannier.chance.corrections import least_surprise
from pannier.chance.null import ChanceName, Null
from pannier.data.transactions import Data, as_transactions
from pannier.execution.branches import Scope, open_branches
from pannier.execution.collecting import Collector, Limit
from pannier.execution.job import MAX_RESULTS, Job
from pannier.execution.ordering import Records, best_first
from pannier.ingest.table import Columns
from pannier.kernels.dissociation.border_walk import Walk
from pannier.kernels.dissociation.splits import PLAIN_FIELDS, DissociationRecord, Sides
from pannier.kernels.itemsets import perfect_extensions
from pannier.kernels.itemsets.probabilistic import Frequentness
from pannier.kernels.stats.fisher import FisherTable, fisher_table
from pannier.mining.steps.arguments import frequentness_of
from pannier.mining.steps.border_walk import walk_levels
from pannier.mining.steps.lattice import Frequent, link, mine_tree
from pannier.mining.steps.lists import repeated
from pannier.mining.steps.result_columns import dissociation_measures, log_fisher
from pannier.mining.steps.side_test import LEFT_SIDE, RIGHT_SIDE, SideTest
from pannier.model.arrays import Ints, tidy
from pannier.model.catalog import Catalog
from pannier.model.errors import InputError
from pannier.model.mentions import mentioning, option
from pannier.model.thresholds import at_least, at_most, count_threshold, minimum, number, optional_whole

_ADVICE = mentioning("Raise {min_support} or {min_count}, set {max_side_size}, {max_p} or {top}")
_FEWER_SIDES = mentioning("Raise {min_support} or {min_count}, set {max_side_size}")


def dissociation_rules(
    data: Data,
    *,
    min_support: float | None = None,
    min_count: float | None = None,
    max_join: float | None = None,
    max_join_count: float | None = None,
    min_probability: float | None = None,
    min_confidence: float = 0,
    minimal: bool = True,
    max_side_size: int | None = None,
    max_lift: float | None = 1,
    max_p: float | None = None,
    chance: ChanceName = "matched",
    strata: Columns | None = None,
    unit: Columns | None = None,
    top: int | None = None,
    threads: int | None = None,
    progress: bool | None = None,
    max_results: int | None = MAX_RESULTS,
) -> pl.DataFrame:
    """Rules X ⇏ Y, in both directions: X and Y are frequent, and their union stays within a threshold.

    The rules whose join falls furthest short of chance come first. `max_lift=None` also keeps those that
    meet more often than chance, as the paper does. `max_p` applies to `p_adjusted`, which must pass
    Fisher's test and the `chance` in force. Uncertain data is tested only if `max_p` is given.

    >>> baskets = [["tea", "cake"], ["tea"], ["coffee", "cake"], ["coffee"]]
    >>> rules = dissociation_rules(baskets, min_count=2, max_join_count=0)
    >>> rules.select("antecedent", "consequent", "join_count", "chance_count").rows()
    [(['coffee'], ['tea'], 0, 1.0), (['tea'], ['coffee'], 0, 1.0)]
    """
    data = as_transactions(data)
    least = minimum(data.catalog, min_support, min_count, min_probability)
    join = count_threshold(len(data), allow_zero=True, max_join=max_join, max_join_count=max_join_count)
    if join is None:
        raise InputError(
            f"Give a join threshold: {option('max_join')} (a fraction) "
            f"or {option('max_join_count')} (transactions). It may be 0."
        )
    if join >= least.count and len(data):
        raise InputError(
            f"The join threshold ({join:g} transactions) must lie below the minimum ({least.count:g}): "
            f"lower {option('max_join')} or {option('max_join_count')}"
        )
    if least.probability is not None and least.probability <= 0.5:
        raise InputError(
            f"{option('min_probability')} must be above 0.5 for dissociation rules, not {min_probability}"
        )
    null, is_tested = Null.checked(data, chance, strata, unit), max_p is not None or not data.is_uncertain
    catalog, limit = data.catalog, Limit.checked(top, max_results, "rules", _ADVICE)
    max_side_size = optional_whole("max_side_size", max_side_size)
    least_confidence = at_least(number("min_confidence", min_confidence, 0, 1))
    highest_lift = 1e300 if max_lift is None else at_most(number("max_lift", max_lift))
    max_p = 1.0 if max_p is None else number("max_p", max_p, 0, 1)
    walk, frequentness = _walk_under(catalog, join, least.probability, is_minimal=bool(minimal))
    kind = (
        perfect_extensions.FREE_NODES if minimal else perfect_extensions.NODES
    )  # a minimal side has no item to spare

    with Job(threads, progress) as job:
        branches = open_branches(data, job, Scope(catalog.first_reaching(least.floor)))
        on_the_way = limit.on_the_way("frequent itemsets", _FEWER_SIDES)
        tree = mine_tree(job, catalog, branches, least, max_side_size, on_the_way, kind)
        frequent, tests = (
            link(job, tree, catalog.labels, catalog.places),
            max(tree.itemsets * (tree.itemsets - 1) / 2, 1.0),
        )
        max_log_p = 0.0 if data.is_uncertain else -least_surprise(max_p, tests)
        sides = Sides(
            frequent.lattice,
            least_confidence,
            highest_lift,
            max_log_p,
            fisher_table(len(data)),
            bool(frequentness),
            data.is_uncertain,
        )
        items = tree.lasts[tree.levels[1] : tree.levels[2]]
        if minimal:  # an item that is everywhere lowers no join
            items = items[catalog.counts[items] < len(data)]
        on_the_way = limit.on_the_way("unions of frequent itemsets to examine", _FEWER_SIDES)
        records = Records(
            DissociationRecord,
            keys=lambda rules: [rules.shortfall],
            build=partial(_build, catalog, frequent, sides.fisher, tests, least.probability is not None),
            sums=("shortfall", "join") if catalog.is_uncertain else (),
            width=None if frequentness else PLAIN_FIELDS,
        )
        judge = SideTest(job, data, null, frequent.lattice, catalog.first_reaching(least.floor), tests)

        def best(limit: Limit) -> pl.DataFrame:
            collector = Collector(job, limit)
            levels = walk_levels(collector, catalog, branches, items, walk, sides, frequentness, on_the_way)
            rules = best_first(collector, [batch for _, found in levels for batch in found], records)
            return (judge.applied_to(rules) if is_tested else rules).drop(LEFT_SIDE, RIGHT_SIDE)

        return best(limit) if max_p == 1 else _significant(best, limit, max_p)


def _significant(best: Callable[[Limit], pl.DataFrame], limit: Limit, max_p: float) -> pl.DataFrame:
    """The search knows only Fisher's test, so it may take more of its best rules to fill the top."""
    wider = replace(limit.on_the_way("rules to examine", _FEWER_SIDES), top=limit.top)
    while True:
        rules = best(wider)
        passing = rules.filter(pl.col("p_adjusted") <= at_most(max_p))[: limit.top]
        if len(passing) > limit.allowed:
            raise limit.exceeded()
        if wider.top is None or len(rules) < wider.top or len(passing) == limit.top:
            return passing
        wider = replace(wider, top=max(16 * wider.top, 1000))


def _walk_under(
    catalog: Catalog, join: float, probability: float | None, *, is_minimal: bool
) -> tuple[Walk, Frequentness | None]:
    """What makes a join low."""
    too_many = min(math.floor(join), catalog.transactions) + 1
    frequentness = frequentness_of(catalog, too_many, probability)
    if frequentness is not None:
        ceiling = too_many + 1.0  # with a higher mean, the median is too high
    else:
        ceiling = at_most(join) if catalog.is_uncertain else too_many - 1.0

    return Walk(ceiling, is_minimal, not catalog.is_uncertain, catalog.groups), frequentness


def _build(
    catalog: Catalog,
    frequent: Frequent,
    fisher: FisherTable,
    tests: float,
    with_probabilities: bool,
    rules: DissociationRecord,
    _: Ints,
) -> pl.DataFrame:
    counts = frequent.lattice.counts
    larger, smaller, times = (
        each.astype(np.int64) for each in (rules.larger, rules.smaller, rules.directions)
    )
    rows = int(times.sum())
    antecedents, consequents = repeated(larger, times, rows), repeated(smaller, times, rows)
    reversed_rows = np.cumsum(times)[times == 2] - 1 if rows < 2 * len(times) else slice(1, None, 2)
    antecedents[reversed_rows], consequents[reversed_rows] = (
        consequents[reversed_rows],
        antecedents[reversed_rows].copy(),
    )
    each_way = partial(repeated, times=times, total=rows)
    measures = dissociation_measures(
        catalog, each_way(rules.join), counts.take(antecedents), counts.take(consequents)
    )
    if not catalog.is_uncertain:
        logs = log_fisher(rules.join, counts.take(larger), counts.take(smaller), catalog.transactions, fisher)
        p_values = each_way(np.exp(logs))
        measures |= {"p_value": p_values, "p_adjusted": np.minimum(p_values * tests, 1)}
    if with_probabilities:
        joins = tidy(rules.probability) if catalog.is_uncertain else np.ones(len(times))
        measures |= {
            "antecedent_probability": frequent.probabilities[antecedents],
            "consequent_probability": frequent.probabilities[consequents],
            "join_probability": each_way(joins),
        }
    return pl.DataFrame(
        {"antecedent": frequent.column(antecedents), "consequent": frequent.column(consequents)}
        | measures
        | {LEFT_SIDE: antecedents, RIGHT_SIDE: consequents}
    )
