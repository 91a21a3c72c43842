"""What a report says of its data and of its thresholds."""

from dataclasses import replace
from pathlib import PurePath
from typing import NamedTuple

from pannier.data.transactions import Transactions
from pannier.model.summary import Summary
from pannier.model.text import printable
from pannier.plot.wording import amount, percent
from pannier.reporting.apart import probability_apart
from pannier.reporting.findings import Findings
from pannier.reporting.settings import Overrides


class Threshold(NamedTuple):
    meaning: str
    value: str
    flag: str
    is_given: bool


def title_of(summary: Summary) -> str:
    """The file's name without its folder, which is no business of whoever is sent the page."""
    return f"Patterns in {printable(PurePath(summary.source).name) if summary.source else 'the transactions'}"


def reading_of(summary: Summary) -> str:
    """How the data was read."""
    return replace(summary, source=None).line()


def facts_of(data: Transactions, summary: Summary) -> dict[str, str]:
    """The headline figures."""
    facts = {
        "transactions": f"{len(data):,}",
        "items": f"{summary.items:,}",
        "items in an average transaction": amount(float(data.catalog.counts.sum()) / max(len(data), 1)),
    }
    if data.is_uncertain:
        return facts | {"of the entries are uncertain": percent(summary.uncertain_entries / summary.entries)}
    return facts | {"in the largest": f"{summary.largest_transaction:,}"}


def thresholds_of(found: Findings, given: Overrides, transactions: int) -> list[Threshold]:
    """Each threshold in force, and the option that sets it."""

    def count(meaning: str, value: float, flag: str, override: float | None) -> Threshold:
        text = f"{value:,.10g} ({percent(value / max(transactions, 1))})"
        return Threshold(meaning, text, flag, override is not None)

    def confidence(meaning: str, value: float) -> Threshold:
        return Threshold(meaning, f"{100 * value:.10g}%", "--min-confidence", given.confidence is not None)

    thresholds = [
        count("Minimum count of an itemset, rule or alternative", found.count, "--min-count", given.count),
        confidence("Minimum confidence, together", found.confidence),
        confidence("Minimum confidence, one of several", found.confidence_several),
        count("Minimum count of an item, apart", found.apart.minimum, "--min-count", given.count),
    ]
    if found.apart.join is not None:
        thresholds.append(
            count("Most meetings of a pair, apart", found.apart.join, "--max-join-count", given.join)
        )
    if given.probability is not None:
        meaning = "Probability of meeting the counts" + ("" if probability_apart(given) else ", except apart")
        thresholds.append(Threshold(meaning, f"{100 * given.probability:.10g}%", "--min-probability", True))
    return thresholds
