"""Baskets in text, with whatever header and ids come with them."""

from dataclasses import replace
from itertools import chain

import numpy as np

from pannier.io.baskets import draft_cells, draft_list_column, row_numbers, with_ids
from pannier.io.header import Headed
from pannier.io.inference import numbered_header, refusal, why_not_baskets
from pannier.io.names import is_id_name, numbering_prefix, usual
from pannier.io.options import Options
from pannier.io.tables import basket_keys
from pannier.model.draft import Draft
from pannier.model.errors import InputError
from pannier.model.text import option, quoted

_HEADER_NOTE = "the first row is a header"


def read_baskets(headed: Headed, given: Options, *, is_sure: bool) -> Draft:
    """Unless the layout `is_sure`, rows that might be a table are refused."""
    grid, sample = headed.grid, headed.sample
    if given.item is not None:
        position = (table := headed.table()).find(given.item, "item")
        draft = draft_list_column(table, position, basket_keys(table, position, given))
        return draft.described(*headed.notes())
    if (numbered := numbered_header(sample)) is not None:
        return read_baskets_under_header(replace(headed, at=numbered), given)
    if given.transaction is not None:
        if given.layout is None:
            raise refusal("It is not clear where the items are.", headed.names)
        return read_baskets_under_header(headed, given)
    first, *below = sample
    if below and len(first) == 1 and usual(first, "items") and first[0] not in chain(*below):
        if max(map(len, below)) == 1:  # a column of whole baskets, each in quotes
            return draft_list_column(replace(headed, at=0).table(), 0, [])
        return read_baskets(Headed(grid[1:], below, 0), given, is_sure=is_sure).described(_HEADER_NOTE)

    ids = row_numbers(grid) if max(map(len, sample)) > 1 else None
    if ids is not None:
        grid, sample = grid.without_first_column(), [row[1:] for row in sample]
    if not is_sure and (cause := why_not_baskets(sample, grid.separator, is_ragged=grid.is_ragged)):
        raise refusal(cause, headed.names)
    draft = replace(draft_cells(grid), ids=ids)
    return draft if ids is None else draft.described("the first column numbers the rows")


def read_baskets_under_header(headed: Headed, given: Options) -> Draft:
    """Baskets below `Item 1, Item 2, ...`, or after a first column of ids."""
    body, names = headed.body(), headed.names
    notes = [*headed.notes(), _HEADER_NOTE]
    if given.transaction is not None:
        if body[:0].table(names).find_all(given.transaction, "transaction") != [0]:
            raise InputError("In the baskets layout, only the first column can be the transaction")
    elif numbering_prefix(names) is not None:
        return draft_cells(body).described(*notes)
    elif names[0] in given.ignore:
        return draft_cells(body.without_first_column()).described(*notes)
    elif not is_id_name(names[0]):
        raise InputError(
            f"The first column, {quoted(names[0])}, is not like the others. If it holds ids, add "
            f"{option('transaction', names[0])}. To leave it out, add {option('ignore', names[0])}."
        )
    ids = replace(body, widths=np.minimum(body.widths, 1)).table(names[:1])
    return with_ids(draft_cells(body.without_first_column()), ids, [0]).described(*notes)
