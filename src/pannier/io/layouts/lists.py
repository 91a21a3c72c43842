"""A table with a whole basket in each cell of one column."""

from pannier.ingest.draft import Draft
from pannier.ingest.labels import clean_text
from pannier.ingest.table import Table, as_text
from pannier.io.infer.names import usual
from pannier.io.options import Options
from pannier.io.text.lists import draft_list_column


def read_list_column(table: Table, position: int, given: Options, chances: int | None = None) -> Draft:
    """A column with a whole basket in each cell."""
    keys = _basket_keys(table, position, given)
    lists = [position] if chances is None else [position, chances]
    return given.context.drafted(
        table, lists, lambda rows: draft_list_column(rows, position, keys, chances, given.list_separator)
    )


def _basket_keys(table: Table, items: int, given: Options) -> list[int]:
    """The id column beside a column of baskets, if there is just one with a usual name."""
    if given.transaction is not None:
        return table.find_all(given.transaction, "transaction")
    keys = usual(table.names, "transaction") or usual(table.names, "id")
    if len(keys) != 1 or keys == [items]:
        return []
    ids = as_text(table.column(keys[0]))
    return keys if ids.n_unique() == table.height and not clean_text(ids).has_nulls() else []
