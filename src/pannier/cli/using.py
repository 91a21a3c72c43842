"""The commands that apply a saved result to data."""

from typing import Any

lazy import polars as pl

import pannier
from pannier.cli.command import command
from pannier.cli.files import STANDARD_STREAM, Source, check_target, deliver
from pannier.cli.options import CHANCE, FILE, READING_SECTION, RESULT, option, options
from pannier.cli.waiting import interruptibly
from pannier.cli.wording import say
from pannier.model.errors import InputError
lazy from pannier.model.results import kind_of
lazy from pannier.model.text import counted, to_text
lazy from pannier.model.thresholds import whole

_SAVE_RULES = "pannier rules shop.csv --min-support 2% -o rules.csv"
_SECTIONS = {"Output": options("output threads progress"), **READING_SECTION}


@command(
    [FILE, RESULT],
    {"For results that test": [*CHANCE, option("by")], **_SECTIONS},
    _SAVE_RULES,
    "pannier generate shop --seed 1 -o next-week.csv",
    "pannier evaluate next-week.csv rules.csv",
)
def evaluate(result: str, output: str | None, **settings: Any) -> None:
    """Measure saved patterns on other data.

    RESULT is a file that a mining command wrote. Its patterns keep their order, with the figures of FILE.
    """
    source = Source.taken_from(settings)
    patterns, data = _saved(result, source, output), source.load()
    deliver(interruptibly(lambda: pannier.evaluate(patterns, data, **settings)), output, "pattern")
    if patterns.is_empty():
        say(f"No patterns: {result} has none.")


@command(
    [FILE, RESULT],
    {"Question": options("row by"), "Output": options("output"), **READING_SECTION},
    _SAVE_RULES,
    "pannier supporting shop.csv rules.csv --row 3",
)
def supporting(result: str, row: int, output: str | None, **settings: Any) -> None:
    """The transactions behind one saved pattern.

    Each comes with the chance that the pattern holds in it. For items that stay apart, these are the
    exceptions.
    """

    source = Source.taken_from(settings)
    patterns = _saved(result, source, output)
    if whole("row", row) > len(patterns):
        raise InputError(f"There is no row {row}: {result} has {counted(len(patterns), 'row')}")
    pattern = patterns.slice(row - 1, 1)
    sides = to_text(pattern.select(*kind_of(pattern).sides)).row(0, named=True)
    data = source.load(remark=", ".join(f"{name} {text}" for name, text in sides.items()))
    transactions = interruptibly(lambda: pannier.supporting(pattern, data, by=settings.get("by")))
    deliver(transactions, output, "transaction")
    if transactions.is_empty():
        say("No transaction holds all of it.")


@command(
    [FILE, RESULT],
    {
        "Question": [
            option("top", default=5, help="The most items for one basket."),
            option("evaluate"),
            option("seed", help="Chooses the hidden items."),
        ],
        **_SECTIONS,
    },
    _SAVE_RULES,
    "pannier recommend shop.csv rules.csv --top 3",
    "pannier recommend shop.csv rules.csv --evaluate",
)
def recommend(result: str, output: str | None, evaluate: bool, seed: int, **settings: Any) -> None:
    """Items to add to each basket, from saved rules.

    FILE holds the baskets, and RESULT association or disjunctive rules. Each item comes with the rule behind
    it.
    """
    source = Source.taken_from(settings)
    rules, baskets = _saved(result, source, output), source.load()
    if evaluate:
        scores = interruptibly(
            lambda: pannier.evaluate_recommendations(rules, baskets, seed=seed, **settings)
        )
        return deliver(scores, output, "method")
    items = interruptibly(lambda: pannier.recommend(rules, baskets, **settings))
    deliver(items, output, "recommendation")
    if items.is_empty():
        say("No recommendations: no rule applies to a basket that lacks its right side.")
    return None


def _saved(path: str, source: Source, output: str | None) -> pl.DataFrame:
    """The result at `path`, once it is clear that the output will spare both inputs."""

    if path == source.path == STANDARD_STREAM:
        raise InputError("Only one of FILE and RESULT can be standard input")
    check_target(output, *source.paths, path)
    result = interruptibly(lambda: pannier.read_result(path))
    try:
        kind_of(result)
    except InputError as error:
        raise InputError(f"{path}: {error}. The data comes first, and the saved result second.") from None
    return result
