"""Find the header of a table below its title rows."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise, zip_longest
from math import isclose
from statistics import median_high

from pannier.ingest.table import Table
from pannier.ingest.unclear import Unclear
from pannier.io.infer.names import is_id_name, is_number, usual
from pannier.io.text.grid import Grid, Row
from pannier.model.errors import InputError
from pannier.model.text import counted, quoted

MOST_TITLES = 30
_TOTAL = re.compile(
    r"(?:(?:grand )?totals?|sum(?:me)?|gesamt(?:ergebnis)?|итого|average|avg|mean|mittelwert):?",
    re.IGNORECASE,
)
_PLAIN = re.compile(r"[0-9]+(?:\.[0-9]+)?")
_RULE = r"^[\s|+:=,;-]*(?:---|===|\|\s*:?-)[\s|+:=,;-]*$"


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
        return [row for row in self.sample[self.at + 1 : -self.footers or None] if row != self.names]

    @cached_property
    def footers(self) -> int:
        """How many last rows are totals or a remark, under a column of ids."""
        below = self.sample[self.at + 1 :]
        if len(below) < 2:
            return 0
        labels = [row[0] for row in below]
        is_named = is_id_name(self.names[0])
        if (
            is_named
            and len(below[-1]) == 1
            and [" " in label for label in labels].count(True) == 1
            and " " in labels[-1]
        ):
            return 1
        are_dates = all(label[:1].isdigit() for label in labels[:-1] if label)
        if not is_named and (
            (len(set(labels)) < len(labels) and not are_dates) or usual(self.names[:1], "item")
        ):
            return 0
        count = 0
        for before, (label, *sums) in reversed(list(pairwise(self.grid[self.at + 1 :][-5:].rows()))):
            is_sums = all(map(is_number, filter(None, sums))) and (is_named or sums)
            if not (_TOTAL.fullmatch(label) and label != before[0] and is_sums):
                break
            count += 1
        return count

    @property
    def total_column(self) -> str | None:
        """The name of a last column that adds up the others, as in a pivot table."""
        name = self.names[-1]
        if not _TOTAL.fullmatch(name):
            return None
        rows = [[float(cell) if _PLAIN.fullmatch(cell) else 0 for cell in row] for row in self.rows]
        adds_up = all(
            any(
                isclose(sum(row[first : len(self.names) - 1]), sum(row[len(self.names) - 1 :]))
                for first in (0, 1)
            )
            for row in rows
        )
        return name if adds_up or " " in name else None

    def body(self, *, with_repeats: bool = False) -> Grid:
        """All of the rows below it. Those that repeat the header are left out, unless asked for."""
        body = self.grid[self.at + 1 : -self.footers or None]
        if with_repeats or all(map(is_number, filter(None, self.names))):
            return body
        return body.without(body.repeats_of(self.grid[self.at : self.at + 1]))

    def table(self) -> Table:
        """The rows under their names."""
        return self.body().table(self.names)

    def below_second_header(self) -> Headed:
        """Survey tools write two or three header rows. Those below the first have no id, or name the ids."""
        below = self.sample[self.at + 1 :]
        if (
            len(below) < 2
            or not self.names[0]
            or not is_id_name(self.names[0])
            or not all(row[0] for row in below[1:])
        ):
            return self
        if not is_id_name(below[0][0]) and not below[0][0].startswith('{"ImportId"'):
            return self
        names = [lower or upper for upper, lower in zip_longest(self.names, below[0], fillvalue="")]
        names = self.names if below[0][0].startswith("{") else [self.names[0], *names[1:]]
        if len(set(names)) < len(names):
            names = self.names + [""] * (len(names) - len(self.names))
        sample = [*self.sample[: self.at + 1], names, *below[1:]]
        return Headed(self.grid, sample, self.at + 1).below_second_header()

    def unclear(self, cause: str) -> Unclear:
        """The error for a table whose layout is open."""
        return Unclear(cause, rows=[self.names, *self.rows])

    def notes(self) -> list[str]:
        """What was left out."""
        last = "a last row" if self.footers == 1 else f"{self.footers} last rows"
        titles = [f"skipped {counted(self.at, 'title row')}"] * bool(self.at)
        return titles + [f"skipped {last} of totals or remarks"] * bool(self.footers)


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


def without_rules(grid: Grid) -> Grid:
    """Without the lines of dashes that Markdown and databases draw under a header, and around a table."""
    if not len(rules := grid[:3].lines().str.contains(_RULE).arg_true().to_numpy()):
        return grid
    grid = grid.without(rules)
    return grid[:-1] if grid[-1:].lines().str.contains(_RULE).any() else grid


def below_wide_titles(headed: Headed, gap: int) -> Headed:
    """Records whose first blank row stands before row `gap`, and may end titles as wide as the table."""
    if not headed.at < gap <= min(MOST_TITLES, len(headed.sample) // 2):
        return headed
    names, *rows = headed.sample[gap:]
    values = set(chain(*rows))
    is_apart = values.isdisjoint(filter(None, chain(names, *headed.sample[:gap])))
    if not is_apart or len(rows) < 2 or _has_numbers(names) or filled(names) < max(map(len, rows)) - 1:
        return headed
    if 2 * len(values) > sum(map(len, rows)):  # where values seldom repeat, new ones are no sign of a header
        raise InputError(
            f"The header may be the row of {quoted(headed.names[0])} or, after the blank row, that of "
            f"{quoted(names[0])}. Start each title line with # and a space, or else delete the blank row."
        )
    return Headed(headed.grid, headed.sample, gap)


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
