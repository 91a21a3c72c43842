"""What the caller of `read` asked for."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, get_args

import polars as pl

from pannier.ingest.context import Context
from pannier.ingest.table import Column, Columns, one_or_several
from pannier.ingest.unclear import Reading
from pannier.model.errors import InputError
from pannier.model.mentions import option
from pannier.model.text import listed, quoted, read_options

Layout = Literal["baskets", "long", "matrix", "counts", "marks", "records"]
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
    ignore_case: bool = False
    transpose: bool | None = None
    list_separator: str | None = None
    context: Context = field(default_factory=Context)
    partitions: Mapping[str, pl.DataFrame] = field(default_factory=dict)
    """By absolute path: the one row that a file's folders, such as `store=A`, add to each of its own."""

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

        if self.transpose and not self.allows("matrix") and self.layout not in ("counts", "marks"):
            raise InputError(f"{option('transpose')} applies to a matrix, counts or marks")
        if self.list_separator is not None and not self.allows("baskets") and self.layout is not None:
            raise InputError(f"{option('list_separator')} applies to {option('layout', 'baskets')}")

    def plus(self, reading: Reading) -> Options:
        """With further options, named as in `read`."""
        more = {**reading, "ignore": self.ignore | set(map(str, one_or_several(reading.get("ignore"))))}
        if more.get("probability") is False:
            more |= {"probability": None, "certain": True}
        for keyword in {"separator", "list_separator"}.intersection(more):
            more[keyword] = checked_separator(more[keyword], keyword)
        about_rows = {
            keyword: more.pop(keyword) for keyword in ("where", "keep_empty", "frequency") if keyword in more
        }
        if self.context.where and "where" in about_rows:
            raise InputError("There is a condition already")
        return replace(self, **more, context=replace(self.context, **about_rows))

    @property
    def names_columns(self) -> bool:
        """Whether the file must have a header."""
        return self.transaction is not None or self.item is not None or self.probability is not None

    @property
    def folder_columns(self) -> list[str]:
        """Those that the names of folders add."""
        return next(iter(self.partitions.values()), pl.DataFrame()).columns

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


def checked_separator(given: object, keyword: str) -> str | None:
    """One character, from itself or its name."""
    if given is None:
        return None
    separator = (
        _SEPARATORS.get(given.lower(), given.strip(" ") or given[:1]) if isinstance(given, str) else ""
    )
    if len(separator) != 1 or not separator.isascii() or separator.isalnum() or separator in '"\n\r\0':
        raise InputError(
            f"{option(keyword)} must be one ASCII sign, or comma, semicolon, tab, bar or space, "
            f"not {quoted(given)}"
        )
    return separator
