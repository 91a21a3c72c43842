"""Files and Dask frames, read on the workers by the readers of one machine."""

import os
from dataclasses import replace
from functools import partial
from typing import Any

from dask.delayed import delayed
from distributed import Client, default_client

from pannier.cluster.load.assembling import assemble
from pannier.cluster.load.drafts import outlines_of
from pannier.cluster.runtime.tasks import Tasks
from pannier.cluster.transactions import ClusterTransactions
from pannier.execution.job import Job
from pannier.ingest.context import Context
from pannier.ingest.draft import Draft
from pannier.ingest.entries import Repeats, check_repeats
from pannier.ingest.long import Roles, draft_long
from pannier.ingest.table import Column, Columns, as_table, holds_lists, row_number
from pannier.io.formats.parquet import parquet_table
from pannier.io.globs import combine
from pannier.io.options import Options
from pannier.io.reading import draft_file, is_parquet_file
from pannier.io.source import STDIN, name_of, naming
from pannier.model.errors import InputError

_SLICES_IN_A_TASK = 2


def read_files(
    client: object, paths: list[str], source: str, given: Options, repeats: Repeats
) -> tuple[ClusterTransactions, Draft]:
    """What `pannier.read` does with a client. The workers must see the files under the same paths."""
    if not isinstance(client, Client):
        raise InputError(f"client must be a Dask distributed.Client, not {type(client).__name__}")
    if paths == [STDIN]:
        raise InputError("The workers of a cluster cannot read standard input. Name a file or a glob.")
    with Job(1, progress=False) as job:  # with one thread, the first bad file is the one that is named
        tasks = Tasks(client, job)
        files = [(os.path.abspath(path), name_of(path)) for path in paths]
        most = tasks.memory.entries_to_read // _SLICES_IN_A_TASK
        slices = tasks.results([tasks.submit(_slices, path, given, most) for path, _ in files], "Opening")
        drafts = [
            tasks.submit(draft_file, path, name, given, rows)
            for (path, name), runs in zip(files, slices, strict=True)
            for rows in runs
        ]
        outlines = outlines_of(tasks, drafts)
        with naming(source):
            model = combine([each.sample for each in outlines]).described(source=source)
            return assemble(tasks, drafts, outlines, model, repeats, given.ignore, len(paths) > 1)


def from_long(
    frame: Any,
    transaction: Columns,
    item: Column,
    probability: Column | None,
    repeats: Repeats,
    context: Context,
    ignore: list[str],
) -> ClusterTransactions:
    """What `Transactions.from_long` does with a Dask frame. It uses the current client."""
    check_repeats(repeats)
    roles = Roles.named(as_table(frame._meta), transaction, item, probability)
    try:
        client = default_client()
    except ValueError:
        raise InputError(
            "A Dask frame needs a cluster: start a distributed.Client first, or pass frame.compute()"
        ) from None
    used = [*roles.transaction, roles.item, *([] if roles.probability is None else [roles.probability])]
    used += [at for at in dict.fromkeys(context.columns_kept(list(frame.columns))) if at not in used]
    frame, keys = frame.iloc[:, used], len(roles.transaction)
    roles = Roles(list(range(keys)), keys, None if roles.probability is None else keys + 1)
    with Job(1, progress=False) as job:
        tasks, partitions = Tasks(client, job), frame.to_delayed()
        read = delayed(_draft_partition, pure=False)
        drafts = tasks.own(client.compute([read(each, *roles, context.keep, 0) for each in partitions]))
        try:
            outlines = outlines_of(tasks, drafts)
        except InputError:
            # Only an error needs the lengths of the partitions, to number its row within the whole frame.
            bad = next(at for at, draft in enumerate(drafts) if draft.exception() is not None)
            before = sum(client.compute([delayed(len)(each) for each in partitions[:bad]], sync=True))
            client.compute(read(partitions[bad], *roles, context.keep, before), sync=True)
            raise
        model = replace(combine([each.sample for each in outlines]), summary=outlines[0].sample.summary)
        return assemble(tasks, drafts, outlines, model, repeats, ignore)[0]


def _slices(path: str, given: Options, most: int) -> list[slice | None]:
    """A large Parquet file of long rows is read in runs, if no column is left for each run to guess."""
    if is_parquet_file(path, given) and None not in (given.transaction, given.item) and given.allows("long"):
        try:
            table = parquet_table(path)
            items = table.fetch([table.find(given.item or 0, "item")], slice(0, 1))[0]
        except InputError:  # reading the file says what is wrong
            return [None]
        if table.height > most and not holds_lists(items):
            return [slice(start, start + most) for start in range(0, table.height, most)]
    return [None]


def _draft_partition(
    partition: Any,
    transaction: list[int],
    item: int,
    probability: int | None,
    keep: tuple[Column, ...],
    before: int,
) -> Draft:
    table = replace(as_table(partition), locate=lambda row: row_number(before + row))
    return Context(keep=keep).drafted(
        table, [item], partial(draft_long, roles=Roles(transaction, item, probability))
    )
