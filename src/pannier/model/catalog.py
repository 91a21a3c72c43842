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
    groups: Ints | None
    """By rank, for records: the column that the item is a value of."""
    transactions: int
    is_uncertain: bool

    @classmethod
    def ranking(
        cls,
        labels: pl.Series,
        counts: Reals,
        occurrences: Longs,
        groups: Ints | None,
        *,
        transactions: int,
        is_uncertain: bool,
    ) -> "Catalog":
        """Rank items whose figures are given by place."""
        counts = tidy(counts) if is_uncertain else counts.astype(np.float64)
        places = np.argsort(counts, kind="stable").astype(np.int32)
        groups = None if groups is None else groups[places]
        return cls(labels, places, counts[places], occurrences[places], groups, transactions, is_uncertain)

    def __len__(self) -> int:
        return len(self.places)

    @cached_property
    def ranks(self) -> Ints:
        """By place."""
        ranks = np.empty_like(self.places)
        ranks[self.places] = np.arange(len(self), dtype=np.int32)
        return ranks

    def first_reaching(self, count: float) -> int:
        """The lowest rank with at least this count."""
        return int(np.searchsorted(self.counts, count))

    def ranks_of(self, items: Item | Iterable[Item], argument: str) -> Ints:
        """The distinct ranks, ascending, of one item or several that a user named in `argument`."""
        named = list(items) if isinstance(items, Iterable) and not isinstance(items, str) else [items]
        kind = str if self.labels.dtype == pl.String else Integral
        places = [bisect_left(self.labels, item) if isinstance(item, kind) else len(self) for item in named]
        for item, place in zip(named, places, strict=True):
            if place == len(self) or self.labels[place] != item:
                raise self._unknown(item, argument)
        return np.array(sorted(set(self.ranks[places].tolist())), np.int32)

    def _unknown(self, item: object, argument: str) -> InputError:
        by_text = {str(label).casefold(): label for label in self.labels}
        nearest = get_close_matches(str(item).casefold(), by_text, n=3, cutoff=0.3)
        hint = f" The nearest are {', '.join(repr(by_text[text]) for text in nearest)}." if nearest else ""
        return InputError(f"{option(argument)} names {item!r}, which is not an item of the data.{hint}")
