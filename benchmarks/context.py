"""Filters, names and attributes, against the same work on a long frame in Polars."""

from functools import partial

import numpy as np
import polars as pl

import pannier
from benchmarks.harness import against


def context(workloads):
    plain = pannier.datasets.generate_baskets(1_000_000)
    table = pl.DataFrame({"transaction": plain.ids, "store": np.arange(len(plain)) % 7})
    data, long = plain.with_attributes(table, on="transaction"), plain.to_long().drop("probability")
    wide, items = long.join(table, on="transaction"), plain.items
    names, groups = (
        {item: f"item {item}" for item in items},
        {item: at // 10 for at, item in enumerate(items)},
    )
    cases = {
        "with_attributes": (
            partial(plain.with_attributes, table, on="transaction"),
            partial(long.join, table, on="transaction"),
        ),
        "filter": (partial(data.filter, "store < 3"), partial(wide.filter, pl.col("store") < 3)),
        "without": (
            partial(data.without, items[:50]),
            partial(long.filter, ~pl.col("item").is_in(items[:50])),
        ),
        "rename": (
            partial(data.rename, names),
            partial(long.with_columns, pl.col("item").replace_strict(names)),
        ),
        "roll_up": (
            partial(data.roll_up, groups),
            lambda: long.with_columns(pl.col("item").replace_strict(groups)).unique(),
        ),
    }
    against(f"{len(long):,} entries, against Polars", cases)
    read = partial(pannier.read, workloads.folder / "baskets/online_retail.csv.gz", item="StockCode")
    options = {"where": "Quantity > 0", "keep": "Country", "label": "Description", "total": 30_000}
    against(
        "Reading Online Retail with an option, and without",
        {name: (partial(read, **{name: value}), read) for name, value in options.items()},
        as_cost=True,
    )
