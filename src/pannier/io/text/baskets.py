"""Baskets in text, with whatever header and ids come with them."""

import re
from dataclasses import replace
from itertools import chain

import polars as pl

from pannier.ingest.draft import Draft
from pannier.ingest.keys import with_ids
from pannier.ingest.table import as_table
from pannier.ingest.unclear import Unclear
from pannier.io.infer.ambiguity import why_not_baskets
from pannier.io.infer.layout import has_gaps
from pannier.io.infer.names import is_id_name, usual
from pannier.io.infer.numbered_header import numbered_columns, numbered_header, starts_with_ids
from pannier.io.layouts.lists import read_list_column
from pannier.io.options import Options
from pannier.io.text.cells import draft_cells, row_numbers
from pannier.io.text.grid import Grid, Row
from pannier.io.text.header import Headed
from pannier.io.text.lists import are_literals, draft_list_column
from pannier.model.errors import InputError
from pannier.model.text import listed, quoted

_HEADER_NOTE = "the first row is a header"


def read_baskets(headed: Headed, given: Options, *, is_sure: bool) -> Draft:
    """Unless the layout `is_sure`, rows that might be a table are refused."""
    grid, sample = headed.grid, headed.sample
    if given.item is not None:
        table = headed.table()
        return read_list_column(table, table.find(given.item, "item"), given).described(*headed.notes())
    if (numbered := numbered_header(sample, is_ragged=grid.is_ragged)) is not None:
        headed = replace(headed, at=numbered)
        if not is_sure:
            _refuse_numbered_table(headed)
        return read_baskets_under_header(headed, given)
    if given.transaction is not None:
        if given.layout is None:
            raise headed.unclear("It is not clear where the items are.")
        return read_baskets_under_header(headed, given)
    first, *below = sample
    if below and len(first) == 1 and usual(first, "items") and first[0] not in chain(*below):
        if max(map(len, below)) == 1:  # a column of whole baskets, each in quotes
            return draft_list_column(
                replace(headed, at=0).table(), 0, [], sign=given.list_separator, spaces=False
            )
        return read_baskets(Headed(grid[1:], below, 0), given, is_sure=is_sure).described(_HEADER_NOTE)

    if lists := _lines_as_lists(grid, sample, given, is_sure=is_sure):
        return lists
    ids = row_numbers(grid) if max(map(len, sample)) > 1 else None
    if ids is not None:
        grid, sample = grid.columns(1), [row[1:] for row in sample]
    if not is_sure and (cause := why_not_baskets(sample, grid.separator, is_ragged=grid.is_ragged)):
        raise headed.unclear(cause)
    if not is_sure and starts_with_ids(sample):
        raise Unclear(
            "The first cell of each row may be an id or an item.",
            {"layout": "baskets", "transaction": 0},
            {"layout": "baskets"},
        )
    draft = replace(draft_cells(grid), ids=ids)
    return draft if ids is None else draft.described("the first column numbers the rows")


def _lines_as_lists(grid: Grid, sample: list[Row], given: Options, *, is_sure: bool) -> Draft | None:
    """Lines that are lists in a language, or whole baskets in quotes."""
    if max(map(len, sample)) == 1:
        table = grid.columns(0, 1).table([""])
        has_signs = 2 * sum(bool(re.search("[,;|]", row[0])) for row in sample) >= len(sample)
        if given.list_separator or (is_sure and has_signs) or are_literals(pl.Series(list(chain(*sample)))):
            return draft_list_column(table, 0, [], sign=given.list_separator, spaces=False)
    elif given.list_separator is None and are_literals(grid[:200].lines()):
        return draft_list_column(as_table(pl.DataFrame({"": grid.lines()})), 0, [])
    return None


def _refuse_numbered_table(headed: Headed) -> None:
    """Columns such as `Q1, Q2` hold baskets only if they fill from the left, and are all but the ids."""
    if (run := numbered_columns(headed.names)) and not run.is_usual:
        rows = [row[run.start : run.stop] for row in headed.rows]
        is_full = 2 * sum(len(row) == run.stop - run.start and all(row) for row in rows) > len(rows)
        if (
            is_full
            or has_gaps(rows)
            or len(headed.names) > run.stop - run.start + is_id_name(headed.names[0])
        ):
            raise headed.unclear("The numbered columns may hold baskets, or each its own kind of value.")


def read_baskets_after_ids(grid: Grid, sample: list[Row], given: Options) -> Draft:
    """Rows without a header, whose first cells are ids."""
    if given.layout is None and (cause := why_not_baskets(sample, grid.separator, is_ragged=grid.is_ragged)):
        raise Unclear(cause, rows=sample)
    return with_ids(draft_cells(grid.columns(1)), grid.columns(0, 1).table(["0"]), [0])


def read_baskets_under_header(headed: Headed, given: Options) -> Draft:
    """Baskets below `Item 1, Item 2, ...`, or after a first column of ids."""
    headed = headed.below_second_header()
    body, names = headed.body(), headed.names
    table = body.columns(0, len(names)).table(names)
    keys = table.find_all(given.transaction, "transaction")
    _, start, stop = numbered_columns(names) or ("", 1, len(names))
    if keys == [0]:
        start = max(start, 1)
    elif any(start <= key < stop for key in keys):
        raise InputError("In the baskets layout, the transaction cannot be among the columns of items")
    others = [at for at in range(len(names)) if not start <= at < stop and names[at] not in given.ignore]
    if others and not keys:
        keys = [at for at in others if names[at] and is_id_name(names[at])][:1] or others[:1]
        keys = [at for at in usual(names, "transaction") if at in others][:1] or keys
        if not is_id_name(name := names[keys[0]]):
            raise Unclear(
                f"The column {quoted(name)} is not like the others. It may hold ids, or be of no use.",
                {"transaction": name},
                {"ignore": name},
            )
    unread = [names[at] for at in others if at not in keys]
    if keys and given.transaction is None and table.column(keys[0]).n_unique() < table.height:
        name = names[keys[0]]
        raise Unclear(
            f"The values in {quoted(name)} repeat, so they may not be ids. {table.about_columns()}",
            {"ignore": [name, *unread]},
            {"transaction": name},
            *({"transaction": [name, other]} for other in unread[:2]),
        )
    notes = [*headed.notes(), _HEADER_NOTE, *[f"left out {listed(unread)}"] * bool(unread)]
    cells = body.columns(start, stop if stop < len(names) else None)

    return given.context.applied(table, draft_cells(cells), keys).described(*notes)
