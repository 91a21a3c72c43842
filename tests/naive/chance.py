"""The test of chance, by enumerating every subset and table. A side is a list of alternative itemsets."""

import math
from collections import Counter
from functools import cache
from itertools import combinations

import numpy as np

from naive.statistics import pmf


@cache
def size_model(baskets):
    """How many baskets the model expects to be each subset, by scaling the weight of every one."""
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
    return list(zip(subsets, expected, strict=True))


def holds(side, basket):
    return any(set(itemset) <= set(basket) for itemset in side)


def band_of(size, baskets, fewest):
    """A band's sizes lie within 30% of its lowest, unless it or the rest would hold too few baskets."""
    sizes, band, low = sorted(len(basket) for basket in baskets if basket), 0, None
    for each in sorted(set(sizes)):
        if each <= size and (
            low is None
            or (
                each > 1.3 * low
                and min(sum(low <= n < each for n in sizes), sum(n >= each for n in sizes)) >= fewest
            )
        ):
            band, low = band + 1, each
    return band


def cells(weighted, left, right):
    """Neither, only right, only left, both."""
    return np.bincount(
        [2 * holds(left, each) + holds(right, each) for each, _ in weighted], [n for _, n in weighted], 4
    )


def null_join(baskets, left, right, odds):
    """The noncentral hypergeometric masses of one table's join, and the join that has the odds ratio."""
    table = cells([(basket, 1) for basket in baskets], left, right).astype(int).tolist()
    rows, a, b = len(baskets), table[2] + table[3], table[1] + table[3]
    low, high = max(a + b - rows, 0), min(a, b)
    masses = np.zeros(high + 1)
    if odds in (0, math.inf) or low == high:
        masses[high if odds else low] = 1
        return masses, high if odds else low
    for join in range(low, high + 1):
        masses[join] = math.comb(a, join) * math.comb(rows - a, b - join) * odds ** (join - low)
    for _ in range(80):
        mean = (low + high) / 2
        low, high = (
            (mean, high) if mean * (rows - a - b + mean) < odds * (a - mean) * (b - mean) else (low, mean)
        )
    return masses / masses.sum(), mean


def model_odds(baskets, left, right):
    neither, only_right, only_left, both = cells(size_model(tuple(baskets)), left, right)
    return (
        0
        if neither * both < 1e-12
        else math.inf
        if only_left * only_right < 1e-12
        else neither * both / (only_left * only_right)
    )


def readings(baskets, steps, chance, strata=None, fewest=40):
    """For each reading: the masses of the sum of the steps' joins, and the sum that chance expects."""
    baskets, strata = [tuple(sorted(basket)) for basket in baskets], strata or [0] * len(baskets)
    by_stratum = [
        [b for b, own in zip(baskets, strata, strict=True) if own == stratum] for stratum in set(strata)
    ]
    own = {item for step in steps for side in step for itemset in side for item in itemset}
    if chance == "sizes" and len(own) == 2:
        trials = [
            min(
                sum(n for each, n in size_model(tuple(rows)) if len(each) == len(basket) and own <= each)
                / sum(len(b) == len(basket) for b in rows),
                1,
            )
            for rows in by_stratum
            for basket in rows
        ]
        return [(pmf(trials), sum(trials))]
    found = []
    for left_out in [set(), own] if chance == "matched" else [set()]:
        masses, mean = np.ones(1), 0
        for rows in by_stratum:
            bands = [
                band_of(len(set(basket) - left_out), rows, fewest) * (chance == "matched") for basket in rows
            ]
            for band in set(bands):
                inside = [basket for basket, each in zip(rows, bands, strict=True) if each == band]
                for step in steps:
                    added = null_join(
                        inside, *step, 1 if left_out or chance == "independent" else model_odds(inside, *step)
                    )
                    masses, mean = np.convolve(masses, added[0]), mean + added[1]
        found.append((masses, mean))
    return found


def outcome(baskets, steps, chance, upward, strata=None, fewest=40):
    """The join, the join that chance gives, and the p-value."""
    join = sum(holds(left, basket) and holds(right, basket) for basket in baskets for left, right in steps)
    found = readings(baskets, steps, chance, strata, fewest)
    found = found[:1] if upward and len({len(basket) for basket in baskets} - {0}) == 1 else found
    return (
        join,
        found[0][1],
        max(masses[join:].sum() if upward else masses[: join + 1].sum() for masses, _ in found),
    )


def in_force(chance, baskets):
    return "independent" if chance == "matched" and len(set().union(*baskets)) <= 3 else chance


def pairs(baskets, min_count, chance, upward=False, **options):
    """Every pair of frequent items: its counts, and then its outcome."""
    counts = Counter(item for basket in baskets for item in basket)
    return {
        (a, b): (
            counts[a],
            counts[b],
            *outcome(baskets, [([[a]], [[b]])], in_force(chance, baskets), upward, **options),
        )
        for a, b in combinations(sorted(item for item in counts if counts[item] >= min_count), 2)
    }
