"""The certain data sets that uncertain data stands for."""

import math
from collections.abc import Iterator
from itertools import product

import numpy as np

from pannier.data.transactions import Data, Transactions, as_transactions
from pannier.ingest.draft import Draft
from pannier.model.arrays import Array
from pannier.model.errors import InputError
from pannier.model.thresholds import whole

_MOST_UNCERTAIN = 20


def possible_worlds(data: Data) -> Iterator[tuple[Transactions, float]]:
    """Every way that the uncertain entries can turn out, with its probability. At most 20 may be uncertain.

    >>> for world, probability in possible_worlds([{"tea": 1, "milk": 0.25}]):
    ...     print(world.items, probability)
    ['tea'] 0.75
    ['milk', 'tea'] 0.25
    """
    data = as_transactions(data)
    if not data.is_uncertain:
        return iter([(data, 1.0)])
    chances = data.rows.chances
    uncertain = np.flatnonzero(chances < 1)
    if len(uncertain) > _MOST_UNCERTAIN:
        raise InputError(
            f"The data has {len(uncertain):,} uncertain entries, and possible_worlds takes at most "
            f"{_MOST_UNCERTAIN}, since each doubles the worlds. Use sample_world or support_distribution."
        )

    def world(outcome: tuple[bool, ...]) -> tuple[Transactions, float]:
        present = chances == 1
        present[uncertain] = outcome
        return _world(data, present), math.prod(np.where(present, chances, 1 - chances)[uncertain].tolist())

    return map(world, product((False, True), repeat=len(uncertain)))


def sample_world(data: Data, seed: int | np.random.Generator | None = None) -> Transactions:
    """One possible world: each entry is kept with its probability. The same seed draws the same world.

    >>> world = sample_world([{"tea": 0.5, "milk": 1}] * 1000, seed=1)
    >>> world.is_uncertain, len(world), 1400 < world.summary().entries < 1600
    (False, 1000, True)
    """
    data = as_transactions(data)
    if seed is not None and not isinstance(seed, np.random.Generator):
        whole("seed", seed, 0)
    if not data.is_uncertain:
        return data
    return _world(data, np.random.default_rng(seed).random(len(data.rows.chances)) < data.rows.chances)


def _world(data: Transactions, present: Array) -> Transactions:
    """The same transactions with only some entries, and only the items that are left."""
    draft = Draft(data.rows.certain().keeping(present), data.catalog.names, columns=data.catalog.columns)
    return Transactions(*draft.finish()._replace(ids=data.id_column, attributes=data.attributes))
