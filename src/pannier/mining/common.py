"""What the miners share on the way from arguments to kernels, and from counts to columns."""

import numpy as np

from pannier.kernels.odds import Odds
from pannier.model.arrays import Array, Reals
from pannier.model.catalog import Catalog
from pannier.model.thresholds import POSSIBLE, Minimum, at_least


def odds_of(catalog: Catalog, needed: int, probability: float | None) -> Odds | None:
    """What a kernel needs for `min_probability`. On certain data the count alone decides."""
    if probability is None or not catalog.is_uncertain:
        return None
    return Odds(needed, 1.0 if probability == 1 else max(at_least(probability), POSSIBLE))


def odds_of_minimum(catalog: Catalog, least: Minimum) -> Odds | None:
    return odds_of(catalog, least.needed, least.probability)


def as_counts(catalog: Catalog, counts: Reals) -> Array:
    """Integers on certain data."""
    return np.ascontiguousarray(counts, np.float64 if catalog.is_uncertain else np.int64)
