"""One call's threads, with progress and Ctrl-C."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import ExitStack
from types import TracebackType
from typing import Any, Self, TypeVar

import numpy as np

from pannier.execution.progress import Progress
from pannier.execution.workspace import Workspace
from pannier.model.errors import LimitExceeded
from pannier.model.thresholds import optional_whole

Task = TypeVar("Task")
Result = TypeVar("Result")

MAX_RESULTS = 10_000_000
_HEARTBEAT = 0.1
_MOST_THREADS = 1024

_idle_pools: dict[int, ThreadPoolExecutor] = {}
"""The last job's pool, by size. Allocators keep freed memory by thread, so new threads would start cold."""
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle_pools.clear)


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Job:
    """Runs tasks on a pool while the calling thread only waits, so that it notices Ctrl-C at once."""

    def __init__(self, threads: int | None = None, progress: bool | None = None) -> None:
        self.threads = min(optional_whole("threads", threads) or usable_cores(), _MOST_THREADS)
        self.progress = Progress(progress)
        self.stop = np.zeros(1, np.int64)
        self.cleanup = ExitStack()
        self._pool = _idle_pools.pop(self.threads, ThreadPoolExecutor(self.threads, "pannier"))
        self._workspaces: dict[int, Workspace] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        self.stop[0] = 1
        if error is None:
            _idle_pools.clear()  # the threads of a pool end when it is dropped
            _idle_pools[self.threads] = self._pool
        else:
            self._pool.shutdown(wait=False)
        while self._workspaces:
            workspace = self._workspaces.popitem()[1]
            if error is None:
                workspace.release()
        self.cleanup.close()
        self.progress.close()
        if isinstance(error, MemoryError):
            raise LimitExceeded("Out of memory. Raise the threshold, or ask for fewer results.") from error

    def workspace(self) -> Workspace:
        """The calling thread's own."""
        thread = threading.get_ident()
        if thread not in self._workspaces:
            self._workspaces[thread] = Workspace(self.stop)
        return self._workspaces[thread]

    def map(
        self, function: Callable[[Task], Result], tasks: Sequence[Task], doing: str, only_wait: bool = False
    ) -> list[Result]:
        """The results in the order of the tasks, which also start in that order.

        Tasks that `only_wait` for other machines get a thread each.
        """
        results: list[Any] = [None] * len(tasks)
        waiting, finished = list(enumerate(tasks))[::-1], []

        def drain() -> None:
            while not self.stop[0]:
                try:
                    at, task = waiting.pop()
                except IndexError:
                    return
                results[at] = function(task)
                finished.append(at)

        threads = min(_MOST_THREADS if only_wait else self.threads, len(tasks))
        pool = self._pool if threads <= self.threads else ThreadPoolExecutor(threads, "pannier")
        running = {pool.submit(drain) for _ in range(threads)}
        while running:
            done, running = wait(running, _HEARTBEAT, FIRST_EXCEPTION)
            for future in done:
                future.result()
            self.progress.show(doing, len(finished), len(tasks))
        return results
