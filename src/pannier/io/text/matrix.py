"""What a matrix in text needs beyond any other: its header may be short or missing, and so may its cells."""

from dataclasses import replace
from itertools import chain, count, islice

import numpy as np

from pannier.ingest.draft import Draft
from pannier.io.infer.layout import as_values, fits_matrix, is_header
from pannier.io.infer.names import is_fraction, is_id_name, is_number, is_value
from pannier.io.infer.numbered_header import numbered_columns
from pannier.io.layouts.matrix import matrix_keys, read_marks, read_matrix, with_items_in_rows
from pannier.io.options import Options
from pannier.io.text.cells import row_numbers
from pannier.io.text.grid import Grid, Row
from pannier.io.text.header import Headed
from pannier.model.errors import InputError
from pannier.model.text import counted, quoted

_ENOUGH_CELLS = 2000
_WRITTEN_ABSENCE = {"0", "0.0", "0,0", "false", "no"}


def read_matrix_if_it_fits(headed: Headed, everything: Grid, given: Options) -> Draft | None:
    """A matrix or counts, or None if neither was asked for and a matrix does not fit."""
    names, rows, notes = _with_row_names(headed), headed.rows, headed.notes()
    if given.layout == "marks":
        headed = headed.below_second_header()
        return read_marks(headed.body().table(_with_row_names(headed)), headed.rows, given).described(
            *headed.notes()
        )
    given = with_items_in_rows(names, rows, given)
    rows = as_values(names, rows, given)
    if total := headed.total_column:
        given = replace(given, ignore=given.ignore | {total})
        notes.append(f"left out the totals in {quoted(total)}")
    if given.layout is None and not any(map(is_value, islice(filter(None, chain(*rows)), _ENOUGH_CELLS))):
        return None  # words alone: no need to judge each column
    keys = matrix_keys(headed.grid[:0].table(names), rows, given)
    if given.layout is None:
        below = headed.grid[headed.at + 1 :]
        is_ragged = below.is_ragged or int(below.widths.min()) < len(names)
        if (is_ragged and any(map(is_number, names))) or (headed.at > 0 and all(map(is_number, names))):
            return None  # baskets of numbers
        if not fits_matrix(names, rows, keys, given, is_ragged=is_ragged) or not is_header(names, keys):
            return None
    if is_header(names, keys):
        # Where a cell repeats its column's name, a row with every item is the same as the header.
        has_own_names = any(
            cell == name and name and not is_value(name)
            for row in headed.rows
            for cell, name in zip(row, names, strict=False)
        )
        body = headed.body(with_repeats=has_own_names and not keys)
        if given.layout == "counts":
            _refuse_quantities_as_names(names, rows, keys)
    else:
        body, numbers = headed.grid[headed.at :], count()
        keys = keys if row_numbers(body) is None else [0]
        width = max(map(len, headed.sample[headed.at :]))
        names = ["" if position in keys else str(next(numbers)) for position in range(width)]
        notes.append("no header: the items are numbered from 0")
    if any(cell.lower() in _WRITTEN_ABSENCE for row in rows for cell in row[bool(keys) :]):
        body.require_full_rows(len(names))
    elif not keys and any(len(row) < len(names) or "" in row for row in rows):
        # Where absence is an empty cell, a row of nothing but separators is a transaction with no items.
        is_inside = everything.firsts > headed.grid.firsts[headed.at]
        blank = everything.blank_rows()
        blank = blank[is_inside[blank] & (everything.widths[blank] >= max(len(names), 2))]
        if len(blank):
            body = everything[np.union1d(blank, np.searchsorted(everything.firsts, body.firsts))]
            notes.append(f"{counted(len(blank), 'row')} of empty cells counted as transactions")
    return read_matrix(body.table(names), keys, headed.rows, given).described(*notes)


def _with_row_names(headed: Headed) -> Row:
    """The header, after a blank name if R has left one out over its row names."""
    names, firsts = headed.names, [row[0] for row in headed.rows]
    is_short = all(len(row) == len(names) + 1 for row in headed.rows) and not any(map(is_number, names))
    are_ids = len(set(firsts)) == len(firsts) and not set(firsts) <= {"0", "1"}
    return ["", *names] if is_short and are_ids and not any(map(is_fraction, firsts)) else names


def _refuse_quantities_as_names(names: Row, rows: list[Row], keys: list[int]) -> None:
    """A first row of numbers names the items only if it is unlike the quantities below it."""
    cells = [name for position, name in enumerate(names) if position not in keys and name]
    if not all(map(is_number, cells)) or numbered_columns(cells) == ("", 0, len(cells)):
        return
    is_longer = min(map(len, cells)) > max((len(cell) for row in rows for cell in row), default=0)
    if not is_longer and not any(is_id_name(names[key]) for key in keys):
        raise InputError(
            "The first row could be item numbers or quantities. Add a header that names the items."
        )
