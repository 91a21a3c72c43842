"""Columns that describe a transaction, such as its date or its customer, on their way in."""

from collections.abc import Callable, Sequence

import polars as pl

from pannier.ingest.labels import clean_text, whole_if_possible
from pannier.model.arrays import Array
from pannier.model.errors import InputError
from pannier.model.mentions import option
from pannier.model.text import quoted

FREQUENCY = "\x01frequency"
"""The attribute that holds each row's frequency until the rows are copied."""
MISSING = ("na", "n/a", "#n/a", "null", "none", "nan", "-", "?", "[not available]")
_HOME = "\x01transaction"
_GLIMPSE = 200
_DAY_FORMATS = ("%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d-%m-%Y", "%d/%m/%Y", "%m/%d/%Y")
_TIME_FORMATS = ("", " %H:%M:%S%.f", " %H:%M", "T%H:%M:%S%.f", "T%H:%M:%S%.f%#z", " %H:%M:%S%.f%#z")
DATE = r"^(?:[0-9]{4}[-/][0-9]{1,2}[-/][0-9]{1,2}|[0-9]{1,2}[-/.][0-9]{1,2}[-/.][0-9]{4})(?:$|[ T][0-9])"


def typed(cells: pl.Series) -> pl.Series:
    """Cells of a text file as numbers, dates or truth values, if all are. `007` is a code, and stays text."""
    text = clean_text(cells)
    if _converted(text.head(_GLIMPSE), is_whole=False) is None:
        return text
    values = _converted(text, is_whole=True)
    return text if values is None or not values.count() else values


def _converted(text: pl.Series, *, is_whole: bool) -> pl.Series | None:
    numbers = text.cast(pl.Int64, strict=False)
    if numbers.null_count() == text.null_count():
        return None if _has_codes(text) else numbers
    distinct = text.unique().drop_nulls()
    missing = distinct.filter(distinct.str.to_lowercase().is_in(MISSING))
    distinct = distinct.filter(~distinct.is_in(missing.implode()))
    values = _dates(distinct, is_whole) if distinct.str.contains(DATE).any() else _numbers(distinct)
    return None if values is None else text.replace_strict(distinct, values, default=None)


def _has_codes(text: pl.Series) -> bool:
    return bool(text.filter(text.str.starts_with("0")).str.contains("^0[0-9]").any())


def _numbers(text: pl.Series) -> pl.Series | None:
    if len(text) and text.str.to_lowercase().is_in(["true", "false"]).all():
        return text.str.to_lowercase() == "true"
    if (numbers := text.cast(pl.Int64, strict=False)).has_nulls():
        # 1,250 may be a thousand or a fraction, and a float would merge long ids.
        if (
            text.str.contains(r"^-?[0-9]{16,}$").any()
            or text.str.contains(r"^-?[1-9][0-9]{0,2},[0-9]{3}$").any()
        ):
            return None
        numbers = whole_if_possible(text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False))
    return None if numbers.has_nulls() or _has_codes(text) else numbers


def _dates(text: pl.Series, is_whole: bool) -> pl.Series | None:
    """None also where the day and the month could be swapped."""
    readings = []
    for time in _TIME_FORMATS:
        for day in _DAY_FORMATS:
            if not text.head(1).str.to_datetime(day + time, strict=False).has_nulls():
                values = text.str.to_datetime(day + time, strict=False)
                readings += [values if time else values.dt.date()] * (not values.has_nulls())
    if readings and (not is_whole or all(each.equals(readings[0]) for each in readings)):
        return readings[0]
    return None


def frequencies(column: pl.Series, locate: Callable[[int], str]) -> pl.Series:
    """How many transactions each row stands for."""
    values = column.cast(pl.Float64, strict=False)
    if len(bad := (~((values >= 0) & (values % 1 == 0)).fill_null(False)).arg_true()):
        raise InputError(
            f"{option('frequency')} needs whole numbers, 0 or more, and {quoted(column.name)} "
            f"holds {quoted(column[bad[0]] or '')} in {locate(bad[0])}"
        )
    return values.clip(upper_bound=2**53).cast(pl.Int64).alias(FREQUENCY)


def first_values(attributes: pl.DataFrame, homes: Array) -> tuple[pl.DataFrame, list[str]]:
    """Each transaction's first value that is not empty, and a doubt for each column that has others.

    `homes` numbers the rows' transactions from 0, in order of first appearance.
    """
    grouped = attributes.with_columns(pl.Series(_HOME, homes)).group_by(_HOME, maintain_order=True)
    firsts = grouped.agg(pl.all().first(ignore_nulls=True)).drop(_HOME)
    several = [column.name for column in attributes if (column != firsts[column.name].gather(homes)).any()]
    if FREQUENCY in several:
        raise InputError(f"The rows of one transaction differ in their {option('frequency')}")
    return firsts, [
        f"Some transactions have several values of {quoted(name)}, and the first counts." for name in several
    ]


def stacked(frames: Sequence[pl.DataFrame | None]) -> pl.DataFrame | None:
    """The rows of each in turn, in types that suit them all. None unless every one is there."""
    present = [frame for frame in frames if frame is not None]
    if len(present) < len(frames):
        return None
    for name in present[0].columns if present else ():
        _refuse_mixed([frame[name] for frame in present if name in frame.columns and frame[name].count()])
    # A file whose column is empty says nothing about its type.
    blanks = [[pl.lit(None).alias(each.name) for each in frame if not each.count()] for frame in present]
    filled = [frame.with_columns(blank) for frame, blank in zip(present[1:], blanks[1:], strict=True)]
    first = present[0].with_columns(blanks[0]) if any(map(len, filled)) else present[0]
    return pl.concat([first, *filled], how="vertical_relaxed")


def _refuse_mixed(parts: list[pl.Series]) -> None:
    """As text again, a date or a fraction would not be spelled as it is in the files that stayed text."""
    texts = [part for part in parts if part.dtype == pl.String]
    if texts and (others := [part for part in parts if part.dtype.is_temporal() or part.dtype.is_float()]):
        name, is_date = texts[0].name, others[0].dtype.is_temporal()
        sql = f"STRPTIME({name}, '%d/%m/%Y')" if is_date else f"CAST({name} AS TEXT)"
        raise InputError(
            f"{quoted(name)} holds {'dates' if is_date else 'numbers'} in only some of the files. "
            f"Say how to read it, as in {option('keep', f'{sql} AS {name}')}."
        )
