"""Asking the one test: of given patterns, or of all pairs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np

from pannier.chance.null import Null
from pannier.chance.tester import needs_rows, prepared
from pannier.data.transactions import Transactions
from pannier.execution.branches import Branches, Scope, open_branches
from pannier.execution.collecting import Collector
from pannier.execution.job import Job
from pannier.execution.workspace import Batch
from pannier.kernels.chance.bitmaps import Events
from pannier.kernels.chance.interaction import fill_interactions
from pannier.kernels.chance.pairs import PairQuery, mine_pairs
from pannier.kernels.chance.testing import UNKNOWN, Outcome, Tester, rescaled, run_tests
from pannier.model.arrays import Array, Ints, Longs, Reals, offsets_of

Event = Sequence[Sequence[int]]
"""It holds where any of these itemsets of ranks does."""
_WORDS_IN_A_TASK = 1 << 19


@dataclass(frozen=True)
class Chance:
    """The test under one null hypothesis, for items from the rank `first` on."""

    job: Job
    data: Transactions
    null: Null
    tester: Tester

    @classmethod
    def of(
        cls,
        job: Job,
        data: Transactions,
        null: Null,
        first: int,
        *,
        only_pairs: bool = False,
        groups: Ints | None = None,
    ) -> Chance:
        """For `only_pairs` whose joins are known, the simpler kinds of chance fetch no rows."""
        with_rows = not only_pairs or needs_rows(data, null)
        data = data.collect() if with_rows else data
        return cls(job, data, null, prepared(job, data, null, first, with_rows=with_rows, groups=groups))

    def test(
        self, events: Events, *, upward: bool, floor: float = 0.0, joins: Reals | None = None
    ) -> Outcome:
        """The outcome for each pattern, in columns. A surprise below `floor` may be given as 0."""
        patterns = len(events.patterns) - 1
        found = np.empty((patterns, len(Outcome._fields)))
        known = np.full(patterns, UNKNOWN) if joins is None else np.array(joins, np.float64)
        step = max(
            min(
                _WORDS_IN_A_TASK // (self.tester.rows.bitmaps.width + 256),
                patterns // (4 * self.job.threads),
            ),
            8,
        )

        def run(start: int) -> None:
            arguments = self.tester, events, known, start, upward, float(floor), found[start : start + step]
            self.job.workspace().call(run_tests, *arguments, self.job.stop)

        self.job.map(run, range(0, patterns, step), "Testing")
        return Outcome(*found.T)

    def expected(self, outcome: Outcome, left: Array, right: Array) -> Reals:
        """The chance counts for sides of these counts. Those of a few possible worlds differ a little."""
        if not self.data.is_uncertain:
            return np.asarray(outcome.chance)
        return np.asarray(rescaled(outcome, left * right / len(self.data)))

    def interactions(self, among: Events, everywhere: Events) -> Reals:
        """For the same patterns `among` some transactions and `everywhere`: is the tie closer there?"""
        surprises = np.empty(len(among.patterns) - 1)
        arguments = self.tester, among, everywhere, surprises, self.job.stop
        self.job.map(lambda _: self.job.workspace().call(fill_interactions, *arguments), [0], "Testing")
        return surprises

    def pair_query(
        self, *, upward: bool, floor: float | Reals, wanted: Array | None = None, is_tested: bool = True
    ) -> PairQuery:
        """`wanted` says by rank of which items a pair needs one. `floor` may differ by its rarer item."""
        catalog, bands = self.data.catalog, self.tester.bands
        envelope = np.empty(0, np.int64)
        if not upward:
            counts = np.rint(bands.margins.counts).astype(np.int64).reshape(-1, bands.worlds * bands.width)
            ranks = bands.first + np.arange(len(counts))[:, None]
            envelope = np.maximum.accumulate(counts << 32 | ranks).ravel() & 0xFFFFFFFF
        floors = np.full(len(catalog), floor, np.float64)
        wanted = np.ones(len(catalog), np.bool_) if wanted is None else wanted
        return PairQuery(upward, floors, is_tested, catalog.counts, catalog.groups, wanted, envelope)

    def pairs(self, collector: Collector, query: PairQuery) -> list[Batch]:
        """Batches of `PairRecord`."""
        return collector.search(self._branches, mine_pairs, query, self.tester)

    @cached_property
    def _branches(self) -> Branches:
        return open_branches(self.data, self.job, Scope(self.tester.bands.first))


def events_of(patterns: Iterable[Sequence[Event]]) -> Events:
    """Patterns, each as the event that says which transactions count, and then two or more others."""
    levels: list[Longs] = []
    parts: list[Sequence[object]] = list(patterns)
    for _ in range(3):
        levels.append(offsets_of(np.fromiter(map(len, parts), np.int64, len(parts))))
        parts = list(chain.from_iterable(parts))  # type: ignore[arg-type]
    return Events(levels[0], levels[1], levels[2], np.array(parts, np.int32))


def even_events(given: Array, left: Array, right: Array) -> Events:
    """The same where each event is one itemset, a row of these tables. `given` may be 0 wide."""
    count, widths = len(left), [table.shape[1] for table in (given, left, right) if table.shape[1]]
    return Events(
        3 * np.arange(count + 1),
        offsets_of(np.tile([len(widths) - 2, 1, 1], count)),
        offsets_of(np.tile(widths, count)),
        np.hstack([given, left, right], dtype=np.int32).ravel(),
    )


def pair_events(items: Array, partners: Array) -> Events:
    """The same for many pairs of ranks."""
    return even_events(items[:, None][:, :0], items[:, None], partners[:, None])


def rule_events(ranks: Ints, offsets: Longs, alternatives: Longs) -> Events:
    """The same for rules whose itemsets stand end to end: each left side, then so many on the right."""
    events = offsets_of(np.column_stack([0 * alternatives, 0 * alternatives + 1, alternatives]).ravel())
    return Events(3 * np.arange(len(alternatives) + 1), events, offsets, ranks)


def family_events(families: Iterable[Sequence[int]]) -> Events:
    """The same for sets of ranks, whose joins are those of each with any commoner one."""
    return events_of([[], *([[rank]] for rank in sorted(family, reverse=True))] for family in families)
