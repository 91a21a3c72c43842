"""Fit the weights of the size model, so that every item's expected count is its real one."""

from typing import NamedTuple

import numpy as np

from pannier.execution.job import Job
from pannier.kernels.chance.size_model import FREQUENCIES, REAL, Draws, Fit, Tiers, fit_weights
from pannier.model.arrays import Longs, offsets_of
from pannier.model.errors import LimitExceeded
from pannier.model.memory import require_memory
from pannier.model.mentions import option

_MOST_ROUNDS = 300


class SizeModel(NamedTuple):
    tier_of: Longs
    """By item."""
    tiers: Tiers
    draws: Draws
    fit: Fit


def size_model(job: Job, item_counts: Longs, sizes: Longs, transactions: Longs) -> SizeModel:
    """The model of so many transactions of each size. Every item takes part, since all fill transactions."""
    counts, tier_of, members = np.unique(item_counts, return_inverse=True, return_counts=True)
    require_memory(16 * len(sizes) * len(counts), "chance that respects sizes")
    blocks, draws = _split(counts, members, sizes, transactions)
    tiers = Tiers(counts.astype(np.float64), members.astype(np.float64), blocks)
    singles, spectra = (
        (np.arange(len(counts)) >= draws.stops[:, None]).astype(np.float64),
        np.zeros((len(sizes), 4, FREQUENCIES)),
    )
    spectra[:, REAL, 0] = draws.starts == draws.stops  # a size with nothing to pick
    log_weights = np.log((counts + 0.5) / (transactions.sum() - counts + 0.5))
    fit = Fit(log_weights, singles, singles.copy(), np.zeros(len(sizes)), spectra)
    if not job.workspace().call(fit_weights, tiers, draws, fit, _MOST_ROUNDS, job.stop):
        raise LimitExceeded(
            f"Chance could not be fitted to these transactions' sizes. Use {option('chance', 'independent')}."
        )
    return SizeModel(tier_of, tiers, draws, fit)


def _split(counts: Longs, members: Longs, sizes: Longs, transactions: Longs) -> tuple[Longs, Draws]:
    """Cut the tiers into blocks wherever the margins leave no choice, which no finite weights could express.

    If the j most common items occur Σ min(size, j) times, every transaction takes them before any other. An
    item that is in every transaction is the simplest case. Each size then picks from one block only.
    """
    items, entries = offsets_of(members[::-1]), offsets_of((members * counts)[::-1])
    smaller = np.searchsorted(sizes, items)
    room = offsets_of(sizes * transactions)[smaller] + items * (
        transactions.sum() - offsets_of(transactions)[smaller]
    )
    cuts = np.flatnonzero(entries == room)  # counted in tiers from the most common
    held = cuts[np.searchsorted(items[cuts], sizes, "right") - 1]
    reached = cuts[np.searchsorted(items[cuts], sizes)]
    blocks = np.searchsorted(len(counts) - cuts[::-1], np.arange(len(counts)), "right")
    return blocks, Draws(
        len(counts) - reached, len(counts) - held, sizes - items[held], transactions.astype(np.float64)
    )
