"""The best rows of a frame, fitted to a terminal."""

from typing import Any

import polars as pl
from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from pannier.model.text import printable, to_text

ROWS = 25
_LONGEST_CELL = 200
_ROOM_FOR_TEXT = 16
_GAP = 2
# On a narrow terminal, what follows from other columns goes first, and what ranks or judges a row goes last.
_DISPENSABLE = ("consequent_support", "antecedent_support", "join_support", "support", "count_sd")
_ESSENTIAL = ("lift", "p_adjusted", "probability", "count")


def show_table(frame: pl.DataFrame, total: str, *, rows: int = ROWS) -> None:
    """Print the first rows, and under them the `total` and what is not shown."""
    console = Console(highlight=False, markup=False, emoji=False)
    head = frame.head(rows)
    if "items" in head.columns and head["items"].dtype == pl.List:  # AND would say that they all occur
        head = head.with_columns(pl.col("items").cast(pl.List(pl.String)).list.join(", "))
    head = to_text(head)
    cells = {"#": [str(row + 1) for row in range(len(head))]}
    cells |= {column.name: _cells(column) for column in head}
    texts = {column.name for column in head if not column.dtype.is_numeric()}
    hidden = _too_wide(cells, texts, console.width)
    shown = [name for name in cells if name not in hidden]
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, _GAP - 1, 0, 0))
    for name in shown:
        header = Text(printable(name).replace("_", "\n"))
        if name in texts:
            table.add_column(header, overflow="fold")
        else:
            table.add_column(header, justify="right", no_wrap=True, style="dim" if name == "#" else "")
    for row in zip(*(cells[name] for name in shown), strict=True):
        table.add_row(*map(Text, row))
    console.print(table)
    notes = [f"The first {rows} of {total}." if len(frame) > rows else f"{total}."]
    if hidden:
        notes.append(f"No room for {', '.join(hidden)}.")
    if hidden or len(frame) > rows:
        notes.append("-o PATH saves everything.")
    console.print(Text(printable(" ".join(notes)), style="dim"))


def show_findings(findings: pl.DataFrame) -> None:
    """Print every sentence, numbered as its row is, under the name of its kind."""
    console = Console(highlight=False, markup=False, emoji=False)
    for (kind,), rows in findings.with_row_index("row", 1).group_by("kind", maintain_order=True):
        table = Table.grid(padding=(0, _GAP))
        table.add_column(justify="right", style="dim", min_width=len(str(len(findings))), no_wrap=True)
        table.add_column(overflow="fold")
        for row, finding in rows["row", "finding"].iter_rows():
            table.add_row(str(row), Text(printable(finding)))
        console.print(Text(str(kind).capitalize(), style="bold"), table, "")


def _too_wide(cells: dict[str, list[str]], texts: set[str], width: int) -> list[str]:
    """The columns to leave out, so that no number is cut and text keeps some room."""
    needs = {name: max(map(cell_len, [*name.split("_"), *column])) for name, column in cells.items()}
    needs |= {name: min(needs[name], _ROOM_FOR_TEXT) for name in texts}
    numbers = [name for name in cells if name not in texts and name != "#"]
    first = [*_DISPENSABLE, "p_value"] if "p_adjusted" in numbers else _DISPENSABLE
    others = [name for name in reversed(numbers) if name not in _ESSENTIAL]
    hidden = []
    for name in [name for name in dict.fromkeys([*first, *others, *_ESSENTIAL]) if name in numbers]:
        if sum(needs.values()) + _GAP * (len(needs) - 1) <= width:
            break
        hidden.append(name)
        del needs[name]
    return [name for name in cells if name in hidden]


def _cells(column: pl.Series) -> list[str]:
    if column.dtype.is_float():
        decimals = _decimals(column)
        nothing = "<1e-300" if column.name in ("p_value", "p_adjusted") else _real(0, decimals)
        return ["" if value is None else _real(value, decimals) if value else nothing for value in column]
    is_count = column.dtype.is_integer() and "count" in column.name
    return ["" if value is None else f"{value:,}" if is_count else _text(value) for value in column]


def _decimals(column: pl.Series) -> int:
    """One number of decimals for a column, so that its points line up."""
    largest = max((abs(value) for value in column.filter(column.is_finite())), default=0)
    return 1 if largest >= 100 else 2 if largest > 1 else 3 if largest >= 0.1 else 4


def _real(value: float, decimals: int) -> str:
    return f"{value:.1e}" if 0 < abs(value) < 10**-decimals else f"{value:,.{decimals}f}"


def _text(value: Any) -> str:
    text = ", ".join(map(str, value.values())) if isinstance(value, dict) else str(value)
    return printable(text if len(text) <= _LONGEST_CELL else text[: _LONGEST_CELL - 3] + "...")
