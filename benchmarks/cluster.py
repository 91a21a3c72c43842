"""A local Dask cluster on generated data: its memory, and its speed against threads and against Spark.

python -m benchmarks.cluster memory --uncertain
python -m benchmarks.cluster speed
python -m benchmarks.cluster spark --spark-python PYTHON_WITH_PYSPARK
"""

import argparse
import json
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import numpy as np
import polars as pl
from distributed import wait
from polars.testing import assert_frame_equal

import pannier
from pannier.cluster import branches, local_cluster
from pannier.cluster.shuffle import transfer as shuffling

DEFAULTS = {  # millions of entries, items in a mean transaction, min_support
    "memory": (100, 10, 0.01),
    "speed": (450, 30, 0.0005),
    "spark": (0.3, 10, 0.005),
}
ITEMS, ENTRIES_IN_A_FILE, SHARE_WITH_A_BAG = 1000, 2_000_000, 0.9
MB = 1e6

SPARK = """
import json, sys, time
from pyspark.ml.fpm import FPGrowth
from pyspark.sql import SparkSession, functions

session = (
    SparkSession.builder.master("local[2]").config("spark.ui.enabled", "false")
    .config("spark.driver.bindAddress", "127.0.0.1").config("spark.driver.host", "127.0.0.1")
    .config("spark.driver.memory", "8g").config("spark.sql.shuffle.partitions", "8").getOrCreate()
)
session.range(1000).count()
start = time.perf_counter()
rows = session.read.parquet(sys.argv[1])
baskets = rows.groupBy("order").agg(functions.collect_set("item").alias("items")).select("items").cache()
baskets.count()
read = time.perf_counter()
itemsets = FPGrowth(minSupport=float(sys.argv[2]), numPartitions=16).fit(baskets).freqItemsets
rows, total = itemsets.agg(functions.count("*"), functions.sum("freq")).first()
print(json.dumps([read - start, time.perf_counter() - read, rows, total]))
session.stop()
"""


def write_files(folder, options):
    """Long rows, cut into files with no regard for transactions. One item, a bag, is in most of them."""
    data = pannier.datasets.generate_baskets(
        int(1.03e6 * options.millions / (options.mean_size + SHARE_WITH_A_BAG)),
        items=ITEMS,
        mean_size=options.mean_size,
    )
    (offsets, items, _), random = data.rows, np.random.default_rng(0)
    has_bag = random.random(len(data)) < SHARE_WITH_A_BAG
    items = np.insert(items, offsets[1:][has_bag], ITEMS)
    rows = pl.DataFrame({"order": np.repeat(np.arange(len(data)), np.diff(offsets) + has_bag), "item": items})
    for number, part in enumerate(rows.iter_slices(ENTRIES_IN_A_FILE)):
        chances = {"probability": random.uniform(0.5, 1, len(part))} if options.uncertain else {}
        part.with_columns(**chances).write_parquet(folder / f"part-{number:05}.parquet")


def apart(function, *arguments):
    """In another process, so that it adds nothing to the client's peak."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def read(folder, client=None):
    return pannier.read(folder / "*.parquet", transaction="order", item="item", client=client)


def timed(function, *arguments, **options):
    start = time.perf_counter()
    return function(*arguments, **options), time.perf_counter() - start


def warm_up(options, client=None):
    """Compile and import everywhere before the clock starts."""
    small = argparse.Namespace(**vars(options) | {"millions": 0.05})
    with tempfile.TemporaryDirectory() as folder:
        write_files(Path(folder), small)
        data = read(Path(folder), client)
        with mock.patch("pannier.cluster.runtime.memory._MOST_FOR_A_GROUP", 200_000):  # as if it were large
            for share in (0.1, 0.01):  # on columns, and on lists
                pannier.frequent_itemsets(data, min_support=share, max_size=3)


def itemsets_of(folder, options, client=None):
    """The itemsets, and the seconds of reading and of mining."""
    warm_up(options, client)
    data, reading = timed(read, folder, client)
    itemsets, mining = timed(
        pannier.frequent_itemsets, data, min_support=options.min_support, threads=2, progress=False
    )
    return itemsets, reading, mining


def peak_memory():
    """Of this process, in bytes. Linux only: `ru_maxrss` would start at the peak of the parent."""
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return 1024 * int(status["VmHWM"].split()[0])


@contextmanager
def watching_shuffles(client):
    """The bytes of each group of branches that is shuffled meanwhile."""
    sizes, shuffle = [], branches.shuffle

    def watched(*arguments):
        wait(groups := shuffle(*arguments))
        sizes.extend(client.nbytes([group.key for group in groups], summary=False).values())
        return groups

    with mock.patch.object(branches, "shuffle", watched):
        yield sizes


def memory(folder, options):
    searches = {
        "itemsets": (pannier.frequent_itemsets, {}),
        "closed": (pannier.frequent_itemsets, {"kind": "closed"}),
        "maximal": (pannier.frequent_itemsets, {"kind": "maximal"}),
        "disjunctive": (pannier.disjunctive_rules, {"min_confidence": 0.95, "min_gain": 0.02}),
    }
    with local_cluster(1) as client:  # the compiler would add to the workers' peaks
        warm_up(options, client)
    limit = options.memory_limit or "1GB"
    with local_cluster(2, threads=1, memory_limit=limit) as client:
        pids = set(client.run(os.getpid).values())
        data, seconds = timed(read, folder, client)
        entries = data.summary().entries
        size = 8 * len(data) + entries * (12 if data.is_uncertain else 4) + 8 * len(data)
        print(f"{entries:,} entries in {len(data):,} transactions, {size / MB:,.0f} MB as rows and ids")
        print(f"read in {seconds:.0f} s by 2 workers with a limit of {limit} each")
        for name in options.searches:
            miner, more = searches[name]
            with watching_shuffles(client) as sizes:
                result, seconds = timed(miner, data, min_support=options.min_support, progress=False, **more)
            print(
                f"{name}: {len(result):,} rows in {seconds:.0f} s; shuffled {sum(sizes) / MB:,.0f} MB, "
                f"{sum(sizes) / entries:.1f} bytes an entry; "
                f"largest of {len(sizes)} groups {max(sizes) / MB:.0f} MB"
            )
            workers = " and ".join(f"{peak / MB:,.0f}" for peak in client.run(peak_memory).values())
            print(f"  peak so far: client and scheduler {peak_memory() / MB:,.0f} MB, workers {workers} MB")
        print(f"workers restarted: {len(pids - set(client.run(os.getpid).values()))}")


def speed(folder, options):
    """Print the times of threads and of workers, which must agree on the result. Return the workers' run."""
    expected, *local = apart(itemsets_of, folder, options)
    report("2 threads", *local, len(expected))
    with local_cluster(2, threads=1, memory_limit=options.memory_limit or "auto") as client:
        found, *remote = itemsets_of(folder, options, client)
    report("2 workers", *remote, len(found))
    assert_frame_equal(found, expected, check_exact=not options.uncertain, rel_tol=1e-9)
    print(f"workers / threads: {remote[1] / local[1]:.2f} mining, {sum(remote) / sum(local):.2f} in all")
    return found, *remote


def spark(folder, options):
    found, *ours = speed(folder, options)
    output = subprocess.run(
        [options.spark_python, "-c", SPARK, str(folder), str(options.min_support)],
        env=os.environ | {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": options.spark_python},
        cwd=folder,
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    ).stdout
    *theirs, rows, total = json.loads(output.splitlines()[-1])
    report("Spark local[2]", *theirs, rows)
    assert (rows, total) == (len(found), found["count"].sum()), "Spark found other itemsets"
    print(f"Spark / workers: {theirs[1] / ours[1]:.1f} mining, {sum(theirs) / sum(ours):.1f} in all")


def report(name, reading, mining, rows):
    print(f"{name}: read {reading:.1f} s, mined {mining:.1f} s, {rows:,} itemsets", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("benchmark", choices=DEFAULTS)
    parser.add_argument("--millions", type=float, help="of entries, about")
    parser.add_argument("--mean-size", type=float)
    parser.add_argument("--min-support", type=float)
    parser.add_argument("--uncertain", action="store_true")
    parser.add_argument(
        "--memory-limit", help="of each worker; 1GB for memory, and otherwise half the machine's"
    )
    parser.add_argument(
        "--searches", nargs="+", default=["itemsets"], help="also closed, maximal, disjunctive"
    )
    parser.add_argument("--peer-to-peer", action="store_true", help="shuffle as for the largest data")
    parser.add_argument("--spark-python", default=sys.executable)
    options = parser.parse_args()
    if options.uncertain and options.benchmark == "spark":
        parser.error("Spark mines only certain data")
    for name, value in zip(
        ("millions", "mean_size", "min_support"), DEFAULTS[options.benchmark], strict=True
    ):
        setattr(options, name, getattr(options, name) or value)
    if options.peer_to_peer:
        shuffling._MOST_BLOCKS_AS_TASKS = 0
    with tempfile.TemporaryDirectory() as folder:
        apart(write_files, Path(folder), options)
        {"memory": memory, "speed": speed, "spark": spark}[options.benchmark](Path(folder), options)


if __name__ == "__main__":
    main()
