"""Which branches travel together. A row goes to a group only once, so large groups make a small shuffle."""

from bisect import bisect_right
from functools import partial
from itertools import pairwise

import numpy as np

from pannier.execution.branches import Scope
from pannier.model.arrays import Longs, offsets_of
from pannier.model.catalog import Catalog

# Bytes, on certain and on uncertain data. What is held is there as it was sent, and laid out.
_ENTRY_SENT = 2, 10
_ENTRY_HELD = 6, 26
_OCCURRENCE_HELD = 8, 16
_ROW_HELD = 9


class Weights:
    """The most that a group can weigh, known from the transactions and the entries in each branch."""

    def __init__(self, occurrences: Longs, entries: Longs, scope: Scope, catalog: Catalog) -> None:
        self._occurrences, self._entries = offsets_of(occurrences), offsets_of(entries)
        self._looks_back, self._transactions = scope.looks_back, catalog.transactions
        self._kind, self.occurrences = int(catalog.is_uncertain), occurrences

    @property
    def pairs(self) -> int:
        """Of entries that share a row."""
        return int(self._entries[-1] - self._occurrences[-1]) // (2 if self._looks_back else 1)

    def held(self, first: int, stop: int) -> int:
        """The bytes that a worker needs to search the ranks from `first` up to `stop`."""
        rows, occurrences, entries = self._counts(first, stop)
        return (
            _ROW_HELD * rows + _OCCURRENCE_HELD[self._kind] * occurrences + _ENTRY_HELD[self._kind] * entries
        )

    def volume(self, bounds: Longs) -> int:
        """The bytes that are shuffled for these groups."""
        counts = (self._counts(*group) for group in pairwise(bounds))
        return sum(rows + _ENTRY_SENT[self._kind] * entries for rows, _, entries in counts)

    def bounds(self, ranks: range, workers: int, room: int) -> Longs:
        """Cut ranks into a like share for each worker, and each share into as few groups as fit the room.

        A branch that does not fit is a group of its own.
        """
        targets = np.linspace(self._entries[ranks.start], self._entries[ranks.stop], workers + 1)[1:-1]
        shares = np.clip(np.searchsorted(self._entries, targets), ranks.start, ranks.stop).tolist()
        bounds = [ranks.start]
        for stop in [*shares, ranks.stop]:
            while (first := bounds[-1]) < stop:
                fitting = bisect_right(range(first + 1, stop + 1), room, key=partial(self.held, first))
                bounds.append(first + max(fitting, 1))
        return np.array(bounds)

    def _counts(self, first: int, stop: int) -> tuple[int, int, int]:
        occurrences = int(self._occurrences[stop] - self._occurrences[first])
        within_reach = int(self._occurrences[-1] - self._occurrences[0 if self._looks_back else first])
        entries = min(int(self._entries[stop] - self._entries[first]), within_reach)
        return min(occurrences, self._transactions), occurrences, entries
