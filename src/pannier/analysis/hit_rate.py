"""Whether recommendations work: how often they name an item that was hidden from a basket."""

from dataclasses import replace

import numpy as np
import polars as pl

from pannier.analysis.recommendation import as_baskets, recommend
from pannier.analysis.worlds import sample_world
from pannier.data.transactions import Data, Transactions
from pannier.model.arrays import Array, Rows
from pannier.model.errors import InputError, warn
from pannier.model.thresholds import whole


def evaluate_recommendations(
    rules: pl.DataFrame,
    baskets: Data,
    *,
    top: int = 5,
    seed: int = 0,
    threads: int | None = None,
    progress: bool | None = None,
) -> pl.DataFrame:
    """Hide one item of each basket of two or more, and see whether `top` suggestions name it.

    One row is for the rules, and one for the items that are most popular in what is left of the baskets.
    `reciprocal_rank` is the mean of 1 over the hidden item's place, and `coverage` the share of baskets that
    get any suggestion. Use baskets that the rules were not mined from. Uncertain ones are drawn once.

    >>> import pannier
    >>> baskets = 10 * [["gin", "tonic"], ["tea", "milk"]]
    >>> evaluate_recommendations(pannier.association_rules(baskets, min_count=5), baskets, top=1).row(0)
    ('rules', 1.0, 1.0, 1.0)
    """
    random, top = np.random.default_rng(whole("seed", seed, 0)), whole("top", top)
    world = sample_world(as_baskets(baskets).collect(), random)
    rows = world.rows.take(np.flatnonzero(world.rows.sizes() > 1))
    if not rows.height:
        raise InputError("No basket has two items, so none can be hidden")
    entries = rows.offsets[:-1] + random.integers(rows.sizes())
    hidden, is_shown = rows.items[entries], np.ones(len(rows.items), np.bool_)
    is_shown[entries] = False
    shown = rows.keeping(is_shown)

    data = Transactions(replace(world.catalog, transactions=shown.height), shown)
    suggested = recommend(rules, data, top, threads=threads, progress=progress)
    if len(rules) and suggested.is_empty():
        warn("No rule applies to any basket. Were both read with the same items and labels?")
    wanted = world.catalog.names.gather(hidden).gather(suggested["basket"])
    places = suggested["rank"].filter(suggested["item"].cast(pl.String) == wanted.cast(pl.String)).to_numpy()
    popular, covered = _places_by_popularity(shown, hidden, len(world.catalog))
    scores = {
        "rules": (places, suggested["basket"].n_unique()),
        "popular": (popular[popular <= top], covered),
    }
    return pl.DataFrame(
        {
            "method": method,
            "hit_rate": len(hits) / rows.height,
            "reciprocal_rank": (1 / hits).sum() / rows.height,
            "coverage": served / rows.height,
        }
        for method, (hits, served) in scores.items()
    )


def _places_by_popularity(shown: Rows, hidden: Array, items: int) -> tuple[Array, int]:
    """Each hidden item's place among those that its basket lacks, and how many baskets lack any."""
    counts = np.bincount(shown.items, minlength=items)
    places = np.argsort(np.argsort(-counts, kind="stable"))
    ahead = np.add.reduceat(
        places[shown.items] < np.repeat(places[hidden], shown.sizes()), shown.offsets[:-1]
    )
    own = np.where(counts[hidden] > 0, places[hidden] - ahead + 1, np.inf)
    return own, int((shown.sizes() < np.count_nonzero(counts)).sum())
