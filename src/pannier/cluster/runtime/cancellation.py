"""A job on a worker, which stops once nobody wants its result."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from distributed import Reschedule, get_worker

from pannier.execution.job import Job
from pannier.kernels.runtime.sink import Cancelled

_HEARTBEAT = 0.05


@contextmanager
def worker_job(threads: int = 1) -> Iterator[Job]:
    """Dask cannot interrupt a thread, but marks its task cancelled, even if the client has just vanished."""
    worker = get_worker()
    task, finished = worker.state.tasks[worker.get_current_task()], threading.Event()

    def watch(job: Job) -> None:
        while not finished.wait(_HEARTBEAT):
            if task.state == "cancelled":
                job.stop[0] = 1

    with Job(threads, progress=False) as job:
        threading.Thread(target=watch, args=(job,), name="pannier-watch", daemon=True).start()
        try:
            yield job
        except Cancelled:
            raise Reschedule from None  # after the loss of another worker, it may be wanted again by now
        finally:
            finished.set()
