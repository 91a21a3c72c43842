"""New names for items, from a mapping or from intervals. Each function gives them by rank."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from pannier.ingest.attributes import MISSING, typed
from pannier.ingest.labels import clean_items, clean_text, items_from_objects
from pannier.ingest.table import as_table, is_frame, is_instance
from pannier.model.catalog import Catalog
from pannier.model.errors import InputError, warn
from pannier.model.text import listed, quoted
from pannier.model.thresholds import whole

_USUAL_BINS, _FEW_NUMBERS = 4, 20


def mapped(catalog: Catalog, mapping: Any) -> pl.Series:
    """What a dict or a frame of two columns makes of each item. One that it lacks stays as it is."""
    if isinstance(mapping, Mapping) or is_instance(mapping, "pandas", "Series"):
        pairs = list(mapping.items())
        items, values = (items_from_objects(pair[side] for pair in pairs) for side in (0, 1))
    elif is_frame(mapping) and len((table := as_table(mapping)).names) == 2:
        items, values = (clean_items(table.column(side)) for side in (0, 1))
    else:
        raise InputError(
            f"A mapping is a dict or a frame of two columns, not {quoted(type(mapping).__name__)}"
        )
    best = commonest(pl.DataFrame({"item": items, "value": values}).with_columns(rows=1))
    own = catalog.names.cast(pl.String).to_frame("item")  # a text file gives "7" where a frame gives 7
    found = own.join(best, on="item", how="left", maintain_order="left")["value"]
    if not found.count():
        if len(best) and len(catalog):
            warn(
                f"None of {listed(best['item'].sort(), 3)} is an item of the data, so no item has a new name."
            )
        return catalog.names
    if not found.has_nulls():
        return found
    dtype = found.dtype if found.dtype == catalog.names.dtype else pl.String
    return found.cast(dtype).fill_null(catalog.names.cast(dtype))


def commonest(values: pl.DataFrame) -> pl.DataFrame:
    """Of the columns `item`, `value` and `rows`: each item as text, with its value in the most rows."""
    counted = values.drop_nulls().group_by(pl.col("item").cast(pl.String), "value").agg(pl.sum("rows"))
    return counted.sort("rows", "value", descending=[True, False]).unique("item", keep="first").drop("rows")


def kept_apart(catalog: Catalog, names: pl.Series) -> pl.Series:
    """Names of which none stands twice: an item that was given another's has its code beside it."""
    codes = catalog.names.cast(pl.String)
    while (is_shared := names.is_duplicated()).any():
        names = names.cast(pl.String)
        names = (names + " (" + codes + ")").zip_with(is_shared & (names != codes), names)
    return names


def binned(catalog: Catalog, bins: object) -> tuple[pl.Series, list[str]]:
    """Names with the numbers of records in quantile intervals, and the columns that were cut."""
    names, cut = catalog.names.clone(), list[str]()
    if catalog.columns is None or bins is False:
        return names, cut
    intervals = _USUAL_BINS if bins is None or bins is True else whole("bins", bins, 2)
    most = _FEW_NUMBERS if bins is None or bins is True else intervals
    items = pl.DataFrame({"name": names, "column": catalog.columns, "count": catalog.counts}).with_row_index()
    for (column,), values in items.filter(pl.len().over("column") > most).group_by("column"):
        text = values["name"].str.strip_prefix(f"{column}=")
        values = values.with_columns(text=clean_text(text), number=typed(text))
        values = values.filter(~text.str.to_lowercase().is_in(MISSING))
        if values["number"].dtype.is_numeric() and values["number"].n_unique() > most:
            values = values.sort("number", "text")
            names.scatter(values["index"], f"{column}=" + _intervals(values, intervals))
            cut.append(str(column))
    return names, sorted(cut)


def _intervals(values: pl.DataFrame, intervals: int) -> pl.Series:
    """Each number's interval, named by its ends. A number goes where the middle of its transactions lies."""
    numbers = values.group_by("number", maintain_order=True).agg(pl.sum("count"), pl.len())
    counts = numbers["count"].to_numpy()
    homes = np.repeat((np.cumsum(counts) - counts / 2) * intervals // counts.sum(), numbers["len"])
    low, high = pl.col("text").first().over("home"), pl.col("text").last().over("home")
    named = pl.when(low == high).then(low).otherwise(low + ".." + high)
    return values.with_columns(home=homes).select(named).to_series()
