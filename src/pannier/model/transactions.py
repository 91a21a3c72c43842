"""The one type that holds certain and uncertain data."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import polars as pl

from pannier.model.arrays import Rows
from pannier.model.catalog import Catalog
from pannier.model.entries import assemble


class Transactions:
    """Immutable transactions, whose items are certain or only probable."""

    def __init__(self, catalog: Catalog, rows: Rows) -> None:
        self._catalog, self._rows = catalog, rows

    @property
    def catalog(self) -> Catalog:
        return self._catalog

    @property
    def rows(self) -> Rows:
        return self._rows

    @property
    def is_uncertain(self) -> bool:
        return self._catalog.is_uncertain

    def __len__(self) -> int:
        return self._catalog.transactions

    @classmethod
    def from_baskets(cls, baskets: Iterable[Any]) -> "Transactions":
        weighted = [dict(each) if isinstance(each, Mapping) else dict.fromkeys(each, 1.0) for each in baskets]
        items = pl.Series([item for basket in weighted for item in basket])
        labels = items.unique().sort() if len(items) else pl.Series([], dtype=pl.String)
        rows = np.repeat(np.arange(len(weighted)), [len(basket) for basket in weighted])
        chances = np.array([chance for basket in weighted for chance in basket.values()], np.float64)
        places = labels.search_sorted(items.cast(labels.dtype)).to_numpy()
        return cls(*assemble(rows, places, chances, labels=labels, transactions=len(weighted)))


Data = Transactions | Iterable[Any]


def as_transactions(data: Data) -> Transactions:
    """What every miner does with its first argument."""
    return data if isinstance(data, Transactions) else Transactions.from_baskets(data)
