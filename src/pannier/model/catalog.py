"""What is known of the items without looking at a transaction."""

from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from numbers import Integral

import numpy as np
import polars as pl

from pannier.model.arrays import Ints, Longs, Reals, tidy
from pannier.model.errors import InputError
from pannier.model.mentions import option

Item = str | int
Items = Item | Iterable[Item]


@dataclass(frozen=True)
class Catalog:
    """The items of a data set, each known by two numbers.

    Its *place* is its position in `labels`, which are sorted. Its *rank* counts from the rarest item to
    the most common, so the items that reach any threshold are the last ranks. Kernels work on ranks.
    """

    labels: pl.Series
    """By place: String or Int64."""
    places: Ints
    """By rank."""
    counts: Reals
    """By rank: the (expected) count, ascending."""
    occurrences: Longs
    """By rank: in how many transactions the item is possible."""
    columns: pl.Series | None
    """By rank, for records: the column that the item is a value of, or null if it stands for several."""
    transactions: int
    is_uncertain: bool

    @classmethod
    def ranking(
        cls,
        labels: pl.Series,
        counts: Reals,
        occurrences: Longs,
        columns: pl.Series | None,
        *,
        transactions: int,
        is_uncertain: bool,
    ) -> Catalog:
        """Rank items whose figures are given by place."""
        counts = tidy(counts) if is_uncertain else counts.astype(np.float64)
        places = np.argsort(counts, kind="stable").astype(np.int32)
        columns = None if columns is None else columns.gather(places)
        return cls(labels, places, counts[places], occurrences[places], columns, transactions, is_uncertain)

    def __len__(self) -> int:
        return len(self.places)

    @cached_property
    def ranks(self) -> Ints:
        """By place."""
        ranks = np.empty_like(self.places)
        ranks[self.places] = np.arange(len(self), dtype=np.int32)
        return ranks

    @cached_property
    def names(self) -> pl.Series:
        """The labels by rank."""
        return self.labels.gather(self.places)

    @cached_property
    def groups(self) -> Ints:
        """By rank: a number that the values of one column share. Empty unless these are records."""
        if self.columns is None:
            return np.empty(0, np.int32)
        numbers = self.columns.rank("dense").cast(pl.Int32).fill_null(0).to_numpy()
        return np.where(numbers > 0, numbers - 1, len(self) + np.arange(len(self))).astype(np.int32)

    def first_reaching(self, count: float) -> int:
        """The lowest rank with at least this count."""
        return int(np.searchsorted(self.counts, count))

    def ranks_of(self, items: Items, argument: str, *, by_column: bool = False) -> Ints:
        """The distinct ranks, ascending, of one item or several that a user named in `argument`.

        With `by_column`, the name of a column of records stands for all its values.
        """
        ranks, unknown = self.find(items, by_column=by_column)
        if unknown:
            raise InputError(self.about_unknown(unknown[0], argument))
        return ranks

    def find(self, items: Items, *, by_column: bool = False) -> tuple[Ints, list[Item]]:
        """The ranks of those that are known, and the others."""
        kind = str if self.labels.dtype == pl.String else Integral
        ranks, unknown = set[int](), []
        for item in items if isinstance(items, Iterable) and not isinstance(items, str) else [items]:
            place = bisect_left(self.labels, item) if isinstance(item, kind) else len(self)
            if place < len(self) and self.labels[place] == item:
                ranks.add(int(self.ranks[place]))
            elif by_column and self.columns is not None and isinstance(item, str) and item in self.columns:
                ranks.update((self.columns == item).arg_true())
            else:
                unknown.append(item)
        return np.array(sorted(ranks), np.int32), unknown

    def about_unknown(self, item: object, argument: str) -> str:
        """The message about a name that no item has."""
        by_text = {str(label).casefold(): label for label in self.labels}
        nearest = get_close_matches(str(item).casefold(), by_text, n=3, cutoff=0.3)
        hint = f" The nearest are {', '.join(repr(by_text[text]) for text in nearest)}." if nearest else ""
        return f"{option(argument)} names {item!r}, which is not an item of the data.{hint}"
