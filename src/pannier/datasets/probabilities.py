"""Seeded probabilities for certain data."""

from dataclasses import replace

import numpy as np

from pannier.data.transactions import Data, Transactions, as_transactions
from pannier.ingest.entries import rank_entries
from pannier.model.arrays import Rows
from pannier.model.errors import InputError
from pannier.model.thresholds import number, whole

_STEPS = 1000


def with_probabilities(
    data: Data, *, uncertain_share: float = 0.5, lowest: float = 0.001, seed: int = 0
) -> Transactions:
    """The same transactions, in which a share of the entries has become uncertain.

    Their probabilities are uniform from `lowest` to .999, with three decimals. The defaults follow the
    experiments of Bernecker et al.

    >>> data = with_probabilities([["tea", "milk"], ["tea"]], uncertain_share=1, lowest=0.9)
    >>> data.to_long()["probability"].is_between(0.9, 0.999).to_list()
    [True, True, True]
    """
    data = as_transactions(data)
    if data.is_uncertain:
        raise InputError("The data has probabilities already")
    share = number("uncertain_share", uncertain_share, 0, 1)
    first_step = np.ceil(number("lowest", lowest, 1 / _STEPS, 1 - 1 / _STEPS) * _STEPS - 1e-9)
    # Not the stream of `generate_baskets`, which is often given the same seed.
    random = np.random.default_rng([whole("seed", seed, 0), 2])
    catalog, (offsets, ranks, _) = data.catalog, data.rows
    chances = np.ones(len(ranks))
    is_uncertain = random.random(len(ranks), np.float32) < share
    chances[is_uncertain] = random.integers(first_step, _STEPS, int(is_uncertain.sum())) / _STEPS
    columns = None if catalog.columns is None else catalog.columns.gather(catalog.ranks)
    ranked = rank_entries(Rows(offsets, ranks, chances), catalog.labels, catalog.places, "max", columns)
    summary = data.summary()
    notes = (*summary.notes, f"probabilities generated with seed {seed}")
    return Transactions(*ranked, data.id_column, replace(summary, notes=notes), data.attributes)
