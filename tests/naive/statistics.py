"""Distributions, tests and measures, in exact arithmetic or by enumeration."""

import math
from collections import Counter
from decimal import Decimal, localcontext
from fractions import Fraction
from itertools import combinations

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


def size_respecting_chances(baskets):
    """For each pair of items, the chance that each basket holds it, by scaling the weight of every subset."""
    counts, sizes = Counter(item for basket in baskets for item in basket), Counter(map(len, baskets))
    items = sorted(counts)
    subsets = [set(each) for size in range(len(items) + 1) for each in combinations(items, size)]
    # Items that fill all the room there is for them must do so in every basket.
    full = [
        s for s in subsets if sum(counts[item] for item in s) == sum(min(len(b), len(s)) for b in baskets)
    ]
    subsets = [
        each
        for each in subsets
        if len(each) in sizes and all(len(each & s) == min(len(each), len(s)) for s in full)
    ]
    holds = {item: np.array([item in each for each in subsets]) for item in items}
    lengths = np.array([len(each) for each in subsets])
    of_size = np.array([sizes[length] for length in lengths])
    expected = np.ones(len(subsets))
    while True:
        expected *= of_size / np.bincount(lengths, expected)[lengths]
        if all(abs(expected[holds[item]].sum() - counts[item]) < 1e-11 * counts[item] for item in items):
            break
        for item in items:
            expected[holds[item]] *= counts[item] / expected[holds[item]].sum()
    chances = {}
    for a, b in combinations(items, 2):
        by_size = np.bincount(lengths, expected / of_size * holds[a] * holds[b])
        chances[a, b] = [min(by_size[len(basket)], 1.0) for basket in baskets]
    return chances


def exclusive_pairs(baskets, min_count, chance):
    """Every pair of frequent items: its counts, its join, the join that chance gives, and its p-value."""
    counts = Counter(item for basket in baskets for item in basket)
    chances = size_respecting_chances(baskets) if chance == "sizes" else None
    pairs = {}
    for a, b in combinations(sorted(item for item in counts if counts[item] >= min_count), 2):
        join = sum(a in basket and b in basket for basket in baskets)
        if chance == "sizes":
            expected, p_value = sum(chances[a, b]), pmf(chances[a, b])[: join + 1].sum()
        else:
            expected = counts[a] * counts[b] / len(baskets)
            p_value = float(fisher_less(join, counts[a], counts[b], len(baskets)))
        pairs[a, b] = counts[a], counts[b], join, expected, p_value
    return pairs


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
