"""List columns, built without a Python object for any row."""

import polars as pl
from arro3.core import Array as ArrowArray
from arro3.core import list_array

from pannier.model.arrays import Array, Longs


def list_column(offsets: Longs, values: pl.Series) -> pl.Series:
    """Row r is `values[offsets[r]:offsets[r + 1]]`. Nothing is copied."""
    if len(values) == 0 and len(offsets) == 1:
        return pl.Series([], dtype=pl.List(values.dtype))
    return pl.Series(list_array(ArrowArray.from_numpy(offsets), ArrowArray.from_arrow(values.rechunk())))


def itemset_column(labels: pl.Series, offsets: Longs, places: Array) -> pl.Series:
    """Itemsets as lists of labels, from their places as uint32."""
    return list_column(offsets, labels[pl.Series(places)])
