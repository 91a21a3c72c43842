"""Bars for the counts of items and itemsets."""

import polars as pl

from pannier.data.transactions import Data, as_transactions
from pannier.model.catalog import Catalog, Item
from pannier.model.errors import InputError
from pannier.model.mentions import option
from pannier.model.thresholds import whole
from pannier.plot import style
from pannier.plot.labelled import Bar, Entry, labelled_bars
from pannier.plot.wording import amount, checked_kind, joined, name_of, part_of, percent


def item_frequencies(data: Data, *, top: int = 20) -> style.Chart:
    """The commonest items, by the share of transactions that hold them.

    >>> item_frequencies([["tea", "milk"], ["tea"]], top=1).title.subtitle
    'The commonest 1 of 2 items'
    """
    catalog = as_transactions(data).catalog
    counts = list(item_counts(catalog, checked_top(top)).items())
    bars = [(name_of(item), count, count / catalog.transactions) for item, count in counts]
    subtitle = part_of(len(bars), len(catalog), "item", "commonest")
    return _bars(bars, "Items", subtitle, is_expected=catalog.is_uncertain)


def itemset_counts(itemsets: pl.DataFrame, *, top: int = 20) -> style.Chart:
    """The first itemsets of a result, by the share of transactions that hold them.

    >>> import pannier
    >>> itemset_counts(pannier.frequent_itemsets([["tea", "milk"], ["tea"]], min_count=1)).title.subtitle
    '3 itemsets'
    """
    shown = itemsets[: checked_top(top)] if isinstance(itemsets, pl.DataFrame) else itemsets
    if not (kind := checked_kind(shown, "count", "support")).is_itemset:
        raise InputError("This chart shows itemsets, and these are rules. Use rule_graph.")
    bars = [
        (": ".join([*map(name_of, labels), joined(items)]), count, share)
        for *labels, items, count, share in shown.select(*kind.labels, *kind.sides, "count", "support").rows()
    ]
    subtitle = part_of(len(bars), len(itemsets), "itemset")
    return _bars(bars, "Itemsets", subtitle, is_expected=shown["count"].dtype.is_float())


def item_counts(catalog: Catalog, top: int) -> dict[Item, float]:
    """The commonest items with their counts, ties in the order of their names."""
    counts = pl.Series(catalog.counts).cast(pl.Float64 if catalog.is_uncertain else pl.Int64)
    items = pl.DataFrame({"item": catalog.names, "count": counts})
    return dict(items.sort("count", "item", descending=[True, False]).head(top).iter_rows())


def checked_top(top: int, most: int = style.MOST_ROWS) -> int:
    """A number of rows that a chart can hold."""
    if whole("top", top) > most:
        raise InputError(f"{option('top')} must be at most {most:,} for this chart to be legible, not {top}")
    return int(top)


def _bars(bars: list[tuple[str, float, float]], title: str, subtitle: str, is_expected: bool) -> style.Chart:
    if not bars:
        return style.nothing(title, f"There are no {title.lower()}.")
    entries = [
        Entry(
            name,
            [Bar(share, amount(count), style.TOGETHER)],
            {"count": amount(count), "support": percent(share)},
        )
        for name, count, share in bars
    ]
    return labelled_bars(
        entries,
        title,
        subtitle,
        {"format": "~%", "title": f"{'expected ' * is_expected}share of transactions"},
    )
