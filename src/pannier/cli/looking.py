"""The commands that describe data."""

from pathlib import Path
from typing import Any

import click
lazy import numpy as np
lazy import polars as pl

import pannier
from pannier.cli.command import command
from pannier.cli.files import (
    CHART_SUFFIXES,
    Source,
    check_target,
    deliver,
    deliver_chart,
    deliver_drawing,
    given,
    goes_to_terminal,
    typed_like,
)
from pannier.cli.options import CHANCE, FILE, READING_SECTION, option, options
from pannier.cli.waiting import interruptibly
from pannier.cli.wording import say
lazy from pannier.cli.histogram import show_histogram
lazy from pannier.cli.table import show_table
lazy from pannier.model.text import counted
lazy from pannier.model.thresholds import count_threshold

_COMMONEST = 10
_LEVEL = 0.95


@command(
    [FILE],
    {"Output": [option("output", help="Write the count of every item to a file.")], **READING_SECTION},
    "pannier info shop.csv",
)
def info(output: str | None, **settings: Any) -> None:
    """How a file is read, what it holds, and its commonest items."""

    source = Source.taken_from(settings)
    check_target(output, *source.paths)
    data = source.load(remark=None if output is None else "")
    catalog = data.catalog
    counts = pl.Series(catalog.counts).cast(pl.Float64 if data.is_uncertain else pl.Int64)
    columns = {"item": catalog.names, "count": counts, "support": counts / len(data)}
    items = pl.DataFrame(columns).sort("count", "item", descending=[True, False])
    if output is not None:
        return deliver(items, output, "item")
    print(data.summary(), end="\n\n", flush=True)
    return show_table(items, counted(len(items), "item"), rows=_COMMONEST)


@command(
    [FILE, click.Argument(["items"], nargs=-1, metavar="ITEM...")],
    {
        "Question": [
            option("itemset"),
            option("min_support", help="Also say how probably this share of transactions is reached."),
            option("min_count"),
        ],
        "Output": options("output plot"),
        **READING_SECTION,
    },
    "pannier distribution shop.csv gin 'tonic water' --min-count 50",
)
def distribution(
    items: tuple[str, ...], itemset: tuple[str, ...], output: str | None, plot: str | None, **settings: Any
) -> None:
    """How probable each count of one itemset is.

    A terminal shows bars. A pipe or a file gets each possible count, its probability, and that of at least so
    many.
    """

    source = Source.taken_from(settings)
    check_target(output, *source.paths)
    check_target(plot, *source.paths, suffixes=CHART_SUFFIXES)
    data = source.load()
    threshold = count_threshold(
        len(data), min_support=settings["min_support"], min_count=settings["min_count"]
    )
    named = typed_like(data, items + itemset) or []
    counts = interruptibly(lambda: pannier.support_distribution(data, named))
    pmf, (low, high) = interruptibly(lambda: (counts.pmf, counts.interval(_LEVEL)))
    tails = np.minimum(np.cumsum(pmf[::-1])[::-1], 1)
    if goes_to_terminal(output):
        show_histogram(pmf, tails)
    else:
        table = pl.DataFrame({"count": np.arange(len(pmf)), "probability": pmf, "at_least": tails})
        deliver(table.filter(pmf > 0), output, "count")
    say(f"Mean {counts.mean:,.6g}, sd {counts.sd:,.3g}, central {_LEVEL:.0%} from {low:,} to {high:,}")
    if threshold is not None:
        say(f"P(count >= {threshold:,.12g}) = {interruptibly(lambda: counts.at_least(threshold)):.6g}")
    deliver_chart(lambda: pannier.plot.count_distribution(data, named, **settings), plot)


@command(
    [FILE],
    {
        "Output": [
            option("output", required=True, help="The .html file to write."),
            *options("threads progress"),
        ],
        "Chance and groups": [*CHANCE, option("by")],
        "Leaving findings out": [
            *options("min_support min_count min_probability"),
            option("min_confidence", default=None),
            *options("max_join max_join_count"),
        ],
        **READING_SECTION,
    },
    "pannier report shop.csv -o report.html",
)
def report(output: str, **settings: Any) -> None:
    """One HTML page of findings, on which any item can be looked up.

    It shows what `discover` finds and, with --by, what `compare` finds. It works offline.
    """
    source = Source.taken_from(settings)
    check_target(output, *source.paths, suffixes=(".html", ".htm"))
    data = source.load()

    def draw(draft: Path) -> None:
        interruptibly(lambda: pannier.report(data, draft, **given(settings)))

    deliver_drawing(draw, output, "the report")
