"""Baskets in text, with whatever header and ids come with them."""

from dataclasses import replace
from itertools import chain

from pannier.ingest.draft import Draft
from pannier.ingest.keys import with_ids
from pannier.ingest.sql import passing
from pannier.ingest.table import Table
from pannier.io.infer.ambiguity import why_not_baskets
from pannier.io.infer.layout import has_gaps, refusal
from pannier.io.infer.names import is_id_name, usual
from pannier.io.infer.numbered_header import numbered_columns, numbered_header, starts_with_ids
from pannier.io.options import Options
from pannier.io.tables import read_list_column
from pannier.io.text.cells import draft_cells, draft_list_column, row_numbers
from pannier.io.text.grid import Grid, Row
from pannier.io.text.header import Headed
from pannier.model.errors import InputError
from pannier.model.text import listed, quoted, read_options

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
            raise refusal("It is not clear where the items are.", headed.names)
        return read_baskets_under_header(headed, given)
    first, *below = sample
    if below and len(first) == 1 and usual(first, "items") and first[0] not in chain(*below):
        if max(map(len, below)) == 1:  # a column of whole baskets, each in quotes
            return draft_list_column(replace(headed, at=0).table(), 0, [], spaces=False)
        return read_baskets(Headed(grid[1:], below, 0), given, is_sure=is_sure).described(_HEADER_NOTE)

    ids = row_numbers(grid) if max(map(len, sample)) > 1 else None
    if ids is not None:
        grid, sample = grid.columns(1), [row[1:] for row in sample]
    if not is_sure and (cause := why_not_baskets(sample, grid.separator, is_ragged=grid.is_ragged)):
        raise refusal(cause, headed.names)
    if not is_sure and starts_with_ids(sample):
        raise refusal("The first cell of each row may be an id or an item.", sample[0])
    draft = replace(draft_cells(grid), ids=ids)
    return draft if ids is None else draft.described("the first column numbers the rows")


def _refuse_numbered_table(headed: Headed) -> None:
    """Columns such as `Q1, Q2` hold baskets only if they fill from the left, and most rows are short."""
    if (run := numbered_columns(headed.names)) and not run.is_usual:
        rows = [row[run.start : run.stop] for row in headed.rows]
        is_full = 2 * sum(len(row) == run.stop - run.start and all(row) for row in rows) > len(rows)
        if is_full or (run.stop == len(headed.names) and has_gaps(rows)):
            raise refusal(
                "The numbered columns may hold baskets, or each its own kind of value.", headed.names
            )


def read_baskets_after_ids(grid: Grid, sample: list[Row], given: Options) -> Draft:
    """Rows without a header, whose first cells are ids."""
    if given.layout is None and (cause := why_not_baskets(sample, grid.separator, is_ragged=grid.is_ragged)):
        raise refusal(cause, sample[0])
    return with_ids(draft_cells(grid.columns(1)), grid.columns(0, 1).table(["0"]), [0])


def read_baskets_under_header(headed: Headed, given: Options) -> Draft:
    """Baskets below `Item 1, Item 2, ...`, or after a first column of ids."""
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
            raise InputError(
                f"The column {quoted(name)} is not like the others. If it holds ids, add "
                f"{read_options(transaction=name)}. To leave it out, add {read_options(ignore=name)}."
            )
    unread = [names[at] for at in others if at not in keys]
    if unread and given.transaction is None and table.column(keys[0]).n_unique() < table.height:
        raise InputError(
            f"The ids in {quoted(names[keys[0]])} repeat. Name the column, or columns, that identify a "
            f"transaction, as in {read_options(transaction=names[keys[0]])}. {table.about_columns()}"
        )
    notes = [*headed.notes(), _HEADER_NOTE, *[f"left out {listed(unread)}"] * bool(unread)]
    cells = body.columns(start, stop if stop < len(names) else None)

    def build(rows: Table) -> Draft:
        if (where := given.context.where) is None:
            return with_ids(draft_cells(cells), rows, keys)
        counts = passing(table, where, "where").to_numpy()
        kept = replace(cells, widths=cells.widths * counts) if given.context.keep_empty else cells[counts]
        return with_ids(draft_cells(kept), rows, keys)

    return given.context.drafted(table, [], build).described(*notes)
