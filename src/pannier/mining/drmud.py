"""DRMUD, Alharbi's Disjunctive Rules Miner from Uncertain Databases, as published."""

from functools import partial

import numpy as np
import polars as pl

from pannier.data.transactions import Data, as_transactions
from pannier.execution.branches import Scope, open_branches
from pannier.execution.collecting import Collector, Limit
from pannier.execution.job import MAX_RESULTS, Job
from pannier.execution.ordering import Records, best_first
from pannier.kernels.rules.drmud import DrmudQuery, DrmudRecord, mine_drmud
from pannier.mining.steps.lists import gather_lists
from pannier.mining.steps.result_columns import drmud_measures
from pannier.model.arrays import Ints
from pannier.model.catalog import Catalog
from pannier.model.errors import InputError
from pannier.model.lists import itemset_column, list_column
from pannier.model.mentions import mentioning, option
from pannier.model.thresholds import count_floor, number, snap, whole


def drmud(
    data: Data,
    *,
    minsup1: float,
    minsup2: float,
    k: int,
    top: int | None = None,
    threads: int | None = None,
    progress: bool | None = None,
    max_results: int | None = MAX_RESULTS,
) -> pl.DataFrame:
    """Rules from one item to k - 1 alternatives, each with a pair support of `minsup1`, summing to `minsup2`.

    The sum counts a transaction once for each alternative in it, so the true count stands beside it.

    >>> rules = drmud([["a", "b"], ["a", "b", "c"], ["a"], ["d"]], minsup1=0.25, minsup2=0.75, k=3)
    >>> rules.select("antecedent", "alternatives", "summed_count", "count").row(0)
    (['b'], [['a'], ['c']], 3, 2)
    """
    data = as_transactions(data)
    catalog, alternatives = data.catalog, whole("k", k, 2) - 1
    limit = Limit.checked(
        top, max_results, "rules", mentioning("Raise {minsup1} or {minsup2}, lower {k}, set {top}")
    )
    floors = []
    for name, support, most in (("minsup1", minsup1, 1), ("minsup2", minsup2, alternatives)):
        if (fraction := number(name, support, 0, most)) == 0:
            raise InputError(f"{option(name)} must be above 0")
        floors.append(count_floor(snap(fraction * len(data)), catalog))
    query = DrmudQuery(floors[0], floors[1], alternatives, catalog.places)
    with Job(threads, progress) as job:
        collector = Collector(job, limit)
        scope = Scope(
            catalog.first_reaching(query.pair_floor), looks_back=True, partner_floor=query.pair_floor
        )
        branches = open_branches(data, job, scope)
        records = Records(
            DrmudRecord,
            keys=lambda rules: [rules.summed],
            build=partial(_build, catalog, alternatives),
            sums=("summed", "count") if data.is_uncertain else (),
        )
        return best_first(collector, collector.search(branches, mine_drmud, query), records)


def _build(catalog: Catalog, alternatives: int, rules: DrmudRecord, lists: Ints) -> pl.DataFrame:
    antecedents = rules.antecedent.astype(np.int64)
    offsets, places = gather_lists(
        lists.view(np.uint32), rules.start, np.full(len(antecedents), alternatives)
    )
    singly = np.arange(len(places) + 1)
    patterns = {
        "antecedent": itemset_column(
            catalog.labels, singly[: len(antecedents) + 1], catalog.places.view(np.uint32)[antecedents]
        ),
        "alternatives": list_column(offsets, itemset_column(catalog.labels, singly, places)),
    }
    return pl.DataFrame(
        patterns | drmud_measures(catalog, rules.count, catalog.counts[antecedents], rules.summed)
    )
