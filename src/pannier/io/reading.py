"""Read transactions from files."""

import os
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any, Literal

import polars as pl
lazy from distributed import Client

from pannier.data.names import commonest
from pannier.data.remote import remote_reader
from pannier.data.transactions import Transactions
from pannier.ingest.context import Context
from pannier.ingest.draft import Draft
from pannier.ingest.entries import Repeats, check_repeats
from pannier.ingest.labels import clean_text
from pannier.ingest.table import Column, Columns, as_text, one_or_several
from pannier.io.atomic import PathLike, as_path, shown
from pannier.io.doubts import about_folders, about_placeholders, about_spellings, about_unmet
from pannier.io.formats.folders import fixed_folder, partitions_of
from pannier.io.formats.json import draft_json, looks_like_json
from pannier.io.formats.orange import as_orange_table
from pannier.io.formats.parquet import PARQUET_MARK, parquet_table
from pannier.io.formats.workbook import has_error_cells, sheet_cells
from pannier.io.globs import combine
from pannier.io.options import Layout, Options, checked_separator
from pannier.io.side_tables import SideTables
from pannier.io.source import (
    STDIN,
    ZIP_MARK,
    as_seen,
    load,
    name_of,
    naming,
    paths_of,
    plain_lines,
    suffix_of,
    to_utf8,
    unzipped,
)
from pannier.io.spellings import SPELLING, plain_spelling, plainly_spelled
from pannier.io.tables import draft_typed
from pannier.io.text.delimited import draft_text
from pannier.model.blocks import require_live_threads
from pannier.model.errors import InputError, warn
from pannier.model.mentions import option

_JSON_LINES = (".jsonl", ".ndjson")
_UNREAD = {
    b"\xd0\xcf\x11\xe0": "This is an old .xls or an encrypted workbook. Save it as .xlsx or CSV.",
    b"\xfd7zXZ": "This is compressed with xz. Unpack it, or use gzip.",
    b"BZh91AY": "This is compressed with bzip2. Unpack it, or use gzip.",
    b"\x28\xb5\x2f\xfd": "This is compressed with zstd. Unpack it, or use gzip.",
}


def read(
    path: PathLike,
    *,
    layout: Layout | None = None,
    transaction: Columns | None = None,
    item: Column | None = None,
    probability: Column | Literal[False] | None = None,
    separator: str | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    ignore: str | Iterable[str | int] = (),
    ignore_case: bool = False,
    repeats: Repeats = "max",
    transpose: bool | None = None,
    list_separator: str | None = None,
    where: str | None = None,
    keep: Columns = (),
    keep_empty: bool = False,
    transaction_table: Any = None,
    total: int | None = None,
    item_table: Any = None,
    label: Column | None = None,
    roll_up: Column | None = None,
    frequency: Column | None = None,
    bins: int | bool | None = None,
    client: Client | None = None,
) -> Transactions:
    r"""Read a file of text, Parquet, JSON or .xlsx, a glob, a folder of Parquet, or standard input ("-").

    What is not given is inferred, and `summary()` says what was decided. A file that can be read in two
    ways raises an `InputError` that shows the options to add.

    Args:
        layout: "baskets", "long", "matrix", "counts", "marks" or "records".
        transaction: the column, or columns, that identify a transaction. In baskets, 0 is the first cell.
        item: the column of items.
        probability: the column of probabilities, or False to read any file as certain.
        separator: one character. A space stands for any run of spaces and tabs.
        encoding: any that Python knows.
        sheet: the name of a worksheet, or its number from 1.
        ignore: placeholders to drop, such as "NONE". In a matrix or in records, also columns to leave out.
        ignore_case: make one of items that differ only in case, width or inner spaces.
        repeats: of an item that comes twice in a transaction, keep the highest probability ("max"), or the
            chance that at least one is true ("any").
        transpose: whether a matrix has its items in rows.
        list_separator: the sign between the items within one cell.
        where: a SQL condition on the file's rows, such as "Quantity > 0 AND Country = 'France'".
        keep: columns that become attributes, or SQL with a name: "EXTRACT(quarter FROM Date) AS quarter".
        keep_empty: keep a transaction of which `where` leaves no row.
        transaction_table: a file or frame with one row per transaction, its id first. Its columns become
            attributes, and an id that the data lacks is an empty transaction.
        total: the number of transactions, for a file that leaves out the empty ones.
        item_table: a file or frame with one row per item, its code first.
        label: a column of the file or of `item_table` that names the items.
        roll_up: the same for a column of groups, which take the place of their items.
        frequency: a column that says how many transactions a row stands for.
        bins: in records, the number of quantile intervals for a numeric column. By default 4, for columns of
            more than 20 distinct numbers. False cuts none.
        client: a Dask client. Its workers then read the files, and the transactions stay with them.

    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "orders.csv")
    ...     _ = path.write_text("Order;Product;Score\n1;tea;0,8\n1;milk;1\n2;tea;50%\n")
    ...     read(path).to_long().rows()
    [('1', 'milk', 1.0), ('1', 'tea', 0.8), ('2', 'tea', 0.5)]
    """
    require_live_threads()
    check_repeats(repeats)
    if probability is True:
        raise InputError(f"{option('probability')} must be the name of a column, or False")
    ignored = pl.Series([str(name).strip() for name in one_or_several(ignore)], dtype=pl.String)
    beside = SideTables.opened(transaction_table, item_table, total, label, roll_up)
    paths, pattern = paths_of(path), os.fspath(as_path(path))
    given = Options(
        layout=layout,
        transaction=one_or_several(transaction) or None,
        item=item,
        probability=None if probability is False else probability,
        certain=probability is False,
        separator=checked_separator(separator, "separator"),
        list_separator=checked_separator(list_separator, "list_separator"),
        transpose=transpose,
        partitions={} if paths == [pattern] else partitions_of(paths, fixed_folder(pattern)),
        encoding=encoding,
        sheet=sheet,
        ignore=frozenset([*ignored, *as_seen(ignored), *(plain_spelling(ignored) if ignore_case else ())]),
        ignore_case=bool(ignore_case),
        context=beside.leaving(Context(where, tuple(one_or_several(keep)), bool(keep_empty), frequency)),
    )
    source = name_of(paths[0]) if len(paths) == 1 else f"{shown(path)} ({len(paths)} files)"
    read_all = _read_files if client is None else partial(remote_reader("files"), client)
    data, model = read_all(paths, source, given, repeats)
    unfiltered = data
    if beside.transactions is not None and where is not None and not keep_empty:
        # What `where` drops must not come back from the table as an empty transaction.
        if STDIN in paths:
            raise InputError(
                f"With {option('where')} and {option('transaction_table')}, name a file for the data"
            )
        everything = replace(given, context=replace(given.context, keep_empty=True))
        unfiltered = read_all(paths, source, everything, repeats)[0]
    with naming(source):
        if not len(data) and beside.total is None and beside.transactions is None:
            raise InputError("There are no transactions: " + _why_none(given, model))
        if bins not in (None, False) and model.columns is None:
            raise InputError(f"{option('bins')} applies to {option('layout', 'records')}")
        if ignore_case and model.item_values is not None:
            data = data.rename(commonest(model.item_values.filter(keyword=SPELLING)))
        doubts = [] if roll_up is not None else about_spellings(data.catalog)
        doubts += about_placeholders(data.catalog)
        data = beside.added_to(data.with_bins(bins), model.item_values, given.ignore, unfiltered)
    if not beside.about_items:
        doubts += about_unmet(ignored, data.catalog, model.summary)
    warn(*model.summary.doubts, *doubts, *about_folders(given, model.summary))
    return data


def _read_files(
    paths: list[str], source: str, given: Options, repeats: Repeats
) -> tuple[Transactions, Draft]:
    drafts = [draft_file(each, name_of(each), given) for each in paths]
    with naming(source):
        draft = combine(drafts).described(source=source)
        del drafts
        return Transactions(*draft.expanded().finish(repeats, given.ignore)), draft


def _why_none(given: Options, draft: Draft) -> str:
    if draft.summary.filtered:
        return f"no row meets {option('where', given.context.where)}"
    return "the file is empty, or has only a header"


def draft_file(path: str, name: str, given: Options, run: slice | None = None) -> Draft:
    """One file, which messages call `name`. Of a Parquet file, `run` picks some rows."""
    with naming(name):
        if is_parquet_file(path, given):
            path = os.path.abspath(path)
            draft = draft_typed(parquet_table(path, run, given.partitions.get(path)), given)
        else:
            draft = _draft_content(path, given)
        if given.context.asked and not draft.has_context:
            raise InputError(f"{option(given.context.asked[0])} needs columns, and these baskets have none")
        draft = replace(draft, names=as_seen(draft.names)).described(source=name)
        draft = plainly_spelled(draft) if given.ignore_case else draft
        if given.ignore:
            names = clean_text(as_text(draft.names))
            draft = draft.having_met(names.filter(names.is_in(given.ignore)))
        return draft.certain().described("read as certain") if given.certain else draft


def is_parquet_file(path: str, given: Options) -> bool:
    """Whether Polars can scan the file where it lies."""
    return (
        path != STDIN and path.lower().endswith(".parquet") and given.sheet is None and os.path.isfile(path)
    )


def _draft_content(path: str, given: Options) -> Draft:
    content, member = unzipped(load(path))
    suffix = suffix_of(member or path)
    if content.startswith(ZIP_MARK):
        return _draft_workbook(content, given)
    if given.sheet is not None:
        raise InputError(f"{option('sheet')} names a worksheet, but this is not an .xlsx workbook")
    if content.startswith(PARQUET_MARK) and content.endswith(PARQUET_MARK):
        return draft_typed(parquet_table(content), given)
    for mark, message in _UNREAD.items():
        if content.startswith(mark):
            raise InputError(message)
    content, encoding = to_utf8(content, given.encoding)
    content = plain_lines(content)
    if suffix == ".tab" and given.layout != "baskets" and (orange := as_orange_table(content, given)):
        return draft_text(*orange).described("skipped Orange's types and flags", encoding=encoding)
    is_json = suffix in (".json", *_JSON_LINES) or looks_like_json(content)
    if is_json and given.separator is None and not content.isspace():
        draft = draft_json(content, given, is_lines=suffix in _JSON_LINES)
    else:
        draft = draft_text(content, given, is_dat=suffix == ".dat")
    return draft.described(encoding=encoding)


def _draft_workbook(content: bytes, given: Options) -> Draft:
    """A worksheet is read as the text that it would be saved as."""
    cells, sheet = sheet_cells(content, given.sheet)
    if cells.is_empty():
        raise InputError("The worksheet is empty")
    if (
        cells.width == 1
    ):  # whole lines in one column, as when a spreadsheet opened text with another separator
        text = cells.select(pl.first().fill_null("").str.join("\n")).item()
        draft = draft_text(plain_lines(text.encode()), given, unit="row")
    else:
        text = cells.write_csv(include_header=False, separator="\t")
        draft = draft_text(plain_lines(text.encode()), replace(given, separator="\t"), unit="row")
        draft = draft.described(separator=None)
    notes = ["the workbook has error cells, such as #N/A, which count as empty"] * has_error_cells(content)
    return draft.described(*notes, sheet=sheet)
