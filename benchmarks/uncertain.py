"""Uncertain data: against PAMI and fast-poibin, and exact probabilities against expected counts."""

import subprocess
import sys
import tempfile
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
from fast_poibin import PoiBin

import pannier
from benchmarks.harness import agree, best_times, duration, heading, row

COUNTS = {"chess": 480, "mushroom": 163, "connect": 16890, "retail": 18, "T10I4D100K": 20}
TIME_OUT = 20

# PUFGrowth keeps its results in a module, so it is right only once in a process.
_PUF_GROWTH = """
import sys, time
from PAMI.uncertainFrequentPattern.basic.PUFGrowth import PUFGrowth
miner, start = PUFGrowth(sys.argv[1], int(sys.argv[2])), time.perf_counter()
miner.mine()
print(len(miner.getPatterns()), time.perf_counter() - start)
"""


def _pami(file, count):
    """The number of itemsets and the seconds, or None after the time-out."""
    with tempfile.TemporaryDirectory() as folder:
        lines = (
            ":".join("\t".join(map(str, values[start:stop])) for values in (file.items, file.chances))
            for start, stop in pairwise(file.offsets)
        )
        (path := Path(folder, "data.txt")).write_text("\n".join(lines))
        try:
            command = [sys.executable, "-c", _PUF_GROWTH, path, str(count)]
            output = subprocess.run(command, check=True, capture_output=True, timeout=TIME_OUT).stdout
        except subprocess.TimeoutExpired:
            return None
    return tuple(map(float, output.split()[-2:]))


def expected(workloads):
    heading("Itemsets by expected count", "Workload", "Rows", "pannier", "PAMI's PUFGrowth", "Ratio")
    for name, count in [*COUNTS.items(), ("mushroom", 2400)]:
        ours = partial(pannier.frequent_itemsets, workloads[name].uncertain, min_count=count)
        rows, (mine,), theirs = len(ours()), best_times(ours), _pami(workloads[name], count)
        if theirs:
            agree([rows], theirs[:1], f"On {name}, PAMI")
        over, seconds = ("", theirs[1]) if theirs else ("over ", TIME_OUT)
        row(
            f"{name} {count:,}",
            rows,
            duration(mine),
            over + duration(seconds),
            f"{over}{seconds / mine:,.0f}×",
        )


def probability(workloads):
    heading("Itemsets by exact probability 0.9", "Workload", "Rows", "Exact", "Expected count", "Cost")
    cases = {f"{name} {count:,}": (workloads[name].uncertain, count) for name, count in COUNTS.items()}
    for name, (data, count) in (cases | {"CheXNet 2": (workloads.chexnet, 2)}).items():
        by_count = partial(pannier.frequent_itemsets, data, min_count=count)
        exactly = partial(by_count, min_probability=0.9)
        rows, _ = len(exactly()), by_count()
        exact, plain = best_times(exactly, by_count)
        row(name, rows, duration(exact), duration(plain), f"{exact / plain:.2f}×")


def _our_tail(data, needed):
    return pannier.support_distribution(data, ["x"]).at_least(needed)


def _their_tail(chances, needed):
    return 1 - PoiBin(chances).cdf[needed - 1]


def tail(_):
    heading("One tail probability", "Trials", "pannier", "fast-poibin", "Ratio")
    for trials in (100_000, 1_000_000):
        chances = np.random.default_rng(0).random(trials)
        data, needed = (
            pannier.Transactions.from_matrix(chances[:, None], items=["x"]),
            int(chances.sum()) + 50,
        )
        ours, theirs = partial(_our_tail, data, needed), partial(_their_tail, chances, needed)
        agree([ours()], [theirs()], "fast-poibin")
        mine, other = best_times(ours, theirs)
        row(trials, duration(mine), duration(other), f"{other / mine:,.0f}×")
