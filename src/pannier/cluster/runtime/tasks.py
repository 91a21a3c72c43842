"""One job's tasks on a cluster, which last no longer than the job."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from functools import cached_property
from typing import Any
from weakref import WeakSet

import dask
import polars as pl
from dask.sizeof import sizeof
from distributed import Client, Future, KilledWorker

from pannier.cluster.runtime.memory import Memory
from pannier.cluster.runtime.serialization import Parcel
from pannier.execution.job import Job
from pannier.model.errors import InputError, LimitExceeded

FREES_MEMORY = 1
"""The priority of a task that should use up its arguments before more of their kind are made."""
_FAN_IN = 8
_CONFIGURING = threading.Lock()  # Dask's settings are global, and two changes that overlap would stay


sizeof.register(pl.Series, pl.Series.estimated_size)  # Dask spills by size, and does not know Polars
sizeof.register(pl.DataFrame, pl.DataFrame.estimated_size)


class Tasks:
    """Submits tasks, and releases them when the job ends: Dask then cancels them and frees their results."""

    def __init__(self, client: Client, job: Job) -> None:
        if client.status != "running":
            raise InputError("The cluster's client is closed. Read the data again with one that is running.")
        self.client, self.job = client, job
        self._futures: WeakSet[Future[Any]] = WeakSet()
        self._lock = threading.RLock()
        job.cleanup.callback(self._release)

    @cached_property
    def _workers(self) -> dict[str, dict[str, Any]]:
        return dict(self.client.scheduler_info(n_workers=-1)["workers"])

    @property
    def workers(self) -> list[str | None]:
        """Their addresses, or None for one that has yet to come."""
        return [*self._workers] or [None]

    @property
    def slots(self) -> int:
        """How many tasks can run at once."""
        return max(sum(worker["nthreads"] for worker in self._workers.values()), 1)

    @cached_property
    def memory(self) -> Memory:
        return Memory.of(self._workers.values())

    def submit(
        self, function: Callable[..., Any], *arguments: Any, near: str | None = None, priority: int = 0
    ) -> Future[Any]:
        """The task runs on the worker that it should be `near`, unless that one is lost or falls behind."""
        where = {} if near is None else {"workers": [near], "allow_other_workers": True}
        return self.own([self.client.submit(function, *arguments, pure=False, priority=priority, **where)])[0]

    def send(self, value: object) -> Future[Parcel]:
        """Put a value on the cluster once. Unlike a scattered one, it outlives the worker that holds it."""
        with _CONFIGURING, dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}):
            return self.submit(_itself, Parcel.of(value))

    def fold(self, function: Callable[[list[Any]], Any], futures: Sequence[Future[Any]]) -> Future[Any]:
        """Reduce one or more results to one, a few at a time and always in the same order."""
        while len(futures) > 1:
            starts = range(0, len(futures), _FAN_IN)
            futures = [
                self.submit(function, list(futures[at : at + _FAN_IN]), priority=FREES_MEMORY)
                for at in starts
            ]
        return futures[0]

    def results(self, futures: Sequence[Future[Any]], doing: str) -> list[Any]:
        return self.job.map(result_of, futures, doing)

    def own(self, futures: list[Future[Any]]) -> list[Future[Any]]:
        with self._lock:
            self._futures.update(futures)
            if self.job.stop[0]:
                self._release()
                raise CancelledError
        return futures

    def keep(self, futures: list[Future[Any]]) -> list[Future[Any]]:
        """Let these outlast the job."""
        with self._lock:
            self._futures.difference_update(futures)
        return futures

    def _release(self) -> None:
        with self._lock:
            release(list(self._futures))


def _itself(parcel: Parcel) -> Parcel:
    return parcel


def release(futures: Sequence[Future[Any]]) -> None:
    """Dask may free these results as soon as the tasks that were given them have run."""
    for future in futures:
        future.release()  # `cancel` would take those tasks with it


def result_of(future: Future[Any]) -> Any:
    """The result, or the task's own error. Dask has by then tried it again on other workers."""
    try:
        return future.result()
    except KilledWorker as error:
        raise LimitExceeded(
            "Workers died again and again on one task, most likely for lack of memory. "
            "Give each worker more memory or fewer threads, raise the threshold, or use smaller files."
        ) from error
