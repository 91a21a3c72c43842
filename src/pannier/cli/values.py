"""The values that options take. Their ranges are the library's to check."""

from decimal import Decimal, InvalidOperation
from typing import Any

import click


class Number(click.ParamType):  # type: ignore[type-arg]
    """A number as people type it. Where allowed, also `2%`, or `none` for no limit."""

    def __init__(self, name: str, *, percent: bool = False, none: bool = False) -> None:
        self.name, self._percent, self._none = name, percent, none

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float | None:
        text = str(value).strip()
        if self._none and text.lower() == "none":
            return None
        is_percentage = self._percent and text.endswith("%")
        try:
            # In decimals, 7% is exactly what 0.07 is.
            number = float(Decimal(text[:-1]) / 100 if is_percentage else Decimal(text))
        except InvalidOperation, ArithmeticError, ValueError:
            forms = "a fraction such as 0.02 or 2%" if self._percent else "a number"
            self.fail(f"{text!r} is not {forms}{', or none' if self._none else ''}.", param, ctx)
        return int(number) if number.is_integer() and abs(number) < 2**63 else number


FRACTION = Number("fraction", percent=True)
FRACTION_OR_NONE = Number("fraction|none", percent=True, none=True)
NUMBER = Number("number")
WHOLE = Number("n")
NUMBER_OR_NONE = Number("number|none", none=True)
WHOLE_OR_NONE = Number("n|none", none=True)
