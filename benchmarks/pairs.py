"""All rules between two items, from a long pandas frame, against fastapriori."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import pannier
from benchmarks.harness import agree, best_times, duration, heading, row

# fastapriori has no build for Python 3.15, so PEER_PYTHON may name another interpreter that has it.
_PEER = """
import sys, timeit
import pandas as pd
from fastapriori import find_associations
frame, count = pd.read_csv(sys.argv[1]), int(sys.argv[2])
support = (count - 0.5) / frame["id"].nunique()
call = lambda: find_associations(frame, "id", "item", min_support=support, min_confidence=0)
print(len(call()), min(timeit.repeat(call, number=1, repeat=3)))
"""


def _ours(frame, count):
    data = pannier.Transactions.from_long(frame, transaction="id", item="item")
    return pannier.association_rules(data, min_count=count, min_confidence=0, max_size=2)


def pairs(workloads):
    heading("All pair rules from a long pandas frame", "Workload", "Rows", "pannier", "fastapriori", "Ratio")
    files = {"Groceries": workloads.groceries, "Online Retail": workloads.online_retail}
    for name, data in (files | {name: workloads[name].certain for name in ("retail", "T10I4D100K")}).items():
        frame = pd.DataFrame(
            {"id": data.rows.owners().astype(np.int64), "item": data.rows.items.astype(np.int64)}
        )
        with tempfile.TemporaryDirectory() as folder:
            frame.to_csv(path := Path(folder, "long.csv"), index=False)
            command = [os.environ.get("PEER_PYTHON", sys.executable), "-c", _PEER, path, "5"]
            rows, theirs = map(float, subprocess.check_output(command).split()[-2:])
        agree([len(_ours(frame, 5))], [rows], f"On {name}, fastapriori")
        (mine,) = best_times(partial(_ours, frame, 5))
        row(f"{name} 5", int(rows), duration(mine), duration(theirs), f"{theirs / mine:.1f}×")
