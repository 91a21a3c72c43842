"""The error for data that other options may make readable."""

from collections.abc import Mapping, Sequence
from typing import Any

from pannier.model.errors import InputError

Reading = Mapping[str, Any]
"""Options of `read`, by keyword."""


class Unclear(InputError):
    """A cause, and readings that may mend it. `io.advice` shows those that it has tried."""

    def __init__(self, cause: str, *readings: Reading, rows: Sequence[Sequence[Any]] = ()) -> None:
        super().__init__(cause)
        self.readings = readings
        self.rows = rows
        """The header and some rows, if the layout itself is open. Further readings come from them."""
