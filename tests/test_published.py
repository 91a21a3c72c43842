"""Results that others published, on public data. PANNIER_DATA names the folder that holds it."""

import csv
import gzip
from functools import cache

import polars as pl
import pytest

import pannier

pytestmark = pytest.mark.compiled

read = cache(pannier.read)
FIMI_SUPPORTS = {"chess": 0.7, "mushroom": 0.1, "connect": 0.9, "retail": 0.001, "T10I4D100K": 0.002}
# Above this a result takes gigabytes, so it is counted in slices by size.
LARGEST_AT_ONCE = 10_000_000


def fimi(folder, name):
    return read(folder / "fimi" / f"{name}.dat.gz")


def counts_by_itemset(result):
    return {
        frozenset(map(str, itemset)): count for itemset, count in result.select("itemset", "count").rows()
    }


@pytest.mark.parametrize("row", range(30))
def test_fimi_counts(real_data, row):
    with (real_data / "expected" / "fimi_counts.tsv").open() as lines:
        published = list(csv.DictReader(lines, delimiter="\t"))[row]
    data, expected = fimi(real_data, published["dataset"]), int(published["frequent_itemsets"])
    slices = [(1, None)] if expected <= LARGEST_AT_ONCE else [(1, 8), (9, 9), (10, 10), (11, 11), (12, None)]
    options = {"min_support": float(published["minsup"]), "max_results": None}
    found = [
        len(pannier.frequent_itemsets(data, min_size=low, max_size=high, **options)) for low, high in slices
    ]
    assert sum(found) == expected


@pytest.mark.parametrize("name", ["chess", "mushroom", "retail"])
def test_whole_outputs_of_spmf(real_data, name):
    (path,) = (real_data / "expected").glob(f"{name}_*.fim")
    lines = [line.split("#SUP:") for line in path.read_text().splitlines()]
    result = pannier.frequent_itemsets(fimi(real_data, name), min_support=float(path.name.split("_")[1]))
    assert counts_by_itemset(result) == {frozenset(items.split()): int(count) for items, count in lines}


@pytest.mark.parametrize("kind", ["closed", "maximal"])
@pytest.mark.parametrize("name", FIMI_SUPPORTS)
def test_closed_and_maximal_sets_equal_pyfims(real_data, name, kind):
    fim = pytest.importorskip("fim")
    with gzip.open(real_data / "fimi" / f"{name}.dat.gz", "rt") as lines:
        baskets = [line.split() for line in lines]
    count = round(FIMI_SUPPORTS[name] * len(baskets))
    # The empty basket keeps pyfim from omitting an item that is in every other one.
    expected = fim.fpgrowth([*baskets, []], target=kind[0], supp=-count, report="a")
    result = pannier.frequent_itemsets(fimi(real_data, name), min_count=count, kind=kind)
    assert counts_by_itemset(result) == {frozenset(itemset): count for itemset, count in expected}


@pytest.mark.parametrize(("support", "confidence", "rules"), [(0.001, 0.5, 5668), (0.006, 0.25, 463)])
def test_association_rules_of_arules(real_data, support, confidence, rules):
    data = read(real_data / "baskets" / "groceries.csv")
    options = {"min_support": support, "min_confidence": confidence, "max_consequent_size": 1}
    assert len(pannier.association_rules(data, **options)) == rules


@pytest.mark.parametrize(
    ("options", "rules"), [({}, 440), ({"min_gain": 0}, 54_053), ({"minimal": True}, 393)]
)
def test_disjunctive_rules_of_groceries(real_data, options, rules):
    data = read(real_data / "baskets" / "groceries.csv")
    assert len(pannier.disjunctive_rules(data, min_support=0.01, **options)) == rules


def test_toast_goes_with_coffee_or_tea_or_bread(real_data):
    data = read(real_data / "baskets" / "BreadBasket_DMS.csv", ignore=("NONE",))
    rules = pannier.drmud(data, minsup1=0.005, minsup2=0.03, k=4).to_dicts()
    pattern = (["Toast"], [["Bread"], ["Coffee"], ["Tea"]])
    (rule,) = [row for row in rules if (row["antecedent"], row["alternatives"]) == pattern]
    assert (rule["count"], rule["summed_count"]) == (288, 359)
    assert rule["confidence"] == pytest.approx(288 / 318)


@pytest.mark.parametrize("probability", [None, 0.9])
def test_bird_calls(real_data, probability):
    columns = {"transaction": "filepath", "item": "common_name", "probability": "confidence"}
    data = read(real_data / "uncertain" / "birdnet_jprf_2023.csv.gz", **columns)
    assert len(pannier.frequent_itemsets(data, min_support=0.005, min_probability=probability)) == 9


def test_chest_x_rays(real_data):
    data = read(real_data / "uncertain" / "chexnet_preds.csv.gz")
    counts = counts_by_itemset(pannier.frequent_itemsets(data, min_support=0.002))
    assert len(counts) == 56
    assert counts[frozenset(["prob_Effusion", "prob_Infiltration"])] == pytest.approx(657.2, abs=0.05)
    assert len(pannier.frequent_itemsets(data, min_support=0.002, min_probability=0.9)) == 53


@pytest.mark.parametrize(
    ("name", "count", "itemsets"),
    [("spmf_contextUncertain_comments.txt", 0.1, 19), ("pami_paren.txt", 0.5, 10)],
)
def test_the_peers_own_uncertain_examples(real_data, name, count, itemsets):
    assert len(pannier.frequent_itemsets(read(real_data / "uncertain" / name), min_count=count)) == itemsets


def test_kras_and_egfr_stay_apart(real_data):
    data = read(real_data / "exclusive" / "tcga_luad_onehot.csv")
    rules = pannier.dissociation_rules(data, min_support=0.1, max_join_count=0)
    rule = rules.filter(pl.col("antecedent") == ["KRAS"], pl.col("consequent") == ["EGFR"]).row(0, named=True)
    assert (rule["count"], rule["join_count"]) == (57, 0)
    assert rule["chance_count"] == pytest.approx(154 * 57 / 502)
    assert rule["p_value"] == pytest.approx(1.8043e-10, rel=1e-4, abs=0)
