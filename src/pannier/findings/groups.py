"""Groups of items of which a transaction seldom holds more than one, such as the genes of a pathway.

A beam search grows groups from the pairs' joins and chance counts alone. The test then judges each whole.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
import polars as pl

from pannier.chance.corrections import bonferroni, checked_level, least_surprise
from pannier.chance.null import ChanceName, Null
from pannier.chance.testing import Chance, events_of, family_events
from pannier.data.transactions import Data, as_transactions
from pannier.execution.collecting import Collector, Limit
from pannier.execution.job import MAX_RESULTS, Job
from pannier.findings.families import Family, count_holding, counter_of, family_column, saved_families
from pannier.ingest.table import Columns
from pannier.kernels.chance.pairs import PairRecord
from pannier.kernels.stats.strength import deviance
from pannier.mining.steps.arguments import as_counts
from pannier.mining.steps.result_columns import Measures, unit_measures
from pannier.mining.steps.saved_patterns import SavedPatterns
from pannier.model.arrays import Array, Reals, tidy
from pannier.model.mentions import mentioning
from pannier.model.thresholds import minimum, whole

_ADVICE = mentioning("Raise {min_support} or {min_count}, lower {max_p}, set {top}")
_MOST_ITEMS = 1000
_LARGEST = 20
_BEAM = 2000
_SELDOM = 2 / 3  # the highest lift of three or more, since many slight shortfalls also add up to significance


def exclusive_groups(
    data: Data,
    *,
    min_support: float | None = None,
    min_count: float | None = None,
    max_size: int = 5,
    max_p: float | None = 0.05,
    top: int | None = None,
    chance: ChanceName = "matched",
    strata: Columns | None = None,
    unit: Columns | None = None,
    threads: int | None = None,
    progress: bool | None = None,
    max_results: int | None = MAX_RESULTS,
) -> pl.DataFrame:
    """Groups of frequent items that overlap too seldom for chance, the most significant first.

    A group may be significant where none of its pairs is. Every member must add to the evidence, and a part
    of a listed group is not listed. The search takes the 1,000 commonest items at most, and `p_adjusted`
    allows for every group of them. The other keywords are those of `exclusive_pairs`.

    >>> drinks = [[drink] for drink in ("tea", "coffee", "cocoa")]
    >>> exclusive_groups(10 * drinks, min_count=5).select("items", "count", "overlap_count").rows()
    [(['cocoa', 'coffee', 'tea'], 30, 0)]
    """
    data = as_transactions(data)
    catalog, limit = data.catalog, Limit.checked(top, max_results, "groups", _ADVICE)
    null, level = Null.checked(data, chance, strata, unit), checked_level(max_p)
    floor = minimum(catalog, min_support, min_count, ranked=top is not None).floor
    first = max(catalog.first_reaching(floor), len(catalog) - _MOST_ITEMS)
    items = len(catalog) - first
    largest = min(whole("max_size", max_size, 2), items, _LARGEST)

    def tests(size: int) -> float:
        """Each size has an equal share of the error rate."""
        return float(math.comb(items, size) * (largest - 1))

    with Job(threads, progress) as job:
        tester, surprises = Chance.of(job, data, null, first), dict[Family, float]()
        joins, chances = _pair_matrices(tester, items)
        for groups in _grown(joins, chances, largest):
            needed = least_surprise(level, tests(groups.shape[1]))
            candidates = (first + groups[_are_plausible(groups, joins, chances, needed)]).tolist()
            found = tester.test(family_events(candidates), upward=False, floor=needed).surprise
            surprises |= {
                tuple(group): own for group, own in zip(candidates, found, strict=True) if own >= needed
            }
        kept = _whole_ones(tester, surprises, least_surprise(level, items), limit.top)
        if len(kept) > limit.allowed:
            raise limit.exceeded()
        measures = _measures(tester, kept)
    adjusted = bonferroni(
        np.array([surprises[group] for group in kept]), np.array([tests(len(group)) for group in kept])
    )
    columns = {"items": family_column(catalog, kept), **measures, "p_adjusted": adjusted}
    return pl.DataFrame(columns).select(pl.exclude("units"), "^units$")


def _pair_matrices(tester: Chance, items: int) -> tuple[Reals, Reals]:
    """The join and the chance count of each two items. Two that may not share a group join endlessly."""
    query = tester.pair_query(upward=False, floor=0, is_tested=False)
    joins, chances = np.full((items, items), np.inf), np.zeros((items, items))
    for batch in tester.pairs(Collector(tester.job, Limit(None, None, "pairs", "")), query):
        pairs = batch.read(PairRecord)
        one, other = (
            ranks.astype(np.intp) - tester.tester.bands.first for ranks in (pairs.rarer, pairs.commoner)
        )
        joins[one, other] = joins[other, one] = pairs.join
        chances[one, other] = chances[other, one] = pairs.chance
    return joins, chances


def _shortfall(joins: Array, chances: Array) -> Array:
    return np.where(joins < chances, deviance(np.minimum(joins, chances), chances), 0)


def _best(scores: Array, most: int) -> Array:
    """The positions of the highest scores above 0, best first."""
    bar = np.partition(scores, -most)[-most] if len(scores) > most else 0
    picked = np.flatnonzero((scores >= bar) & (scores > 0))
    return picked[np.argsort(-scores[picked], kind="stable")[:most]]


def _grown(joins: Reals, chances: Reals, largest: int) -> Iterator[Array]:
    """For each size from 2, groups as rows. They rank by their weakest member, which no strong pair lifts."""
    groups = np.arange(len(joins))[:, None]
    for _ in range(largest - 1):
        added = _shortfall(*(matrix[groups.T].sum(axis=0) for matrix in (joins, chances)))
        parents, members = np.divmod(_best(added.ravel(), 8 * _BEAM), len(joins))
        groups = np.unique(np.sort(np.column_stack([groups[parents], members])), axis=0)
        by_member = (_within(groups, matrix).sum(axis=2) for matrix in (joins, chances))
        groups = groups[_best(_shortfall(*by_member).min(axis=1), _BEAM)]
        yield groups


def _within(groups: Array, matrix: Reals) -> Reals:
    """By group and two members."""
    return np.where(
        np.eye(groups.shape[1], dtype=np.bool_), 0, matrix[groups[:, :, None], groups[:, None, :]]
    )


def _are_plausible(groups: Array, joins: Reals, chances: Reals, needed: float) -> Array:
    """Whether a group may be surprising enough, and has no two members that meet about as chance has it."""
    met, expected = _within(groups, joins), _within(groups, chances)
    join, chance = met.sum(axis=(1, 2)) / 2, expected.sum(axis=(1, 2)) / 2
    halfway = (1 + join / chance)[:, None, None] / 2
    is_even = (met <= np.maximum(halfway * expected + np.sqrt(expected) / 2, 1)).all(axis=(1, 2))
    is_seldom = (join <= _SELDOM * chance) | (groups.shape[1] == 2)
    plausible: Array = is_even & is_seldom & (4 * _shortfall(join, chance) + 3 >= needed)
    return plausible


def _whole_ones(
    tester: Chance, surprises: dict[Family, float], needed: float, top: int | None
) -> list[Family]:
    """The groups that are part of no other, and in which any one or two members avoid the rest."""
    kept: list[Family] = []
    for size in range(max(map(len, surprises), default=0), 1, -1):
        larger = [set(group) for group in kept]
        groups = [
            each for each in surprises if len(each) == size and not any(map(set(each).issubset, larger))
        ]
        parts = [part for count in (1, 2) for part in combinations(range(size), count) if 2 * count <= size]
        splits = events_of(
            [
                [],
                *(
                    [[rank] for at, rank in enumerate(group) if (at in part) == side]
                    for side in (True, False)
                ),
            ]
            for group in groups
            for part in parts
        )
        weakest = tester.test(splits, upward=False, floor=needed).surprise.reshape(-1, len(parts)).min(axis=1)
        kept += [group for group, surprise in zip(groups, weakest, strict=True) if surprise >= needed]
    return sorted(kept, key=lambda group: -surprises[group])[:top]


def _measures(tester: Chance, groups: Sequence[Family]) -> Measures:
    data, found = tester.data, tester.test(family_events(groups), upward=False)
    some, several = count_holding(counter_of(tester.job, data, tester.tester.bands.first), groups)
    return {
        "count": as_counts(data.catalog, some),
        "overlap_count": as_counts(data.catalog, several),
        "chance_count": tidy(found.chance),
        "p_value": np.exp(-found.surprise),
    } | unit_measures(tester.null, found.units)


def measure_groups(saved: SavedPatterns) -> Measures:
    """The columns of saved groups, for `evaluate`."""
    return _measures(saved.chance(), saved_families(saved))
