"""Distributions, tests and measures, in exact arithmetic or by enumeration."""

import math
from decimal import Decimal, localcontext
from fractions import Fraction

import numpy as np


def pmf(chances):
    """One trial at a time. Nothing is subtracted, so even the smallest mass keeps its digits."""
    masses = np.ones(1)
    for chance in chances:
        masses = np.append(masses * (1 - chance), 0) + np.append(0, masses * chance)
    return masses


def log_fraction(value):
    return math.log(value.numerator) - math.log(value.denominator)


def log_binomial_at_most(count, trials, chance):
    chance = Fraction(chance)
    return log_fraction(
        sum(math.comb(trials, k) * chance**k * (1 - chance) ** (trials - k) for k in range(count + 1))
    )


def fisher_less(join, count_a, count_b, transactions):
    ways = sum(
        math.comb(count_a, k) * math.comb(transactions - count_a, count_b - k) for k in range(join + 1)
    )
    return Fraction(ways, math.comb(transactions, count_b))


def log_fisher_less_of_many(join, count_a, count_b, transactions):
    """Relative masses in 40 digits, outwards from the join until they are negligible on both sides."""
    rest = transactions - count_a - count_b
    with localcontext(prec=40, Emax=10**17):
        below, above, mass, k = Decimal(1), Decimal(0), Decimal(1), join
        while mass * 10**30 > below:
            mass, k = mass * k * (rest + k) / ((count_a - k + 1) * (count_b - k + 1)), k - 1
            below += mass
        mass, k = Decimal(1), join
        while mass * 10**30 > above:
            mass, k = mass * (count_a - k) * (count_b - k) / ((k + 1) * (rest + k + 1)), k + 1
            above += mass
        return float((below / (below + above)).ln())


def measures(both, left, right, transactions):
    """The textbook formulas, in supports. NaN where one is undefined."""
    join, a, b = (Fraction(count) / transactions for count in (both, left, right))
    leverage, neither = join - a * b, 1 - a - b + join
    confidence = join / a if a else math.nan

    def over(above, below, otherwise=math.nan):
        return float(above / below) if below else otherwise

    return {
        "leverage": float(leverage),
        "conviction": over(1 - b, 1 - confidence, math.inf) if a else math.nan,
        "jaccard": over(join, a + b - join),
        "cosine": over(join, math.sqrt(a * b)),
        "kulczynski": float(join / a + join / b) / 2 if a and b else math.nan,
        "zhang": over(leverage, max(join * (1 - a), a * (b - join)), 0.0) if a else math.nan,
        "certainty": over(confidence - b, 1 - b, 0.0) if a else math.nan,
        "odds_ratio": over(join * neither, (a - join) * (b - join), math.inf if join * neither else math.nan),
        "phi": over(leverage, math.sqrt(a * (1 - a) * b * (1 - b))),
        "imbalance": over(abs(a - b), a + b - join),
    }


def swap_randomised(rows, items, swaps, draw):
    """The items of a list of entries after so many tries at a swap that keeps every size and every count."""
    items, held = list(items), set(zip(rows, items, strict=True))
    for one, other in draw.integers(len(items), size=(swaps, 2)).tolist():
        first, second = (rows[one], items[other]), (rows[other], items[one])
        if first not in held and second not in held:
            held -= {(rows[one], items[one]), (rows[other], items[other])}
            held |= {first, second}
            items[one], items[other] = items[other], items[one]
    return items
