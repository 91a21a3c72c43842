"""What is worth a warning once the items of a file are known."""

from difflib import get_close_matches

import polars as pl

from pannier.ingest.attributes import MISSING
from pannier.io.globs import SHARED_IDS
from pannier.io.options import Options
from pannier.io.source import as_seen
from pannier.io.spellings import plain_spelling
from pannier.io.text.lists import QUANTITY
from pannier.model.catalog import Catalog
from pannier.model.mentions import option
from pannier.model.summary import Summary
from pannier.model.text import counted, listed, quoted

_OFTEN = 10


def about_spellings(catalog: Catalog) -> list[str]:
    """Items that differ only in their case, or in a quantity."""
    if catalog.names.dtype != pl.String:
        return []
    doubts = []
    if groups := _alike(catalog, plain_spelling(catalog.names)):
        more = f", as do those of {counted(len(groups) - 1, 'more group')}" if len(groups) > 1 else ""
        doubts.append(
            f"The items {listed(groups[0], 5)} differ only in case, width or spaces{more}. "
            f"To make them one, add {option('ignore_case', True)}."
        )
    if catalog.names.str.contains(QUANTITY).any() and (
        groups := _alike(catalog, catalog.names.str.replace(QUANTITY, "$1"))
    ):
        doubts.append(
            f"The items {listed(groups[0], 5)} differ only in a quantity. "
            f"To make them one, use {option('roll_up')} with an {option('item_table')}."
        )
    return doubts


def about_placeholders(catalog: Catalog) -> list[str]:
    """A common item whose name says that there is none."""
    if catalog.names.dtype != pl.String:
        return []
    common = catalog.names[catalog.first_reaching(max(catalog.transactions / 100, _OFTEN)) :]
    return [
        f"{quoted(name)} counts as an item. If it stands for none, add {option('ignore', name)}."
        for name in common.filter(common.str.to_lowercase().is_in(MISSING))
    ]


def _alike(catalog: Catalog, keys: pl.Series) -> list[list[str]]:
    """The groups of names that share a key, the commonest first."""
    if keys.n_unique() == len(keys):
        return []
    items = pl.DataFrame({"name": catalog.names, "key": keys, "count": catalog.counts})
    items = items.filter(pl.col("key").is_duplicated()).sort(
        pl.sum("count").over("key"), "count", "name", descending=True
    )
    return items.group_by("key", maintain_order=True).agg("name")["name"].to_list()


def about_unmet(ignored: pl.Series, catalog: Catalog, summary: Summary) -> list[str]:
    """Words of `ignore` that name nothing. In a table they may be cells, unless much like an item."""
    spellings = zip(as_seen(ignored), plain_spelling(ignored), strict=True)
    words = {word for word, plain in spellings if summary.met.isdisjoint([word, plain])}
    if summary.layout not in ("baskets", "long") and words:
        names = list(map(str, catalog.names if catalog.columns is None else catalog.columns.unique()))
        words = {word for word in words if len(word) > 3 and get_close_matches(word, names, 1, 0.8)}
    return [catalog.about_unknown(word, "ignore") for word in sorted(words)]


def about_folders(given: Options, summary: Summary) -> list[str]:
    """Ids that recur in several of Spark's folders, unless the columns of ids were named."""
    if not given.partitions or given.transaction is not None or SHARED_IDS not in summary.notes:
        return []
    keys = option("transaction", [*given.folder_columns, *(summary.transaction or ())])
    return [f"Rows of one id in different files are one transaction. To keep folders apart, add {keys}."]
