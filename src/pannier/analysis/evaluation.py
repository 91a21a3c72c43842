"""Measuring known patterns on other data."""

from pkgutil import resolve_name

import numpy as np
import polars as pl

from pannier.analysis.measures import add_measures, measures_in
from pannier.analysis.patterns import saved_patterns
from pannier.chance.null import ChanceName
from pannier.data.transactions import Data, as_transactions
from pannier.execution.job import Job
from pannier.ingest.table import Column, Columns
from pannier.model.results import kind_of


def evaluate(
    result: pl.DataFrame,
    data: Data,
    *,
    chance: ChanceName = "matched",
    strata: Columns | None = None,
    unit: Columns | None = None,
    by: Column | None = None,
    threads: int | None = None,
    progress: bool | None = None,
) -> pl.DataFrame:
    """The patterns of any result, in the same order, measured on `data`.

    An item that the data lacks counts 0, and a ratio that is then undefined is null. Columns that depend on
    a search, the probabilities and `p_adjusted`, are left out. The keywords are for results that test.
    A comparison needs `by` unless just one attribute has its groups.

    >>> import pannier
    >>> rules = pannier.association_rules([["tea", "milk"], ["tea"], ["tea"]], min_count=1)
    >>> later = [["milk", "tea"], ["milk"], ["jam"], ["jam"]]
    >>> evaluate(rules, later).select("antecedent", "consequent", "confidence", "lift").rows()
    [(['milk'], ['tea'], 0.5, 2.0)]
    """
    kind, data = kind_of(result), as_transactions(data)
    with Job(threads, progress) as job, np.errstate(divide="ignore", invalid="ignore"):
        saved = saved_patterns(result, data, job, chance=chance, strata=strata, unit=unit, by=by)
        measured = resolve_name(kind.measure)(saved)
    evaluated = result.select(*kind.labels, *kind.sides).with_columns(
        pl.Series(name, values, nan_to_null=True) for name, values in measured.items()
    )
    added = [name for name in measures_in(result, evaluated) if name not in evaluated.columns]
    return add_measures(evaluated, *added) if added else evaluated
