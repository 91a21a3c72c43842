"""The arguments that several miners take, in the form that kernels need."""

import numpy as np

from pannier.kernels.itemsets.probabilistic import Frequentness
from pannier.kernels.rules.association import LEFT, RIGHT
from pannier.model.arrays import POSSIBLE, Array, Reals
from pannier.model.catalog import Catalog, Items
from pannier.model.thresholds import Minimum, at_least


def frequentness_of(catalog: Catalog, needed: int, probability: float | None) -> Frequentness | None:
    """What a kernel needs for `min_probability`. On certain data the count alone decides."""
    if probability is None or not catalog.is_uncertain:
        return None
    return Frequentness(needed, 1.0 if probability == 1 else max(at_least(probability), POSSIBLE))


def frequentness_asked(catalog: Catalog, least: Minimum) -> Frequentness | None:
    return frequentness_of(catalog, least.needed, least.probability)


def as_counts(catalog: Catalog, counts: Reals) -> Array:
    """Integers on certain data."""
    return np.ascontiguousarray(counts, np.float64 if catalog.is_uncertain else np.int64)


def sides_allowed(catalog: Catalog, antecedent: Items | None, consequent: Items | None) -> Array:
    """By rank: on which sides of a rule an item may stand."""
    sides = np.zeros(len(catalog), np.int8)
    for side, items, argument in ((LEFT, antecedent, "antecedent"), (RIGHT, consequent, "consequent")):
        sides[slice(None) if items is None else catalog.ranks_of(items, argument, by_column=True)] |= side
    return sides
