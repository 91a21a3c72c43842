"""Transactions as one column of chances per item, and the questions that the definitions ask of them."""

import math
from fractions import Fraction
from functools import cached_property
from itertools import combinations, product

import numpy as np
import polars as pl
from scipy.signal import fftconvolve

import pannier


def subsets(items, smallest=1, largest=None):
    items = sorted(items)
    for size in range(smallest, min(len(items), len(items) if largest is None else largest) + 1):
        yield from combinations(items, size)


def union(*itemsets):
    return tuple(sorted(set().union(*itemsets)))


class Database:
    """Exact: chances are Fractions, and a search tries every subset of the items."""

    def __init__(self, baskets, records=None):
        self.baskets = [each if isinstance(each, dict) else dict.fromkeys(each, 1) for each in baskets]
        self.records = records
        self.size = len(self.baskets)
        self.items = sorted({item for basket in self.baskets for item in basket if basket[item]})
        self.is_uncertain = any(0 < chance < 1 for basket in self.baskets for chance in basket.values())
        self._chances = {
            (item,): self._column([basket.get(item, 0) for basket in self.baskets]) for item in self.items
        }
        self._counts, self._distributions = {}, {}

    @classmethod
    def of_records(cls, records):
        """`records` maps each column to its values."""
        rows = zip(*records.values(), strict=True)
        return cls(
            [[f"{name}={value}" for name, value in zip(records, row, strict=True)] for row in rows], records
        )

    def __repr__(self):
        if self.records:
            return f"Database.of_records({self.records})"
        return f"Database({[{item: float(p) for item, p in basket.items()} for basket in self.baskets]})"

    @cached_property
    def transactions(self):
        """The same data, for pannier."""
        if self.records:
            return pannier.Transactions.from_records(pl.DataFrame(self.records))
        return pannier.Transactions.from_baskets(
            [{item: float(chance) for item, chance in basket.items()} for basket in self.baskets]
        )

    def _column(self, chances):
        if not self.is_uncertain:
            return np.array(chances, np.int8)
        return np.array([Fraction(str(p)) if 0 < p < 1 else int(p) for p in chances], object)

    def share_a_column(self, left, right):
        return bool(self.records and {x.split("=")[0] for x in left} & {y.split("=")[0] for y in right})

    def chances(self, itemset):
        """For each transaction, the chance that it holds the itemset."""
        if itemset not in self._chances:
            self._chances[itemset] = self.chances(itemset[:-1]) * self._chances[itemset[-1:]]
        return self._chances[itemset]

    def chances_of_any(self, itemsets):
        """For each transaction, the chance that it holds at least one of these disjoint itemsets."""
        return 1 - math.prod(1 - self.chances(itemset) for itemset in itemsets)

    def total(self, chances):
        return Fraction(chances.sum() if self.is_uncertain else int(chances.sum()))

    def count(self, itemset):
        if itemset not in self._counts:
            self._counts[itemset] = self.total(self.chances(itemset))
        return self._counts[itemset]

    def at_least(self, chances, count):
        """The probability that at least `count` of the trials succeed."""
        doubtful = tuple(sorted(chances[(chances > 0) & (chances < 1)]))
        missing = count - int((chances == 1).sum())
        if missing <= 0 or missing > len(doubtful):
            return int(missing <= 0)
        if doubtful not in self._distributions:
            self._distributions[doubtful] = self._distribution(doubtful)
        return self._strictly_between(sum(self._distributions[doubtful][missing:]))

    def _distribution(self, chances):
        pmf = [1]
        for chance in chances:
            pmf = [miss * (1 - chance) + hit * chance for miss, hit in zip([*pmf, 0], [0, *pmf], strict=True)]
        return pmf

    def _strictly_between(self, probability):
        return probability

    def satisfying(self, condition, items=None, largest=None):
        """The non-empty itemsets that meet a condition which passes to subsets."""
        return [
            each for each in subsets(self.items if items is None else items, 1, largest) if condition(each)
        ]

    def worlds(self):
        """Every possible world, as a list of sets, with its probability."""
        entries = [(t, item) for t in range(self.size) for item in self.items if self.chances((item,))[t]]
        chances = [self.chances((item,))[t] for t, item in entries]
        for outcome in product(*[(True,) if chance == 1 else (True, False) for chance in chances]):
            world = [set() for _ in range(self.size)]
            for (t, item), present in zip(entries, outcome, strict=True):
                if present:
                    world[t].add(item)
            yield (
                world,
                math.prod(p if present else 1 - p for p, present in zip(chances, outcome, strict=True)),
            )


class QuickDatabase(Database):
    """For thousands of rows: chances are floats, and a search extends only what met its condition."""

    def __repr__(self):
        return f"QuickDatabase({self.size} rows, {len(self.items)} items)"

    def _column(self, chances):
        return np.array(chances, np.float64 if self.is_uncertain else np.int8)

    def chances(self, itemset):
        return math.prod(self._chances[item,] for item in itemset)  # too many to keep

    def total(self, chances):
        return float(chances.sum()) if self.is_uncertain else super().total(chances)

    def _distribution(self, chances):
        polynomials = np.zeros((1 << (len(chances) - 1).bit_length(), 2))
        polynomials[: len(chances), 1] = chances
        polynomials[:, 0] = 1 - polynomials[:, 1]
        while len(polynomials) > 1:
            polynomials = fftconvolve(polynomials[::2], polynomials[1::2], axes=1)
        return polynomials[0].tolist()

    def _strictly_between(self, probability):
        return min(max(probability, 1e-15), 1 - 1e-15)  # rounding must not make it sure or impossible

    def satisfying(self, condition, items=None, largest=None):
        level = [(item,) for item in sorted(self.items if items is None else items) if condition((item,))]
        found = list(level)
        while level and len(level[0]) != largest:
            level = [each for each in candidates(level) if condition(each)]
            found += level
        return found


def candidates(level):
    """The itemsets, one item longer, all of whose subsets of this size are in `level`."""
    known, endings = set(level), {}
    for itemset in sorted(level):
        endings.setdefault(itemset[:-1], []).append(itemset[-1])
    joined = [(*prefix, *pair) for prefix, lasts in endings.items() for pair in combinations(lasts, 2)]
    return [each for each in joined if known.issuperset(combinations(each, len(each) - 1))]
