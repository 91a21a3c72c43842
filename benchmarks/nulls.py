"""Generated and shuffled data in which nothing is to be found. Each function takes a random generator."""

from functools import cache
from itertools import combinations
from typing import NamedTuple

import numba
import numpy as np
import polars as pl

import pannier
from pannier import Transactions


class Copy(NamedTuple):
    data: Transactions
    options: dict = {}  # noqa: RUF012 (never changed)
    """What a test must be told of it."""
    tied: frozenset = frozenset()
    """Items that do go together. A row that names two of them is no alarm."""


def _shares(random, items, low=0.005, high=0.2):
    return np.exp(random.uniform(np.log(low), np.log(high), items))


def sized(random, rows, items, spread=0.8):
    """Booleans: each item has the chance min(1, s p), for a lognormal s."""
    return random.random((rows, items), np.float32) < random.lognormal(0, spread, (rows, 1)) * _shares(
        random, items
    )


def lognormal(random, rows=300_000):
    return Copy(Transactions.from_matrix(sized(random, rows, 60)))


def trips(random, rows=30_000):
    """Four items, such as fuel, ignore the size of the trip."""
    present = sized(random, rows, 100)
    present[:, :4] = random.random((rows, 4)) < [0.05, 0.1, 0.15, 0.2]
    return Copy(Transactions.from_matrix(present))


def tumours(random, rows=2000):
    """Two drivers ignore the burden."""
    present = sized(random, rows, 200, spread=1)
    present[:, :2] = random.random((rows, 2)) < [0.3, 0.2]
    return Copy(Transactions.from_matrix(present))


def strong_pair(random, rows=5000):
    present = random.random((rows, 8)) < 0.25
    present[:, 1] = np.where(random.random(rows) < 0.9, present[:, 0], present[:, 1])
    return Copy(Transactions.from_matrix(present), tied=frozenset({0, 1}))


def any_two(random, rows=5000):
    pairs = list(combinations(range(8), 2))
    return Copy(Transactions.from_baskets([pairs[at] for at in random.integers(len(pairs), size=rows)]))


def two_strata(random, rows=6000):
    present = np.vstack([sized(random, rows // 2, 50) for _ in range(2)])
    data = Transactions.from_matrix(present).with_attributes(
        pl.DataFrame({"site": np.arange(rows) // (rows // 2)})
    )
    return Copy(data, {"strata": "site"})


def households(random, rows=20_000):
    """Each has its own habit for every item, and some shop far more often than others."""
    homes = np.sort(random.choice(rows // 25, rows, p=random.dirichlet(np.full(rows // 25, 1.5))))
    habits = random.gamma(0.4, 1 / 0.4, (rows // 25, 50)) * _shares(random, 50)
    present = random.random((rows, 50)) < habits[homes] * random.lognormal(0, 0.5, (rows, 1))
    return Copy(
        Transactions.from_matrix(present).with_attributes(pl.DataFrame({"home": homes})), {"unit": "home"}
    )


def scored(null):
    """Random scores on top of another."""

    def make(random, *arguments):
        copy = null(random, *arguments)
        return copy._replace(
            data=pannier.datasets.with_probabilities(copy.data, seed=int(random.integers(2**31)))
        )

    return make


def shuffled(read, *, within_sizes):
    """A real file in which entries are swapped, which keeps every size and every count.

    `within_sizes` swaps only among transactions of one size, or of neighbouring sizes where those are few.
    A band of n transactions keeps about 1 / n of a pair's real joins, so it takes forty.
    """

    @cache
    def chain():
        data = read()
        rows = data.rows.certain().take(np.argsort(data.rows.sizes(), kind="stable"))
        cuts = [0]
        for cut in (np.flatnonzero(np.diff(rows.sizes())) + 1).tolist() if within_sizes else ():
            cuts += [cut] * (min(cut - cuts[-1], rows.height - cut) >= 40)
        held = np.zeros((rows.height, len(data.catalog)), np.bool_)
        held[rows.owners(), rows.items] = True
        state = rows.owners(), rows.items, rows.offsets[[*cuts, rows.height]], held
        _swap(*state, 30, np.random.default_rng(0))
        return rows, state

    def make(random):
        rows, state = chain()
        _swap(*state, 3, random)
        items = pl.DataFrame({"row": np.append(np.arange(rows.height), state[0])})
        items = items.with_columns(item=pl.Series(state[1]).clear(rows.height).append(pl.Series(state[1])))
        return Copy(Transactions.from_long(items, transaction="row", item="item"))

    return make


@numba.njit
def _swap(owners, items, bounds, held, sweeps, random):
    for band in range(len(bounds) - 1):
        start, size = bounds[band], bounds[band + 1] - bounds[band]
        for _ in range(sweeps * size):
            one, other = start + int(random.random() * size), start + int(random.random() * size)
            if not held[owners[one], items[other]] and not held[owners[other], items[one]]:
                held[owners[one], items[one]] = held[owners[other], items[other]] = False
                items[one], items[other] = items[other], items[one]
                held[owners[one], items[one]] = held[owners[other], items[other]] = True


GENERATED = {
    "300,000 rows of lognormal sizes": lognormal,
    "30,000 trips, four items ignore the size": trips,
    "2,000 tumours, two drivers ignore the burden": tumours,
    "eight items with one strong pair": strong_pair,
    "any two of eight": any_two,
    "two strata that differ": two_strata,
    "households with habits": households,
    "trips with random scores": scored(trips),
    "tumours with random scores": scored(tumours),
    "two strata with random scores": scored(two_strata),
    "households with random scores": scored(households),
}
