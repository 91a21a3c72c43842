"""Every option, declared once under the keyword that it stands for."""

from typing import Any

import click

from pannier.cli.values import FRACTION, FRACTION_OR_NONE, NUMBER, NUMBER_OR_NONE, WHOLE, WHOLE_OR_NONE
from pannier.model.mentions import flag_of

MEASURES = (
    "leverage",
    "conviction",
    "jaccard",
    "cosine",
    "kulczynski",
    "zhang",
    "certainty",
    "odds_ratio",
    "phi",
    "imbalance",
    "p_value",
)


def _value(kind: Any, text: str, default: object = None, **settings: Any) -> dict[str, Any]:
    defaults = {} if default is None else {"default": default, "show_default": True}
    return {"type": kind, "help": text, **defaults, **settings}


def _text(metavar: str, text: str, **settings: Any) -> dict[str, Any]:
    return _value(str, text, metavar=metavar, **settings)


def _several(metavar: str, text: str) -> dict[str, Any]:
    return _text(metavar, f"{text} Repeat for several.", multiple=True)


def _choice(choices: str, text: str, default: str | None = None) -> dict[str, Any]:
    return _value(click.Choice(choices.split()), text, default)


def _switch(text: str, **settings: Any) -> dict[str, Any]:
    return {"is_flag": True, "help": text, **settings}


_DECLARED = {
    # Reading
    "layout": _text("LAYOUT", "baskets, long, matrix, counts, marks or records, if not as inferred."),
    "transaction": _several("COLUMN", "The column that identifies a transaction; 0 for ids before baskets."),
    "item": _text("COLUMN", "The column of items, in a long file."),
    "probability": _text("COLUMN", "The column of probabilities, in a long file."),
    "no_probability": _switch("Read the file as certain."),
    "separator": _text("CHARACTER", "What separates cells, if not as inferred."),
    "encoding": _text("NAME", "The text encoding, if not as inferred."),
    "sheet": _text("NAME", "The worksheet of an .xlsx file."),
    "ignore": _several("ITEM", "A placeholder to drop, such as NONE."),
    "ignore_case": _switch("Make one of items that differ only in case, width or spaces."),
    "transpose": {"help": "Whether a matrix has its items in rows, if not as inferred.", "default": None},
    "list_separator": _text("CHARACTER", "What parts the items within one cell, if not as inferred."),
    "repeats": _choice(
        "max any", "A repeated item gets its highest probability, or that of any. [default: max]"
    ),
    "where": _text(
        "SQL", "Read only the rows that meet this, such as \"Quantity > 0 AND Country = 'France'\"."
    ),
    "keep": _several("COLUMN", "A column to keep with each transaction, or SQL that ends in AS name."),
    "keep_empty": _switch("Keep a transaction of which --where leaves no row."),
    "transaction_table": _text("PATH", "A table with one row per transaction, its id first."),
    "total": _value(WHOLE, "The number of transactions, if the file leaves out the empty ones."),
    "item_table": _text("PATH", "A table with one row per item, its code first."),
    "label": _text("COLUMN", "Show the items under the names in this column."),
    "roll_up": _text("COLUMN", "Put the groups in this column in place of their items."),
    "frequency": _text("COLUMN", "The column that says how many transactions a row stands for."),
    "bins": _value(WHOLE, "In records, cut numbers into N intervals. [default: 4, from 21 distinct numbers]"),
    "no_bins": _switch("Cut no column of records."),
    "scheduler": _text("ADDRESS", "Keep and mine the data on this Dask cluster."),
    "workers": _value(WHOLE, "The same on a cluster of so many processes, started here."),
    # Thresholds
    "min_support": _value(FRACTION, "The least share of transactions: 0.02 or 2%."),
    "min_count": _value(NUMBER, "The same threshold, as a number of transactions."),
    "min_probability": _value(FRACTION, "Reach the threshold this surely, instead of in expectation."),
    "min_confidence": _value(FRACTION, "How often a rule must hold where its left side does.", 0.5),
    "min_lift": _value(NUMBER, "How many times as often as by chance a rule must hold."),
    "top": _value(WHOLE, "Keep only the best N rows."),
    # Together
    "min_size": _value(WHOLE, "The fewest items in an itemset.", 1),
    "max_size": _value(WHOLE, "The most items in a pattern."),
    "kind": _choice(
        "all closed maximal", "Closed: no superset is as common. Maximal: none is frequent.", "all"
    ),
    "containing": _several("ITEM", "An item that must be present."),
    "max_consequent_size": _value(WHOLE, "The most items on the right."),
    "antecedent": _several("ITEM", "An item allowed on the left."),
    "consequent": _several("ITEM", "An item allowed on the right."),
    "prune_redundant": _switch("Drop a rule if one with less on the left is as confident."),
    "measure": _value(
        click.Choice(MEASURES),
        f"Add a column: {', '.join(MEASURES)}. Repeat for several.",
        metavar="NAME",
        multiple=True,
    ),
    "itemset": _several("ITEM", "An item of the itemset, in place of the arguments."),
    # One of several
    "min_alternative_support": _value(
        FRACTION, "The least support of the left side with each alternative. [default: a tenth of the rule's]"
    ),
    "min_alternative_count": _value(NUMBER, "The same threshold, as a number of transactions."),
    "min_gain": _value(FRACTION, "The confidence that each alternative must add.", 0.1),
    "min_alternatives": _value(WHOLE, "The fewest alternatives.", 2),
    "max_alternatives": _value(WHOLE, "The most alternatives.", 3),
    "max_antecedent_size": _value(WHOLE, "The most items on the left.", 1),
    "max_alternative_size": _value(WHOLE, "The most items in one alternative.", 1),
    "minimal": _switch("Drop a rule if a smaller one already holds.", show_default=True),
    "minsup1": _value(FRACTION, "The least support of each pair.", required=True),
    "minsup2": _value(FRACTION, "The least sum of the pairs' supports, up to k - 1.", required=True),
    "k": _value(WHOLE, "The items in a rule: one on the left and k - 1 on the right.", required=True),
    # Apart
    "max_join": _value(FRACTION, "The greatest share of transactions that hold both sides. May be 0."),
    "max_join_count": _value(NUMBER, "The same threshold, as a number of transactions."),
    "max_side_size": _value(WHOLE, "The most items on a side."),
    "max_lift": _value(NUMBER_OR_NONE, "Above 1, the sides meet more often than by chance.", 1),
    # Chance
    "max_p": _value(FRACTION_OR_NONE, "The greatest p-value, after allowing for all that was tested."),
    "chance": _choice(
        "matched sizes independent",
        "Compare transactions of like size, fit one model of sizes, or use Fisher's test.",
        "matched",
    ),
    "strata": _several("COLUMN", "Compare transactions only with others of the same value here."),
    "unit": _text("COLUMN", "What transactions that are not independent share, such as a customer."),
    "correction": _choice(
        "bonferroni fdr", "Bound the chance of any false row, or their share.", "bonferroni"
    ),
    "about": _several("ITEM", "Keep the findings that involve this item."),
    "by": _text("COLUMN", "The column whose values are the groups to compare."),
    "rule_probability": _switch("Add the probability that a rule meets all these thresholds at once."),
    # Saved results
    "evaluate": _switch("Hide one item of each basket, and say how often it is suggested."),
    "row": _value(WHOLE, "The row of RESULT, counting from 1.", 1),
    # Generating
    "transactions": _value(WHOLE, "How many. [default: 10000 baskets, or 1500 orders of the shop]"),
    "items": _value(WHOLE, "How many items make the noise. [default: 1000]"),
    "mean_size": _value(NUMBER, "The mean number of items in a basket. [default: 10]"),
    "patterns": _value(WHOLE, "The random itemsets that baskets are drawn from, or 0. [default: 2000]"),
    "mean_pattern_size": _value(NUMBER, "The mean size of those itemsets. [default: 4]"),
    "together": _value(WHOLE, "Plant N itemsets."),
    "either_or": _value(WHOLE, "Plant N rules with alternatives."),
    "exclusive": _value(WHOLE, "Plant N pairs that never meet."),
    "uncertain_share": _value(
        FRACTION, "The entries that get a probability. [default: 0.3 of the shop, 0.5 of a FILE, else 0]"
    ),
    "seed": _value(WHOLE, "The same seed gives the same data.", 0),
    # Output and running
    "output": _text("PATH", "Write every row to a .csv, .tsv, .jsonl, .parquet or .xlsx file."),
    "plot": _text("PATH", "Also draw a chart, as .png, .svg or .html."),
    "max_results": _value(WHOLE_OR_NONE, "Fail rather than return more rows than this.", 10_000_000),
    "compile": _switch("Compile every kernel that is not at hand, and keep it in the cache."),
    "threads": _value(WHOLE, "How many threads to use. [default: one for each core]"),
    "progress": _switch("Show a bar after a second. [default: on a terminal]", default=None),
}
_SPELLINGS = {
    "output": ["-o", "--output"],
    "k": ["-k", "--k"],
    "transpose": ["--transpose/--no-transpose"],
    "minimal": ["--minimal/--no-minimal"],
    "progress": ["--progress/--no-progress"],
}


def option(keyword: str, **differences: Any) -> click.Option:
    """The declared option, with whatever differs for one command."""
    shown = {"show_default": True} if "default" in differences else {}
    settings: dict[str, Any] = _DECLARED[keyword] | shown | differences
    return click.Option([*_SPELLINGS.get(keyword, [flag_of(keyword)]), keyword], **settings)


def options(keywords: str) -> list[click.Option]:
    """The declared options of these keywords, which spaces separate."""
    return [option(keyword) for keyword in keywords.split()]


FILE = click.Argument(["file"])
RESULT = click.Argument(["result"])
READING = options(
    "layout transaction item probability no_probability separator encoding sheet ignore ignore_case "
    "repeats transpose list_separator scheduler workers"
)
CHOOSING = options(
    "where keep keep_empty transaction_table total item_table label roll_up frequency bins no_bins"
)
READING_SECTION = {"Reading FILE (- is standard input)": READING, "Rows, attributes and names": CHOOSING}
RUNNING = options("max_results threads progress")
CHANCE = options("chance strata unit")
