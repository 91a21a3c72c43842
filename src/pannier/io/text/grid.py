"""Text as rows of cells, of which only the wanted ones ever become strings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import polars as pl

from pannier.ingest.table import Table
from pannier.io.text.quoting import QUOTE, cell_bounds, line_at, unquoted
from pannier.model.arrays import Array, Longs, offsets_of, runs
from pannier.model.blocks import in_parallel
from pannier.model.errors import InputError
from pannier.model.text import quoted

Row = list[str]
_BLOCK_CELLS = 1 << 16
_FEW_CELLS = 4000
_STARTS_OF_SPACES = b" \t\n\v\f\xc2\xe1\xe2\xe3"
"""The first bytes of every kind of white space in UTF-8."""
_SAMPLE_CELLS = 100_000


@dataclass(frozen=True)
class Grid:
    """Some of the rows of a text."""

    text: bytes
    separator: str
    starts: Array
    """By cell, and one more: its first byte."""
    firsts: Longs
    """By row: its first cell."""
    widths: Longs
    """By row: its number of cells, empty ones included."""
    lines_before: int = 0
    unit: str = "line"

    @classmethod
    def of(
        cls, text: bytes, separator: str, lines_before: int = 0, unit: str = "line", quotes: bool = True
    ) -> Grid:
        """All rows, blank ones too, of a text that ends with a line feed."""
        starts, firsts = cell_bounds(text, separator, lines_before, quotes=quotes)
        return cls(text, separator, starts, firsts[:-1], np.diff(firsts), lines_before, unit)

    def __len__(self) -> int:
        return len(self.firsts)

    def __getitem__(self, rows: slice | Array) -> Grid:
        return replace(self, firsts=self.firsts[rows], widths=self.widths[rows])

    @property
    def is_ragged(self) -> bool:
        """Whether some rows have more cells than others, empty ones included."""
        return bool(len(self) and self.widths.min() < self.widths.max())

    def require_full_rows(self, width: int) -> None:
        """Refuse a row with fewer cells."""
        if len(short := np.flatnonzero(self.widths < width)):
            row = int(short[0])
            raise InputError(
                f"There are fewer cells in {self.locate(row)} than the {width} of the header: "
                f"{quoted(self[row : row + 1].lines()[0])}. Is it cut short, or not part of the table?"
            )

    def without(self, rows: Array) -> Grid:
        """The other rows."""
        return self[np.delete(np.arange(len(self)), rows)] if len(rows) else self

    def columns(self, start: int, stop: int | None = None) -> Grid:
        """The same rows, cut to these cells."""
        skipped = np.minimum(self.widths, start)
        widths = self.widths if stop is None else np.minimum(self.widths, stop)
        return replace(self, firsts=self.firsts + skipped, widths=widths - skipped)

    def locate(self, row: int) -> str:
        """Where a row is in its file, for a message."""
        return f"{self.unit} {self.lines_before + line_at(self.text, int(self.starts[self.firsts[row]]))}"

    def between(self, firsts: Array, lasts: Array) -> pl.Series:
        """The text from the start of each first cell up to the separator before each last one."""

        def cut(block: int) -> pl.Series:
            starts = self.starts.take(firsts[block : block + _BLOCK_CELLS])
            stops = self.starts.take(lasts[block : block + _BLOCK_CELLS])
            stops = np.maximum(stops, starts + 1) - 1
            if len(starts) <= _FEW_CELLS:
                return pl.Series(
                    [
                        self.text[start:stop].decode()
                        for start, stop in zip(starts.tolist(), stops.tolist(), strict=True)
                    ]
                )
            # Polars copies all the text that the pieces are cut from, so hand it little.
            low, high, sizes = starts.min(), stops.max(), (stops - starts).astype(np.int64)
            if 5 * sizes.sum() < high - low:
                source = np.frombuffer(self.text, np.uint8).take(runs(starts, sizes)).tobytes()
                starts = offsets_of(sizes)[:-1]
            else:
                source, starts = self.text[low:high], starts - low
            text = pl.Series([source]).new_from_index(0, len(starts))
            spans = pl.DataFrame({"text": text, "at": starts, "size": sizes})
            return spans.select(
                pl.col("text").bin.slice(pl.col("at"), pl.col("size")).cast(pl.String)
            ).to_series()

        pieces = in_parallel(cut, range(0, len(firsts), _BLOCK_CELLS))
        return pl.concat(pieces) if pieces else pl.Series([], dtype=pl.String)

    def lines(self) -> pl.Series:
        """Each row as it is written."""
        return self.between(self.firsts, self.firsts + self.widths)

    def raw_cells(self) -> tuple[Longs, pl.Series]:
        """The offsets of the rows, and their cells end to end with quotes and spaces still on."""
        offsets = offsets_of(self.widths)
        cells = np.repeat(self.firsts - offsets[:-1], self.widths) + np.arange(offsets[-1])
        return offsets, self.between(cells, cells + 1)

    def rows(self) -> list[Row]:
        """The cells as Python lists without trailing empty ones, for the few rows that inference looks at."""
        offsets, raw = self.raw_cells()
        cells = unquoted(raw)
        lasts = np.maximum.accumulate(np.where(cells != "", np.arange(1, len(cells) + 1), 0))
        texts = cells.to_list()
        return [texts[start : lasts[stop - 1]] for start, stop in pairwise(offsets)]

    def sample(self, head: int = 100, spread: int = 300) -> list[Row]:
        """The first rows and then some from all over up to the last, fewer if they are very wide."""
        affordable = max(_SAMPLE_CELLS // int(self.widths.max(initial=1)), 8)
        head, spread = min(head, affordable, len(self)), min(spread, affordable)
        rest = np.linspace(len(self) - 1, head, min(spread, len(self) - head)).round().astype(np.int64)[::-1]
        return self[np.concatenate([np.arange(head), rest])].rows()

    def blank_rows(self) -> Array:
        """The rows with nothing in any cell. Among spaces, where `#` is no item, comments count too."""
        opens_blank = np.zeros(256, np.bool_)
        opens_blank[[*_STARTS_OF_SPACES, QUOTE, ord(self.separator)]] = True
        opens_blank[ord("#")] |= (has_comments := self.separator in " )\n")
        data, starts = np.frombuffer(self.text, np.uint8), self.starts[self.firsts]
        rows: Array = np.flatnonzero(opens_blank[data[starts]])
        rows = rows[(data[starts[rows]] != QUOTE) | opens_blank[data.take(starts[rows] + 1, mode="clip")]]
        comment = r"|^#\s" if has_comments else ""
        return np.compress(self[rows].lines().str.contains(rf"^{self._nothing()}${comment}"), rows)

    def _nothing(self) -> str:
        return rf'(?:[\s\x{{{ord(self.separator):x}}}]|"\s*")*'

    def repeats_of(self, header: Grid) -> Array:
        """The rows that say the header again, as where files were joined end to end."""
        line = header.lines()[0]
        lengths = self.starts[self.firsts + self.widths] - self.starts[self.firsts]
        rows = np.flatnonzero(lengths == len(line.encode()) + 1)
        for offset, byte in enumerate(line.encode()[:4]):
            rows = rows[np.frombuffer(self.text, np.uint8)[self.starts[self.firsts[rows]] + offset] == byte]
        return np.compress(self[rows].lines() == line, rows)

    def table(self, names: Row) -> Table:
        """The rows as a table under this header. A short row ends in empty cells. A long one is refused."""
        wide = np.flatnonzero(self.widths > len(names))
        beyond = self.between(self.firsts[wide] + len(names), self.firsts[wide] + self.widths[wide])
        if len(spilled := (~beyond.str.contains(f"^{self._nothing()}$")).arg_true()):
            row = int(wide[spilled[0]])
            raise InputError(
                f"There are more cells in {self.locate(row)} than the {len(names)} of the header: "
                f"{quoted(self[row : row + 1].lines()[0])}. Put quotes around a cell with the separator."
            )
        has_quotes = b'"' in self.text

        def cells_of(positions: Sequence[int], rows: slice) -> tuple[Array, Array]:
            firsts, widths, columns = self.firsts[rows, None], self.widths[rows, None], np.asarray(positions)
            if (widths > columns.max()).all():
                cells = (firsts + columns).ravel()
                return cells, cells + 1
            return (firsts + np.minimum(columns, widths)).ravel(), (
                firsts + np.minimum(columns + 1, widths)
            ).ravel()

        def texts(firsts: Array, lasts: Array) -> pl.Series:
            cells = self.between(firsts, lasts)
            return unquoted(cells) if has_quotes and cells.str.contains('"', literal=True).any() else cells

        def fetch(positions: Sequence[int], rows: slice) -> list[pl.Series]:
            return [texts(*cells_of([position], rows)) for position in positions]

        def fetch_cells(positions: Sequence[int], rows: slice) -> pl.Series:
            firsts, lasts = cells_of(positions, rows)
            digits = self._digits(firsts, lasts)
            return texts(firsts, lasts) if digits is None else pl.Series(digits)

        return Table(
            names, len(self), fetch, self.locate, fetch_cells, lambda rows: self[rows].table(names), True
        )

    def _digits(self, firsts: Array, lasts: Array) -> Array | None:
        """The values of cells that are each one digit or empty. Most matrices need no strings."""
        starts = self.starts.take(firsts)
        lengths = self.starts.take(lasts) - starts
        if lengths.max(initial=0) > 2:
            return None
        digits: Array = (np.frombuffer(self.text, np.uint8).take(starts, mode="clip") - ord("0")) * (
            lengths == 2
        )
        return digits if digits.max(initial=0) <= 9 else None
