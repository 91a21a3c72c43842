"""The exact probability that a rule meets all its thresholds at once."""

import math

import numpy as np
import polars as pl

from pannier.analysis.patterns import saved_patterns
from pannier.data.transactions import Data, Transactions, as_transactions
from pannier.execution.job import Job
from pannier.kernels.chance.bitmaps import Events
from pannier.kernels.counting.columns import Matrix
from pannier.kernels.rules.probability import Holders, fill_rule_probabilities
from pannier.kernels.stats.multinomial import CELLS, reach
from pannier.mining.steps.lists import sorted_within
from pannier.mining.steps.saved_patterns import SavedPatterns
from pannier.model.arrays import Longs, Reals, offsets_of
from pannier.model.errors import InputError
from pannier.model.mentions import mentioning
from pannier.model.results import DISSOCIATION, RULES, kind_of
from pannier.model.sorting import stable_order
from pannier.model.thresholds import at_least, count_threshold, number

_TASKS_FOR_A_THREAD = 16


def add_probability(
    rules: pl.DataFrame,
    data: Data,
    *,
    min_support: float | None = None,
    min_count: float | None = None,
    min_confidence: float | None = None,
    max_join: float | None = None,
    max_join_count: float | None = None,
    threads: int | None = None,
    progress: bool | None = None,
) -> pl.DataFrame:
    """The rules with `rule_probability`: that a possible world meets all the given thresholds at once.

    In a dissociation rule the count applies to each side. A confidence fails where the antecedent is absent.

    >>> import pannier
    >>> rows = 2 * [{"x": 1, "y": 0.5}]
    >>> rules = pannier.association_rules(rows, min_count=1, antecedent="x")
    >>> round(add_probability(rules, rows, min_count=1, min_confidence=0.6)["rule_probability"][0], 9)
    0.25
    """
    kind, data = kind_of(rules), as_transactions(data)
    if kind not in RULES:
        raise InputError(f"add_probability needs rules with two sides, and these are {kind.name} results")
    count = count_threshold(len(data), min_support=min_support, min_count=min_count)
    join = count_threshold(len(data), allow_zero=True, max_join=max_join, max_join_count=max_join_count)
    confidence = None if min_confidence is None else number("min_confidence", min_confidence, 0, 1)
    if join is not None and kind is not DISSOCIATION:
        raise InputError(mentioning("{max_join} and {max_join_count} apply only to dissociation rules"))
    conditions = _conditions(count, confidence, join, is_apart=kind is DISSOCIATION)
    if not len(conditions):
        raise InputError(mentioning("Give a threshold to meet, such as {min_count} or {min_confidence}"))
    with Job(threads, progress) as job:
        saved = saved_patterns(rules, data, job)
        found, unsettled = _settled(_expected_tables(saved), conditions, data.is_uncertain)
        if len(unsettled):
            _fill(job, data.collect(), saved.rule_events(), unsettled, conditions, found)
    return rules.with_columns(rule_probability=found)


def _conditions(
    count: float | None, confidence: float | None, join: float | None, *, is_apart: bool
) -> Reals:
    """As rows: weights for neither, both, only the left and only the right, and what their sum must reach."""
    conditions: list[list[float]] = []
    if count is not None:
        sides = [[0, 1, 1, 0], [0, 1, 0, 1]] if is_apart else [[0, 1, 0, 0]]
        conditions += [[*side, math.ceil(count) - 0.5] for side in sides]
    if join is not None:
        conditions.append([0, -1, 0, 0, -math.floor(join) - 0.5])
    if confidence is not None and count is None:
        conditions.append([0, 1, 1, 0, 0.5])
    if confidence:
        weights = [1 - at_least(confidence), -at_least(confidence)]
        conditions.append([0, *(weights[::-1] if is_apart else weights), 0, 0])
    return np.array(conditions, np.float64)


def _expected_tables(saved: SavedPatterns) -> Reals:
    """One row for each rule. The cells that no condition weighs are 0."""
    if "alternatives" in saved.result.columns:
        bounds = saved.last_side
        counted = saved.counter(looks_back=True).count(
            saved.itemsets, np.arange(len(saved.result)), bounds[:-1], bounds[1:]
        )
        both, left, right = counted.covered, counted.count, counted.covered
    else:
        both, left, right = saved.two_sides()
    return np.column_stack([0 * both, both, left - both, right - both]).clip(0)


def _settled(tables: Reals, conditions: Reals, is_uncertain: bool) -> tuple[Reals, Longs]:
    """1 or 0 for each rule, and the numbers of those for which the expected counts do not prove it."""
    weights = conditions[:, :CELLS].T
    leads = (tables[:, :, None] * weights).sum(axis=1) - conditions[:, CELLS]
    radii = reach(tables @ weights**2) * is_uncertain
    holds, fails = (leads >= radii).all(axis=1), (leads < -radii).any(axis=1)
    return holds.astype(np.float64), np.flatnonzero(~holds & ~fails)


def _fill(
    job: Job, data: Transactions, rules: Events, picked: Longs, conditions: Reals, found: Reals
) -> None:
    rows, is_named = data.rows, np.zeros(len(data.catalog) + 1, np.bool_)
    is_named[rules.ranks] = True
    named = rows.certain().keeping(is_named[rows.items])
    holders = Holders(
        offsets_of(np.bincount(named.items, minlength=len(is_named))),
        named.owners()[stable_order(named.items)],
    )
    rules = rules._replace(ranks=sorted_within(rules.ranks, np.diff(rules.itemsets))[1].view(np.int32))
    matrix, tasks = (
        Matrix(conditions.ravel(), CELLS + 1),
        min(len(picked), max(_TASKS_FOR_A_THREAD * job.threads, 100)),
    )

    def run(task: int) -> None:
        job.workspace().call(
            fill_rule_probabilities, rows, holders, rules, picked[task::tasks].copy(), matrix, found, job.stop
        )

    job.map(run, range(tasks), "Weighing rules")
