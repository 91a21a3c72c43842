"""Starting a cluster on this machine, or joining one that runs."""

import logging
import os
import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from multiprocessing import resource_tracker

import dask
from distributed import Client, LocalCluster

from pannier.model.blocks import usable_cores
from pannier.model.errors import InputError
from pannier.model.text import quoted
from pannier.model.thresholds import optional_whole, whole

_LOOPBACK = "127.0.0.1"
# A terminal sends Ctrl-C to the workers too. The client answers it, and they keep the data.
_IGNORE_CTRL_C = "import signal; signal.signal(signal.SIGINT, signal.SIG_IGN)"
_SETTINGS = {
    "distributed.worker.multiprocessing-method": "spawn",  # Polars hangs after a fork
    "distributed.p2p.comm.buffer": "64 MiB",  # the default, 1 GiB, is all that a small worker has
    "distributed.worker.memory.target": 0.3,  # spill early, to leave room for a group of branches
    "distributed.worker.memory.pause": False,  # with nothing left to spill, a paused worker waits for ever
    "distributed.scheduler.work-stealing-interval": "100ms",
    "distributed.deploy.lost-worker-timeout": "365d",  # a worker that is restarting then is closed for good
}


@contextmanager
def local_cluster(
    workers: int, *, threads: int | None = None, memory_limit: str | int = "auto"
) -> Iterator[Client]:
    """A client of so many worker processes on this machine, which listen on 127.0.0.1 alone.

    `threads` and `memory_limit` are each worker's. By default the workers share the machine equally.

    >>> with local_cluster(1, threads=2) as client:
    ...     list(client.nthreads().values())
    [2]
    """
    workers = whole("workers", workers)
    threads = optional_whole("threads", threads) or max(usable_cores() // workers, 1)
    with dask.config.set(_SETTINGS), ExitStack() as stack:
        with _ctrl_c_put_off():
            cluster = LocalCluster(
                n_workers=workers,
                threads_per_worker=threads,
                memory_limit=memory_limit,
                preload=[_IGNORE_CTRL_C],
                processes=True,
                host=_LOOPBACK,
                dashboard_address=None,
                scheduler_kwargs={"dashboard_address": f"{_LOOPBACK}:0"},  # it serves HTTP with no dashboard
                silence_logs=logging.CRITICAL,  # a worker's error reaches the caller as an exception
            )
            client = stack.enter_context(Client(stack.enter_context(cluster)))
        yield client


@contextmanager
def _ctrl_c_put_off() -> Iterator[None]:
    """Half a cluster cannot be closed quietly. Workers inherit the blocked signal, until they ignore it."""
    handler, heard = signal.getsignal(signal.SIGINT), []
    if (
        os.name != "posix"
        or not callable(handler)
        or threading.current_thread() is not threading.main_thread()
    ):
        yield
        return
    resource_tracker.ensure_running()  # its start would unblock the signal
    signal.signal(signal.SIGINT, lambda *_: heard.append(True))
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        signal.signal(signal.SIGINT, handler)
    if heard:
        signal.raise_signal(signal.SIGINT)


def connect(address: str) -> Client:
    """A client of the scheduler at `address`. If none answers there, that is an `InputError`.

    >>> with local_cluster(1) as first, connect(first.scheduler.address) as second:
    ...     len(second.nthreads())
    1
    """
    try:
        return Client(address)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {quoted(address)}. An address looks like tcp://host:8786."
        ) from error
