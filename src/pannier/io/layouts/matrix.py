"""A table with one column per item, or one row: a matrix, counts, marks, or records."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import chain, zip_longest
from typing import Any

import polars as pl

from pannier.ingest.attributes import MISSING
from pannier.ingest.draft import Draft
from pannier.ingest.keys import MERGED_ROWS
from pannier.ingest.labels import clean_text
from pannier.ingest.matrix import draft_table, other_columns
from pannier.ingest.probabilities import TRUTH
from pannier.ingest.records import draft_records
from pannier.ingest.table import Table, as_text
from pannier.ingest.unclear import Reading, Unclear
from pannier.io.infer.layout import id_columns, placeholders
from pannier.io.infer.names import is_id_name, is_index_name, is_value, usual
from pannier.io.options import Options
from pannier.io.text.grid import Row
from pannier.model.errors import InputError, LimitExceeded
from pannier.model.mentions import option
from pannier.model.sorting import group_entries
from pannier.model.text import folded, listed, quoted, sentence

_ABSENT = {"0", "0.0", "0,0", *(word for word, value in TRUTH.items() if not value)}


def with_items_in_rows(names: Sequence[Any], rows: list[Row], given: Options) -> Options:
    """The options, with `transpose` if the first column has words under a usual name for items."""
    titles = [folded(name) for name in names] if len(names) > 2 else []
    outer = [at for at in usual(titles[:1], "item") if titles[at] != "description"]
    outer += [at for at, title in enumerate(titles) if title in ("gene", "hugo_symbol")]
    named = [at for at in outer if not all(is_value(row[at]) for row in rows if row[at:] and row[at])]
    if not (given.transpose or (given.transpose is None and given.transaction is None and named)):
        return given
    codes = [str(name).strip() for name in names[1:2] if is_id_name(name)]  # as cBioPortal's Entrez_Gene_Id
    return replace(
        given,
        transpose=True,
        transaction=given.transaction or [names[named[0] if named else 0]],
        ignore=given.ignore | set(codes),
    )


@contextmanager
def guessing(given: Options, rows: Sequence[Sequence[Any]]) -> Iterator[None]:
    """Where a matrix was only a guess, a fault puts the layout in doubt. `rows` start with the header."""
    try:
        yield
    except InputError as error:
        if isinstance(error, LimitExceeded) or given.layout is not None:
            raise
        readings: list[Reading] = [{"frequency": rows[0][at]} for at in usual(rows[0], "count")]
        readings += error.readings if isinstance(error, Unclear) else ()
        raise Unclear(sentence(error.wording), *readings, rows=rows) from None


def matrix_keys(table: Table, rows: list[Row], given: Options) -> list[int]:
    """The columns that were named as ids, or else those that cannot be items."""
    if given.transaction is not None:
        return table.find_all(given.transaction, "transaction")
    return [
        position
        for position in id_columns(table.names, rows)
        if str(table.names[position]).strip() not in given.ignore
    ]


def read_matrix(table: Table, keys: list[int], rows: list[Row], given: Options) -> Draft:
    """A matrix or counts. `ignore` leaves whole columns unread. `rows` are some of the table's."""
    if given.transaction is None and len(keys) > 1:
        raise Unclear(
            f"The columns {listed(table.titles(keys))} all hold ids or text, unlike a matrix.",
            {"transaction": table.names[keys[0]], "ignore": [table.names[key] for key in keys[1:]]},
            {"transaction": [table.names[key] for key in keys]},
        )
    columns, absent = _value_columns(table, keys, given), placeholders(table.names, given)
    build = partial(draft_table, columns=columns, keys=keys, counts=given.layout == "counts", absent=absent)
    draft = given.context.drafted(table, columns, build)
    if given.transaction is None and MERGED_ROWS in draft.summary.notes:
        name = table.names[keys[0]]
        cause = f"The ids in {quoted(name)} repeat."
        raise Unclear(cause, {"transaction": name}, {"ignore": name})
    if given.layout != "counts":
        draft = draft.doubted(*_blanks_beside_zeros(table.names, columns, rows))
    return _transposed(draft, given) if given.transpose else draft


def _blanks_beside_zeros(names: Sequence[Any], columns: list[int], rows: list[Row]) -> list[str]:
    cells = list(zip_longest(names, *rows, fillvalue=""))
    blank = [names[at] for at in columns if "" in cells[at][1:]]
    if not blank or _ABSENT.isdisjoint(
        map(str.lower, set(chain.from_iterable(cells[at][1:] for at in columns)))
    ):
        return []
    return [
        f"Empty cells in {listed(blank, 3)} count as absent, though others say 0 or no. If they "
        f"mean unknown, items may seem to stay apart: leave out those rows with {option('where')}, "
        f"or those columns with {option('ignore')}."
    ]


def _transposed(draft: Draft, given: Options) -> Draft:
    if given.context.keep or given.context.frequency is not None:
        raise InputError(
            f"With items in rows, attributes of transactions come from a {option('transaction_table')}"
        )
    if draft.ids is None or isinstance(draft.ids.dtype, pl.Struct) or draft.summary.transaction is None:
        raise InputError(f"{option('transpose')} needs one column that names the items")
    entries = draft.entries
    return replace(
        draft,
        entries=group_entries(
            entries.items, entries.owners().astype("int32"), entries.chances, len(draft.names)
        ),
        names=draft.ids,
        ids=draft.names.alias("transaction"),
        summary=replace(
            draft.summary,
            transaction=None,
            item=draft.summary.transaction[0],
            notes=("the items are in rows",),
        ),
    )


def read_marks(table: Table, rows: list[Row], given: Options) -> Draft:
    """A matrix in which any text is present. Ids stand first, or under a usual name, and do not repeat."""
    given = with_items_in_rows(table.names, rows, given)
    keys = table.find_all(given.transaction, "transaction")
    if not keys:
        named = [
            at
            for at, name in enumerate(table.titles(range(len(table.names))))
            if (not at or is_id_name(name)) and name not in given.ignore
        ]
        distinct = [
            at
            for at in named
            if clean_text(as_text(table.column(at))).drop_nulls().n_unique() == table.height > 1
        ]
        keys = sorted(distinct, key=lambda at: not is_id_name(table.names[at]))[:1]
    columns, absent = _value_columns(table, keys, given), ["", *placeholders(table.names, given)]

    def build(some: Table) -> Draft:
        def fetch(positions: Sequence[int], run: slice) -> list[pl.Series]:
            return [
                cells if at in keys else ~as_text(cells).str.strip_chars().is_in(absent)
                for at, cells in zip(positions, some.fetch(positions, run), strict=True)
            ]

        return draft_table(replace(some, fetch=fetch, fetch_cells=None), columns, keys)

    draft = given.context.drafted(table, columns, build).described(layout="marks")
    cells = {row[at] for row in rows for at in columns if at < len(row)}.difference(absent)
    if noes := sorted(cell for cell in cells if cell.lower() in _ABSENT or cell.lower() in MISSING):
        draft = draft.doubted(
            f"{quoted(noes[0])} counts as a mark. If it means absent, add {option('ignore', noes[0])}."
        )
    return _transposed(draft, given) if given.transpose else draft


def read_records(table: Table, given: Options) -> Draft:
    """Categorical columns. One with a usual name for ids, and no value twice, holds the ids."""
    keys = table.find_all(given.transaction, "transaction")
    if given.transaction is None:
        named = [position for position, name in enumerate(table.names) if is_id_name(name)]
        unique = [
            each
            for each in named
            if as_text(table.column(each)).replace("", None).drop_nulls().n_unique() == table.height
        ]
        keys = sorted(unique, key=lambda position: is_index_name(table.names[position]))[:1]
    columns = _value_columns(table, keys, given)
    build = partial(draft_records, columns=columns, keys=keys, ignore=placeholders(table.names, given))
    return given.context.drafted(table, columns, build)


def _value_columns(table: Table, keys: list[int], given: Options) -> list[int]:
    """The other columns, without those that are ignored, or nameless and empty or a second index."""

    def is_wanted(position: int) -> bool:
        name = str(table.names[position]).strip()
        if name in given.ignore:
            return False
        if not is_index_name(name):
            return True
        cells = clean_text(as_text(table.column(position)))
        is_index = bool(keys) and cells.n_unique() == table.height and (position == 0 or name != "")
        return not is_index and cells.null_count() < table.height

    return list(filter(is_wanted, other_columns(table, keys)))
