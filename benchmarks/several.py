"""Disjunctive rules. No other tool has them, so DRMUD runs against careful NumPy and SciPy."""

from functools import partial
from itertools import combinations

import numpy as np

import pannier
from benchmarks.harness import Race, alone

DRMUD = [
    ("retail", True, 0.0005, 0.002, 3),
    ("T10I4D100K", True, 0.001, 0.005, 4),
    ("mushroom", True, 0.05, 0.4, 4),
    ("chess", False, 0.5, 2, 4),
]


def baseline(matrix, minsup1, minsup2, k):
    """One sparse product gives the pairs, and each rule's true count is taken on its antecedent's rows."""
    pair_floor, sum_floor = np.array([minsup1, minsup2]) * matrix.shape[0] * (1 - 1e-10)
    by_item, together = matrix.T.tocsr(), (matrix.T @ matrix).tocsr()
    rules = []
    for item in range(matrix.shape[1]):
        span = slice(*together.indptr[item : item + 2])
        is_partner = (together.data[span] >= pair_floor) & (together.indices[span] != item)
        partners, pair_counts = together.indices[span][is_partner], together.data[span][is_partner].tolist()
        if len(partners) >= k - 1:
            span = slice(*by_item.indptr[item : item + 2])
            held, misses = (
                by_item.data[span],
                (1 - matrix[by_item.indices[span]][:, partners].toarray()).T.copy(),
            )
            for picks in combinations(range(len(partners)), k - 1):
                if (summed := sum(map(pair_counts.__getitem__, picks))) >= sum_floor:
                    picks = list(picks)
                    rules.append((item, partners[picks], summed, held @ (1 - misses[picks].prod(axis=0))))
    return rules


def _digest(rules):
    return len(rules), sum(rule[2] for rule in rules), sum(rule[3] for rule in rules)


def drmud(workloads):
    race = Race("DRMUD, by minsup1, minsup2 and k")
    for name, is_uncertain, minsup1, minsup2, k in DRMUD:
        file = workloads[name]
        data, values = (
            (file.uncertain, file.chances) if is_uncertain else (file.certain, np.ones(len(file.items)))
        )
        race.run(
            f"{'uncertain ' * is_uncertain}{name} {minsup1}, {minsup2}, {k}",
            partial(pannier.drmud, data, minsup1=minsup1, minsup2=minsup2, k=k),
            lambda rules: (len(rules), rules["summed_count"].sum(), rules["count"].sum()),
            {"NumPy and SciPy": (partial(baseline, file.matrix(values), minsup1, minsup2, k), _digest)},
        )
    race.finish()


def disjunctive(workloads):
    calls = {}
    for name, support, gain in (("retail", 0.001, 0.1), ("mushroom", 0.1, 0.3)):
        certain = partial(pannier.disjunctive_rules, workloads[name].certain, min_support=support)
        uncertain = partial(pannier.disjunctive_rules, workloads[name].uncertain, min_support=support)
        general = {
            "max_antecedent_size": 2,
            "max_alternative_size": 2,
            "max_alternatives": 2,
            "min_gain": gain,
        }
        calls |= {
            f"{name} {support}": certain,
            f"{name} {support}, minimal": partial(certain, minimal=True),
            f"{name} {support}, top=100": partial(certain, top=100),
            f"{name} {support}, two itemsets of up to two items, gain {gain}": partial(certain, **general),
            f"uncertain {name} {support}": uncertain,
            f"uncertain {name} {support}, probability 0.9": partial(uncertain, min_probability=0.9),
        }
    alone("Disjunctive rules", calls)
