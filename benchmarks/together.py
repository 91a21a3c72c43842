"""Itemsets and association rules on certain data, against pyfim and rusket."""

import heapq
import math
from functools import partial
from itertools import islice

import fim
import polars as pl
import rusket

import pannier
from benchmarks.harness import Race, against, alone, best_times, duration, heading, row

SUPPORTS = {"chess": 0.5, "mushroom": 0.05, "connect": 0.85, "retail": 0.0001, "T10I4D100K": 0.0001}
RULES = {
    "chess": (0.6, 0.9),
    "mushroom": (0.15, 0.8),
    "connect": (0.88, 0.9),
    "retail": (0.0001, 0.5),
    "T10I4D100K": (0.0001, 0.5),
}
WHOLE_RULES = {
    "chess": (0.85, 0.9),
    "mushroom": (0.3, 0.8),
    "connect": (0.95, 0.9),
    "retail": (0.0003, 0.5),
    "T10I4D100K": (0.001, 0.5),
}


def _counts(result):
    return len(result), result["count"].sum()


def _pyfim(file, count, target="s", **options):
    """pyfim leaves out an itemset that is in every transaction, so the digest puts that back."""
    missing = {"s": 2 ** len(file.universal) - 1, "c": min(len(file.universal), 1), "m": 0}[target]

    def digest(found):
        return len(found) + missing, sum(count for _, count in found) + missing * file.size

    return {
        f"pyfim {mine.__name__}": (partial(mine, file.lists, supp=-count, target=target, **options), digest)
        for mine in (fim.fpgrowth, fim.eclat)
    }


def _rusket_inputs(file):
    sparse = file.matrix()
    return {"sparse": sparse} | ({"dense": sparse.toarray()} if sparse.shape[1] < 200 else {})


def _rusket(file, count):
    def digest(found):
        return len(found), found["support"].sum() * file.size

    return {
        f"rusket {mine.__name__}, {form}": (
            partial(mine, matrix, min_support=(count - 0.5) / file.size),
            digest,
        )
        for form, matrix in _rusket_inputs(file).items()
        for mine in (rusket.fpgrowth, rusket.eclat)
        if mine is rusket.fpgrowth or matrix.shape[1] < 1000  # its eclat takes minutes on wide data
    }


def _count(file, support):
    return math.ceil(support * file.size - 1e-9)


def itemsets(workloads, title="Itemsets", pause=0.0):
    race = Race(title, pause)
    for name, support in SUPPORTS.items():
        file = workloads[name]
        ours = partial(pannier.frequent_itemsets, file.certain, min_support=support)
        race.run(
            f"{name} {support}",
            ours,
            _counts,
            _pyfim(file, _count(file, support)) | _rusket(file, _count(file, support)),
        )
    race.finish()


def fresh(workloads):
    itemsets(workloads, "Itemsets, with a second between runs", pause=1.0)


def condensed(workloads):
    """rusket has no maximal itemsets, and its LCM returns some that are not closed."""
    for kind in ("closed", "maximal"):
        race = Race(f"{kind.capitalize()} itemsets")
        for name, support in SUPPORTS.items():
            file = workloads[name]
            ours = partial(pannier.frequent_itemsets, file.certain, min_support=support, kind=kind)
            race.run(f"{name} {support}", ours, _counts, _pyfim(file, _count(file, support), kind[0]))
        race.finish()


def _rusket_rules(matrix, count, confidence):
    found = rusket.fpgrowth(matrix, min_support=(count - 0.5) / matrix.shape[0])
    measures = ["antecedent support", "consequent support", "support", "confidence", "lift"]
    return rusket.association_rules(
        found, matrix.shape[0], min_threshold=confidence - 1e-12, return_metrics=measures
    )


def rules(workloads):
    race = Race("Association rules with one-item consequents, by support and confidence")
    for name, (support, confidence) in RULES.items():
        file = workloads[name]
        ours = partial(
            pannier.association_rules,
            file.certain,
            min_support=support,
            min_confidence=confidence,
            max_consequent_size=1,
        )
        options = {
            "target": "r",
            "supp": -_count(file, support),
            "conf": 100 * confidence - 1e-10,
            "zmin": 2,
            "mode": "o",
            "report": "abhcl",
        }
        peers = {
            f"pyfim {mine.__name__}": (
                partial(mine, file.lists, **options),
                lambda found: (len(found), sum(rule[2] for rule in found)),
            )
            for mine in (fim.fpgrowth, fim.eclat)
        }
        race.run(f"{name} {support}, {confidence}", ours, _counts, peers)
    race.finish()
    race = Race("Association rules with any consequent, which pyfim lacks")
    for name, (support, confidence) in WHOLE_RULES.items():
        file = workloads[name]
        ours = partial(
            pannier.association_rules, file.certain, min_support=support, min_confidence=confidence
        )
        peers = {
            f"rusket, {form}": (
                partial(_rusket_rules, matrix, _count(file, support), confidence),
                lambda found, size=file.size: (len(found), found["support"].sum() * size),
            )
            for form, matrix in _rusket_inputs(file).items()
        }
        race.run(f"{name} {support}, {confidence}", ours, _counts, peers)
    race.finish()


def top_rules(workloads):
    data = workloads["mushroom"].certain
    cases = {
        f"mushroom {support}": (
            partial(pannier.association_rules, data, min_support=support, top=10),
            partial(pannier.frequent_itemsets, data, min_support=support),
        )
        for support in (0.2, 0.1)
    }
    against("The ten best rules, against the itemsets at that support", cases, as_cost=True)


def queries(workloads):
    chess, retail = workloads["chess"], workloads["retail"]
    mine = partial(pannier.frequent_itemsets, chess.certain)
    race = Race("Queries. The peers filter what they mine, and for the top are told the right threshold")
    hundredth = mine(top=100)["count"][-1]
    best = {
        name: (lambda call=call: heapq.nlargest(100, call(), key=lambda found: found[1]), digest)
        for name, (call, digest) in _pyfim(chess, hundredth).items()
    }
    race.run("chess, top=100", partial(mine, top=100), _counts, best)

    def first_hundred():
        return pl.DataFrame(list(islice(pannier.iter_itemsets(chess.certain), 100)))

    race.run("chess, 100 of iter_itemsets", first_hundred, _counts, best)
    race.run(
        "chess 0.3, max_size=4", partial(mine, min_count=959, max_size=4), _counts, _pyfim(chess, 959, zmax=4)
    )
    race.run(
        "chess 0.5, min_size=12",
        partial(mine, min_count=1598, min_size=12),
        _counts,
        _pyfim(chess, 1598, zmin=12),
    )
    containing = {
        name: (lambda call=call: [found for found in call() if 41 in found[0]], digest)
        for name, (call, digest) in _pyfim(retail, 9).items()
    }
    ours = partial(pannier.frequent_itemsets, retail.certain, min_count=9, containing=["41"])
    race.run("retail 0.0001, containing a common item", ours, _counts, containing)

    heading("The top against a threshold", "Workload", "top=100", "Support 0.5", "Share")
    top, whole = best_times(partial(mine, top=100), partial(mine, min_support=0.5))
    row("chess", duration(top), duration(whole), f"{top / whole:.1%}")

    ruling = partial(pannier.association_rules, chess.certain, min_support=0.7)
    some_rules, tiny = ruling(max_consequent_size=1), [{item: 0.5} for item in range(12)]
    alone(
        "Queries that the peers lack",
        {
            "chess 0.7, prune_redundant": partial(ruling, prune_redundant=True),
            "chess 0.7, the top 100 rules": partial(ruling, top=100),
            "chess 0.7, add_measures, all ten": partial(pannier.add_measures, some_rules),
            "retail, count 3, rules for one consequent": partial(
                pannier.association_rules, retail.certain, min_count=3, consequent=["110"]
            ),
            "chess 0.6, negative_border": partial(pannier.negative_border, chess.certain, min_support=0.6),
            "retail 0.002, negative_border": partial(
                pannier.negative_border, retail.certain, min_support=0.002
            ),
            "uncertain retail, sample_world": partial(pannier.sample_world, retail.uncertain, seed=0),
            "12 uncertain entries, possible_worlds": lambda: list(pannier.possible_worlds(tiny)),
        },
    )
