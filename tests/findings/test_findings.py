"""discover, exclusive_groups and compare: planted patterns are found whole, and nothing else is."""

import itertools
import math
from collections import Counter

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import pannier
from benchmarks.nulls import sized
from pannier import InputError, Transactions, compare, discover, exclusive_groups
from pannier.chance.corrections import weighted_tests

pytestmark = pytest.mark.compiled


def planted(is_uncertain=False, rows=6000, seed=0):
    random = np.random.default_rng(seed)
    present, draw = sized(random, rows, 60), lambda share: random.random(rows) < share
    present[:, :13] = False
    present[:, :4] = draw(0.04)[:, None] & (random.random((rows, 4)) < 0.9) | (
        random.random((rows, 4)) < 0.01
    )
    present[:, 4], choice = draw(0.08), random.integers(3, size=rows)
    present[:, 5:8] = present[:, 4:5] & (choice[:, None] == range(3)) | (random.random((rows, 3)) < 0.01)
    present[:, 8:11] = random.integers(6, size=(rows, 1)) == range(3)
    present[:, 11:13] = draw(12 / rows)[:, None]  # rare and strong
    return Transactions.from_matrix(present * (random.uniform(0.8, 1, present.shape) if is_uncertain else 1))


def of_kind(found, kind):
    return [[*given, *items] for given, items in found.filter(kind=kind).select("given", "items").rows()]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("is_uncertain", [False, True])
def test_each_kind_is_found_whole(is_uncertain, seed):
    found = discover(planted(is_uncertain, seed=seed))
    assert found.columns == [
        "kind",
        "given",
        "items",
        "count",
        "chance_count",
        "lift",
        "p_adjusted",
        "related",
        "finding",
    ]
    assert sorted(items for items in of_kind(found, "together") if 4 not in items) == [[0, 1, 2, 3], [11, 12]]
    assert of_kind(found, "one of several") == [[4, 5, 6, 7]]
    assert of_kind(found, "apart") == [[8, 9, 10]]
    assert found["p_adjusted"].max() <= 0.05
    assert max(Counter(itertools.chain(*of_kind(found, "together"))).values()) == 2


@pytest.mark.parametrize("is_uncertain", [False, True])
@pytest.mark.parametrize("name", ["discover", "groups", "compare"])
def test_what_works_on_every_result(name, is_uncertain, tmp_path):
    data = planted(is_uncertain)
    holders = pannier.supporting({"itemset": [8]}, data)["transaction"]
    data = data.with_attributes(pl.DataFrame({"half": np.isin(np.arange(6000), holders[::2]) * 1}))
    mine = {
        "discover": discover,
        "groups": lambda *a, **k: exclusive_groups(*a, min_count=50, **k),
        "compare": lambda *a, **k: compare(*a, "half", **k),
    }[name]
    found = mine(data)
    assert len(found)
    assert_frame_equal(mine(data, threads=1), found, check_exact=True)
    evaluated = pannier.evaluate(found, data)
    assert_frame_equal(evaluated, found.select(evaluated.columns))
    for row in found.iter_rows(named=True):
        assert pannier.supporting(row, data)["chance"].sum() == pytest.approx(
            row.get("overlap_count", row["count"]), abs=1e-7
        )
    for result, suffix in itertools.product((found, found.clear()), ("csv", "jsonl", "xlsx", "parquet")):
        pannier.write(result, tmp_path / f"result.{suffix}")
        assert_frame_equal(pannier.read_result(tmp_path / f"result.{suffix}"), result)
        assert pannier.plot.chart_of(result).to_dict()["layer"]
        assert len(pannier.evaluate(result, data)) == len(pannier.to_text(result)) == len(result)
    with pytest.raises(pannier.TooManyResults):
        mine(data, max_results=0)


def test_about_keeps_the_findings_of_some_items():
    found = discover(planted(), about=[6, 9])
    assert found.select("kind", "given", "items").rows() == [
        ("together", [], [4, 6]),
        ("one of several", [4], [5, 6, 7]),
        ("apart", [], [8, 9, 10]),
    ]
    assert discover(planted(), top=1)["kind"].to_list() == ["together", "one of several", "apart"]


def test_a_large_family_is_one_row():
    present = sized(random := np.random.default_rng(0), 5000, 60)
    present[:, :10] = (random.random((5000, 1)) < 0.02) & (random.random((5000, 10)) < 0.85)
    rows = discover(Transactions.from_matrix(present)).select("items", "related").rows()
    ((items, related),) = [row for row in rows if min(row[0]) < 10]
    assert len(items) >= 4
    assert related == 45 - math.comb(len(items), 2)


@pytest.mark.parametrize(
    "baskets", [[], [[]], [["tea"]], [{"tea": 0.1}], [[1, 2], [3]] * 3, [range(100_000)] * 3]
)
def test_too_little_or_too_wide_gives_nothing(baskets):
    assert discover(baskets).is_empty()
    assert exclusive_groups(baskets, min_count=20).is_empty()


def test_wide_data_loses_only_its_rarest_items(monkeypatch):
    monkeypatch.setattr("pannier.findings.discover._MOST_ITEMS", 55)
    together = of_kind(discover(planted()), "together")
    assert [0, 1, 2, 3] in together
    assert [11, 12] not in together


def test_a_group_of_four_whose_pairs_prove_nothing():
    random = np.random.default_rng(0)
    present = random.random((150, 40)) < random.uniform(0.05, 0.25, 40)
    present[:, :4] = random.permutation(150)[:, None] % 5 == range(4)
    tumours = Transactions.from_matrix(present)
    assert pannier.exclusive_pairs(tumours, min_count=5).is_empty()
    assert exclusive_groups(tumours, min_count=5).select("items", "count", "overlap_count").rows() == [
        ([0, 1, 2, 3], 120, 0)
    ]


def test_two_exclusive_pairs_are_no_group():
    present = sized(random := np.random.default_rng(0), 3000, 30)
    present[:, :2], present[:, 2:4] = (random.integers(3, size=(3000, 1)) == range(2) for _ in range(2))
    assert sorted(exclusive_groups(Transactions.from_matrix(present), min_count=20)["items"].to_list()) == [
        [0, 1],
        [2, 3],
    ]


def grouped(present, **columns):
    rows = len(present)
    return Transactions.from_matrix(present).with_attributes(
        pl.DataFrame({"group": np.arange(rows) % 2} | columns)
    )


@pytest.mark.parametrize("is_uncertain", [False, True])
def test_an_item_and_a_new_pair_come_without_their_supersets(is_uncertain):
    present, is_new = sized(random := np.random.default_rng(1), 12_000, 40), np.arange(12_000) % 2 == 1
    present[:, :4] = random.random((12_000, 4)) < 0.2
    present[:, 0] |= is_new & (random.random(12_000) < 0.3)
    present[:, 3] |= is_new & (random.random(12_000) < 0.2)
    present[:, 2] = np.where(is_new & (random.random(12_000) < 0.5), present[:, 1], present[:, 2])
    found = compare(
        grouped(present * (random.uniform(0.7, 1, present.shape) if is_uncertain else 1)), "group"
    )
    assert sorted(found.select("group", "itemset").rows()) == [(1, [0]), (1, [1, 2]), (1, [3])]
    assert (found["support"] > found["other_support"]).all()
    assert (found["lift"] > 1).all()


def test_larger_baskets_alone_are_no_difference():
    random, scales = np.random.default_rng(2), 1 + np.arange(20_000)[:, None] % 2
    data = grouped(
        random.random((20_000, 50))
        < scales * random.lognormal(0, 0.5, (20_000, 1)) * np.linspace(0.01, 0.1, 50)
    )
    assert compare(data, "group").is_empty()
    assert len(compare(data, "group", chance="independent")) == 20


def test_what_a_stratum_explains_is_no_difference():
    random = np.random.default_rng(3)
    sites, present = random.random(8000) < 0.2 + 0.6 * (np.arange(8000) % 2), sized(random, 8000, 30)
    present[:, 0] = random.random(8000) < 0.1 + 0.3 * sites
    data = grouped(present, site=sites)
    assert compare(data, "group")["itemset"].to_list() == [[0]]
    assert compare(data, "group", strata="site").is_empty()


def test_records_are_compared_by_a_column_and_twins_come_once():
    frame = pl.DataFrame({"type": ["p", "e", None] * 30, "odor": ["foul", "none", "foul"] * 30})
    found = compare(Transactions.from_records(frame.with_columns(twin="odor")), "TYPE")
    assert found.select("group", "itemset", "count", "other_count").rows() == [
        ("e", ["odor=none"], 30, 0),
        ("p", ["odor=foul"], 30, 0),
    ]


@pytest.mark.parametrize(
    ("values", "by", "message"),
    [
        ([1] * 300, "day", "two or more"),
        (range(300), "day", "at most 200"),
        ([1] * 300, "dai", "Did you mean 'day'"),
    ],
)
def test_what_cannot_be_compared(values, by, message):
    with pytest.raises(InputError, match=message):
        compare(Transactions.from_baskets([["tea"]] * 300).with_attributes({"day": values}), by)


def test_christmas_sets_the_last_quarter_apart(real_data):
    keep = ["CustomerID", "EXTRACT(quarter FROM InvoiceDate) AS quarter"]
    path = real_data / "baskets/online_retail.csv.gz"
    invoices = pannier.read(path, item="StockCode", label="Description", where="Quantity > 0", keep=keep)
    found = pannier.to_text(compare(invoices, "quarter", unit="CustomerID", max_size=1))
    assert (
        found.filter(pl.col("itemset").str.contains("CHRISTMAS"))["group"].value_counts(sort=True).row(0)[0]
        == 4
    )


def test_rare_items_do_not_drown_a_pair_of_common_ones():
    random = np.random.default_rng(0)
    present = random.random((1000, 3000)) < 0.008
    present[:, 0] = random.random(1000) < 0.3
    present[:, 1] = random.random(1000) < np.where(present[:, 0], 0.08, 0.17)
    data = Transactions.from_matrix(present)
    p_value = pannier.exclusive_pairs(data, min_count=100)["p_value"].item()
    assert p_value * math.comb(3000, 2) > 0.05
    assert discover(data).select("kind", "items").rows() == [("apart", [0, 1])]


@pytest.mark.parametrize("examined", [2, 3, 50])
def test_the_shares_of_the_level_add_up_to_one(examined):
    tests = weighted_tests(examined + 7, examined)[7:]
    partners = np.arange(examined)[::-1]
    assert (2 * partners / tests).sum() == pytest.approx(1)


def test_the_transactions_behind_a_difference_are_those_of_its_group():
    baskets = 40 * [["ice"], ["soup"]] + 5 * [["soup"]]
    hashes = pl.Series([2**63 + at for at in range(85)], dtype=pl.UInt64)
    known = {"month": 40 * [7, 1] + 5 * [7], "pack": 50 * [1] + 35 * [2], "hash": hashes}
    data = Transactions.from_baskets(baskets).with_attributes(pl.DataFrame(known))
    row = compare(data, "month").filter(group=1)
    assert len(pannier.supporting(row, data)) == row["count"].item() == 40
    twice = data.with_attributes({"copy": known["month"]})
    with pytest.raises(InputError, match="which attribute"):
        pannier.supporting(row, twice)
    assert len(pannier.supporting(row, twice, by="month")) == 40
