"""The test of chance, for rules that were mined without it."""

import numpy as np
import polars as pl

from pannier.analysis.patterns import saved_patterns
from pannier.chance.null import ChanceName
from pannier.data.transactions import Data, as_transactions
from pannier.execution.job import Job
from pannier.ingest.table import Columns
from pannier.mining.steps.result_columns import unit_measures
from pannier.model.arrays import tidy
from pannier.model.errors import InputError
from pannier.model.results import DISSOCIATION, RULES, kind_of


def add_significance(
    result: pl.DataFrame,
    data: Data,
    *,
    chance: ChanceName = "matched",
    strata: Columns | None = None,
    unit: Columns | None = None,
    threads: int | None = None,
    progress: bool | None = None,
) -> pl.DataFrame:
    """The rules with `chance_count` and `p_value`, for too many joins or, in dissociation rules, too few.

    The keywords are those of `exclusive_pairs`. Each p-value is that of one rule, and does not allow for the
    search that chose it.

    >>> import pannier
    >>> orders = 5 * [["gin", "tonic"], ["tea"]]
    >>> rules = add_significance(pannier.association_rules(orders, min_count=2), orders)
    >>> rules.select("count", "chance_count", pl.col("p_value").round(3)).row(0)
    (5, 2.5, 0.004)
    """
    kind, data = kind_of(result), as_transactions(data)
    if kind not in RULES:
        raise InputError(f"add_significance needs rules with two sides, and these are {kind.name} results")
    with Job(threads, progress) as job:
        saved = saved_patterns(result, data, job, chance=chance, strata=strata, unit=unit)
        tester = saved.chance()
        found = tester.test(saved.rule_events(), upward=kind is not DISSOCIATION)
        expected = found.chance
        if data.is_uncertain and len(result):
            counter = saved.counter(looks_back=True)
            left = counter.count(saved.itemsets, np.arange(len(result))).count
            right = counter.count_any(saved.itemsets, saved.last_side[:-1], saved.last_side[1:])
            expected = tester.expected(found, left, right)
    measures = {"chance_count": tidy(expected), "p_value": np.exp(-found.surprise)}
    return result.with_columns(**measures, **unit_measures(tester.null, found.units))
