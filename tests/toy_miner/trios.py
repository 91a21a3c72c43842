"""A toy miner: three frequent items of which few transactions hold two or more. Only for certain data."""

from itertools import combinations

import numpy as np
import polars as pl

from pannier.mining.itemsets import frequent_itemsets


def trios(data, *, min_support=None, min_count=None, top=None, threads=None, progress=None, max_results=None):
    items = frequent_itemsets(data, min_support=min_support, min_count=min_count, max_size=1)["itemset"]
    found = [list(trio) for trio in combinations(sorted(item for (item,) in items.to_list()), 3)]
    result = pl.DataFrame({"trio": found}, {"trio": pl.List(pl.String)})
    return result.with_columns(**_figures(result, data)).sort("clash_count", maintain_order=True)[:top]


def measure(saved):
    return _figures(saved.result, saved.data)


def _figures(result, data):
    counts = {
        tuple(items): count for items, count, _ in frequent_itemsets(data, min_count=1, max_size=3).rows()
    }
    clashes = [
        sum(counts.get(pair, 0) for pair in combinations(trio, 2)) - 2 * counts.get(tuple(trio), 0)
        for trio in result["trio"].to_list()
    ]
    return {"clash_count": np.array(clashes, np.int64)}
