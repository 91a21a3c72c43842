"""Items and ids as people give them, made clean and numbered."""

import math
from collections.abc import Iterable
from numbers import Integral, Real
from typing import Any

import numpy as np
import polars as pl

from pannier.model.arrays import Array
from pannier.model.errors import InputError
from pannier.model.text import quoted


def clean_text(column: pl.Series) -> pl.Series:
    """Text without surrounding spaces, and null where nothing is left."""
    text = column.cast(pl.String).str.strip_chars()
    return text.set(is_blank, None) if (is_blank := text == "").any() else text


def is_text(column: pl.Series) -> bool:
    """Whether a column holds strings, plainly or as categories."""
    return isinstance(column.dtype, pl.String | pl.Categorical | pl.Enum)


def whole_if_possible(column: pl.Series) -> pl.Series:
    """Integers again, where one missing value turned them into floats, or a database into decimals."""
    if isinstance(column.dtype, pl.Decimal):
        whole = column.cast(pl.Int64, strict=False)
        return whole if whole.cast(column.dtype).eq_missing(column).all() else column.cast(pl.String)
    if not column.dtype.is_float():
        return column
    column = column.fill_nan(None)
    whole = column.cast(pl.Int64, strict=False)
    return whole if whole.eq_missing(column).all() else column


def from_bytes(column: pl.Series) -> pl.Series:
    """Binary values as the text that they hold, or else, as for UUIDs, in hexadecimal."""
    try:
        return column.cast(pl.String)
    except pl.exceptions.PolarsError:
        return column.bin.encode("hex")


def clean_items(column: pl.Series) -> pl.Series:
    """A column of items as String or Int64, with null for no item."""
    if column.dtype in (pl.Binary, pl.Decimal):
        column = from_bytes(column) if column.dtype == pl.Binary else whole_if_possible(column)
    if is_text(column):
        return clean_text(column)
    if column.dtype == pl.Object or (column.null_count() == len(column) and not column.dtype.is_integer()):
        return items_from_objects(column.to_list())
    column = whole_if_possible(column)
    if not column.dtype.is_integer():
        raise _not_an_item(column.drop_nulls()[0])
    items = column.cast(pl.Int64, strict=False)
    if items.null_count() > column.null_count():
        raise _not_an_item(column.max())
    return items


def items_from_objects(objects: Iterable[Any]) -> pl.Series:
    """The same for Python objects."""
    values = list(objects)
    if not set(map(type, values)) <= {str, int, type(None)}:
        values = list(map(_plain_item, values))
    kinds = set(map(type, values))
    if {str, int} <= kinds:
        text = next((value for value in values if isinstance(value, str) and value.strip()), None)
        number = next(value for value in values if isinstance(value, int))
        if text is not None:
            raise InputError(f"Items mix text and integers, as in {quoted(text)} and {number}. Use one kind.")
        values = [None if isinstance(value, str) else value for value in values]
    if int in kinds:
        largest = max(filter(None, values), key=abs, default=0)
        if not -(2**63) <= largest < 2**63:
            raise _not_an_item(largest)
    try:
        return clean_items(pl.Series(values, dtype=pl.Int64 if int in kinds else pl.String))
    except UnicodeEncodeError as error:
        raise InputError(f"The item {quoted(error.object)} is not valid Unicode text") from None


def _plain_item(value: object) -> str | int | None:
    if isinstance(value, str):
        return str.__str__(value)  # the value of a string enum, not its name
    if isinstance(value, Integral) and not isinstance(value, bool):
        return int(value)
    if is_missing(value):
        return None
    if isinstance(value, Real) and not isinstance(value, bool) and float(value).is_integer():
        return int(float(value))
    raise _not_an_item(value)


def is_missing(value: object) -> bool:
    """Whether a value is None, NaN or pandas' NA, with which frames pad short rows."""
    if isinstance(value, float | np.floating):
        return math.isnan(value)
    return value is None or type(value).__name__ == "NAType"


def _not_an_item(value: object) -> InputError:
    return InputError(
        f"An item must be text or a 64-bit integer, not {quoted(value)}. "
        "Give probabilities as {item: probability}, and a matrix to Transactions.from_matrix."
    )


def encode(items: pl.Series) -> tuple[pl.Series, Array]:
    """Some names, and for each item the position of its name. A name may be null or unused."""
    if items.dtype.is_integer() and items.null_count() == 0 and len(items):
        values = items.to_numpy()
        low, high = int(values.min()), int(values.max())
        if low >= 0 and high <= max(len(values), 1 << 12):
            return pl.int_range(high + 1, eager=True), values
    if is_text(items):
        names = items.unique().drop_nulls().cast(pl.String)
        if len(names) <= _FEW_NAMES:
            codes = items.cast(pl.Enum(names)).to_physical().cast(pl.Int32).fill_null(len(names))
            return names.extend_constant(None, 1), codes.to_numpy()
        items = items.cast(pl.String)
    else:
        items = clean_items(items)
        names = items.unique().drop_nulls()
    numbered = names.to_frame("item").with_row_index("code")
    found = items.to_frame("item").join(numbered, on="item", how="left", maintain_order="left")
    return names.extend_constant(None, 1), found["code"].fill_null(len(names)).to_numpy()


_FEW_NAMES = 50_000
"""Up to here a cast to Enum is the fastest way to number strings. Beyond, a join is."""
