"""The public files, in the form that each tool prefers."""

import gzip
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl
from scipy.sparse import csr_matrix

import pannier


class Fimi:
    """One file of the FIMI repository."""

    def __init__(self, path):
        with gzip.open(path, "rt") as lines:
            self.lists = [sorted(set(map(int, line.split()))) for line in lines]
        self.size = len(self.lists)
        self.offsets = np.cumsum([0, *map(len, self.lists)])
        self.items = np.array([item for basket in self.lists for item in basket], np.int32)

    @cached_property
    def chances(self):
        """Half of the entries stay certain and half are uniform, as in Bernecker et al.'s experiments."""
        random, size = np.random.default_rng(7), len(self.items)
        return np.clip(np.where(random.random(size) < 0.5, 1.0, 1 - random.random(size)), 0.001, 1).round(3)

    @cached_property
    def certain(self):
        return self._transactions(None)

    @cached_property
    def uncertain(self):
        return self._transactions("chance")

    def _transactions(self, probability):
        owners = np.repeat(np.arange(self.size), np.diff(self.offsets))
        frame = pl.DataFrame(
            {"id": owners, "item": pl.Series(self.items).cast(pl.String), "chance": self.chances}
        )
        return pannier.Transactions.from_long(frame, transaction="id", item="item", probability=probability)

    def matrix(self, values=None):
        return csr_matrix(
            (np.ones(len(self.items), bool) if values is None else values, self.items, self.offsets)
        )

    @cached_property
    def universal(self):
        """The items that are in every transaction."""
        return np.flatnonzero(np.bincount(self.items) == self.size).tolist()


@dataclass
class Workloads:
    folder: Path

    def __post_init__(self):
        self._files = {}

    def __getitem__(self, name):
        if name not in self._files:
            self._files[name] = Fimi(self.folder / "fimi" / f"{name}.dat.gz")
        return self._files[name]

    @cached_property
    def groceries(self):
        return pannier.read(self.folder / "baskets/groceries.csv")

    @cached_property
    def online_retail(self):
        return pannier.read(
            self.folder / "baskets/online_retail.csv.gz", transaction="InvoiceNo", item="StockCode"
        )

    @cached_property
    def chexnet(self):
        return pannier.read(self.folder / "uncertain/chexnet_preds.csv.gz")
