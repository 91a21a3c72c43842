"""What is known of each transaction: joining it on, and selecting by it."""

from typing import Any

import numpy as np
import polars as pl

from pannier.ingest.keys import key_columns
from pannier.ingest.matrix import other_columns
from pannier.ingest.sql import passing
from pannier.ingest.table import Table, as_table, as_text
from pannier.model.arrays import Array
from pannier.model.errors import InputError
from pannier.model.text import cause_of, counted, listed, quoted


def attribute_columns(table: Table, keys: list[int]) -> pl.DataFrame:
    """The columns of a table other than its ids."""
    positions = other_columns(table, keys)
    for position in positions:
        table.find(table.names[position], "attributes")  # refuses a name that two columns have
    return pl.DataFrame(height=table.height).with_columns(table.values(position) for position in positions)


def matching_rows(ids: pl.Series, table: Table, keys: list[int]) -> tuple[pl.Series, pl.DataFrame]:
    """For each id its row of the table, and the table's ids. They match as text, so 7 is "7"."""
    own = ids.struct.unnest() if isinstance(ids.dtype, pl.Struct) else ids.to_frame()
    if own.width != len(keys):
        raise InputError(f"The ids have {counted(own.width, 'part')}, so the table needs as many id columns")
    theirs = key_columns(table, keys)
    are_integers = own.dtypes == theirs.dtypes and all(dtype.is_integer() for dtype in own.dtypes)
    left, right = (
        pl.DataFrame({str(at): part if are_integers else as_text(part) for at, part in enumerate(each)})
        for each in (own, theirs)
    )
    if len(again := (right.to_series() if right.width == 1 else right).is_duplicated().arg_true()):
        raise InputError(f"The id {listed(right.row(again[0]))} has several rows in the table")
    if left.equals(right):
        return pl.int_range(len(left), dtype=pl.UInt32, eager=True), theirs
    rows = left.join(right.with_row_index("row"), on=left.columns, how="left", maintain_order="left")["row"]
    if len(lacking := (rows.is_null() & left.to_series().is_not_null()).arg_true()):
        raise InputError(
            f"The table has no row for {counted(len(lacking), 'transaction')}, such as "
            f"{listed(left.row(lacking[0]))}. Its ids, in {listed(table.titles(keys))}, "
            f"are like {listed(right.to_series(), 3)}."
        )
    return rows, theirs


def mask_of(condition: Any, attributes: pl.DataFrame) -> pl.Series:
    """Which transactions meet a condition: SQL, a Polars expression, or one truth value for each."""
    table = as_table(attributes)
    if isinstance(condition, str | pl.Expr) and not attributes.width:
        raise InputError(
            "These transactions have no attributes. Read them with `keep`, or use with_attributes."
        )
    if isinstance(condition, str):
        return passing(table, condition, "condition")
    if isinstance(condition, pl.Expr):
        try:
            condition = attributes.with_columns(condition.alias("condition"))["condition"]
        except pl.exceptions.PolarsError as error:
            cause = cause_of(error)
            raise InputError(f"The condition cannot be computed: {cause}. {table.about_columns()}") from None
    if isinstance(condition, pl.Series) and condition.dtype == pl.Boolean:
        condition = condition.fill_null(False)
    mask = np.asarray(condition)
    if mask.shape != (attributes.height,) or (mask.dtype != np.bool_ and len(mask)):
        raise InputError(
            f"A mask is True or False for each of the {counted(attributes.height, 'transaction')}, "
            f"and this has the shape {mask.shape} and the type {quoted(mask.dtype)}"
        )
    return pl.Series(mask.astype(np.bool_))


def beside(frame: pl.DataFrame, attributes: pl.DataFrame, rows: Array | pl.Series) -> pl.DataFrame:
    """A frame with the attributes of these transactions. One that has a column's name gets a suffix."""
    columns = frame.to_dict()
    for column in attributes.select(pl.all().gather(pl.Series(rows))):
        name = column.name
        while name in columns or (name != column.name and name in attributes.columns):
            name += "_attribute"
        columns[name] = column
    return pl.DataFrame(columns)
