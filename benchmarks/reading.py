"""Time and memory of each layout, constructor and writer, at one size and at ten times that.

    python benchmarks/reading.py [--transactions 100000] [--only NAME] [--data FOLDER]

Each figure comes from a process of its own: the best of three runs, and the peak memory of the first above
what the process held before it.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import threading
import time
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
import psutil

import pannier
from pannier import Transactions

ITEMS, COLUMNS, MEAN_SIZE = 5_000, 50, 10


def long_rows(transactions, items=ITEMS):
    random = np.random.default_rng(0)
    order = np.repeat(np.arange(transactions), random.poisson(MEAN_SIZE - 1, transactions) + 1)
    number = (items * random.random(len(order)) ** 2).astype(np.int64)
    score = random.integers(1, 1000, len(order)) / 1000
    rows = pl.DataFrame({"order": order, "number": number, "score": score})
    return rows.with_columns(item="item" + pl.col("number").cast(pl.String))


def lists(transactions, *columns, items=ITEMS):
    return long_rows(transactions, items).group_by("order", maintain_order=True).agg(*columns).drop("order")


def scores(transactions):
    return np.random.default_rng(0).random((transactions, COLUMNS)).round(3)


def itemsets(rows):
    figures = np.random.default_rng(0).random(rows)
    itemset = lists(rows, pl.col("item").head(4))["item"]
    return pl.DataFrame({"itemset": itemset, "count": (figures * 1e4).astype(np.int64), "support": figures})


def save_lines(path, baskets, line):
    baskets.select(line).write_csv(path, include_header=False, quote_style="never")


def joined(column, separator):
    return pl.col(column).cast(pl.List(pl.String)).list.join(separator)


def save_matrix(path, values):
    pl.DataFrame(values).write_csv(path)


def bracketed(n):
    return lists(n, pl.format("{}({})", "number", "score").alias("entry"))


# name: (suffix, how to save n transactions, the options of `read`)
FILES = {
    "baskets": (".csv", lambda path, n: save_lines(path, lists(n, "item"), joined("item", ",")), {}),
    "baskets, FIMI": (
        ".dat",
        lambda path, n: save_lines(path, lists(n, "number"), joined("number", " ")),
        {},
    ),
    "baskets, SPMF": (".txt", lambda path, n: save_lines(path, bracketed(n), joined("entry", " ")), {}),
    "baskets, PAMI": (
        ".txt",
        lambda path, n: save_lines(
            path, lists(n, "item", "score"), joined("item", "\t") + ":" + joined("score", "\t")
        ),
        {},
    ),
    "baskets, JSON Lines": (".jsonl", lambda path, n: lists(n, "item").write_ndjson(path), {}),
    "long": (".csv", lambda path, n: long_rows(n).drop("number").write_csv(path), {}),
    "long, all quoted": (
        ".csv",
        lambda path, n: long_rows(n).drop("number").write_csv(path, quote_style="always"),
        {},
    ),
    "long, Parquet": (".parquet", lambda path, n: long_rows(n).write_parquet(path), {}),
    "long, xlsx (1/100)": (".xlsx", lambda path, n: pannier.write(long_rows(n // 100), path), {}),
    "matrix, 0/1": (".csv", lambda path, n: save_matrix(path, (scores(n) < 0.2).astype(np.int8)), {}),
    "matrix, scores": (".csv", lambda path, n: save_matrix(path, scores(n)), {}),
    "counts": (
        ".csv",
        lambda path, n: save_matrix(path, (scores(n) ** 8 * 20).astype(np.int8)),
        {"layout": "counts"},
    ),
    "records": (
        ".csv",
        lambda path, n: save_matrix(path, (scores(n)[:, :20] * 5).astype(np.int8)),
        {"layout": "records"},
    ),
}


def from_long(rows):
    return partial(Transactions.from_long, rows, transaction="order", item="item", probability="score")


def from_sparse(n):
    from scipy.sparse import csr_array

    rows = {
        column.name: column.to_numpy() for column in long_rows(n).drop("item").unique(["order", "number"])
    }
    return partial(Transactions.from_matrix, csr_array((rows["score"], (rows["order"], rows["number"]))))


def from_dictionaries(n):
    baskets = [dict(zip(*basket, strict=True)) for basket in lists(n, "item", "score").iter_rows()]
    return partial(Transactions.from_baskets, baskets)


def writing(suffix, share, n, folder):
    return partial(pannier.write, itemsets(int(n * share)), folder / f"out{suffix}")


def reading_back(suffix, n, folder):
    writing(suffix, 1, n, folder)()
    return partial(pannier.read_result, folder / f"out{suffix}")


# name: from n transactions and a folder, the call to time
CALLS = {
    "from_baskets, lists": lambda n, _: partial(
        Transactions.from_baskets, lists(n, "item")["item"].to_list()
    ),
    "from_baskets, mappings": lambda n, _: from_dictionaries(n),
    "from_baskets, list column": lambda n, _: partial(Transactions.from_baskets, lists(n, "item")["item"]),
    "from_baskets, n items": lambda n, _: partial(
        Transactions.from_baskets, lists(n, "item", items=n)["item"]
    ),
    "from_long": lambda n, _: from_long(long_rows(n)),
    "from_long, shuffled": lambda n, _: from_long(long_rows(n).sample(fraction=1, shuffle=True, seed=0)),
    "from_long, pandas": lambda n, _: from_long(long_rows(n).to_pandas()),
    "from_matrix, scores": lambda n, _: partial(Transactions.from_matrix, scores(n)),
    "from_matrix, booleans": lambda n, _: partial(Transactions.from_matrix, pl.DataFrame(scores(n) < 0.2)),
    "from_matrix, sparse": lambda n, _: from_sparse(n),
    "from_records": lambda n, _: partial(
        Transactions.from_records, pl.DataFrame((scores(n)[:, :20] * 5).astype(int))
    ),
    "to_long": lambda n, _: from_long(long_rows(n))().to_long,
    "to_text": lambda n, _: partial(pannier.to_text, itemsets(n)),
    **{f"write {suffix}": partial(writing, suffix, 1) for suffix in (".csv", ".jsonl", ".parquet")},
    "write .xlsx (1/20)": partial(writing, ".xlsx", 0.05),
    **{f"read_result {suffix}": partial(reading_back, suffix) for suffix in (".csv", ".jsonl")},
}


def seconds(call):
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def measure(call):
    """The best time in seconds, and the peak memory in MB."""
    process, done = psutil.Process(), threading.Event()
    sizes = [process.memory_info().rss]

    def watch():
        while not done.wait(0.002):
            sizes.append(process.memory_info().rss)

    (watcher := threading.Thread(target=watch)).start()
    first = seconds(call)
    done.set()
    watcher.join()
    return min(first, seconds(call), seconds(call)), (max(sizes) - sizes[0]) / 1e6


def run(name, n):
    with tempfile.TemporaryDirectory() as folder:
        if name in FILES:
            suffix, save, _ = FILES[name]
            save(Path(folder, f"data{suffix}"), n)
        command = [sys.executable, __file__, "--transactions", str(n), "--child", name, folder]
        return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def compare_with_polars(data):
    import gzip

    packed = data / "baskets/online_retail.csv.gz"
    with tempfile.TemporaryDirectory() as folder:
        (plain := Path(folder, "online_retail.csv")).write_bytes(gzip.decompress(packed.read_bytes()))
        for path in (packed, plain):
            calls = (
                partial(pannier.read, path, item="StockCode"),
                partial(pl.read_csv, path, infer_schema=False),
            )
            ours, theirs = np.min([[seconds(call) for call in calls] for _ in range(7)], axis=0)
            print(f"{path.name}: {ours:.3f} s, polars.read_csv {theirs:.3f} s, ratio {ours / theirs:.1f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--transactions", type=int, default=100_000)
    parser.add_argument("--only", default="", help="the rows whose name holds this")
    parser.add_argument("--data", type=Path, help="the folder of public data sets")
    parser.add_argument("--child", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    n = arguments.transactions
    if arguments.child:
        name, folder = arguments.child[0], Path(arguments.child[1])
        call = (
            partial(pannier.read, folder / f"data{FILES[name][0]}", **FILES[name][2])
            if name in FILES
            else CALLS[name](n, folder)
        )
        print(json.dumps(measure(call)))
        return
    print(f"| | {n:,}: s | MB | {10 * n:,}: s | MB | time × | memory × |\n|---|--:|--:|--:|--:|--:|--:|")
    for name in filter(lambda name: arguments.only in name, FILES | CALLS):
        (time_1, memory_1), (time_10, memory_10) = run(name, n), run(name, 10 * n)
        figures = f"{time_1:.3f} | {memory_1:.0f} | {time_10:.3f} | {memory_10:.0f}"
        growth = f"{memory_10 / memory_1:.1f}" if memory_1 >= 5 else ""
        print(f"| {name} | {figures} | {time_10 / time_1:.1f} | {growth} |", flush=True)
    if arguments.data:
        compare_with_polars(arguments.data)


if __name__ == "__main__":
    main()
