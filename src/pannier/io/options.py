"""What the caller of `read` asked for."""

from dataclasses import dataclass, field
from typing import Literal, get_args

from pannier.ingest.context import Context
from pannier.ingest.table import Column, Columns, one_or_several
from pannier.model.errors import InputError
from pannier.model.mentions import option
from pannier.model.text import listed, quoted, read_options

Layout = Literal["baskets", "long", "matrix", "counts", "records"]
NO_PROBABILITY = read_options(probability=False)
_SEPARATORS = {
    "comma": ",",
    "semicolon": ";",
    "tab": "\t",
    "\\t": "\t",
    "bar": "|",
    "space": " ",
    "spaces": " ",
}


@dataclass(frozen=True)
class Options:
    """None leaves a choice to inference."""

    layout: str | None = None
    transaction: Columns | None = None
    item: Column | None = None
    probability: Column | None = None
    certain: bool = False
    """Read no probabilities, whatever the file holds."""
    separator: str | None = None
    encoding: str | None = None
    sheet: str | int | None = None
    ignore: frozenset[str] = frozenset()
    context: Context = field(default_factory=Context)

    def __post_init__(self) -> None:
        if self.layout is not None and self.layout not in get_args(Layout):
            raise InputError(
                f"{option('layout')} must be one of {listed(get_args(Layout))}, not {quoted(self.layout)}"
            )
        if self.item is not None and self.layout not in (None, "long", "baskets"):
            raise InputError(
                f"{option('item')} names the column of items, which the {self.layout} layout does not have"
            )
        if self.probability is not None and self.layout not in (None, "long", "baskets"):
            raise InputError(
                f"{option('probability')} names a column, which the {self.layout} layout does not have"
            )

    @property
    def names_columns(self) -> bool:
        """Whether the file must have a header."""
        return self.transaction is not None or self.item is not None or self.probability is not None

    @property
    def wants_long(self) -> bool:
        """Whether the long layout is asked for, by name or through its columns."""
        has_roles = self.item is not None or self.probability is not None
        return self.layout == "long" or (self.layout is None and has_roles)

    @property
    def has_ids_first(self) -> bool:
        """Whether `transaction=0` may stand for the first cell of each basket."""
        is_zero = list(map(str, one_or_several(self.transaction))) == ["0"]
        return is_zero and self.item is None and self.allows("baskets")

    def allows(self, layout: Layout) -> bool:
        """Whether this layout is asked for or may be inferred."""
        return layout == "long" if self.wants_long else self.layout in (None, layout)


def checked_separator(given: object) -> str | None:
    """One character, from itself or its name."""
    if given is None:
        return None
    separator = (
        _SEPARATORS.get(given.lower(), given.strip(" ") or given[:1]) if isinstance(given, str) else ""
    )
    if len(separator) != 1 or not separator.isascii() or separator.isalnum() or separator in '"\n\r\0':
        raise InputError(
            f"{option('separator')} must be one ASCII sign, or comma, semicolon, tab, bar or space, "
            f"not {quoted(given)}"
        )
    return separator
