"""Generated data of awkward shapes: how time and memory grow, and what a second thread gives."""

import json
import subprocess
import sys
from functools import partial

import numpy as np
import polars as pl

import pannier
from benchmarks.harness import best_times, duration, heading, row
from benchmarks.reading import measure
from pannier import Transactions


def _drawn(transactions, size, items, skew):
    random = np.random.default_rng(0)
    drawn = (items * random.random(transactions * size) ** skew).astype(np.int64)
    frame = pl.DataFrame({"id": np.repeat(np.arange(transactions), size), "item": drawn})
    return Transactions.from_long(frame, transaction="id", item="item")


def _quest(transactions):
    return pannier.datasets.generate_baskets(transactions)


def _scores(transactions):
    random = np.random.default_rng(0)
    return Transactions.from_matrix(
        (random.random((transactions, 25)) * random.random((transactions, 1))) ** 2
    )


# name: (the larger number of transactions, the data, a support)
SHAPES = {
    "Quest baskets": (10_000_000, _quest, 0.003),
    "uncertain Quest baskets": (
        3_000_000,
        lambda size: pannier.datasets.with_probabilities(_quest(size)),
        0.002,
    ),
    "a million items": (2_000_000, partial(_drawn, size=10, items=1_000_000, skew=4), 0.0005),
    "baskets of 500": (30_000, partial(_drawn, size=500, items=20_000, skew=1.5), 0.06),
    "heavy skew": (3_000_000, partial(_drawn, size=12, items=50_000, skew=12), 0.003),
    "dense scores": (300_000, _scores, 0.009),
}
MINERS = {
    "itemsets": lambda data, support: pannier.frequent_itemsets(data, min_support=support),
    "closed": lambda data, support: pannier.frequent_itemsets(data, min_support=support, kind="closed"),
    "rules": lambda data, support: pannier.association_rules(data, min_support=support),
    "disjunctive": lambda data, support: pannier.disjunctive_rules(
        data, min_support=support, min_confidence=0.3
    ),
    "dissociation": lambda data, support: pannier.dissociation_rules(
        data, min_support=3 * support, max_join=support / 30
    ),
}


def _measure_miners(shape, transactions):
    """For each miner: rows, seconds, and peak memory over that of the data and the result."""
    _, make, support = SHAPES[shape]
    data, figures = make(transactions), {}
    held = sum(array.nbytes for array in data.rows)
    for name, miner in MINERS.items():
        result = miner(data, support)
        rows, size = len(result), result.estimated_size()
        del result
        seconds, extra = measure(partial(miner, data, support))
        figures[name] = rows, seconds, (held + extra * 1e6) / (held + size)
    return figures


def shapes(_):
    heading(
        "Ten times the transactions",
        "Workload",
        "Rows",
        "A tenth",
        "All",
        "Growth",
        "Peak memory over data and result",
    )
    for shape, (transactions, *_) in SHAPES.items():
        commands = (
            [sys.executable, "-m", __name__, shape, str(size)] for size in (transactions // 10, transactions)
        )
        few, many = (
            json.loads(subprocess.run(each, check=True, stdout=subprocess.PIPE).stdout) for each in commands
        )
        for miner, (rows, seconds, memory) in many.items():
            times = duration(few[miner][1]), duration(seconds), f"{seconds / few[miner][1]:.1f}×"
            row(f"{shape}, {transactions:,}: {miner}", rows, *times, f"{memory:.1f}×")


def threads(workloads):
    heading("Two threads against one", "Workload", "One", "Two", "Ratio")
    quest, chess, mushroom = _quest(3_000_000), workloads["chess"], workloads["mushroom"]
    for name, call in {
        "3,000,000 Quest baskets, itemsets 0.0002": partial(
            pannier.frequent_itemsets, quest, min_support=0.0002
        ),
        "chess 0.36, itemsets": partial(
            pannier.frequent_itemsets, chess.certain, min_support=0.36, max_results=None
        ),
        "chess 0.3, closed": partial(
            pannier.frequent_itemsets, chess.certain, min_support=0.3, kind="closed"
        ),
        "chess 0.52, rules": partial(
            pannier.association_rules,
            chess.certain,
            min_support=0.52,
            max_consequent_size=1,
            max_results=None,
        ),
        "uncertain connect 11,000, probability 0.9": partial(
            pannier.frequent_itemsets, workloads["connect"].uncertain, min_count=11_000, min_probability=0.9
        ),
        "uncertain mushroom, drmud": partial(
            pannier.drmud, mushroom.uncertain, minsup1=0.02, minsup2=0.5, k=5
        ),
        "uncertain mushroom, disjunctive": partial(
            pannier.disjunctive_rules, mushroom.uncertain, min_support=0.02, min_gain=0.05
        ),
        "chess 2,000, 1,500, dissociation": partial(
            pannier.dissociation_rules, chess.certain, min_count=2000, max_join_count=1500
        ),
    }.items():
        call()
        one, two = best_times(partial(call, threads=1), partial(call, threads=2))
        row(name, duration(one), duration(two), f"{one / two:.2f}×")


if __name__ == "__main__":
    print(json.dumps(_measure_miners(sys.argv[1], int(sys.argv[2]))))
