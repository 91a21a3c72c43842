"""How often each test raises an alarm on data with no pattern, and how often it finds a planted one."""

import argparse
import math
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

import pannier
from benchmarks import nulls
from benchmarks.harness import heading, row
from pannier.model.results import kind_of

MOST_ALARMS = 0.08
_MOST_ITEMS = 200  # for the miners that take a threshold


def _threshold(data):
    return max(20, data.catalog.counts[-_MOST_ITEMS:][0])


def _pair_rules(data, **options):
    """Bonferroni's correction is the caller's, here for every pair of frequent items."""
    count = _threshold(data)
    items = data.catalog.names.filter(data.catalog.counts >= count)
    rules = pannier.association_rules(
        data, min_count=5, min_confidence=0, max_size=2, antecedent=items, consequent=items, top=2000
    )
    tested = pannier.add_significance(rules, data, **options)
    return tested.filter(pl.col("p_value") * math.comb(len(items), 2) <= 0.05)


def _dissociations(data, **options):
    count = max(_threshold(data), len(data) / 50)
    return pannier.dissociation_rules(
        data, min_count=count, max_join_count=count - 1, max_side_size=2, max_p=0.05, **options
    )


def _compare(data, **options):
    """The labels are shuffled among transactions or, if there are any, among units."""
    owners = data.attributes[options["unit"]].to_numpy() if "unit" in options else np.arange(len(data))
    labels = np.random.default_rng(len(data.rows.items)).integers(3, size=owners.max() + 1)[owners]
    return pannier.compare(
        data.with_attributes(pl.DataFrame({"label": labels})), "label", max_size=2, **options
    )


def _frequent(miner, **fixed):
    return lambda data, **options: miner(data, min_count=_threshold(data), **fixed, **options)


TESTS = {
    "exclusive": _frequent(pannier.exclusive_pairs),
    "exclusive, fdr": _frequent(pannier.exclusive_pairs, correction="fdr"),
    "cooccurring": _frequent(pannier.cooccurring_pairs),
    "cooccurring, fdr": _frequent(pannier.cooccurring_pairs, correction="fdr"),
    "groups": _frequent(pannier.exclusive_groups),
    "dissociation": _dissociations,
    "add_significance": _pair_rules,
    "discover": pannier.discover,
    "compare": _compare,
}


def alarms(null, copies):
    """By test: in how many copies it lists a false pattern."""
    raised = dict.fromkeys(TESTS, 0)
    for seed in range(copies):
        data, options, tied = null(np.random.default_rng(seed))
        for name, test in TESTS.items():
            kind = kind_of(found := test(data, **options))
            patterns = map(kind.pattern, found.to_dicts())
            raised[name] += any(len(tied & {*each.given, *sum(each.members, [])}) < 2 for each in patterns)  # noqa: RUF017
    return raised


def planted(random, rows, odds):
    """Among noise whose sizes vary, the odds of item 1 are multiplied where item 0 is."""
    present = nulls.sized(random, rows, 40)
    scales = random.lognormal(0, 0.5, rows) * present.sum(axis=1).clip(1) ** 0.5 / 8
    present[:, 0] = random.random(rows) < scales / (1 + scales)
    scales *= np.where(present[:, 0], odds, 1)
    present[:, 1] = random.random(rows) < scales / (1 + scales)
    return pannier.Transactions.from_matrix(present)


def power(copies):
    heading(
        "Copies in which a planted pair is found, and its false rows in all",
        "Planted",
        "Matched",
        "False",
        "Fisher",
        "False",
    )
    for rows, odds in ((500, 0.1), (2000, 0.25), (2000, 0.5), (500, 5), (2000, 3), (2000, 2)):
        miner, found = (
            pannier.exclusive_pairs if odds < 1 else pannier.cooccurring_pairs,
            np.zeros((2, 2), int),
        )
        for seed in range(copies):
            data = planted(np.random.default_rng(seed), rows, odds)
            for own, chance in zip(found, ("matched", "independent"), strict=True):
                pairs = miner(data, min_count=10, chance=chance).select("item_a", "item_b").rows()
                own += (0, 1) in pairs, len(set(pairs) - {(0, 1)})
        row(f"odds ratio {odds} in {rows:,} transactions", *found.ravel().tolist())


def public_nulls(folder):
    files = {
        "Groceries": ("baskets/groceries.csv", {}),
        "BreadBasket": ("baskets/BreadBasket_DMS.csv", {}),
        "lung tumours": ("exclusive/tcga_luad_onehot.csv", {}),
        "BirdNET": ("uncertain/birdnet_jprf_2023.csv.gz", {"item": "common_name", "probability": False}),
        "Online Retail": ("baskets/online_retail.csv.gz", {"item": "StockCode", "where": "Quantity > 0"}),
    }
    found = {}
    for name, (path, options) in files.items():
        read = partial(pannier.read, folder / path, **options)
        for how, within_sizes in (("both margins kept", False), ("among equal sizes", True)):
            found[f"{name}, {how}"] = null = nulls.shuffled(read, within_sizes=within_sizes)
            if name in ("Groceries", "BirdNET"):
                found[f"{name}, {how}, with random scores"] = nulls.scored(null)
    return found


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.calibration", description=__doc__)
    parser.add_argument("--data", type=Path, help="the folder that docs/performance.md describes")
    parser.add_argument("--copies", type=int, default=100)
    parser.add_argument("--only", default="", help="a part of the names of the nulls to run")
    warnings.simplefilter("ignore", pannier.PannierWarning)
    arguments, worst = parser.parse_args(), 0
    heading(f"Alarms in {arguments.copies} copies", "Null", *TESTS)
    for name, null in (nulls.GENERATED | (public_nulls(arguments.data) if arguments.data else {})).items():
        if arguments.only in name:
            row(name, *(raised := alarms(null, arguments.copies)).values())
            worst = max(worst, *raised.values())
    if not arguments.only:
        power(arguments.copies)
    if worst > MOST_ALARMS * arguments.copies:
        raise SystemExit(f"A test raised {worst} alarms")


if __name__ == "__main__":
    main()
