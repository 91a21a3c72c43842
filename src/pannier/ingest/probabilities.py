"""Probabilities and matrix cells as people write them, turned into numbers."""

from collections.abc import Callable

import numpy as np
import polars as pl

from pannier.ingest.labels import clean_text
from pannier.ingest.table import as_text
from pannier.model.arrays import Reals
from pannier.model.errors import InputError
from pannier.model.text import quoted

TRUTH = dict.fromkeys(
    ("true", "t", "yes", "y", "wahr", "ja", "vrai", "oui", "verdadero", "sí", "истина", "да"), 1.0
)
TRUTH |= dict.fromkeys(
    ("false", "f", "no", "n", "falsch", "nein", "faux", "non", "falso", "ложь", "нет"), 0.0
)


def numbers(column: pl.Series, *, empty: float = np.nan, words: bool = False) -> Reals:
    """The numbers in a column, NaN where there is none. `words` lets yes be 1 and no be 0."""
    if column.dtype.is_numeric() or column.dtype in (pl.Boolean, pl.Null):
        return column.cast(pl.Float64).fill_null(empty).to_numpy()
    column = as_text(column)
    plain = column.fill_null(str(empty)).cast(pl.Float64, strict=False)
    if plain.null_count() == 0:
        return plain.to_numpy()
    values = plain.to_numpy(writable=True)
    spelled = plain.is_null()
    values[spelled.to_numpy()] = _spelled_numbers(clean_text(column.filter(spelled)), empty, words)
    return values


def _spelled_numbers(column: pl.Series, empty: float, words: bool) -> Reals:
    """Read `0,85`, `85%` and perhaps `yes`."""
    text = column.fill_null(str(empty)).str.replace(",", ".", literal=True)
    percent = text.str.ends_with("%")
    if percent.any():  # as an exponent, 85% is exactly 0.85
        text = (text.str.strip_suffix("%").str.strip_chars_end() + "e-2").zip_with(percent, text)
    values = text.cast(pl.Float64, strict=False)
    if words and values.null_count():
        truth = text.str.to_lowercase().replace_strict(TRUTH, default=None, return_dtype=pl.Float64)
        values = values.fill_null(truth)
    return values.to_numpy()


def first_outside(values: Reals, highest: float = 1) -> int | None:
    """The position of the first value that is NaN, negative or above `highest`."""
    if values.min(initial=0) >= 0 and values.max(initial=0) <= highest:
        return None
    return int(np.argmin((values >= 0) & (values <= highest)))


def bad_probability(where: str, item: object, value: object) -> InputError:
    """The error for a probability that is empty or not one."""
    if value is None or value == "":
        return InputError(f"The probability of {quoted(item)} is empty, in {where}")
    return InputError(
        f"The probability of {quoted(item)} is {quoted(value)}, in {where}. "
        "It must lie between 0 and 1, written like 0.85, 0,85 or 85%."
    )


def probabilities(column: pl.Series, items: pl.Series, locate: Callable[[int], str]) -> Reals:
    """Checked probabilities. Beside a null item nothing is needed, and the chance is 0."""
    values = numbers(column)
    if items.null_count():
        values = np.where(items.is_null().to_numpy(), 0, values)
    if (bad := first_outside(values)) is not None:
        raise bad_probability(locate(bad), items[bad], column[bad])
    return values
