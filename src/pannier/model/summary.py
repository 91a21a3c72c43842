"""What a data set holds, and what was decided while reading it."""

from dataclasses import dataclass, field

from pannier.model.text import counted, printable

_SEPARATORS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar", " ": "spaces"}


@dataclass(frozen=True, repr=False)
class Summary:
    """The figures of a data set, and how it was read. What does not apply is None.

    >>> from pannier import Transactions
    >>> Transactions.from_baskets([["tea", "milk", "tea"], []]).summary()
    transactions   2 (1 empty)
    items          2
    entries        2, all certain
    largest        2 items
    layout         baskets
    merged         1 repeated entry
    """

    transactions: int = 0
    items: int = 0
    entries: int = 0
    uncertain_entries: int = 0
    empty_transactions: int = 0
    largest_transaction: int = 0
    source: str | None = None
    layout: str | None = None
    transaction: tuple[str, ...] | None = None
    item: str | None = None
    probability: str | None = None
    separator: str | None = None
    encoding: str | None = None
    """Only if it is neither ASCII nor UTF-8."""
    sheet: str | None = None
    merged: int = 0
    """Entries that repeated an item within its transaction."""
    ignored: int = 0
    """Entries that `ignore` dropped."""
    filtered: int = 0
    """Rows that `where` left out."""
    attributes: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    doubts: tuple[str, ...] = field(default=(), compare=False)
    """What reading warns of when it ends."""
    met: frozenset[str] = field(default=frozenset(), compare=False)
    """The words of `ignore` that are columns or items of the file."""

    def line(self) -> str:
        """All of it in one line.

        >>> from pannier import Transactions
        >>> Transactions.from_baskets([{"tea": 0.5, "milk": 1}]).summary().line()
        '1 transaction, 2 items, uncertain; layout baskets'
        """
        kind = "uncertain" if self.uncertain_entries else "certain"
        figures = f"{counted(self.transactions, 'transaction')}, {counted(self.items, 'item')}, {kind}"
        decided = ", ".join(f"{name} {value}" for name, value in self._decisions())
        text = "; ".join(filter(None, [figures, decided, *self.notes]))
        return printable(f"{self.source}: {text}" if self.source else text)

    def _decisions(self) -> list[tuple[str, str]]:
        decisions = {
            "sheet": self.sheet and repr(self.sheet),
            "layout": self.layout,
            "transaction": self.transaction and " + ".join(map(repr, self.transaction)),
            "item": self.item and repr(self.item),
            "probability": self.probability and repr(self.probability),
            "separator": self.separator and _SEPARATORS.get(self.separator, repr(self.separator)),
            "encoding": self.encoding,
            "merged": self.merged and counted(self.merged, "repeated entry", "repeated entries"),
            "ignored": self.ignored and counted(self.ignored, "entry", "entries"),
            "filtered": self.filtered and f"out {counted(self.filtered, 'row')}",
            "attributes": " + ".join(map(repr, self.attributes)),
        }
        return [(name, str(value)) for name, value in decisions.items() if value]

    def __repr__(self) -> str:
        empty = f" ({self.empty_transactions:,} empty)" if self.empty_transactions else ""
        kind = f"{self.uncertain_entries:,} uncertain" if self.uncertain_entries else "all certain"
        facts = [
            *([("source", self.source)] if self.source else []),
            ("transactions", f"{self.transactions:,}{empty}"),
            ("items", f"{self.items:,}"),
            ("entries", f"{self.entries:,}, {kind}"),
            ("largest", counted(self.largest_transaction, "item")),
            *self._decisions(),
            *(("note", note) for note in self.notes),
        ]
        return "\n".join(printable(f"{name:<15}{value}") for name, value in facts)
