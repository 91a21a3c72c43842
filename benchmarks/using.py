"""What is done with a result."""

from functools import partial

import pannier
from benchmarks.harness import alone


def using(workloads):
    file = workloads["T10I4D100K"]
    rules = pannier.association_rules(file.certain, min_count=50, min_confidence=0.3).sample(100_000, seed=0)
    either = pannier.disjunctive_rules(file.certain, min_count=100, min_confidence=0.3, min_gain=0.05).sample(
        100_000, seed=0
    )
    calls = {}
    for name, data in (("certain", file.certain), ("uncertain", file.uncertain)):
        calls |= {
            f"evaluate, association rules, {name}": partial(pannier.evaluate, rules, data),
            f"evaluate, disjunctive rules, {name}": partial(pannier.evaluate, either, data),
            f"recommend, association rules, {name}": partial(pannier.recommend, rules, data),
            f"recommend, disjunctive rules, {name}": partial(pannier.recommend, either, data),
            f"supporting, one rule, {name}": partial(pannier.supporting, either[0], data),
        }
    calls["to_mlxtend"] = partial(pannier.to_mlxtend, rules)
    alone("100,000 rules and the 100,000 baskets of T10I4D100K", calls)
