"""Lost workers, Ctrl-C, and what a cluster leaves open or behind."""

import _thread
import copy
import gc
import os
import signal
import socket
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor

import dask
import psutil
import pytest
from distributed import KilledWorker
from polars.testing import assert_frame_equal

import pannier
from pannier.cluster import branches, connect
from pannier.cluster.runtime.tasks import result_of


def stored(client):
    return {key for keys in client.has_what().values() for key in keys}


def running(client):
    return sum(client.run(lambda dask_worker: len(dask_worker.active_threads)).values())


@pytest.mark.compiled
@pytest.mark.parametrize(
    ("way", "moment"), [("small_tasks", "shuffle"), ("peer_to_peer", "shuffle"), ("client", "search")]
)
def test_a_killed_worker_changes_nothing(
    request, client, read_receipts, monkeypatch, eventually, way, moment
):
    request.getfixturevalue(way)
    options = {"min_count": 40, "max_join_count": 6}
    data, search, shuffle = read_receipts(client=client), branches._Shuffled.search, branches.shuffle
    pids, once, killed = client.run(os.getpid), threading.Lock(), []

    def kill_the_holder_of(future):
        if once.acquire(blocking=False):
            eventually(lambda: client.who_has([future])[future.key])
            killed.append(pids[client.who_has([future])[future.key][0]])
            os.kill(killed[0], signal.SIGKILL)

    def shuffle_and_kill(*arguments):
        groups = shuffle(*arguments)
        kill_the_holder_of(data.parts[-1])
        return groups

    def kill_and_search(self, kernel, piece, *arguments):
        if kernel.__name__ == "walk_level":
            kill_the_holder_of(self._groups[self._group_of(piece.first)])
        return search(self, kernel, piece, *arguments)

    if moment == "shuffle":
        monkeypatch.setattr(branches, "shuffle", shuffle_and_kill)
    else:
        monkeypatch.setattr(branches._Shuffled, "search", kill_and_search)
    found = pannier.dissociation_rules(data, **options)
    assert_frame_equal(found, pannier.dissociation_rules(read_receipts(), **options), check_exact=True)
    client.wait_for_workers(2, timeout=60)
    assert killed[0] not in client.run(os.getpid).values()


def test_ctrl_c_stops_the_workers_and_frees_the_shuffle(client, tmp_path, eventually):
    # Each basket lacks one item, so there are 2⁶⁰ closed itemsets, and none of the size asked for is maximal.
    path = tmp_path / "endless.dat"
    path.write_text(
        "".join(" ".join(str(item) for item in range(60) if item != gap) + "\n" for gap in range(60))
    )
    data = pannier.read(path, client=client)
    before, pids = stored(client), client.run(os.getpid)

    def is_searching(dask_worker):
        return any(str(key).startswith("search_group") for key in dask_worker.active_keys)

    def interrupt():
        try:
            eventually(lambda: all(client.run(is_searching).values()))
            for pid in pids.values():  # as a terminal does
                os.kill(pid, signal.SIGINT)
        finally:  # nothing else ends the search
            _thread.interrupt_main()

    with ThreadPoolExecutor(1) as pool:
        interrupting = pool.submit(interrupt)
        with pytest.raises(KeyboardInterrupt) as interrupted:
            pannier.frequent_itemsets(data, min_count=30, min_size=31, kind="maximal")
    interrupting.result()
    eventually(lambda: running(client) == 0 and stored(client) <= before)
    assert interrupted.traceback  # which still refers to the job's futures
    assert len(pannier.frequent_itemsets(data, min_count=59)) == 60
    assert client.run(os.getpid) == pids


@pytest.mark.compiled
def test_miners_at_once_leave_the_settings_of_dask_alone(client, read_receipts, monkeypatch):
    data, before = read_receipts(client=client), copy.deepcopy(dask.config.config)
    submit = client.submit  # a slow one makes the threads overlap
    monkeypatch.setattr(
        client, "submit", lambda *args, **kwargs: time.sleep(0.005) or submit(*args, **kwargs)
    )
    with ThreadPoolExecutor(6) as pool:
        results = list(pool.map(lambda _: pannier.frequent_itemsets(data, min_count=60), range(12)))
    assert all(results[0].equals(each) for each in results)
    assert dask.config.config == before


@pytest.mark.compiled
@pytest.mark.parametrize("way", ["small_tasks", "peer_to_peer"])
def test_only_the_parts_stay_and_only_as_long_as_the_data(request, client, read_receipts, eventually, way):
    request.getfixturevalue(way)
    before, data = stored(client), read_receipts(client=client)
    pannier.disjunctive_rules(data, min_count=40)
    parts = {part.key for part in data.parts}
    eventually(lambda: stored(client) - before == parts, seconds=15)
    futures = [each for each in gc.get_objects() if type(each) is type(data.parts[0]) and each.key in parts]
    assert len(futures) == len(parts)  # none got into a graph, where it could outlive the data
    del data, futures
    eventually(lambda: stored(client) <= before, seconds=15)
    assert len(parts) > 1


def test_a_local_cluster_listens_on_loopback_alone(client):
    processes = map(psutil.Process, [os.getpid(), *client.run(os.getpid).values()])
    sockets = [each for process in processes for each in process.net_connections() if each.status == "LISTEN"]
    assert {each.laddr.ip for each in sockets} == {"127.0.0.1"}


def test_a_closed_client_is_bad_input(client, tmp_path):
    (tmp_path / "small.dat").write_text("1 2\n2 3\n")
    with connect(client.scheduler.address) as second:
        data = pannier.read(tmp_path / "small.dat", client=second)
    with pytest.raises(pannier.InputError, match="client is closed"):
        pannier.frequent_itemsets(data, min_count=1)


def test_an_address_where_no_scheduler_answers():
    with socket.socket() as ours, dask.config.set({"distributed.comm.timeouts.connect": "200ms"}):
        ours.bind(("127.0.0.1", 0))
        with pytest.raises(pannier.InputError, match="No Dask scheduler answers"):
            connect(f"tcp://127.0.0.1:{ours.getsockname()[1]}")


def test_workers_that_keep_dying_are_a_limit():
    future = Future()
    future.set_exception(KilledWorker("task", None, 3))
    with pytest.raises(pannier.LimitExceeded, match="lack of memory"):
        result_of(future)
