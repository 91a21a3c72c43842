"""*Links*: pairs of items that are drawn to each other, or that avoid each other, beyond doubt.

One scan finds the pairs that may be significant. Only those that a finding needs are then tested.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from pannier.chance.corrections import least_surprise
from pannier.chance.testing import Chance, events_of, pair_events
from pannier.execution.collecting import Collector, Limit
from pannier.execution.keys import descending
from pannier.kernels.chance.bands import MATCHED
from pannier.kernels.chance.pairs import PairRecord
from pannier.kernels.stats.strength import effect, strength
from pannier.model.arrays import Array, Reals, offsets_of
from pannier.model.sorting import stable_order

Pair = tuple[int, int]
"""Two ranks, the lower first."""
_BATCH = 128
_GOOD_SHARE, _MOST_COMPANIONS = 0.1, 24
NOTABLE = 1.25  # a lift nearer to 1 is not worth a row, unless it is much of what the margins allow


class Link(NamedTuple):
    join: float
    chance: float
    adjusted: float
    """Its surprise, after Bonferroni's correction."""
    strength: float
    effect: float
    closeness: float
    """How far the join has come from chance towards the end of its range (Loevinger's H)."""


class Links:
    """The links of one direction."""

    def __init__(
        self,
        chance: Chance,
        tests: Reals,
        level: float,
        wanted: Array | None,
        most: int,
        drawn: Links | None = None,
    ) -> None:
        """Of the `most` strongest pairs with a `wanted` item. Given the `drawn` links, it has the others.

        `tests` has Bonferroni's factor, by the rank of a pair's rarer item.
        """
        self.chance, self.tests, self.level, self._drawn = chance, tests, level, drawn
        self.floors, self.upward = (least_surprise(level, 1) + np.log(tests)) * (level < 1), drawn is None
        query = chance.pair_query(upward=self.upward, floor=self.floors, wanted=wanted, is_tested=False)
        batches = chance.pairs(Collector(chance.job, Limit(most, None, "pairs", "")), query)
        found = PairRecord(
            *np.concatenate([[], *(each.records for each in batches)]).reshape(-1, len(PairRecord._fields)).T
        )
        rarer, commoner = found.rarer.astype(np.int64), found.commoner.astype(np.int64)
        order = descending([found.surprise, rarer, commoner])[:most]
        order = order[self._is_notable(rarer[order], found.join[order], found.chance[order])]
        self._pairs = np.column_stack([rarer[order], commoner[order]])
        by_item = stable_order(self._pairs.ravel())
        self._partners, self._excesses = (
            self._pairs.ravel()[by_item ^ 1],
            (found.join - found.chance)[order][by_item >> 1],
        )
        self._starts = offsets_of(np.bincount(self._pairs.ravel(), minlength=len(chance.data.catalog)))
        self._tested: dict[Pair, Link | None] = {}

    def __iter__(self) -> Iterator[tuple[Pair, Link]]:
        """Strongest first."""
        for start in range(0, len(self._pairs), _BATCH):
            yield from self.among(map(tuple, self._pairs[start : start + _BATCH].tolist())).items()

    def candidates(self, item: int) -> tuple[Array, Array]:
        """The items that may be linked with one, strongest first, and how far each join exceeds chance."""
        own = slice(self._starts[item], self._starts[item + 1])
        return self._partners[own], self._excesses[own]

    def items(self) -> Array:
        """Those that may have a link, by their strongest."""
        ranks, firsts = np.unique(self._pairs, return_index=True)
        return ranks[np.argsort(firsts)]

    def among(self, pairs: Iterable[Pair]) -> dict[Pair, Link]:
        """Those of some pairs that are links."""
        pairs, groups = list(pairs), self.chance.data.catalog.groups
        if fresh := [pair for pair in dict.fromkeys(pairs) if pair not in self._tested]:
            rarer, commoner = np.array(fresh).T
            floors = self.floors[rarer]
            surprises, joins, chances, _, _ = self.chance.test(
                pair_events(rarer, commoner), upward=self.upward, floor=floors.min()
            )
            passes = (surprises >= floors) & self._is_notable(rarer, joins, chances)
            if len(groups):
                passes &= groups[rarer] != groups[commoner]
            if self._drawn is not None:
                surprises[passes] = np.minimum(
                    surprises[passes], self._without_companions(self._drawn, rarer[passes], commoner[passes])
                )
                passes &= surprises >= floors
            figures = (
                joins,
                chances,
                surprises - np.log(self.tests[rarer]),
                strength(joins, chances),
                effect(joins, chances),
            )
            rows = np.column_stack([*figures, self._closeness(rarer, joins, chances)]).tolist()
            self._tested |= {
                pair: Link(*row) if ok else None
                for pair, row, ok in zip(fresh, rows, passes.tolist(), strict=True)
            }
        return {pair: link for pair in pairs if (link := self._tested[pair])}

    def _without_companions(self, drawn: Links, rarer: Array, commoner: Array) -> Array:
        """The surprises, with an item's companions left out of a transaction's size too.

        A family makes its transactions look larger than they are, so its items seem to avoid all others.
        """
        surprises, pairs = np.full(len(rarer), np.inf), np.column_stack([rarer, commoner]).tolist()
        if self.chance.null.kind == MATCHED:
            companions = [
                {*drawn.companions(one), *drawn.companions(other)} - {one, other} for one, other in pairs
            ]
            rows, absent = np.flatnonzero([*map(len, companions)]), len(self.chance.data.catalog)
            # Beside an item that no transaction holds, they are among the pattern's items and change no side.
            events = events_of(
                [[], [[pairs[at][0]], [absent, *companions[at]]], [[pairs[at][1]]]] for at in rows
            )
            surprises[rows] = self.chance.test(events, upward=False, floor=self.floors[-1]).surprise
        return surprises

    def companions(self, item: int) -> list[int]:
        """The items that come with one in a good share of its transactions, beyond chance."""
        others, excesses = self.candidates(item)
        companions: list[int] = others[excesses >= _GOOD_SHARE * self.chance.data.catalog.counts[item]][
            :_MOST_COMPANIONS
        ].tolist()
        return companions

    def _closeness(self, rarer: Array, joins: Array, chances: Array) -> Array:
        room = self.chance.data.catalog.counts[rarer] - chances if self.upward else chances
        closeness: Array = (joins - chances if self.upward else chances - joins) / np.maximum(room, 1e-9)
        return closeness

    def _is_notable(self, rarer: Array, joins: Array, chances: Array) -> Array:
        notable: Array = self._closeness(rarer, joins, chances) >= 1 - 1 / NOTABLE
        return notable | (self.upward & (joins >= NOTABLE * chances))


def pair_of(one: int, other: int) -> Pair:
    return (one, other) if one < other else (other, one)
