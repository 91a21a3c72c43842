"""The whole distribution of one itemset's count, which is Poisson binomial."""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from pannier.data.transactions import Data, Transactions, as_transactions
from pannier.execution.job import Job
from pannier.execution.parts import map_parts
from pannier.execution.workspace import Workspace
from pannier.kernels.counting.one_itemset import gather_doubtful
from pannier.kernels.runtime.simd import LANES, padded
from pannier.kernels.stats.tilting import extend_pmf, plain_tail, scratch_for, tiny_tail
from pannier.model.arrays import Ints, Longs, Reals, Rows, tidy
from pannier.model.catalog import Item
from pannier.model.errors import InputError
from pannier.model.memory import require_memory
from pannier.model.mentions import option
from pannier.model.thresholds import TOLERANCE, number, snap

_BRIEF = 1 << 21  # a pass over so few values is done before Ctrl-C is missed, so it needs no thread
_TINY_TAIL = 1e-4  # below this, an absolute error of 1e-12 would reach the eighth digit
_NOISE = 1e-12


class Trials(NamedTuple):
    """The transactions that may hold an itemset. The moments are those of the doubtful ones."""

    sure: int
    doubtful: int
    mean: float
    variance: float
    chances: Reals
    """Of the doubtful ones, padded with zeros to whole lanes."""


class SupportDistribution:
    """How many transactions hold an itemset, as a random variable. `support_distribution` makes one.

    >>> import pannier
    >>> tea = pannier.support_distribution([{"tea": 1}, {"tea": 0.5}, {"tea": 0.5}], "tea")
    >>> tea
    SupportDistribution(mean=2, sd=0.707107, transactions=3)
    """

    def __init__(self, trials: Trials, transactions: int) -> None:
        self._trials, self._transactions = trials, transactions

    def __repr__(self) -> str:
        return f"SupportDistribution(mean={self.mean:g}, sd={self.sd:g}, transactions={self._transactions})"

    @property
    def mean(self) -> float:
        """The expected count.

        >>> support_distribution([{"tea": 1}, {"tea": 0.25}], "tea").mean
        1.25
        """
        return float(tidy(np.array([self._trials.sure + self._trials.mean]))[0])

    @property
    def sd(self) -> float:
        """The standard deviation of the count.

        >>> support_distribution([{"tea": 1}, {"tea": 0.5}], "tea").sd
        0.5
        """
        return math.sqrt(self._trials.variance)

    @cached_property
    def pmf(self) -> Reals:
        """The probability of each count from 0 to N, read-only. Each keeps six digits down to 1e-300.

        >>> support_distribution([{"tea": 1}, {"tea": 0.25}], "tea").pmf
        array([0.  , 0.75, 0.25])
        """
        sure, doubtful = self._trials.sure, self._trials.doubtful
        require_memory(8 * self._transactions, "the distribution")
        pmf = np.zeros(self._transactions + 1)
        if doubtful:
            self._run([partial(self._fill_side, pmf[sure : sure + doubtful + 1], step) for step in (-1, 1)])
        else:
            pmf[sure] = 1
        pmf.flags.writeable = False
        return pmf

    def at_least(self, k: float) -> float:
        """P(count ≥ k), to 1e-11 and to six digits down to 1e-300.

        >>> tea = support_distribution([{"tea": 0.5}] * 100, "tea")
        >>> f"{tea.at_least(50):.6g}, {tea.at_least(100):.6g}"
        '0.539795, 7.88861e-31'
        """
        return self._beyond(math.ceil(snap(number("k", k, -math.inf))) - 1, upward=True)

    def at_most(self, k: float) -> float:
        """P(count ≤ k), to 1e-11 and to six digits down to 1e-300.

        >>> f"{support_distribution([{'tea': 0.5}] * 100, 'tea').at_most(10):.6g}"
        '1.53165e-17'
        """
        return self._beyond(math.floor(snap(number("k", k, -math.inf))), upward=False)

    def count_at(self, probability: float) -> int:
        """The largest count that is reached with this probability. With 1, only sure transactions count.

        >>> tea = support_distribution([{"tea": 1}, {"tea": 0.5}, {"tea": 0.5}], "tea")
        >>> tea.count_at(0.25), tea.count_at(0.75), tea.count_at(1)
        (3, 2, 1)
        """
        probability = number("probability", probability, 0, 1)
        if probability == 0:
            raise InputError("probability must be above 0: any count is reached with probability 0")
        if probability == 1:
            return self._trials.sure
        if probability <= 0.5:
            return self._first(lambda k: self._excess(k, probability, upward=True) < 0)
        return self._first(lambda k: self._excess(k, 1 - probability, upward=False) > 0)

    def interval(self, level: float = 0.95) -> tuple[int, int]:
        """The lowest and highest count of the central range that has at least this probability.

        >>> support_distribution([{"tea": 0.5}] * 100, "tea").interval(0.95)
        (40, 60)
        """
        outside = (1 - number("level", level, 0, 1)) / 2
        if outside == 0:
            return self._trials.sure, self._trials.sure + self._trials.doubtful
        return (
            self._first(lambda k: self._excess(k, outside, upward=False) >= 0),
            self._first(lambda k: self._excess(k, outside, upward=True) <= 0),
        )

    def _first(self, holds: Callable[[int], bool]) -> int:
        """The lowest possible count from which on something holds, as it does for the highest."""
        counts = range(self._trials.sure, self._trials.sure + self._trials.doubtful)
        return self._trials.sure + bisect_left(counts, True, key=holds)

    def _excess(self, count: int, probability: float, *, upward: bool) -> float:
        """By how much a tail exceeds a probability: 0 if only rounding parts them."""
        tiny = probability < _TINY_TAIL
        excess = self._beyond(count, upward=upward, precise=tiny) - probability
        return excess if abs(excess) > probability * TOLERANCE + (0 if tiny else _NOISE) else 0

    def _beyond(self, count: int, *, upward: bool, precise: bool = True) -> float:
        """P(count > `count`) if `upward`, or else P(count ≤ `count`)."""
        sure, doubtful, mean, variance, chances = self._trials
        edge = count - sure + 0.5
        if not 0 < edge < doubtful:
            return float(upward == (edge < 0))

        def compute(scratch: Longs) -> float:
            above = plain_tail(chances, mean, variance, count - sure + 1, scratch)
            probability = above if upward else 1 - above
            if precise and probability < _TINY_TAIL:
                return tiny_tail(chances, edge, upward, scratch)
            return probability

        return float(self._run([compute])[0])

    def _fill_side(self, pmf: Reals, step: int, scratch: Longs) -> None:
        """Work outwards from the mean, one tilt at a time, until the probabilities underflow."""
        chances, mean = self._trials.chances, self._trials.mean
        count = extend_pmf(chances, mean, round(mean), step, pmf, scratch)
        while 0 <= count < len(pmf) and pmf[count - step] > 0:
            before, count = count, extend_pmf(chances, count - step / 2, count, step, pmf, scratch)
            if count == before:
                return

    def _run[Result](self, tasks: Sequence[Callable[[Longs], Result]]) -> list[Result]:
        chances = self._trials.chances
        if len(chances) <= _BRIEF:
            return [task(scratch_for(chances)) for task in tasks]
        require_memory(3 * len(tasks) * chances.nbytes, "the distribution")
        with Job() as job:
            return job.map(lambda task: task(scratch_for(chances)), tasks, "Summing trials")


def support_distribution(data: Data, itemset: Item | Iterable[Item]) -> SupportDistribution:
    """The exact distribution of the number of transactions that hold `itemset`: one item, or several.

    >>> baskets = [{"tea": 0.5, "milk": 0.8}, {"tea": 1, "milk": 0.5}, {"milk": 1}]
    >>> both = support_distribution(baskets, ["tea", "milk"])
    >>> both.pmf
    array([0.3, 0.5, 0.2, 0. ])
    >>> both.mean, round(both.at_least(1), 9), both.count_at(0.5)
    (0.9, 0.7, 1)
    """
    data = as_transactions(data)
    ranks = data.catalog.ranks_of(itemset, "itemset")
    if not len(ranks):
        raise InputError(f"{option('itemset')} is empty: name at least one item")
    if type(data) is Transactions and len(data) <= _BRIEF:
        return SupportDistribution(_trials_in(ranks, data.rows), len(data))
    with Job() as job:
        parts = map_parts(data, job, partial(_trials_in, ranks), "Finding the itemset")
    return SupportDistribution(_joined(parts), len(data))


def _trials_in(ranks: Ints, rows: Rows, workspace: Workspace | None = None) -> Trials:
    room = np.empty(len(rows.offsets) - 1 + LANES)
    sure, doubtful, mean, variance = gather_doubtful(rows, ranks, room)
    chances = room[: padded(doubtful)]
    return Trials(
        int(sure), int(doubtful), mean, variance, chances if 2 * doubtful > len(room) else chances.copy()
    )


def _joined(parts: list[Trials]) -> Trials:
    return Trials(
        sum(part.sure for part in parts),
        sum(part.doubtful for part in parts),
        math.fsum(part.mean for part in parts),
        math.fsum(part.variance for part in parts),
        np.concatenate([part.chances for part in parts]),
    )
