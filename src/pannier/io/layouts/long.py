"""A table with one row per transaction and item."""

from dataclasses import replace
from functools import partial

import numpy as np

from pannier.ingest.draft import Draft
from pannier.ingest.labels import is_text
from pannier.ingest.long import Roles, draft_long
from pannier.ingest.matrix import other_columns
from pannier.ingest.probabilities import numbers
from pannier.ingest.table import Table
from pannier.ingest.unclear import Unclear
from pannier.io.formats.maf import is_maf, read_maf
from pannier.io.infer.layout import long_roles
from pannier.io.infer.names import usual
from pannier.io.layouts.lists import read_list_column
from pannier.io.options import NO_PROBABILITY, Options
from pannier.io.text.lists import LIST_LITERAL
from pannier.model.errors import InputError, LimitExceeded
from pannier.model.mentions import option
from pannier.model.text import quoted, read_options, sentence

_GLIMPSE, _SAMPLE_ROWS = 200, 4000


def read_long(table: Table, given: Options) -> Draft:
    """Long rows, unless the column of items turns out to list them."""
    if is_maf(table.names):
        return read_maf(table, given, _read_rows)
    if given.list_separator is not None and given.item is not None:
        return read_list_column(table, table.find(given.item, "item"), given)
    return _read_rows(table, given)


def _read_rows(table: Table, given: Options) -> Draft:
    roles = long_roles(table, given)
    try:
        draft = given.context.drafted(table, [roles.item], partial(draft_long, roles=roles))
    except InputError as error:
        is_guess = roles.probability is not None and given.probability is None
        if isinstance(error, LimitExceeded) or not is_guess or "probability" not in str(error):
            raise
        raise Unclear(sentence(error.wording), {"probability": False}) from None
    if given.layout is None and roles.probability is None and _lists_items(table, roles, draft, given):
        keys = [table.names[key] for key in roles.transaction]
        return read_list_column(table, roles.item, replace(given, transaction=keys))
    free = other_columns(table, [*roles.transaction, roles.item, *given.context.columns_tested(table.names)])
    counts = [at for at in usual(table.names, "count") if at in free and at != roles.probability]
    counts = counts if given.context.frequency is None else []
    draft = draft.doubted(*_nothing_counted(table, counts))
    if given.certain or roles.probability is not None:
        return draft
    kept = given.context.columns_kept(table.names)
    _refuse_melted_matrix(table, unused := [at for at in free if at not in kept][:50], draft)
    return draft.doubted(*_unused_probabilities(table, unused))


def _lists_items(table: Table, roles: Roles, draft: Draft, given: Options) -> bool:
    """Whether each transaction has one row, with a list. A comma or a space alone may belong to a name."""
    if given.list_separator is not None:
        return True
    if (
        draft.ids is None
        or len(draft.ids) < table.height - draft.summary.filtered
        or not is_text(draft.names)
    ):
        return False
    names, is_plural = draft.names.drop_nulls(), roles.item in usual(table.names, "items")
    parted = names.str.contains("[,;|]|" + (r"\S\s+\S" if is_plural else r"^\d+ \d+")) | names.str.contains(
        LIST_LITERAL
    )
    if not parted.any() or not (is_plural or 2 * parted.sum() > len(parted) > 1):
        return False
    if names.str.contains("[,;|]" if is_plural else "[;|]").any() or names.str.contains(LIST_LITERAL).any():
        return True
    raise Unclear(
        f"Each transaction has one row, and {quoted(draft.summary.item)} seems to list items.",
        {"layout": "baskets", "item": table.names[roles.item]},
        {"layout": "long"},
    )


def _refuse_melted_matrix(table: Table, unused: list[int], draft: Draft) -> None:
    """Where the transactions list all the items, another column must say which are present."""
    sizes = np.diff(draft.entries.offsets)
    largest = sizes.max(initial=0)
    is_even = min(len(sizes), largest) > 1 and 10 * (sizes == largest).sum() >= 9 * len(sizes)
    if not is_even or np.count_nonzero(np.bincount(draft.entries.items)) > largest:
        return
    for position in unused:
        if np.isnan(numbers(table.glimpse([position], 1)[0], empty=0, words=True)).any():
            continue
        values, name = numbers(table.column(position), empty=0, words=True), table.names[position]
        is_unit = ((values >= 0) & (values <= 1)).all()
        if (values > 0).any() and ((is_unit and (values < 1).any()) or (values == 0).sum() > 1):
            title = table.titles([position])[0]
            raise Unclear(
                f"The transactions list all the items, so {quoted(name)} may say which are present.",
                {"probability": name} if is_unit else {"where": f'"{title}" > 0', "keep_empty": True},
                {"probability": False},
            )


def _unused_probabilities(table: Table, unused: list[int]) -> list[str]:
    for position, column in zip(unused, table.glimpse(unused, _GLIMPSE), strict=True):
        values, name = numbers(column), table.names[position]
        if ((values >= 0) & (values <= 1)).all() and (values % 1).any():
            return [
                f"Every item is read as certain, though {quoted(name)} looks like probabilities. "
                f"Add {read_options(probability=name)}, or {NO_PROBABILITY}."
            ]
    return []


def _nothing_counted(table: Table, counts: list[int]) -> list[str]:
    """A quantity of 0, or a return, is no sign that the item is present."""
    if counts and table.height > _SAMPLE_ROWS:
        table = table.taking(np.linspace(0, table.height - 1, _SAMPLE_ROWS).astype(np.int64))
    for position in counts:
        if (numbers(table.column(position)) <= 0).any():
            name = table.titles([position])[0]
            where = option("where", f"{name} > 0" if name.isidentifier() else f'"{name}" > 0')
            return [
                f"Rows whose {quoted(name)} is 0 or less count as present. To leave them out, add {where}."
            ]
    return []
