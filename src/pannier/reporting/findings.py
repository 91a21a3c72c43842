"""The patterns of a report, found with bounded work, the most believable first."""

from dataclasses import dataclass
from functools import partial

import polars as pl

from pannier.data.transactions import Transactions
from pannier.mining.association import association_rules
from pannier.mining.disjunctive import disjunctive_rules
from pannier.mining.itemsets import frequent_itemsets
from pannier.model.errors import TooManyResults
from pannier.model.thresholds import THRESHOLD, at_least
from pannier.reporting.apart import Apart, find_apart
from pannier.reporting.evidence import PROVEN, enough_evidence, evidence, proven_or_leads
from pannier.reporting.settings import MAX_SIZE, Overrides, Running, choose_confidence, choose_count

_MOST_CANDIDATES = 1_000_000
_MOST_WITH_THREE_ALTERNATIVES = 100_000
_MOST_UNPROVEN_LINKS = 200
_ANTECEDENT_COUNT = pl.col("count") / pl.col("confidence")


@dataclass(frozen=True)
class Findings:
    """The patterns, and the thresholds that gave them."""

    itemsets: pl.DataFrame
    together: pl.DataFrame
    several: pl.DataFrame
    apart: Apart
    count: float
    confidence: float
    confidence_several: float


def find(data: Transactions, given: Overrides, running: Running) -> Findings:
    """Mine all three kinds of pattern."""
    count = given.count or choose_count(data, running)
    try:
        apart = find_apart(data, count, given, running)
        itemsets = _itemsets(data, count, given, running)
        links = _weighed_rules(data, count, given, running)
        several, confidence_several = _best_alternatives(data, links, count, given, running)
    except TooManyResults as error:
        raise TooManyResults(
            f"A minimum of {count:g} transactions gives too many patterns for a report. "
            f"Raise {THRESHOLD}, or leave it out."
        ) from error
    together, confidence = _confident(links.filter(PROVEN), given)
    if together.is_empty():
        together, confidence = _confident(links, given)
    return Findings(
        itemsets, proven_or_leads(together), several, apart, count, confidence, confidence_several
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


def _weighed_rules(data: Transactions, count: float, given: Overrides, running: Running) -> pl.DataFrame:
    """Rules that beat their consequent alone, and any part of their antecedent."""
    rules = association_rules(
        data,
        min_count=count,
        min_probability=given.probability,
        min_confidence=0,
        max_size=MAX_SIZE,
        max_consequent_size=1,
        max_results=_MOST_CANDIDATES,
        **running,
    ).with_columns(
        first=pl.col("antecedent").list.first(),
        last=pl.col("antecedent").list.last(),
        right=pl.col("consequent").list.first(),
    )
    is_pair = pl.col("first") == pl.col("last")
    for part in ("first", "last"):
        simpler = rules.filter(is_pair).select(part, "right", pl.col("confidence").alias(f"by_{part}"))
        rules = rules.join(simpler, on=[part, "right"], how="left", maintain_order="left")
    best_simpler = pl.max_horizontal("consequent_support", "by_first", "by_last")
    base = pl.when(is_pair).then("consequent_support").otherwise(best_simpler)
    return _weighed(rules, base, len(data))


def _best_alternatives(
    data: Transactions, links: pl.DataFrame, count: float, given: Overrides, running: Running
) -> tuple[pl.DataFrame, float]:
    """Each antecedent's best rule, and the minimum confidence. Unproven links serve only if need be."""
    pairs = links.filter(pl.col("first") == pl.col("last"))
    rules = _weighed_alternatives(data, pairs.filter(PROVEN), count, given, running)
    rules, confidence = _confident(rules.filter(PROVEN), given)
    if rules.is_empty():
        rules = _weighed_alternatives(data, pairs.head(_MOST_UNPROVEN_LINKS), count, given, running)
        rules, confidence = _confident(rules.with_columns(is_proven=False), given)
    return proven_or_leads(rules.unique("antecedent", keep="first", maintain_order=True)), confidence


def _weighed_alternatives(
    data: Transactions, pairs: pl.DataFrame, count: float, given: Overrides, running: Running
) -> pl.DataFrame:
    """Rules each of whose alternatives is itself drawn to the antecedent, so that none is merely common."""
    pairs = pairs.filter(pl.len().over("first") > 1)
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
    return _weighed(rules, base, len(data))


def _weighed(rules: pl.DataFrame, base: pl.Expr, transactions: int) -> pl.DataFrame:
    """The rules that beat `base`, the strongest evidence first."""
    strength = evidence(_ANTECEDENT_COUNT, pl.col("confidence"), base)
    weighed = rules.with_columns(is_proven=strength >= enough_evidence(transactions, len(rules)))
    return weighed.filter(strength > 0).sort(strength.round(6), descending=True, maintain_order=True)


def _confident(rules: pl.DataFrame, given: Overrides) -> tuple[pl.DataFrame, float]:
    confidence = given.confidence
    if confidence is None:
        confidence = choose_confidence(rules.group_by("antecedent").agg(pl.max("confidence"))["confidence"])
    return rules.filter(pl.col("confidence") >= at_least(confidence)), confidence
