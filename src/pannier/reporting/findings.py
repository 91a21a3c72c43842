"""The patterns of a report, found with bounded work, the most believable first."""

import math
from dataclasses import dataclass
from functools import partial

import polars as pl

from pannier.mining.association import association_rules
from pannier.mining.disjunctive import disjunctive_rules
from pannier.mining.dissociation import dissociation_rules
from pannier.mining.exclusive import exclusive_pairs
from pannier.mining.itemsets import frequent_itemsets
from pannier.model.errors import TooManyResults
from pannier.model.thresholds import at_least, at_most
from pannier.model.transactions import Transactions
from pannier.reporting.evidence import FEW_TRANSACTIONS, LEVEL, enough_evidence, evidence
from pannier.reporting.settings import (
    MAX_SIZE,
    Overrides,
    Running,
    choose_confidence,
    choose_count,
    choose_count_apart,
)

_MOST_CANDIDATES = 1_000_000
_MOST_WITH_THREE_ALTERNATIVES = 100_000
_ANTECEDENT_COUNT = pl.col("count") / pl.col("confidence")
_LEFT, _RIGHT = pl.col("antecedent").list.first(), pl.col("consequent").list.first()


@dataclass(frozen=True)
class Findings:
    """The patterns, and the thresholds that gave them."""

    itemsets: pl.DataFrame
    together: pl.DataFrame
    several: pl.DataFrame
    apart: pl.DataFrame
    count: float
    confidence: float
    confidence_several: float
    count_apart: float
    join: float | None


def find(data: Transactions, given: Overrides, running: Running) -> Findings:
    """Mine all three kinds of pattern."""
    count = given.count or choose_count(data, running)
    try:
        itemsets = _itemsets(data, count, given, running)
        links = _believable_rules(data, count, given, running)
        several = _believable_alternatives(data, links, count, given, running)
    except TooManyResults as error:
        raise TooManyResults(
            f"A minimum of {count:g} transactions gives over {_MOST_CANDIDATES:,} patterns, too many for "
            "a report. Raise min_support or min_count, or leave it out."
        ) from error
    together, confidence = _confident(links, given)
    several, confidence_several = _confident(several, given)
    several = several.unique("antecedent", keep="first", maintain_order=True)
    count_apart = given.count or choose_count_apart(data.catalog, count, given.join)
    if data.is_uncertain:
        join: float | None = count_apart / 2 if given.join is None else given.join
        apart = _dissociated_pairs(data, count_apart, join, given, running)
    else:
        join, apart = given.join, _exclusive_pairs(data, count_apart, given, running)
    return Findings(
        itemsets, together, several, apart, count, confidence, confidence_several, count_apart, join
    )


def _itemsets(data: Transactions, count: float, given: Overrides, running: Running) -> pl.DataFrame:
    """Those furthest above independence first: the commonest would only repeat the commonest items."""
    itemsets = frequent_itemsets(
        data,
        min_count=count,
        min_probability=given.probability,
        min_size=2,
        max_size=MAX_SIZE,
        max_results=_MOST_CANDIDATES,
        **running,
    )
    catalog = data.catalog
    logs = pl.Series(catalog.counts[catalog.ranks] / max(len(data), 1)).log()
    log_support = pl.element().replace_strict(catalog.labels, logs, return_dtype=pl.Float64)
    chance = pl.col("itemset").list.eval(log_support).list.sum().exp() * len(data)
    excess = (pl.col("count") - pl.col("chance_count")).round(6)
    return itemsets.with_columns(chance_count=chance).sort(excess, descending=True, maintain_order=True)


def _believable_rules(data: Transactions, count: float, given: Overrides, running: Running) -> pl.DataFrame:
    """Rules that significantly beat their consequent alone, and any part of their antecedent."""
    rules = association_rules(
        data,
        min_count=count,
        min_probability=given.probability,
        min_confidence=0,
        max_size=MAX_SIZE,
        max_consequent_size=1,
        max_results=_MOST_CANDIDATES,
        **running,
    ).with_columns(first=_LEFT, last=pl.col("antecedent").list.last(), right=_RIGHT)
    is_pair = pl.col("first") == pl.col("last")
    for part in ("first", "last"):
        simpler = rules.filter(is_pair).select(part, "right", pl.col("confidence").alias(f"by_{part}"))
        rules = rules.join(simpler, on=[part, "right"], how="left", maintain_order="left")
    best_simpler = pl.max_horizontal("consequent_support", "by_first", "by_last")
    base = pl.when(is_pair).then("consequent_support").otherwise(best_simpler)
    return _significant(rules, base, enough_evidence(len(data), len(rules)))


def _believable_alternatives(
    data: Transactions, links: pl.DataFrame, count: float, given: Overrides, running: Running
) -> pl.DataFrame:
    """Rules each of whose alternatives is itself drawn to the antecedent, so that none is merely common."""
    pairs = links.filter(pl.col("first") == pl.col("last")).filter(pl.len().over("first") > 1)
    mine = partial(
        disjunctive_rules,
        data,
        min_count=count,
        min_probability=given.probability,
        min_alternative_count=count,
        min_confidence=0,
        antecedent=pairs["first"].unique().to_list(),
        consequent=pairs["right"].unique().to_list(),
        **running,
    )
    try:
        rules = mine(max_alternatives=3, max_results=_MOST_WITH_THREE_ALTERNATIVES)
    except TooManyResults:
        rules = mine(max_alternatives=2, max_results=_MOST_CANDIDATES)
    offered = pl.col("alternatives").list.eval(pl.element().list.first())
    drawn = pairs.group_by("antecedent").agg(drawn="right")
    rules = rules.join(drawn, on="antecedent", maintain_order="left")
    rules = rules.filter(offered.list.set_difference("drawn").list.len() == 0)
    base = pl.col("confidence") / pl.col("lift")
    return _significant(rules, base, enough_evidence(len(data), len(rules)))


def _significant(rules: pl.DataFrame, base: pl.Expr, enough: float) -> pl.DataFrame:
    weighed = rules.with_columns(evidence=evidence(_ANTECEDENT_COUNT, pl.col("confidence"), base))
    kept = weighed.filter(pl.col("evidence") >= enough)
    return kept.sort(pl.col("evidence").round(6), descending=True, maintain_order=True)


def _confident(rules: pl.DataFrame, given: Overrides) -> tuple[pl.DataFrame, float]:
    confidence = given.confidence
    if confidence is None:
        confidence = choose_confidence(rules.group_by("antecedent").agg(pl.max("confidence"))["confidence"])
    return rules.filter(pl.col("confidence") >= at_least(confidence)), confidence


def _exclusive_pairs(data: Transactions, count: float, given: Overrides, running: Running) -> pl.DataFrame:
    if len(data) < FEW_TRANSACTIONS:
        pairs = exclusive_pairs(data, min_count=count, max_p=None, chance="independent", **running)
    else:
        pairs = exclusive_pairs(data, min_count=count, max_p=LEVEL, **running)
    join = math.inf if given.join is None else at_most(given.join)
    return pairs.filter(pl.col("lift") < at_least(1), pl.col("join_count") <= join)


def _dissociated_pairs(
    data: Transactions, count: float, join: float | None, given: Overrides, running: Running
) -> pl.DataFrame:
    """Dissociation rules between single items, one for each pair, in the columns of exclusive pairs."""
    rules = dissociation_rules(
        data,
        min_count=count,
        max_join_count=join,
        min_probability=probability_apart(given),
        max_side_size=1,
        **running,
    )
    pairs = rules.select("join_count", "chance_count", "lift", "count", item_a=_LEFT, item_b=_RIGHT).filter(
        pl.col("item_a") < pl.col("item_b")
    )
    rarer = pl.col("count")
    shortfall = -evidence(rarer, pl.col("join_count") / rarer, pl.col("chance_count") / rarer)
    tests = math.comb(len(data.catalog) - data.catalog.first_reaching(at_least(count)), 2)
    return pairs.filter(shortfall >= enough_evidence(len(data), tests))


def probability_apart(given: Overrides) -> float | None:
    """Dissociation rules are defined only for a probability above a half."""
    return given.probability if given.probability and given.probability > 0.5 else None
