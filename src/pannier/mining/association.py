"""Association rules X ⇒ Y."""

from functools import partial

import numpy as np
import polars as pl

from pannier.data.transactions import Data, as_transactions
from pannier.execution.collecting import Collector, Limit
from pannier.execution.job import MAX_RESULTS, Job
from pannier.execution.ordering import Records, best_first
from pannier.kernels.rules.association import AssociationQuery, AssociationRecord, mine_rules
from pannier.mining.steps.arguments import sides_allowed
from pannier.mining.steps.constrained_sides import mine_for_sides
from pannier.mining.steps.lattice import Frequent, runs_of_nodes
from pannier.mining.steps.result_columns import association_measures
from pannier.model.arrays import Ints
from pannier.model.catalog import Catalog, Items
from pannier.model.mentions import mentioning
from pannier.model.thresholds import at_least, minimum, number, optional_whole

_FEWER_ITEMSETS = mentioning("Raise {min_support} or {min_count}, set {max_size}")
_ADVICE = mentioning(
    "Raise {min_support}, {min_confidence} or {min_lift}, set {max_size}, {prune_redundant} or {top}"
)


def association_rules(
    data: Data,
    *,
    min_support: float | None = None,
    min_count: float | None = None,
    min_probability: float | None = None,
    min_confidence: float = 0.5,
    min_lift: float | None = None,
    max_size: int | None = None,
    max_consequent_size: int | None = None,
    antecedent: Items | None = None,
    consequent: Items | None = None,
    prune_redundant: bool = False,
    top: int | None = None,
    threads: int | None = None,
    progress: bool | None = None,
    max_results: int | None = MAX_RESULTS,
) -> pl.DataFrame:
    """Rules X ⇒ Y whose union is frequent, by falling lift.

    `max_size` limits both sides together. `antecedent` and `consequent` list the items allowed on a side.
    `prune_redundant` drops a rule when a smaller antecedent gives the same consequent as confidently.

    >>> baskets = [["tea", "milk"], ["tea", "milk"], ["tea"], ["jam"]]
    >>> rules = association_rules(baskets, min_count=2, min_confidence=0.8)
    >>> rules.select("antecedent", "consequent", "count", "confidence").rows()
    [(['milk'], ['tea'], 2, 1.0)]
    """
    data = as_transactions(data)
    catalog = data.catalog
    limit = Limit.checked(top, max_results, "rules", _ADVICE)
    least = minimum(catalog, min_support, min_count, min_probability)
    max_size = optional_whole("max_size", max_size, 2)
    query = AssociationQuery(
        min_confidence=at_least(number("min_confidence", min_confidence, 0, 1)),
        min_lift=0.0 if min_lift is None else at_least(number("min_lift", min_lift)),
        max_consequent_size=optional_whole("max_consequent_size", max_consequent_size) or len(catalog),
        rival=at_least(1) if prune_redundant else 0.0,
        is_uncertain=data.is_uncertain,
        sides=sides_allowed(catalog, antecedent, consequent),
    )
    with Job(threads, progress) as job:
        on_the_way = limit.on_the_way("frequent itemsets", _FEWER_ITEMSETS)
        frequent, sides = mine_for_sides(job, data, least, max_size, query.sides, on_the_way)
        query, lattice, collector = query._replace(sides=sides), frequent.lattice, Collector(job, limit)
        unions = runs_of_nodes(1, len(frequent) + 1, max(len(frequent) // (16 * job.threads), 2048))
        batches = collector.run(
            lambda run, quota: job.workspace().search(mine_rules, quota, lattice, *run, query), unions
        )
        records = Records(
            AssociationRecord,
            keys=lambda rules: [rules.lift, rules.count],
            build=partial(_build, catalog, frequent, least.probability is not None),
            sums=("lift",) if data.is_uncertain else (),
        )
        return best_first(collector, batches, records)


def _build(
    catalog: Catalog, frequent: Frequent, with_probability: bool, rules: AssociationRecord, _: Ints
) -> pl.DataFrame:
    antecedents, consequents = rules.antecedent.astype(np.int64), rules.consequent.astype(np.int64)
    counts = frequent.lattice.counts
    measures = association_measures(
        catalog, rules.count.copy(), counts.take(antecedents), counts.take(consequents)
    )
    if with_probability:
        measures["probability"] = frequent.probabilities[rules.union.astype(np.int64)]
    return pl.DataFrame(
        {"antecedent": frequent.column(antecedents), "consequent": frequent.column(consequents)} | measures
    )
