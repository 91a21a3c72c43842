"""Disjunctive rules: X ⇒ Y1 or … or Ym."""

from functools import partial

import numpy as np
import polars as pl

from pannier.data.transactions import Data, as_transactions
from pannier.execution.branches import Scope, open_branches
from pannier.execution.collecting import Collector, Limit
from pannier.execution.job import MAX_RESULTS, Job
from pannier.execution.ordering import Records, best_first
from pannier.execution.workspace import Batch
from pannier.kernels.rules.alternatives import DisjunctiveQuery, DisjunctiveRecord
from pannier.kernels.rules.association import LEFT
from pannier.kernels.rules.disjunctive import mine_disjunctive
from pannier.mining.steps.arguments import frequentness_asked, sides_allowed
from pannier.mining.steps.known_patterns import Counter, Itemsets
from pannier.mining.steps.lists import gather_lists, pick_lists, sorted_within
from pannier.mining.steps.result_columns import disjunctive_measures, lift_of
from pannier.mining.steps.top_disjunctive import search_top
from pannier.model.arrays import Array, Ints, Longs, Reals, offsets_of, runs, tidy
from pannier.model.catalog import Catalog, Items
from pannier.model.errors import InputError
from pannier.model.lists import itemset_column, list_column
from pannier.model.mentions import mentioning, option
from pannier.model.thresholds import (
    at_least,
    count_floor,
    count_threshold,
    minimum,
    number,
    optional_whole,
    snap,
    whole,
)

_FEWER_RULES = mentioning("Raise {min_support}, {min_confidence} or {min_gain}, lower {max_alternatives}")
_ADVICE = f"{_FEWER_RULES}, set {option('top')}"
_RULES_IN_A_PASS = 1 << 19


def disjunctive_rules(
    data: Data,
    *,
    min_support: float | None = None,
    min_count: float | None = None,
    min_probability: float | None = None,
    min_alternative_support: float | None = None,
    min_alternative_count: float | None = None,
    min_confidence: float = 0.5,
    min_gain: float = 0.1,
    min_alternatives: int = 2,
    max_alternatives: int | None = 3,
    max_antecedent_size: int | None = 1,
    max_alternative_size: int | None = 1,
    minimal: bool = False,
    antecedent: Items | None = None,
    consequent: Items | None = None,
    top: int | None = None,
    threads: int | None = None,
    progress: bool | None = None,
    max_results: int | None = MAX_RESULTS,
) -> pl.DataFrame:
    """Rules that an itemset comes with at least one of several others, by falling lift.

    Each alternative must meet the antecedent as often as the alternative threshold, by default a tenth of
    the rule's, and must add `min_gain` to the confidence. `minimal` also drops a rule that would meet the
    count and confidence thresholds with an alternative fewer.

    >>> baskets = 4 * [["a", "b"]] + 4 * [["a", "c"]] + 2 * [["a"]] + 10 * [["d"]]
    >>> disjunctive_rules(baskets, min_count=2).rows()
    [(['a'], [['b'], ['c']], 8, 0.4, 0.8, 2.0, 0.4)]
    """
    data = as_transactions(data)
    catalog = data.catalog
    limit = Limit.checked(top, max_results, "rules", _ADVICE)
    least = minimum(catalog, min_support, min_count, min_probability)
    alternative = count_threshold(
        len(data),
        min_alternative_support=min_alternative_support,
        min_alternative_count=min_alternative_count,
    )
    fewest, most = (
        whole("min_alternatives", min_alternatives),
        optional_whole("max_alternatives", max_alternatives),
    )
    if most is not None and most < fewest:
        raise InputError(
            f"{option('max_alternatives')} ({most}) is below {option('min_alternatives')} ({fewest})"
        )
    query = DisjunctiveQuery(
        floor=least.floor,
        alternative_floor=count_floor(
            snap(least.count / 10) if alternative is None else alternative, catalog
        ),
        min_confidence=at_least(number("min_confidence", min_confidence, 0, 1)),
        min_gain=at_least(number("min_gain", min_gain, 0, 1)),
        min_alternatives=fewest,
        max_alternatives=most or len(catalog),
        max_antecedent_size=optional_whole("max_antecedent_size", max_antecedent_size) or len(catalog),
        max_alternative_size=optional_whole("max_alternative_size", max_alternative_size) or len(catalog),
        is_minimal=bool(minimal),
        is_uncertain=data.is_uncertain,
        transactions=float(len(data)),
        counts=catalog.counts,
        sides=sides_allowed(catalog, antecedent, consequent),
    )
    rarest = min(max(query.alternative_floor, query.min_gain * query.floor), query.floor)
    useful = np.maximum(query.alternative_floor, query.min_gain * catalog.counts)
    partner_floor = useful if query.max_antecedent_size == 1 else rarest
    scope = Scope(catalog.first_reaching(rarest), looks_back=True, partner_floor=partner_floor)
    roots = np.flatnonzero((catalog.counts >= query.floor) & (query.sides & LEFT > 0)).astype(np.int32)
    if query.min_gain and fewest > 1 and (catalog.counts[scope.first :] == len(data)).all():
        roots = roots[:0]  # where every item is everywhere, a second alternative adds nothing
    with Job(threads, progress) as job:
        collector, branches = Collector(job, limit), open_branches(data, job, scope)
        arguments = query, frequentness_asked(catalog, least)
        complete = partial(_count_alternatives_anywhere, Counter(job, catalog, branches))
        if collector.top:
            on_the_way = limit.on_the_way("rules to examine", _FEWER_RULES)
            batches = search_top(
                collector, branches, roots, arguments, complete, partial(_keys, catalog), on_the_way
            )
        else:
            complete(batches := collector.search(branches, mine_disjunctive, *arguments, roots=roots))
        records = Records(
            DisjunctiveRecord,
            keys=partial(_keys, catalog),
            build=partial(_build, catalog, least.probability is not None),
            sums=("count", "antecedent_count", "least_worth", "probability") if data.is_uncertain else (),
        )
        return best_first(collector, batches, records)


def _keys(catalog: Catalog, rules: DisjunctiveRecord) -> list[Array]:
    counts, antecedents = (
        tidy(each) if catalog.is_uncertain else each for each in (rules.count, rules.antecedent_count)
    )
    return [lift_of(catalog, counts, antecedents, rules.anywhere), counts]


def _itemsets(rules: DisjunctiveRecord, lists: Ints) -> tuple[Itemsets, Longs]:
    """The itemsets of some rules, and where each rule starts: its antecedent, then its alternatives."""
    starts, numbers = rules.start.astype(np.int64), rules.itemsets.astype(np.int64)
    by_rule, sizes = gather_lists(lists, starts, numbers)
    offsets = offsets_of(sizes)
    return Itemsets(offsets, gather_lists(lists, starts + numbers, np.diff(offsets[by_rule]))[1]), by_rule


def _count_alternatives_anywhere(counter: Counter, batches: list[Batch]) -> None:
    """Fill in the one count that a branch cannot tell, for a bounded number of rules at a time."""
    waiting: list[tuple[Reals, Itemsets, Longs]] = []
    for batch in batches:
        rules = batch.read(DisjunctiveRecord)
        waiting.append((rules.anywhere, *_itemsets(rules, batch.lists)))
        if batch is batches[-1] or sum(len(each[0]) for each in waiting) >= _RULES_IN_A_PASS:
            tables, itemsets, by_rules = zip(*waiting, strict=True)
            offsets = offsets_of(np.concatenate([np.diff(each.offsets) for each in itemsets]))
            by_rule = offsets_of(np.concatenate([np.diff(each) for each in by_rules]))
            joined = Itemsets(offsets, np.concatenate([each.ranks for each in itemsets]))
            counts = counter.count_any(joined, by_rule[:-1] + 1, by_rule[1:])
            for table, share in zip(
                tables, np.split(counts, np.cumsum([len(each) for each in tables])[:-1]), strict=True
            ):
                table[:] = share
            waiting = []


def _build(catalog: Catalog, with_probability: bool, rules: DisjunctiveRecord, lists: Ints) -> pl.DataFrame:
    (offsets, ranks), by_rule = _itemsets(rules, lists)
    sizes = np.diff(offsets)
    places = sorted_within(catalog.places[ranks], sizes)[1]
    counts = np.diff(by_rule) - 1
    alternatives = runs(by_rule[:-1] + 1, counts)
    # Alternatives are disjoint, so their first items order them.
    owners = np.repeat(np.arange(len(counts)), counts)
    alternatives = alternatives[np.argsort(owners << 32 | places[offsets[alternatives]], kind="stable")]

    def spelt(numbers: Longs) -> pl.Series:
        return itemset_column(catalog.labels, *pick_lists(places, offsets, numbers))

    measures = disjunctive_measures(
        catalog, rules.count, rules.antecedent_count, rules.anywhere, rules.least_worth
    )
    if with_probability:
        measures["probability"] = rules.probability.copy()
    patterns = {
        "antecedent": spelt(by_rule[:-1]),
        "alternatives": list_column(offsets_of(counts), spelt(alternatives)),
    }
    return pl.DataFrame(patterns | measures)
