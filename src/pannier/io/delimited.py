"""Read delimited text in the layout that was asked for or inferred."""

import re
from dataclasses import replace

import numpy as np

from pannier.io import inference
from pannier.io.baskets import LIST_LITERAL, draft_cells, draft_list_column, row_numbers, with_ids
from pannier.io.dialect import find_separator, split_preamble
from pannier.io.grid import Grid, Row
from pannier.io.header import Headed, header_row
from pannier.io.inference import refusal
from pannier.io.names import is_id_name, is_number, numbering_prefix, usual
from pannier.io.options import Options
from pannier.io.tables import basket_keys, matrix_keys, read_long, read_matrix, read_records
from pannier.io.uncertain import draft_uncertain
from pannier.model.draft import Draft
from pannier.model.errors import InputError
from pannier.model.table import Table
from pannier.model.text import counted, option, quoted


def draft_text(text: bytes, given: Options, *, is_dat: bool = False, unit: str = "line") -> Draft:
    """`text` is UTF-8, and each of its lines ends with a line feed."""
    start, comments, hinted = split_preamble(text)
    lines_before, text = text.count(b"\n", 0, start), text[start:]
    if not re.search(rb"\S", text):
        raise InputError("The file is empty" if not comments else "The file holds nothing but comments")
    given = replace(given, separator=given.separator or hinted)
    draft = None
    if given.allows("baskets") and given.transaction is None and given.item is None:
        draft = draft_uncertain(text, lines_before, unit, given)
    if draft is None:
        separator = given.separator or find_separator(text)
        draft = _draft_grid(Grid.of(text, separator, lines_before, unit), given, is_dat).described(
            separator=separator
        )
    return draft.described(f"skipped {counted(comments, 'comment line')}") if comments else draft


def _draft_grid(everything: Grid, given: Options, is_dat: bool) -> Draft:
    grid = everything.without(everything.blank_rows())
    sample = grid.sample()
    if not any(sample):
        raise InputError("The file is empty")
    is_plain = given.layout == "baskets" and given.transaction is None and given.item is None
    named = None if is_plain else inference.named_header(sample, given)
    headed = Headed(grid, sample, header_row(sample) if named is None else named)

    if (
        given.allows("baskets")
        and given.item is None
        and inference.lists_after_ids(headed.names, headed.rows)
    ):
        return _baskets_under_header(headed, given)
    if given.layout == "baskets":
        return _baskets(headed, given, is_dat)
    if given.allows("long") and (
        not given.allows("matrix") or (named is not None and inference.suggests_long(headed.names, given))
    ):
        return read_long(headed.table(), given).described(*headed.notes())
    if given.layout == "records":
        body = headed.body()
        _require_full_rows(body, len(headed.names))
        return read_records(body.table(headed.names), given).described(*headed.notes())
    if matrix := _matrix(headed, everything, given):
        return matrix
    draft = _baskets(headed, given, is_dat)
    if not draft.summary.notes and not is_dat:
        _refuse_title(everything, sample)
    return draft


def _refuse_title(everything: Grid, sample: list[Row]) -> None:
    """Baskets have no header, so words that stand alone above an empty row may be a title or an item."""
    first, *others = sample
    if len(first) == 1 and " " in first[0] and len(others) > 2 and not any(first[0] in row for row in others):
        blank = everything[:8].blank_rows().tolist()
        if 0 not in blank and blank and len(blank) < 3:
            raise InputError(
                f"The first line, {quoted(first[0])}, may be a title or a basket. If it is a title, start it "
                f"with # and a space. If it is a basket, add {option('layout', 'baskets')}."
            )


def _is_ragged(grid: Grid) -> bool:
    return bool(len(grid) and grid.widths.min() < grid.widths.max())


def _require_full_rows(body: Grid, width: int) -> None:
    if len(short := np.flatnonzero(body.widths < width)):
        row = int(short[0])
        raise InputError(
            f"There are fewer cells in {body.locate(row)} than the {width} of the header: "
            f"{quoted(body[row : row + 1].lines()[0])}. Is it cut short, or not part of the table?"
        )


def _matrix(headed: Headed, everything: Grid, given: Options) -> Draft | None:
    """A matrix or counts, or None if neither was asked for and a matrix does not fit."""
    names, rows, notes = headed.names, headed.rows, headed.notes()
    if rows and all(len(row) == len(names) + 1 for row in rows) and not any(map(is_number, names)):
        firsts = [row[0] for row in rows]
        if len(set(firsts)) == len(firsts) and not set(firsts) <= {"0", "1"}:
            names = ["", *names]  # R writes no name over its row names
    keys = matrix_keys(headed.grid[:0].table(names), rows, given)
    if given.layout is None:
        is_ragged = _is_ragged(headed.grid[headed.at + 1 :]) or (headed.at > 0 and all(map(is_number, names)))
        if not (
            inference.fits_matrix(names, rows, keys, given, is_ragged=is_ragged)
            and inference.is_header(names, keys)
        ):
            return None
    body = headed.body()
    if not inference.is_header(names, keys) or (given.layout == "counts" and _is_unnumbered(names, keys)):
        body, notes = headed.grid[headed.at :], [*notes, "no header: the items are numbered from 0"]
        keys = [0] if row_numbers(body) is not None else keys
        numbers = iter(range(len(names) + int(body.widths.max())))
        width = max(map(len, headed.sample[headed.at :]))
        names = ["" if position in keys else str(next(numbers)) for position in range(width)]
    if any(cell.lower() in ("0", "0.0", "false", "no") for row in rows for cell in row[bool(keys) :]):
        _require_full_rows(body, len(names))
    elif not keys and any(len(row) < len(names) or "" in row for row in rows):
        # Where absence is an empty cell, a row of nothing but separators is a transaction with no items.
        inside = (everything.firsts > headed.grid.firsts[headed.at]) & (
            everything.widths >= max(len(names), 2)
        )
        blank = np.intersect1d(everything.blank_rows(), np.flatnonzero(inside))
        body = everything[np.union1d(blank, np.searchsorted(everything.firsts, body.firsts))]
        notes += [f"{counted(len(blank), 'row')} of empty cells counted as transactions"] * bool(len(blank))
    return read_matrix(body.table(names), keys, given).described(*notes)


def _is_unnumbered(names: Row, keys: list[int]) -> bool:
    """Refuse a first row of quantities that could as well be item numbers, unless ids are named beside it."""
    cells = [name for position, name in enumerate(names) if position not in keys]
    if (
        all(map(is_number, cells))
        and numbering_prefix(cells) is None
        and not any(is_id_name(names[key]) for key in keys)
    ):
        raise InputError(
            "The first row could be item numbers or quantities. Add a header that names the items."
        )
    return False


def _baskets(headed: Headed, given: Options, is_dat: bool) -> Draft:
    grid, sample = headed.grid, headed.sample
    if given.item is not None:
        table = headed.table()
        position = table.find(given.item, "item")
        return draft_list_column(table, position, basket_keys(table, position, given)).described(
            *headed.notes()
        )
    numbered = inference.numbered_header(sample)
    if given.transaction is not None and given.layout is None and numbered is None:
        raise refusal("It is not clear where the items are.", headed.names)
    if numbered is not None or given.transaction is not None:
        return _baskets_under_header(headed if numbered is None else replace(headed, at=numbered), given)
    (title, *more), below = sample[0], {cell for row in sample[1:] for cell in row}
    if not more and below and title not in below and usual([title], "items") + usual([title], "transaction"):
        if max(map(len, sample)) == 1:  # a column of whole baskets, each in quotes
            return draft_list_column(replace(headed, at=0).table(), 0, [])
        return _baskets(Headed(grid[1:], sample[1:], 0), given, is_dat).described("the first row is a header")

    ids = row_numbers(grid)
    if ids is not None and grid.widths.max() > 1:
        grid, sample = grid.without_first_column(), [row[1:] for row in sample]
    else:
        ids = None
    is_numeric = grid.separator == " " and inference.is_integer_rows(sample)
    if given.layout is None and not is_dat and not is_numeric:
        cause = inference.why_not_baskets(sample, grid.separator, is_ragged=_is_ragged(grid))
        if cause := cause or _why_not_items(grid, sample):
            raise refusal(cause, headed.names)
    draft = replace(draft_cells(grid), ids=ids)
    return draft if ids is None else draft.described("the first column numbers the rows")


def _why_not_items(grid: Grid, sample: list[Row]) -> str | None:
    """Catch syntaxes that would otherwise pass for odd names."""
    cells = [cell for row in sample for cell in row if cell]
    if 2 * sum(bool(re.match(LIST_LITERAL + r"|^\(['\"].*\)$", " ".join(row))) for row in sample) > len(
        sample
    ):
        return 'Its lines look like lists, but are not JSON such as ["milk", "bread"].'
    if all(re.search(r".:[01](?:\.[0-9]+)?$", cell) for cell in cells) and any(
        "." in cell[-8:] for cell in cells
    ):
        return "Its cells look like item:probability, which is read if written item(probability)."
    odd = next((row for row in sample if not inference.is_integer_rows([[*row, "2"]])), None)
    if (
        grid.separator == " "
        and odd
        and 2 * sum(inference.is_integer_rows([[*row, "2"]]) for row in sample) > len(sample)
    ):
        return f"Most lines are integers, but not {quoted(' '.join(odd))}. If it is a title, start it with #."
    return None


def _baskets_under_header(headed: Headed, given: Options) -> Draft:
    """Baskets below `Item 1, Item 2, ...`, or after a first column of ids."""
    body, names = headed.body(), headed.names
    notes = [*headed.notes(), "the first row is a header"]
    if given.transaction is None and numbering_prefix(names) is not None:
        return draft_cells(body).described(*notes)
    first = Table(
        names[:1],
        len(body),
        replace(body, widths=np.minimum(body.widths, 1)).table(names[:1]).fetch,
        body.locate,
    )
    if given.transaction is not None:
        if headed.grid[:0].table(names).find_all(given.transaction, "transaction") != [0]:
            raise InputError("In the baskets layout, only the first column can be the transaction")
    elif names[0].strip() in given.ignore:
        return draft_cells(body.without_first_column()).described(*notes)
    elif not is_id_name(names[0]):
        raise InputError(
            f"The first column, {quoted(names[0])}, is not like the others. If it holds ids, add "
            f"{option('transaction', names[0])}. To leave it out, add {option('ignore', names[0])}."
        )
    return with_ids(draft_cells(body.without_first_column()), first, [0]).described(*notes)
