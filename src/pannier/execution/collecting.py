"""Running a search over all its pieces, within the limit on results."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pannier.execution.branches import Branches, Kernel
from pannier.execution.job import MAX_RESULTS, Job
from pannier.execution.keys import descending
from pannier.execution.workspace import UNLIMITED, Batch, Quota, just_below
from pannier.kernels.runtime.heap import KEY_SIZE
from pannier.kernels.runtime.sink import DEEPEST, OverLimit, TooDeep
from pannier.model.arrays import Ints
from pannier.model.errors import LimitExceeded, TooManyResults
from pannier.model.memory import require_memory
from pannier.model.mentions import option
from pannier.model.thresholds import optional_whole

# The bar steers a search, and so the order in which it sums. For the very same result on any threads, a
# search for the top is always cut into the same pieces. They run in waves, and the bar moves only in between.
THREADS_FOR_THE_TOP = 4


@dataclass(frozen=True)
class Limit:
    """How many rows are wanted and allowed, and what to tell someone who gets too many."""

    top: int | None
    max_results: int | None
    what: str
    advice: str

    @classmethod
    def checked(cls, top: int | None, max_results: int | None, what: str, advice: str) -> Limit:
        return cls(optional_whole("top", top), optional_whole("max_results", max_results, 0), what, advice)

    @property
    def allowed(self) -> int:
        return UNLIMITED if self.max_results is None else self.max_results

    def on_the_way(self, what: str, advice: str) -> Limit:
        """The limit on patterns that the result is made from. A low `max_results` does not lower it."""
        most = None if self.max_results is None else max(self.max_results, MAX_RESULTS)
        return Limit(None, most, what, advice)

    def exceeded(self) -> LimitExceeded:
        if self.max_results is None:
            return LimitExceeded(f"There are more {self.what} than any memory holds. {self.advice}.")
        return TooManyResults(
            f"There are more than {self.max_results:,} {self.what}. "
            f"{self.advice}, or lift {option('max_results')}."
        )


class Collector:
    """Keeps the count of rows, or the bar for the top rows, across the searches of one result."""

    def __init__(self, job: Job, limit: Limit) -> None:
        self.job, self.limit = job, limit
        self.rows = self._bytes = 0
        self._checked_up_to = 0.0
        # A top beyond the limit cuts nothing from a result that is within it.
        self.top = limit.top if limit.top and limit.top <= min(limit.allowed, 10 * MAX_RESULTS) else 0
        self._best, self._bar = np.empty((0, KEY_SIZE)), Quota().bar
        self._lock = threading.Lock()

    def search(
        self,
        branches: Branches,
        kernel: Kernel,
        *arguments: Any,
        roots: Ints | None = None,
        divisible: bool = False,
        check: Callable[[Batch], Batch] = lambda batch: batch,
    ) -> list[Batch]:
        """One batch for each piece, in order of rank. `check` sees each as it arrives."""
        return self.run(
            lambda piece, quota: check(branches.search(kernel, piece, arguments, quota)),
            branches.pieces(roots, divisible, THREADS_FOR_THE_TOP if self.top else self.job.threads),
            branches.is_remote,
            backwards=True,  # common items hold the best rows
        )

    def run[Task](
        self,
        search: Callable[[Task, Quota], Batch],
        tasks: Sequence[Task],
        is_remote: bool = False,
        backwards: bool = False,
    ) -> list[Batch]:
        """One batch for each task, in order. `backwards` says from which end to look for the top."""

        def collect(task: Task) -> Batch:
            return self.add(search(task, Quota(self.limit.allowed - self.rows, self.top, self._bar)))

        if not self.top:
            return self.map(collect, tasks, is_remote, self.limit)
        batches: list[Batch] = []
        step = -1 if backwards else 1
        while len(batches) < len(tasks):
            wave = tasks[::step][len(batches) : 2 * len(batches) + 2]
            batches += self._raise_bar(self.map(collect, wave, is_remote, self.limit), backwards)
        return batches[::step]

    def map[Task](
        self, search: Callable[[Task], Batch], tasks: Sequence[Task], is_remote: bool, limit: Limit
    ) -> list[Batch]:
        """Run searches, and explain it if one goes too far."""
        try:
            return self.job.map(search, tasks, f"Finding {self.limit.what}", is_remote)
        except OverLimit:
            raise limit.exceeded() from None
        except TooDeep:
            raise LimitExceeded(
                f"The search goes more than {DEEPEST} items deep. {self.limit.advice}."
            ) from None

    def _raise_bar(self, batches: list[Batch], keeps_ties: bool) -> list[Batch]:
        """Ties with the bar must stay in where a task that runs later comes earlier in the result."""
        keys = np.concatenate([self._best, *(batch.best for batch in batches)])
        self._best = keys[descending(list(keys.T))[: self.top]]
        if len(self._best) == self.top:
            self._bar = just_below(self._best[-1]) if keeps_ties else tuple(self._best[-1].tolist())
        return [batch._replace(best=np.empty(0)) for batch in batches]

    def add(self, batch: Batch) -> Batch:
        """Count a batch in."""
        with self._lock:
            self.rows += 0 if self.top else batch.rows
            self._bytes += batch.lists.nbytes + batch.records.nbytes
            if self.rows > self.limit.allowed:
                raise self.limit.exceeded()
            is_due = self._bytes > self._checked_up_to
            self._checked_up_to = 1.25 * self._bytes if is_due else self._checked_up_to
        if is_due:  # asking the system takes milliseconds
            require_memory(2 * self._bytes, f"keeping the {self.limit.what} found so far")
        return batch
