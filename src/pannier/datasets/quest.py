"""Baskets in the manner of IBM Quest (Agrawal and Srikant, VLDB 1994).

A basket is a few draws from a pool of overlapping itemsets, each of which loses some items on the way.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from pannier.data.transactions import Transactions
from pannier.datasets.planted import Planted
from pannier.ingest.draft import Draft
from pannier.ingest.entries import require_room
from pannier.model.arrays import CERTAIN, Array, Ints, Longs, Reals, Rows, offsets_of
from pannier.model.blocks import in_parallel
from pannier.model.errors import InputError
from pannier.model.mentions import option
from pannier.model.sorting import group_entries
from pannier.model.summary import Summary
from pannier.model.thresholds import number, whole

_ENTRIES_IN_A_BLOCK = 1 << 17
_SLOTS_PER_ITEMSET = 64


class _Pool(NamedTuple):
    offsets: Longs
    items: Ints
    survival: Reals
    """By itemset: the chance that each of its items reaches the basket."""
    lottery: Ints
    """Each itemset as many times as its weight asks, so that a draw is one look-up."""


def generate_baskets(
    transactions: int = 10_000,
    *,
    items: int | Sequence[str] = 1000,
    mean_size: float = 10,
    patterns: int = 2000,
    mean_pattern_size: float = 4,
    planted: Iterable[Planted] = (),
    seed: int = 0,
) -> Transactions:
    """Certain baskets of about `mean_size` items, with the `planted` patterns on top of that.

    `items` is a number or a list of names. The baskets are drawn from a pool of `patterns` random itemsets.
    With `patterns=0` the items are drawn singly instead, the first ones most often. The items of a planted
    pattern belong to it alone. The same arguments always give the same data.

    >>> import pannier
    >>> from pannier.datasets import EitherOr
    >>> data = generate_baskets(2000, patterns=0, planted=[EitherOr("chips", ("salsa", "guacamole"))])
    >>> pannier.disjunctive_rules(data, min_support=0.02).row(0)[:2]
    (['chips'], [['guacamole'], ['salsa']])
    """
    transactions, seed = whole("transactions", transactions), whole("seed", seed, 0)
    mean_size, planted = number("mean_size", mean_size, 1), list(planted)
    patterns = whole("patterns", patterns, 0)
    mean_pattern_size = number("mean_pattern_size", mean_pattern_size, 1)
    require_room(int(transactions * mean_size + patterns * (mean_pattern_size + _SLOTS_PER_ITEMSET)))
    noise, names = _names(items, planted)
    random = np.random.default_rng(seed)
    pool = _itemset_pool(random, noise, patterns, mean_pattern_size) if patterns else _item_pool(noise)
    draws = _rate_of_draws(pool, mean_size)
    step = max(int(_ENTRIES_IN_A_BLOCK / mean_size), 1)

    def block(start: int) -> Rows:
        # A stream of its own keeps each block the same whichever thread draws it.
        random, baskets = np.random.default_rng([seed, 1, start]), min(step, transactions - start)
        rows, codes = _draw_noise(random, pool, baskets, draws)
        holders = [np.flatnonzero(held) for each in planted for held in each._draw(random, baskets)]
        added = np.repeat(np.arange(noise, len(names), dtype=np.int32), list(map(len, holders)))
        return group_entries(np.concatenate([rows, *holders]), np.append(codes, added), CERTAIN, baskets)

    entries = Rows.concat(in_parallel(block, range(0, transactions, step)))
    catalog, rows, *_ = Draft(entries, names).finish()
    return Transactions(catalog, rows, summary=Summary(notes=(f"generated with seed {seed}",)))


def _names(items: int | Sequence[str], planted: list[Planted]) -> tuple[int, pl.Series]:
    """How many items make the noise, and their names followed by those of the planted items."""
    if not all(isinstance(pattern, Planted) for pattern in planted):
        raise InputError("planted takes Together, EitherOr and Exclusive patterns")
    reserved = [item for pattern in planted for item in pattern.items]
    if isinstance(items, str) or not isinstance(items, Iterable):
        count = whole("items", items)
        require_room(count * _SLOTS_PER_ITEMSET)
        noise = "item-" + pl.int_range(1, count + 1, eager=True).cast(pl.String).str.zfill(len(str(count)))
    elif all(isinstance(item, str) for item in items):
        noise = pl.Series(list(items), dtype=pl.String).unique(maintain_order=True)
    else:
        raise InputError(f"{option('items')} must be a number, or a list of names as text")
    if shared := [item for item, uses in Counter(reserved).items() if uses > 1]:
        raise InputError(f"{shared[0]!r} is in two planted patterns, which would spoil each other")
    noise = noise.filter(~noise.is_in(reserved))
    if noise.is_empty():
        raise InputError(f"{option('items')} must hold at least one name that is not planted")
    return len(noise), pl.concat([noise, pl.Series(noise.name, reserved, pl.String)])


def _itemset_pool(random: np.random.Generator, items: int, patterns: int, mean_size: float) -> _Pool:
    sizes = 1 + random.poisson(mean_size - 1, patterns)
    offsets = offsets_of(sizes)
    members = random.integers(items, size=offsets[-1], dtype=np.int32)
    # Each itemset takes about half of its items from the one before.
    before = np.repeat(np.roll(np.arange(patterns), 1), sizes)
    position = np.arange(len(members)) - np.repeat(offsets[:-1], sizes)
    is_shared = (position < sizes[before]) & (random.random(len(members)) < 0.5)
    members[is_shared] = members[(offsets[before] + position)[is_shared]]
    survival = random.normal(0.7, 0.15, patterns).clip(0.2, 1)
    return _Pool(offsets, members, survival, _lottery(random.exponential(size=patterns)))


def _item_pool(items: int) -> _Pool:
    popularity = 1 / (np.arange(items) + 5)
    return _Pool(np.arange(items + 1), np.arange(items, dtype=np.int32), np.ones(items), _lottery(popularity))


def _lottery(weights: Reals) -> Ints:
    slots = np.ceil(weights / weights.mean() * _SLOTS_PER_ITEMSET).astype(np.int64)
    return np.repeat(np.arange(len(weights), dtype=np.int32), slots)


def _rate_of_draws(pool: _Pool, mean_size: float) -> float:
    """The Poisson rate that gives this size, although every basket gets one draw and its first item."""
    from_one_draw = (np.diff(pool.offsets) * pool.survival)[pool.lottery].mean()
    draws = max((mean_size - 1 + pool.survival[pool.lottery].mean()) / from_one_draw, 1)
    rate = draws
    for _ in range(100):  # solves rate + P(no draw) = draws
        rate = draws - np.exp(-rate)
    return float(rate)


def _draw_noise(random: np.random.Generator, pool: _Pool, baskets: int, draws: float) -> tuple[Array, Ints]:
    """The row and the item of each entry. No basket stays empty."""
    counts = np.maximum(random.poisson(draws, baskets), 1)
    drawn = pool.lottery[random.integers(len(pool.lottery), size=counts.sum())]
    sizes = np.diff(pool.offsets)[drawn]
    starts = offsets_of(sizes)
    members = pool.items[np.arange(starts[-1]) + np.repeat(pool.offsets[drawn] - starts[:-1], sizes)]
    survives = random.random(len(members)) < np.repeat(pool.survival[drawn], sizes)
    basket_starts = starts[offsets_of(counts)]
    survives[basket_starts[:-1]] = True
    return np.repeat(np.arange(baskets), np.diff(basket_starts))[survives], members[survives]
