"""One call's threads, with progress and Ctrl-C."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import ExitStack
from types import TracebackType
from typing import Any, Self

import numpy as np

from pannier.execution.progress import Progress
from pannier.execution.workspace import Workspace
from pannier.model.blocks import thread_pool, usable_cores
from pannier.model.errors import LimitExceeded
from pannier.model.thresholds import optional_whole

MAX_RESULTS = 10_000_000
_HEARTBEAT = 0.1
_MOST_THREADS = 1024


class Job:
    """Runs tasks on a pool while the calling thread only waits, so that it notices Ctrl-C at once."""

    def __init__(self, threads: int | None = None, progress: bool | None = None) -> None:
        self.threads = min(optional_whole("threads", threads) or usable_cores(), _MOST_THREADS)
        self.progress = Progress(progress)
        self.stop = np.zeros(1, np.int64)
        self.cleanup = ExitStack()
        self._pool = self.cleanup.enter_context(thread_pool(self.threads))
        self._workspaces: dict[int, Workspace] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        self.stop[0] = 1
        while self._workspaces:
            workspace = self._workspaces.popitem()[1]
            if error is None:
                workspace.release()
        self.cleanup.__exit__(kind, error, traceback)
        self.progress.close()
        if isinstance(error, MemoryError):
            raise LimitExceeded("Out of memory. Raise the threshold, or ask for fewer results.") from error

    def workspace(self) -> Workspace:
        """The calling thread's own."""
        thread = threading.get_ident()
        if thread not in self._workspaces:
            self._workspaces[thread] = Workspace(self.stop)
        return self._workspaces[thread]

    def map[Task, Result](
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
