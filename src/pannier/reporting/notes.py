"""What a report says of its data and of what was examined."""

from dataclasses import replace
from pathlib import PurePath

from pannier.chance.null import Null
from pannier.data.transactions import Transactions
from pannier.ingest.table import Columns, one_or_several
from pannier.model.summary import Summary
from pannier.model.text import printable
from pannier.plot.wording import amount, name_of, percent

_CHANCES = {
    "matched": "Large transactions hold more of everything, so each was compared only with others "
    "of about its size.",
    "sizes": "Chance keeps the size of each transaction and the popularity of each item, in one model.",
    "independent": "Chance means that items turn up independently of each other, each as often as it does.",
}
_STRATA = "Transactions were compared only with others of the same {}."
_UNIT = "Transactions of one {} are not independent, and the test allows for that."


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


def chance_of(null: Null, strata: Columns | None, unit: Columns | None) -> list[str]:
    """What chance means, in sentences."""
    sentences = [_CHANCES[null.name]]
    for names, sentence in ((strata, _STRATA), (unit, _UNIT)):
        sentences += [sentence.format(" and ".join(map(name_of, one_or_several(names))))] * bool(
            one_or_several(names)
        )
    return sentences
