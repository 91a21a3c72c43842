"""The short list: what goes together, with one of several, or apart, with no threshold to choose."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from pannier.chance.corrections import bonferroni, checked_level, weighted_tests
from pannier.chance.null import ChanceName, Null
from pannier.chance.testing import Chance, events_of, family_events
from pannier.data.transactions import Data, Transactions, as_transactions
from pannier.execution.collecting import Limit
from pannier.execution.job import MAX_RESULTS, Job
from pannier.findings.alternatives import alternatives, varied
from pannier.findings.cliques import Finding, cliques
from pannier.findings.families import (
    Family,
    as_itemsets,
    count_holding,
    count_with_any,
    counter_of,
    family_column,
    saved_families,
)
from pannier.findings.links import Links
from pannier.findings.sentences import sentence
from pannier.ingest.table import Columns
from pannier.mining.steps.arguments import as_counts
from pannier.mining.steps.known_patterns import Counter
from pannier.mining.steps.result_columns import Measures, chance_measures, unit_measures
from pannier.mining.steps.saved_patterns import SavedPatterns
from pannier.model.arrays import Array, Reals, tidy
from pannier.model.catalog import Items
from pannier.model.mentions import mentioning
from pannier.model.results import APART, ONE_OF_SEVERAL, TOGETHER
from pannier.model.thresholds import whole

_FEWEST_TRANSACTIONS = 3  # of an item. With fewer, none of its pairs could be significant
_MOST_ITEMS = 30_000
_MOST_PAIRS = 5e7  # distinct ones that meet
_MEETINGS_PER_ENTRY = 500
_CANDIDATES_FOR_A_ROW = 2500
_ITEMS_FOR_A_ROW = 25


def discover(
    data: Data,
    *,
    top: int = 20,
    max_p: float = 0.05,
    about: Items | None = None,
    chance: ChanceName = "matched",
    strata: Columns | None = None,
    unit: Columns | None = None,
    threads: int | None = None,
    progress: bool | None = None,
    max_results: int | None = MAX_RESULTS,
) -> pl.DataFrame:
    """At most `top` findings of each kind: "together", "one of several" and "apart", strongest first.

    On data with no pattern the frame is empty, but for a share `max_p` of such data sets. `about` keeps the
    findings that involve one of some items. The other keywords are those of `exclusive_pairs`.

    >>> import pannier
    >>> shop = pannier.datasets.generate_shop(uncertain_share=0)
    >>> discover(shop, about="gin")["items"][0].to_list()
    ['gin', 'limes', 'tonic water']
    """
    data, top = as_transactions(data), whole("top", top)
    limit = Limit.checked(None, max_results, "findings", mentioning("Lower {top}"))
    null, level = Null.checked(data, chance, strata, unit), checked_level(max_p)
    ranks = None if about is None else data.catalog.ranks_of(about, "about", by_column=True)
    with Job(threads, progress) as job:
        findings = Discovery.of(job, data, null, level, top, ranks).findings(top)
    if len(findings) > limit.allowed:
        raise limit.exceeded()
    return findings


@dataclass(frozen=True)
class Discovery:
    """The links in some data. Every finding is made of links, so their one error rate covers all kinds."""

    chance: Chance
    tests: Reals
    """Bonferroni's factor for a pair, by the rank of its rarer item."""
    drawn: Links
    avoiding: Links
    about: set[int]

    @classmethod
    def of(
        cls, job: Job, data: Transactions, null: Null, level: float, top: int, about: Array | None = None
    ) -> Discovery:
        """It keeps enough of the strongest pairs for `top` rows."""
        data, most = data.collect(), _CANDIDATES_FOR_A_ROW * max(top, 20)
        chance = Chance.of(job, data, null, first := _first_examined(data))
        tests = weighted_tests(len(data.catalog), len(data.catalog) - first)
        wanted = None if about is None else np.isin(np.arange(len(data.catalog)), about)
        drawn = every = Links(chance, tests, level, None, most)
        if wanted is not None:
            drawn = Links(chance, tests, level, wanted, most)
        avoiding = Links(chance, tests, level, wanted, most, every)
        return cls(chance, tests, drawn, avoiding, set() if about is None else set(about.tolist()))

    @cached_property
    def counter(self) -> Counter:
        return counter_of(self.chance.job, self.chance.data, self.chance.tester.bands.first)

    def findings(self, top: int) -> pl.DataFrame:
        """What `discover` returns."""
        by_kind = {
            TOGETHER: cliques(self.drawn, self.counter, top, self.about),
            ONE_OF_SEVERAL: varied(self.choices(_ITEMS_FOR_A_ROW * max(top, 20)), top, self.about),
            APART: cliques(self.avoiding, self.counter, top, self.about),
        }
        kinds = [kind for kind, own in by_kind.items() for _ in own]
        rows = [finding for own in by_kind.values() for finding in own]
        catalog, given, items = (
            self.chance.data.catalog,
            [row.given for row in rows],
            [row.items for row in rows],
        )
        measures = _measures(self.chance, self.counter, kinds, given, items)
        weakest = np.array([min(link.adjusted for link in row.links) for row in rows])
        columns = {
            "kind": pl.Series(kinds, dtype=pl.String),
            "given": family_column(catalog, given),
            "items": family_column(catalog, items),
            **measures,
            "p_adjusted": bonferroni(weakest, 1.0),
            "related": np.array([len(row.related) for row in rows], np.int64),
        }
        frame = pl.DataFrame(columns, nan_to_null=True)
        whole = as_itemsets([row.given or row.items for row in rows])
        totals = self.counter.count(whole, np.arange(len(rows))).count
        sentences = pl.Series(map(sentence, frame.to_dicts(), totals, strict=True), dtype=pl.String)
        return frame.with_columns(finding=sentences).select(pl.exclude("units"), "^units$")

    def choices(self, most: int) -> list[Finding]:
        """The alternatives of the `most` items that are most strongly drawn to another."""
        links, items = self.drawn, self.drawn.items()[:most].tolist()
        if self.about:  # an alternative's rivals are linked with the given item, and need not be with it
            wanted = np.isin(np.arange(len(self.chance.data.catalog)), items)
            links = Links(self.chance, links.tests, links.level, wanted, _CANDIDATES_FOR_A_ROW * most)
        found = alternatives(links, self.counter, items)
        return [each for each in found if not self.about or self.about & {*each.given, *each.items}]


def _first_examined(data: Transactions) -> int:
    """The rarest item whose pairs are examined. Only very wide or long data loses any that could count."""
    catalog, rows = data.catalog, data.rows

    def is_affordable(count: float) -> bool:
        first = catalog.first_reaching(count)
        items, sizes = len(catalog) - first, rows.sizes()
        if count > _FEWEST_TRANSACTIONS or not _is_little(items, sizes):
            sizes = rows.keeping(rows.items >= first).sizes()
        return items <= _MOST_ITEMS and _is_little(items, sizes)

    levels = np.unique([_FEWEST_TRANSACTIONS, *catalog.counts[catalog.counts > _FEWEST_TRANSACTIONS], np.inf])
    return catalog.first_reaching(
        levels[0 if is_affordable(levels[0]) else bisect_left(levels, True, key=is_affordable)]
    )


def _is_little(items: int, sizes: Array) -> bool:
    meetings = float(np.square(sizes, dtype=np.float64).sum()) / 2
    return min(meetings, items**2 / 2) <= _MOST_PAIRS and meetings <= max(
        _MEETINGS_PER_ENTRY * sizes.sum(), 10 * _MOST_PAIRS
    )


def _measures(
    chance: Chance, counter: Counter, kinds: Sequence[str], given: Sequence[Family], items: Sequence[Family]
) -> Measures:
    counts, chances, units = np.zeros((3, len(kinds)))
    for kind in set(kinds):
        rows = [at for at, own in enumerate(kinds) if own == kind]
        families = [items[at] for at in rows]
        some, counts[rows] = count_holding(counter, families)
        events, margins = family_events(families), np.append(counter.catalog.counts, 0)
        if kind == ONE_OF_SEVERAL:
            counts[rows] = count_with_any(counter, [[*given[at], *items[at]] for at in rows])
            events = events_of([[], [given[at]], [[rank] for rank in items[at]]] for at in rows)
        found = chance.test(events, upward=kind != APART, floor=np.inf)
        units[rows] = found.units
        if kind == ONE_OF_SEVERAL:
            chances[rows] = chance.expected(found, margins[[given[at][0] for at in rows]], some)
        else:  # the margins are the first step's, so only a pair's are whole
            scaled = chance.expected(found, *margins[[sorted(each)[-2:] for each in families]].T)
            chances[rows] = np.where([len(each) == 2 for each in families], scaled, found.chance)
    measures = {"count": as_counts(counter.catalog, counts)} | chance_measures(counts, tidy(chances))
    return measures | unit_measures(chance.null, units)


def measure_findings(saved: SavedPatterns) -> Measures:
    """The columns of saved findings, for `evaluate`."""
    sides, rows = saved_families(saved), len(saved.result)
    return _measures(
        saved.chance(),
        saved.counter(looks_back=True),
        saved.result["kind"].to_list(),
        sides[:rows],
        sides[rows:],
    )
