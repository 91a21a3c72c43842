import time

import dask
import numpy as np
import polars as pl
import pytest

import pannier
from pannier.cluster import branches, local_cluster


@pytest.fixture(scope="session")
def client():
    # By default a worker keeps calling a killed one for half a minute.
    patience = {"distributed.comm.timeouts.connect": "4s", "distributed.p2p.comm.retry.count": 0}
    # If this setting held, every killed worker would be given up while it restarts.
    patience["distributed.deploy.lost-worker-timeout"] = "0s"
    with dask.config.set(patience), local_cluster(2, threads=1) as client:
        yield client


@pytest.fixture
def small_tasks(monkeypatch):
    """Small data is then cut, sieved, grouped and thinned as large data is."""
    monkeypatch.setattr("pannier.cluster.runtime.memory._MOST_ENTRIES_TO_READ", 3000)
    monkeypatch.setattr("pannier.cluster.runtime.memory._MOST_FOR_A_GROUP", 40_000)


@pytest.fixture
def peer_to_peer(small_tasks, monkeypatch):
    """Small data is then shuffled as the largest is."""
    monkeypatch.setattr("pannier.cluster.shuffle.transfer._MOST_BLOCKS_AS_TASKS", 0)


@pytest.fixture
def shuffled(monkeypatch):
    """The entries in each group of each shuffle of branches."""
    shuffle, sizes = branches.shuffle, []

    def watched(*arguments):
        groups = shuffle(*arguments)
        sizes.append([sum(len(block.items) for block in group.result()) for group in groups])
        return groups

    monkeypatch.setattr(branches, "shuffle", watched)
    return sizes


@pytest.fixture(scope="session")
def receipts(tmp_path_factory):
    """Long rows, dealt at random to three files. "bag" is nearly everywhere, and some receipts are empty."""
    random, folder = np.random.default_rng(8), tmp_path_factory.mktemp("receipts")
    shares = np.concatenate([[0.97, 0.7, 0.5, 0.4], 0.3 / np.arange(1, 27) ** 0.8])
    present = random.random((401, len(shares))) < shares
    for item in range(3, len(shares) - 2, 5):  # one item implies another, and one shuns it
        present[:, item] |= present[:, item + 1]
        present[:, item + 2] &= ~present[:, item + 1]
    present[:, 2] |= ~present[:, 1]
    present[:, 0] |= present[:, 3]
    present[::50] = False
    orders, items = np.nonzero(present)
    names = np.array(["bag", *(f"item {number}" for number in range(1, len(shares)))])
    chances = np.where(items % 3 == 0, 1, random.uniform(0.3, 1, len(items)).round(3))
    rows = pl.DataFrame({"order": orders, "item": names[items], "chance": chances})
    repeats = rows[::9].with_columns(pl.col("chance") / 2)
    rows = pl.concat([rows, repeats, pl.DataFrame({"order": np.arange(0, 401, 50)})], how="diagonal")
    rows = rows[random.permutation(len(rows))]
    for number, part in enumerate(rows.iter_slices(1 + len(rows) // 3)):
        part.write_parquet(folder / f"part-{number}.parquet")
    return folder / "*.parquet"


@pytest.fixture(scope="session")
def read_receipts(receipts):
    def read(is_uncertain=False, **options):
        probability = "chance" if is_uncertain else False
        return pannier.read(receipts, transaction="order", item="item", probability=probability, **options)

    return read


@pytest.fixture(scope="session")
def eventually():
    """Wait for what a cluster does in its own time. The deadline only keeps a failure from hanging."""

    def wait(condition, seconds=90):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.02)

    return wait
