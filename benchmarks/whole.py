"""Whole processes, from start to exit."""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import pannier
from benchmarks.harness import agree, duration, heading, row

_MLXTEND = """
import sys
import pandas as pd
from mlxtend.frequent_patterns import association_rules, fpgrowth
from mlxtend.preprocessing import TransactionEncoder
lines = pd.read_csv(sys.argv[1], usecols=["InvoiceNo", "StockCode"], dtype=str)
baskets = lines.groupby("InvoiceNo")["StockCode"].agg(list).tolist()
encoder = TransactionEncoder().fit(baskets)
one_hot = pd.DataFrame(encoder.transform(baskets), columns=encoder.columns_)
itemsets = fpgrowth(one_hot, 0.01, use_colnames=True)
association_rules(itemsets, metric="confidence", min_threshold=0.5 - 1e-12).to_csv(sys.argv[2])
"""
# A child's peak memory starts at that of its parent, so a small parent stands in between.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e3)
"""
_PANNIER = ["-m", "pannier"]
_TINY = "tea,milk\ntea,cake,milk\ncoffee,cake\ntea\ncoffee,milk,jam\n"
_COMMANDS = {
    "info": "",
    "discover": "",
    "itemsets": "--min-count 1",
    "rules": "--min-count 1",
    "disjunctive": "--min-count 1",
    "drmud": "--minsup1 0.1 --minsup2 0.2 -k 3",
    "dissociation": "--min-count 2 --max-join-count 0",
    "exclusive": "--min-count 1",
}


def run(arguments, times=3, **environment):
    """The best seconds and the least peak memory, in MB, of a Python process."""
    command = [sys.executable, "-c", _LAUNCHER, sys.executable, *map(str, arguments)]
    outputs = (
        subprocess.run(command, check=True, capture_output=True, env=os.environ | environment)
        for _ in range(times)
    )
    return tuple(map(min, zip(*(map(float, output.stdout.split()) for output in outputs), strict=True)))


def processes(workloads):
    with tempfile.TemporaryDirectory() as name:
        _tiny_file(Path(name))
        _groceries(workloads.folder / "baskets/groceries.csv", Path(name))
        _online_retail(workloads.folder / "baskets/online_retail.csv.gz", Path(name))
        _large_files(workloads.folder, Path(name))


def _tiny_file(folder):
    (path := folder / "tiny.csv").write_text(_TINY)
    imports, _ = run(["-c", "import numba, polars"], 7)
    heading(
        f"A tiny file, against {duration(imports)} to import Numba and Polars",
        "Command",
        "First run",
        "Ratio",
        "Later runs",
        "Ratio",
    )
    for command, options in _COMMANDS.items():
        arguments, cache = [*_PANNIER, command, path, *options.split()], str(folder / command)
        first, later = (run(arguments, times, NUMBA_CACHE_DIR=cache)[0] for times in (1, 7))
        row(command, duration(first), f"{first / imports:.1f}×", duration(later), f"{later / imports:.2f}×")


def _groceries(path, folder):
    heading(
        "Groceries to a file of rules at support 0.01, with an empty cache", "pannier", "mlxtend", "Ratio"
    )
    arguments = [*_PANNIER, "rules", path, "--min-support", "0.01", "-o", folder / "ours.csv"]
    mine, _ = run(arguments, 1, NUMBA_CACHE_DIR=str(folder / "empty"))
    script = re.sub(r"lines = .*\nbaskets = .*", "baskets = list(csv.reader(open(sys.argv[1])))", _MLXTEND)
    other, _ = run(["-c", f"import csv{script}", path, folder / "theirs.csv"])
    row(duration(mine), duration(other), f"{other / mine:.1f}×")


def _online_retail(path, folder):
    heading(
        "Online Retail from CSV to a file of rules, at support 0.01", "Tool", "Rules", "Time", "Peak memory"
    )
    ours, theirs = folder / "ours.csv", folder / "theirs.csv"
    options = ["--transaction", "InvoiceNo", "--item", "StockCode", "--min-support", "0.01", "-o", ours]
    mine, other = run([*_PANNIER, "rules", path, *options], 4), run(["-c", _MLXTEND, path, theirs])
    rules = len(pannier.read_result(ours))
    agree([rules], [len(theirs.read_text().splitlines()) - 1], "mlxtend")
    row("pannier", rules, duration(mine[0]), f"{mine[1]:,.0f} MB")
    row("pandas and mlxtend", rules, duration(other[0]), f"{other[1]:,.0f} MB")
    row("Ratio", "", f"{other[0] / mine[0]:.1f}×", f"{other[1] / mine[1]:.1f}×")


def _large_files(data, folder):
    heading("Large results from the command line", "Command", "Time", "Peak memory")
    for command, name, options, output in (
        ("info", "connect", "", None),
        ("itemsets", "chess", "--min-support 0.5", "out.csv"),
        ("itemsets", "chess", "--min-support 0.5", "out.parquet"),
        ("rules", "retail", "--min-support 0.0001", "out.jsonl"),
        ("drmud", "chess", "--minsup1 0.5 --minsup2 2 -k 4", "out.csv"),
        ("dissociation", "retail", "--min-count 133 --max-join-count 8", "out.csv"),
        ("discover", "retail", "", None),
        ("report", "retail", "", "out.html"),
    ):
        arguments = [*_PANNIER, command, data / f"fimi/{name}.dat.gz", *options.split()]
        seconds, memory = run(arguments + (["-o", folder / output] if output else []))
        row(
            " ".join(filter(None, [command, name, options, output and f"-o {output}"])),
            duration(seconds),
            f"{memory:,.0f} MB",
        )
