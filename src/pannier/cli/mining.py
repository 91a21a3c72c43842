"""The commands that find patterns."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

import pannier
from pannier.cli.command import Command
from pannier.cli.files import CHART_SUFFIXES, Source, check_target, deliver, deliver_chart, typed_like
from pannier.cli.options import FILE, READING_SECTION, RUNNING, option, options
from pannier.cli.values import FRACTION, FRACTION_OR_NONE, NUMBER_OR_NONE
from pannier.cli.waiting import interruptibly
from pannier.cli.wording import say, spell_changes
from pannier.model.errors import InputError
from pannier.model.mentions import as_typed

if TYPE_CHECKING:
    import polars as pl

_SIGNIFICANCE = 0.05
COMMANDS: list[Command] = []
"""In the order of this file, which is that of the help."""


def _miner(search: list[click.Option], *examples: str) -> Callable[[Callable[..., None]], Command]:
    """Make a function a command under "Find patterns", with the options that all of those share."""
    sections = {
        "Search": [*search, option("top")],
        "Output": [*options("output plot"), *RUNNING],
        **READING_SECTION,
    }

    def declare(function: Callable[..., None]) -> Command:
        COMMANDS.append(Command(function, [FILE], sections, examples))
        return COMMANDS[-1]

    return declare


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
        "antecedent consequent prune_redundant measure"
    ),
    "pannier rules shop.csv --min-support 2%",
    "pannier rules shop.csv --min-support 1% --consequent parmesan --prune-redundant --measure leverage",
)
def rules(measure: tuple[str, ...], **settings: Any) -> None:
    """Association rules: where X is, Y tends to be.

    Give --min-support or --min-count. The rules with the highest lift come first.
    """

    def measured(result: "pl.DataFrame") -> "pl.DataFrame":
        return pannier.add_measures(result, *measure) if measure else result

    _mine("association_rules", "rule", settings, finish=measured)


@_miner(
    options(
        "min_support min_count min_probability min_alternative_support min_alternative_count min_confidence "
        "min_gain min_alternatives max_alternatives max_antecedent_size max_alternative_size minimal "
        "antecedent consequent"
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
        *options("max_side_size max_lift max_p"),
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


@_miner(
    [*options("min_support min_count"), option("max_p", default=_SIGNIFICANCE), option("chance")],
    "pannier exclusive shop.csv --no-probability --min-support 2%",
)
def exclusive(**settings: Any) -> None:
    """Pairs of items that meet significantly less often than chance.

    Such as substitutes in a shop. Give --min-support or --min-count. The data must be certain.
    """
    _mine("exclusive_pairs", "pair", settings, certain_only=True)


def _mine(
    function: str,
    noun: str,
    settings: dict[str, Any],
    *,
    finish: Callable[["pl.DataFrame"], "pl.DataFrame"] = lambda result: result,
    certain_only: bool = False,
) -> "pl.DataFrame":
    source, output, plot = Source.taken_from(settings), settings.pop("output"), settings.pop("plot")
    check_target(output, *source.paths)
    check_target(plot, *source.paths, suffixes=CHART_SUFFIXES)
    data = source.load(remark=_in_force(settings))
    if certain_only and data.is_uncertain:
        raise InputError(
            "This test needs certain data, and these items have probabilities. Add --no-probability to count "
            "every possible item as present, or use `pannier dissociation`."
        )
    for each in click.get_current_context().command.params:
        if each.metavar == "ITEM" and each.name in settings:
            settings[each.name] = typed_like(data, settings[each.name])
    result = interruptibly(lambda: finish(getattr(pannier, function)(data, **settings)))
    deliver(result, output, noun)
    if result.is_empty():
        say(f"No {noun}s. {interruptibly(lambda: _advice(function, data, settings))}")
    deliver_chart(lambda: pannier.plot.chart_of(result), plot)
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


def _advice(function: str, data: "pannier.Transactions", settings: dict[str, Any]) -> str:
    from pannier.analysis.advice import advise

    advice = advise(getattr(pannier, function), data, **settings)
    if advice is None:
        return "Somewhat looser thresholds give none among the simplest patterns either."
    return f"{advice.reason} Try {spell_changes(advice.changes)}".strip()
