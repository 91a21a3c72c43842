"""Fisher's exact test, one-sided for two sides that meet too seldom, in logarithms.

The p-value is the probability of the observed 2 × 2 table, times a sum of ratios between neighbouring tables.
docs/methods.md says how the first keeps its digits for any number of transactions.
"""

import math
from typing import NamedTuple

import numpy as np

from pannier.kernels.runtime.jit import helper, inline, kernel
from pannier.model.arrays import Longs, Reals

_TABULATED = 1 << 15  # a larger log-factorial would be rounded by more than 3e-11
_FEW = 16  # a sum of so few terms cannot overflow, even where they grow
_STIRLING = 32  # from here on, three terms of Stirling's series are good to 2e-14


class FisherTable(NamedTuple):
    """Logarithms for N transactions, by small k from 0."""

    factorials: Reals
    """log k!"""
    depletions: Reals
    """log (N (N - 1) … (N - k + 1) / Nᵏ)"""
    log_n: float


def fisher_table(transactions: int) -> FisherTable:
    counts, n = np.arange(min(transactions, _TABULATED), dtype=np.float64), max(transactions, 1)
    return FisherTable(_running_sum(np.log1p(counts)), _running_sum(np.log1p(-counts / n)), math.log(n))


def _running_sum(terms: Reals) -> Reals:
    """From 0. Each sum is rounded only once, because the coarse parts add up exactly."""
    coarse = np.rint(terms * 2**20) / 2**20
    return np.append(0.0, np.cumsum(coarse) + np.cumsum(terms - coarse))


@kernel
def fill_log_fisher_less(
    joins: Longs, counts_a: Longs, counts_b: Longs, transactions: int, table: FisherTable, logs: Reals
) -> None:
    """Set `logs` to `log_fisher_less` of each row."""
    for at in range(len(logs)):
        logs[at] = log_fisher_less(joins[at], counts_a[at], counts_b[at], transactions, table)


@helper
def log_fisher_less(join: int, count_a: int, count_b: int, transactions: int, table: FisherTable) -> float:
    """log P(at most `join` joins), given both counts. Swapping the counts changes no bit of it."""
    fewer, more = min(count_a, count_b), max(count_a, count_b)
    if join >= fewer:
        return 0.0
    likely = join > _FEW and float(join) * transactions > float(fewer) * more
    if likely:  # too many joins with B are too few with its absence, where the terms fall
        join, more = fewer - join - 1, transactions - more
    logarithm = _log_table_probability(join, fewer, more, transactions, table)
    if join > 0:
        logarithm += math.log(_tail_over_last_term(join, fewer, more, transactions))
    return math.log1p(-math.exp(logarithm)) if likely else min(logarithm, 0.0)


@inline
def _tail_over_last_term(join: int, count_a: int, count_b: int, transactions: int) -> float:
    both, neither = float(join), float(transactions - count_a - count_b + join)
    only_a, only_b = float(count_a - join), float(count_b - join)
    term = tail = 1.0
    while term > 1e-17 * tail and both > 0:
        only_a, only_b = only_a + 1, only_b + 1
        term *= both * neither / (only_a * only_b)
        both, neither = both - 1, neither - 1
        tail += term
    return tail


@inline
def _log_table_probability(
    join: int, count_a: int, count_b: int, transactions: int, table: FisherTable
) -> float:
    either = count_a + count_b - join
    if either >= len(table.factorials):
        return _log_large_table_probability(join, count_a, count_b, transactions, table)
    factorials, depletions = table.factorials, table.depletions
    ways = factorials[count_a] - factorials[count_a - join] - factorials[join]
    ways += factorials[count_b] - factorials[count_b - join]
    depletion = depletions[either] - depletions[count_a] - depletions[count_b]
    logarithm: float = ways + depletion - join * table.log_n
    return logarithm


@helper
def _log_large_table_probability(
    join: int, count_a: int, count_b: int, transactions: int, table: FisherTable
) -> float:
    """The large parts of the nine log-factorials cancel on paper, which leaves each cell's deviance."""
    lack_a, lack_b = transactions - count_a, transactions - count_b
    only_a, only_b, neither = count_a - join, count_b - join, lack_a - count_b + join
    excess = float(join) * neither - float(only_a) * only_b
    logarithm = -_stirling_rest(transactions, table)
    for margin in (count_a, count_b, lack_a, lack_b):
        logarithm += _stirling_rest(margin, table)
    for cell, relative_excess in (
        (join, excess / count_a / count_b),
        (only_a, -excess / count_a / lack_b),
        (only_b, -excess / lack_a / count_b),
        (neither, excess / lack_a / lack_b),
    ):
        if cell > 0:
            logarithm -= cell * math.log1p(relative_excess) + _stirling_rest(cell, table)
    return logarithm


@helper
def _stirling_rest(count: int, table: FisherTable) -> float:
    """log n! - (n log n - n), for n above 0."""
    if count < _STIRLING:
        return float(table.factorials[count] - count * math.log(count) + count)
    inverse = 1 / count
    square = inverse * inverse
    return 0.5 * math.log(2 * math.pi * count) + inverse * (1 / 12 - square * (1 / 360 - square / 1260))
