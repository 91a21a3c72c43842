"""SQL expressions over the columns of one table. Polars parses and computes them."""

import re

import polars as pl

from pannier.ingest.attributes import DATE
from pannier.ingest.labels import clean_text
from pannier.ingest.table import Table, as_text
from pannier.model.errors import InputError
from pannier.model.mentions import option
from pannier.model.text import cause_of, quoted

_QUOTATIONS = r"""'[^']*'|"[^"]*"|`[^`]*`"""
_READERS = r"(?i)read_(?:csv|ipc|json|parquet)"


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
        cause = cause_of(error)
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
    """A column with the type that it seems to have, or as text where the expression treats it so."""

    def stands(before: str, after: str = "") -> bool:
        return bool(re.search(rf"""(?i){before}\s*["`]?(?<!\w){re.escape(name)}(?!\w)["`]?\s*{after}""", sql))

    position, equals = table.find(name, argument), r"(?:(?:NOT\s+)?IN\s*\(|=|<>|!=)\s*'"
    column = table.values(position).alias(name)
    is_read_as_text = stands(r"STRPTIME\s*\(") or stands("", r"(?:(?:NOT\s+)?I?LIKE|AS\s+(?:TEXT|VARCHAR))\b")
    if is_read_as_text or (column.dtype.is_numeric() and stands("", equals)):  # codes may look like numbers
        return clean_text(as_text(table.column(position))).alias(name)
    if column.dtype.is_temporal() and table.is_text and stands("", equals + "(?![0-9]{4})"):
        return clean_text(table.column(position)).alias(name)
    some = column.drop_nulls().head(100)
    if (
        column.dtype == pl.String
        and some.str.contains(DATE).all()
        and not some.str.contains("^[0-9]{4}").all()
    ):
        is_ordered = stands("", "(?:<(?!>)|>|BETWEEN)") or stands("(?:(?<!<)>|<)=?")
        if is_ordered or stands(r"\bFROM") or stands("", equals + "[0-9]{4}"):
            raise InputError(
                f"The dates in {quoted(name)} may have the day or the month first. "
                f"Say which, as in STRPTIME({name}, '%d/%m/%Y')."
            )
    return column
