"""Find the header of a table below its title rows."""

import re
from dataclasses import dataclass
from statistics import median_high

from pannier.io.grid import Grid, Row
from pannier.io.names import is_id_name, is_number
from pannier.model.table import Table
from pannier.model.text import counted

MOST_TITLES = 30
_TOTAL = re.compile(r"(?:grand )?totals?:?|sum(?:me)?:?|gesamt:?|итого:?", re.IGNORECASE)


@dataclass(frozen=True)
class Headed:
    """A grid whose row `at` is taken for the header."""

    grid: Grid
    sample: list[Row]
    at: int

    @property
    def names(self) -> Row:
        """The header."""
        return self.sample[self.at]

    @property
    def rows(self) -> list[Row]:
        """Some of the rows below it."""
        return [
            row for row in self.sample[self.at + 1 : -1 if self.has_footer else None] if row != self.names
        ]

    @property
    def has_footer(self) -> bool:
        """Whether the last row is totals or a remark, under a column of ids. The sample ends with it."""
        if len(self.sample) < self.at + 3 or not is_id_name(self.names[0]):
            return False
        (label, *sums), before = self.sample[-1], self.sample[-2]
        if not sums and " " in label and not any(" " in row[0] for row in self.sample[self.at + 1 : -1]):
            return True
        return (
            bool(_TOTAL.fullmatch(label)) and label != before[0] and all(map(is_number, filter(None, sums)))
        )

    def body(self) -> Grid:
        """All of the rows below it."""
        body = self.grid[self.at + 1 : -1 if self.has_footer else None]
        if all(map(is_number, filter(None, self.names))):
            return body
        return body.without(body.repeats_of(self.grid[self.at : self.at + 1]))

    def table(self) -> Table:
        """The rows under their names."""
        return self.body().table(self.names)

    def notes(self) -> list[str]:
        """What was left out."""
        return [f"skipped {counted(self.at, 'title row')}"] * bool(self.at) + [
            "skipped a last row of totals or remarks"
        ] * self.has_footer


def filled(row: Row) -> int:
    """The number of cells that are not empty."""
    return len(row) - row.count("")


def header_row(sample: list[Row]) -> int:
    """The first row that is not a title: one that is narrower than the table, or a lone cell above it."""
    width = median_high(map(len, sample[len(sample) // 2 :]))
    for at, row in enumerate(sample[: min(MOST_TITLES, len(sample) - 1)]):
        later = sample[at + 1 : MOST_TITLES + 2]
        is_lone = len(row) == 1 and any(filled(other) > 1 and not _has_numbers(other) for other in later)
        is_narrow = len(row) < width
        if is_narrow and len(row) == width - 1:  # R leaves the column of row names out of the header
            is_narrow = any(len(other) >= width and not _has_numbers(other) for other in later)
        # `Exported,2024-01-31` can be as wide as the table. Then the first row without digits follows it.
        is_stamp = len(row) == 2 and (row[0].endswith(":") or row[1][:1].isdigit()) and not row[0].isdigit()
        is_stamp = (
            is_stamp and bool(row[0]) and any(_is_header_of(sample, below) for below in range(at + 1, at + 4))
        )
        if not (is_lone or is_narrow or is_stamp):
            return at
    return len(sample) - 1 if 1 < len(sample) <= MOST_TITLES and len(sample[0]) < len(sample[-1]) else 0


def _has_numbers(row: Row) -> bool:
    return any(map(is_number, row))


def _is_header_of(sample: list[Row], at: int) -> bool:
    below = sample[at + 1 :]
    return (
        bool(below)
        and filled(sample[at]) > 1
        and not _has_numbers(sample[at])
        and all(map(_has_numbers, below))
    )
