"""The pairs of a report that avoid each other."""

import math
from functools import partial
from typing import NamedTuple

import polars as pl

from pannier.data.transactions import Transactions
from pannier.mining.dissociation import dissociation_rules
from pannier.mining.exclusive import exclusive_pairs
from pannier.model.thresholds import at_least, at_most
from pannier.reporting.evidence import (
    FEW_TRANSACTIONS,
    LEVEL,
    PROVEN,
    enough_evidence,
    evidence,
    proven_or_leads,
)
from pannier.reporting.settings import Overrides, Running, counts_apart

_MOST_UNPROVEN = 5000  # to look through for those within the join threshold


class Apart(NamedTuple):
    """The pairs, and the thresholds that gave them."""

    pairs: pl.DataFrame
    minimum: float
    join: float | None


def find_apart(data: Transactions, count: float, given: Overrides, running: Running) -> Apart:
    """Exclusive pairs, or on uncertain data dissociation rules at the count that proves the most."""
    counts = counts_apart(data.catalog, count, given)
    if data.is_uncertain:
        tests = math.comb(len(data.catalog) - data.catalog.first_reaching(at_least(counts[0])), 2)
        tried = [_dissociated(data, each, tests, given, running) for each in counts]
        found = max(tried, key=lambda each: (len(each.pairs.filter(PROVEN)), len(each.pairs)))
    else:
        found = Apart(_exclusive(data, counts[0], given, running), counts[0], given.join)
    return found._replace(pairs=proven_or_leads(found.pairs))


def probability_apart(given: Overrides) -> float | None:
    """Dissociation rules are defined only for a probability above a half."""
    return given.probability if given.probability and given.probability > 0.5 else None


def _exclusive(data: Transactions, count: float, given: Overrides, running: Running) -> pl.DataFrame:
    mine = partial(exclusive_pairs, data, min_count=count, **running)
    join = math.inf if given.join is None else at_most(given.join)
    is_low = (pl.col("lift") < at_least(1)) & (pl.col("join_count") <= join)
    if len(data) < FEW_TRANSACTIONS:
        return mine(max_p=None, chance="independent").filter(is_low).with_columns(is_proven=True)
    if len(pairs := mine(max_p=LEVEL).filter(is_low)):
        return pairs.with_columns(is_proven=True)
    return mine(max_p=None, top=_MOST_UNPROVEN).filter(is_low).with_columns(is_proven=False)


def _dissociated(data: Transactions, count: float, tests: int, given: Overrides, running: Running) -> Apart:
    """Dissociation rules between single items, one for each pair, in the columns of exclusive pairs."""
    join = count / 2 if given.join is None else given.join
    rules = dissociation_rules(
        data,
        min_count=count,
        max_join_count=join,
        min_probability=probability_apart(given),
        max_side_size=1,
        **running,
    )
    rarer = pl.col("count")
    shortfall = -evidence(rarer, pl.col("join_count") / rarer, pl.col("chance_count") / rarer)
    pairs = rules.filter(shortfall > 0).select(
        "join_count",
        "chance_count",
        "lift",
        item_a=pl.col("antecedent").list.first(),
        item_b=pl.col("consequent").list.first(),
        shortfall=shortfall.round(6),
        is_proven=shortfall >= enough_evidence(len(data), tests),
    )
    pairs = pairs.filter(pl.col("item_a") < pl.col("item_b"))
    return Apart(pairs.sort("shortfall", descending=True, maintain_order=True), count, join)
