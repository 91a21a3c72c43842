"""The commands that find patterns."""

from collections.abc import Callable
from functools import partial
from typing import Any

import click
from click.core import ParameterSource
lazy import polars as pl

import pannier
from pannier.cli.command import Command
from pannier.cli.files import CHART_SUFFIXES, Source, check_target, deliver, deliver_chart, typed_like
from pannier.cli.options import CHANCE, FILE, READING_SECTION, RUNNING, option, options
from pannier.cli.values import FRACTION, FRACTION_OR_NONE, NUMBER_OR_NONE
from pannier.cli.waiting import interruptibly
from pannier.cli.wording import say, spell_changes
from pannier.model.mentions import as_typed, flag_of, for_command
lazy from pannier.analysis.advice import advise
lazy from pannier.analysis.explaining import why_nothing

_SIGNIFICANCE = 0.05
_WHOLE_RULE = (
    "min_support",
    "min_count",
    "min_confidence",
    "max_join",
    "max_join_count",
    "threads",
    "progress",
)
COMMANDS: list[Command] = []
"""In the order of this file, which is that of the help."""


def _miner(
    search: list[click.Option], *examples: str, top: int | None = None
) -> Callable[[Callable[..., None]], Command]:
    """Make a function a command under "Find patterns", with the options that all of those share."""
    sections = {
        "Search": [
            *search,
            option("top") if top is None else option("top", default=top, help="The most rows of each kind."),
        ],
        "Output": [*options("output plot"), *RUNNING],
        **READING_SECTION,
    }

    def declare(function: Callable[..., None]) -> Command:
        COMMANDS.append(Command(function, [FILE], sections, examples))
        return COMMANDS[-1]

    return declare


@_miner(
    [option("about"), option("max_p", default=_SIGNIFICANCE), *CHANCE],
    "pannier discover shop.csv",
    "pannier discover shop.csv --about gin -o findings.xlsx",
    top=20,
)
def discover(**settings: Any) -> None:
    """The findings worth reading, with no threshold to choose.

    What goes together, what comes with one of several, and what stays apart. A terminal shows sentences.
    """
    _mine("discover", "finding", settings)


@_miner(
    [
        option("by", required=True),
        option("max_size", default=3),
        option("max_p", default=_SIGNIFICANCE),
        *CHANCE,
    ],
    "pannier compare shop.csv --keep 'order_id < 750 AS early' --by early --max-p none --top 3",
    top=20,
)
def compare(**settings: Any) -> None:
    """What sets groups of transactions apart.

    Such as periods, countries or classes. For each value of --by, what is more common there than in the rest.
    """
    _mine("compare", "difference", settings)


@_miner(
    options("min_support min_count min_probability min_size max_size kind containing"),
    "pannier itemsets shop.csv --min-support 2% --min-size 2",
    "pannier itemsets shop.csv --min-count 50 --min-probability 0.9 --kind maximal",
    "pannier itemsets shop.csv --top 10 --containing gin",
)
def itemsets(**settings: Any) -> None:
    """Items that occur together.

    Give --min-support or --min-count, or just --top. On uncertain data the threshold applies to the expected
    count, unless --min-probability is given.
    """
    _mine("frequent_itemsets", "itemset", settings)


@_miner(
    options(
        "min_support min_count min_probability min_confidence min_lift max_size max_consequent_size "
        "antecedent consequent prune_redundant measure rule_probability"
    ),
    "pannier rules shop.csv --min-support 2%",
    "pannier rules shop.csv --min-support 1% --consequent parmesan --prune-redundant --measure leverage",
)
def rules(**settings: Any) -> None:
    """Association rules: where X is, Y tends to be.

    Give --min-support or --min-count. The rules with the highest lift come first.
    """

    _mine("association_rules", "rule", settings)


@_miner(
    options(
        "min_support min_count min_probability min_alternative_support min_alternative_count min_confidence "
        "min_gain min_alternatives max_alternatives max_antecedent_size max_alternative_size minimal "
        "antecedent consequent rule_probability"
    ),
    "pannier disjunctive shop.csv --min-support 2%",
    "pannier disjunctive shop.csv --min-support 2% --antecedent crackers --min-confidence 70%",
)
def disjunctive(**settings: Any) -> None:
    """Rules with alternatives: where X is, Y or Z tends to be.

    Give --min-support or --min-count. The rules with the highest lift come first.
    """
    _mine("disjunctive_rules", "rule", settings)


@_miner(options("minsup1 minsup2 k"), "pannier drmud shop.csv --minsup1 2% --minsup2 5% -k 3")
def drmud(**settings: Any) -> None:
    """Rules with alternatives, exactly as in the DRMUD paper.

    The paper sums the counts of the pairs, and so counts a transaction once for each alternative in it. The
    true count stands beside that sum. `pannier disjunctive` judges rules by the true count.
    """
    _mine("drmud", "rule", settings)


@_miner(
    [
        *options("min_support min_count max_join max_join_count min_probability"),
        option("min_confidence", default=0),
        option("minimal", default=True),
        *options("max_side_size max_lift max_p rule_probability"),
        *CHANCE,
    ],
    "pannier dissociation shop.csv --min-support 5% --max-join 0.2%",
    "pannier dissociation shop.csv --no-probability --min-count 100 --max-join-count 5 --max-p 0.05",
)
def dissociation(**settings: Any) -> None:
    """Frequent itemsets that seldom meet.

    Give a minimum for each side, such as --min-support, and a maximum for both together, such as --max-join.
    The rules that fall furthest short of chance come first.
    """
    result = _mine("dissociation_rules", "rule", settings)
    if len(result) and "p_adjusted" in result.columns:
        count = (result["p_adjusted"] <= _SIGNIFICANCE).sum()
        say(f"Significant rules (p_adjusted at most {_SIGNIFICANCE}): {count:,} of {len(result):,}")


_PAIRS = [
    *options("min_support min_count"),
    option("max_p", default=_SIGNIFICANCE),
    option("containing", help="Keep the pairs that hold this item. Repeat for several."),
    option("correction"),
    *CHANCE,
]


@_miner(_PAIRS, "pannier exclusive shop.csv --min-support 2%")
def exclusive(**settings: Any) -> None:
    """Pairs of items that meet significantly less often than chance.

    Such as substitutes in a shop. Give --min-support or --min-count.
    """
    _mine("exclusive_pairs", "pair", settings)


@_miner(_PAIRS, "pannier cooccurring shop.csv --min-support 2% --containing gin")
def cooccurring(**settings: Any) -> None:
    """Pairs of items that meet significantly more often than chance.

    Give --min-support or --min-count.
    """
    _mine("cooccurring_pairs", "pair", settings)


@_miner(
    [
        *options("min_support min_count"),
        option("max_size", default=5),
        option("max_p", default=_SIGNIFICANCE),
        *CHANCE,
    ],
    "pannier groups shop.csv --min-support 2% --plot groups.png",
)
def groups(**settings: Any) -> None:
    """Items of which a transaction seldom holds more than one.

    Such as the genes of a pathway. Give --min-support or --min-count. --plot draws the first group.
    """

    def draw(result: pl.DataFrame, data: pannier.Transactions) -> Any:
        return (
            pannier.plot.oncoprint(data, result["items"][0]) if len(result) else pannier.plot.chart_of(result)
        )

    _mine("exclusive_groups", "group", settings, draw=draw)


def _mine(
    function: str,
    noun: str,
    settings: dict[str, Any],
    *,
    draw: Callable[[pl.DataFrame, pannier.Transactions], Any] = lambda result, _: pannier.plot.chart_of(
        result
    ),
) -> pl.DataFrame:
    source, output, plot = Source.taken_from(settings), settings.pop("output"), settings.pop("plot")
    measures, with_probability = settings.pop("measure", ()), settings.pop("rule_probability", False)
    check_target(output, *source.paths)
    check_target(plot, *source.paths, suffixes=CHART_SUFFIXES)
    data = source.load(remark=_in_force(settings))
    for each in click.get_current_context().command.params:
        if each.metavar == "ITEM" and each.name in settings:
            settings[each.name] = typed_like(data, settings[each.name])

    def mine() -> pl.DataFrame:
        result: pl.DataFrame = getattr(pannier, function)(data, **settings)
        result = pannier.add_measures(result, *measures) if measures else result
        if with_probability:
            result = pannier.add_probability(
                result, data, **{name: settings.get(name) for name in _WHOLE_RULE}
            )
        return result

    deliver(result := interruptibly(mine), output, noun)
    if result.is_empty():
        advice = partial(_advice, function, data, settings, click.get_current_context())
        say(f"No {noun}s. {interruptibly(advice)}")
    deliver_chart(lambda: draw(result, data), plot)
    return result


def _in_force(settings: dict[str, Any]) -> str:
    """The options of the search that were typed, and the thresholds that apply by default."""
    context, shown = click.get_current_context(), []
    for each in context.command.params:
        if each.name in settings and each not in RUNNING:
            value = settings[each.name]
            is_typed = context.get_parameter_source(each.name) is ParameterSource.COMMANDLINE
            if is_typed or (each.type in (FRACTION, FRACTION_OR_NONE, NUMBER_OR_NONE) and value):
                shown.append(as_typed(each.name, value))
    return " ".join(shown)


def _advice(
    function: str, data: pannier.Transactions, settings: dict[str, Any], context: click.Context
) -> str:
    miner = getattr(pannier, function)
    if is_tested := settings.get("max_p") not in (None, 1):
        why = for_command(
            why_nothing(miner, data, **settings), [flag_of(str(each.name)) for each in context.command.params]
        )
        if "--" in why or "min_count" not in settings:
            return why
    advice = advise(miner, data, **settings)
    if advice is None:
        return (
            why if is_tested else "Somewhat looser thresholds give none among the simplest patterns either."
        )
    return f"{why if is_tested else advice.reason} Try {spell_changes(advice.changes)}".strip()
