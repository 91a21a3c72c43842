"""SQL expressions over the columns of one table. Polars parses and computes them."""

import re

import polars as pl

from pannier.ingest.attributes import DATE
from pannier.ingest.table import Table
from pannier.model.errors import InputError
from pannier.model.mentions import option
from pannier.model.text import printable, quoted

_QUOTATIONS = r"""'[^']*'|"[^"]*"|`[^`]*`"""
_READERS = r"(?i)read_(?:csv|ipc|json|parquet)"
_BEFORE_TEXT = r"""["`]?\s*(?:(?:NOT\s+)?(?:I?LIKE|IN\s*\()|=|<>|!=)\s*'"""


def columns_in(sql: str, argument: str) -> list[str]:
    """The names that an expression reads. Polars would open a subquery's file while parsing it."""
    if not isinstance(sql, str):
        raise InputError(f"{option(argument)} must be SQL text, not {quoted(sql)}")
    if re.search(r"(?i)\bselect\b", re.sub(_QUOTATIONS, " ", sql)) or re.search(_READERS, sql):
        raise InputError(f"{option(argument)} is an expression on the columns, and cannot hold a query")
    return list(dict.fromkeys(pl.sql_expr(sql).meta.root_names()))


def computed(table: Table, sql: str, argument: str) -> pl.Series:
    """The expression's value in each row. Names match whatever their case."""
    try:
        names = columns_in(sql, argument)
        if not names:
            raise InputError(f"{option(argument)} uses no column in {quoted(sql)}. {table.about_columns()}")
        frame = pl.DataFrame([_operand(table, name, sql, argument) for name in names])
        values = frame.sql(
            f"SELECT {sql}\nFROM self"
        )  # unlike sql_expr, this compares '2024-01-31' as a date
    except pl.exceptions.PolarsError as error:
        cause = printable(str(error).partition("\n")[0][:200])
        raise InputError(
            f"{option(argument)} cannot compute {quoted(sql)}: {cause}. Text stands in 'single quotes', "
            f'and a name with spaces in "double" ones. {table.about_columns()}'
        ) from None
    if values.shape != (table.height, 1):
        raise InputError(f"{option(argument)} must give one value for each row, and {quoted(sql)} does not")
    return values.to_series()


def passing(table: Table, condition: str, argument: str) -> pl.Series:
    """Which rows meet a condition. As in SQL, one that is unknown is not met."""
    values = computed(table, condition, argument)
    if values.dtype != pl.Boolean:
        raise InputError(
            f"{option(argument)} must be true or false in each row, as `Quantity > 0` is, "
            f"and {quoted(condition)} gives {values.dtype}. {table.about_columns()}"
        )
    return values.fill_null(False)


def _operand(table: Table, name: str, sql: str, argument: str) -> pl.Series:
    column = table.values(table.find(name, argument)).alias(name)
    if column.dtype.is_integer() and re.search(re.escape(name) + _BEFORE_TEXT, sql, re.IGNORECASE):
        return column.cast(pl.String)  # codes that happen to be all digits
    if table.is_text and column.dtype == pl.String and column.head(100).str.contains(DATE).all():
        is_ordered = re.search(rf"""(?i){re.escape(name)}["`]?\s*(?:<(?!>)|>|BETWEEN)""", sql)
        if is_ordered and not column.head(100).str.contains("^[0-9]{4}").all():
            raise InputError(
                f"The dates in {quoted(name)} may have the day or the month first. "
                f"Say which, as in STRPTIME({name}, '%d/%m/%Y')."
            )
    return column
