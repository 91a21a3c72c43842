"""The measures of each kind of rule, from its counts. Mining and `evaluate` both use these."""

import numpy as np

from pannier.chance.null import Null
from pannier.kernels.stats.fisher import FisherTable, fill_log_fisher_less, fisher_table
from pannier.mining.steps.arguments import as_counts
from pannier.model.arrays import POSSIBLE, Array, Reals, tidy
from pannier.model.catalog import Catalog

Measures = dict[str, Array]


def count_measures(catalog: Catalog, counts: Reals) -> Measures:
    return {"count": as_counts(catalog, counts), "support": counts / catalog.transactions}


def itemset_measures(catalog: Catalog, counts: Reals, variances: Reals) -> Measures:
    spread = {"count_sd": np.sqrt(_steady(variances, counts))} if catalog.is_uncertain else {}
    return count_measures(catalog, counts) | spread


def _steady(variances: Reals, counts: Reals) -> Reals:
    """Without the digits that depend on the order of summation.

    A variance is the count less a sum of squares, so it is no more exact than the count.
    """
    unit = np.maximum(np.maximum(variances * 2.0**-36, counts * 2.0**-43), POSSIBLE)
    unit = np.ldexp(1.0, np.frexp(unit)[1])
    steady: Reals = np.rint(np.maximum(variances, 0) / unit) * unit
    return steady


def lift_of(catalog: Catalog, counts: Reals, antecedents: Reals, consequents: Reals) -> Reals:
    """One division, so that on certain data equal ratios are equal."""
    lift: Reals = counts * catalog.transactions / (antecedents * consequents)
    return tidy(lift) if catalog.is_uncertain else lift


def confidence_of(counts: Reals, antecedents: Reals) -> Reals:
    return np.minimum(counts / antecedents, 1)


def association_measures(catalog: Catalog, counts: Reals, antecedents: Reals, consequents: Reals) -> Measures:
    return count_measures(catalog, counts) | {
        "confidence": confidence_of(counts, antecedents),
        "lift": lift_of(catalog, counts, antecedents, consequents),
        "antecedent_support": antecedents / catalog.transactions,
        "consequent_support": consequents / catalog.transactions,
    }


def disjunctive_measures(
    catalog: Catalog, counts: Reals, antecedents: Reals, anywhere: Reals, worth: Reals
) -> Measures:
    """`anywhere` counts the alternatives without the antecedent, and `worth` what the least of them adds."""
    return count_measures(catalog, counts) | {
        "confidence": confidence_of(counts, antecedents),
        "lift": lift_of(catalog, counts, antecedents, anywhere),
        "gain": confidence_of(worth, antecedents),
    }


def drmud_measures(catalog: Catalog, counts: Reals, antecedents: Reals, summed: Reals) -> Measures:
    confidence = {"confidence": confidence_of(counts, antecedents)}
    return {"summed_count": as_counts(catalog, summed)} | count_measures(catalog, counts) | confidence


def dissociation_measures(catalog: Catalog, joins: Reals, antecedents: Reals, consequents: Reals) -> Measures:
    chance = antecedents * consequents / catalog.transactions
    return count_measures(catalog, np.minimum(antecedents, consequents)) | {
        "join_count": as_counts(catalog, joins),
        "join_support": joins / catalog.transactions,
        "chance_count": chance,
        "confidence": (antecedents - joins) / antecedents,
        "lift": joins / chance,
    }


def chance_measures(counts: Reals, chances: Reals) -> Measures:
    """Lift is undefined where chance expects nothing."""
    return {
        "chance_count": np.ascontiguousarray(chances),
        "lift": counts / np.where(chances > 0, chances, np.nan),
    }


def unit_measures(null: Null, units: Reals) -> Measures:
    return {} if null.units is None else {"units": np.rint(units).astype(np.int64)}


def log_fisher(
    joins: Array, lefts: Array, rights: Array, transactions: int, table: FisherTable | None = None
) -> Reals:
    """The logarithm of Fisher's p for too few joins. Pass the `fisher_table` to share it between calls."""
    joins, lefts, rights = (np.array(each, np.int64) for each in (joins, lefts, rights))
    logs = np.empty(len(joins))
    fill_log_fisher_less(
        joins, lefts, rights, transactions, fisher_table(transactions) if table is None else table, logs
    )
    return logs
