import math
from functools import partial
from itertools import combinations

import numba
import numpy as np
import polars as pl
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from naive import chance as naive
from naive import statistics
from scipy.stats import hypergeom

import pannier
from pannier import InputError, Transactions, exclusive_pairs
from pannier.chance import size_model as sizes
from pannier.chance import tester, worlds
from pannier.execution import parts
from pannier.execution.job import Job
from pannier.kernels.chance.bands import SIZES, pair_trials
from pannier.kernels.runtime.scratch import new_scratch

CHANCES = ["matched", "sizes", "independent"]
SHOPS = st.lists(
    st.tuples(st.frozensets(st.sampled_from("abcdef")), st.sampled_from([1, 1, 2, 12])),
    min_size=1,
    max_size=9,
).map(lambda kinds: [sorted(basket) for basket, copies in kinds for _ in range(copies)] + [["a"]])
SCHEMA = {
    "item_a": pl.String,
    "item_b": pl.String,
    **dict.fromkeys(["count_a", "count_b", "join_count"], pl.Int64),
    **dict.fromkeys(["chance_count", "lift", "p_value", "p_adjusted"], pl.Float64),
}


def pairs_of(result):
    return result.select("item_a", "item_b").rows()


def noise(transactions, items, seed=0):
    """Independent items, but for baskets of very different sizes."""
    draw = np.random.default_rng(seed)
    odds = draw.lognormal(0, 1, (transactions, 1)) * draw.uniform(0.05, 0.5, items)
    return draw.random(odds.shape) < odds / (1 + odds)


def fitted(counts, histogram):
    """The model of some margins, as the kernels have it."""
    with Job() as job:
        return tester._bands(
            job, [worlds.world_of_margins(np.asarray(histogram), np.sort(counts))], SIZES, 0, 0
        )


@numba.njit
def _trials(bands, rarer, commoner, scratch):
    return pair_trials(bands, rarer, commoner, 0, scratch)[0].copy()


def chances_of(bands, rarer, commoner):
    return _trials(bands, rarer, commoner, new_scratch(4096))


@given(SHOPS, st.integers(1, 4), st.sampled_from(CHANCES), st.sampled_from([1, None, 0.777, 0.0333]))
@example([["a", "b"], ["a", "c"], ["a"], ["a", "b", "c"]], 1, "sizes", 1)
@example([["a"], ["a", "b"], ["a", "b", "c"], []], 1, "sizes", 1)
@example([["a"], ["b"], ["a", "b", "c"], ["a", "b", "d"], ["a", "b", "d"]], 1, "sizes", 1)
@example([["a"], ["b"], ["b"], ["c"]], 1, "sizes", 1)
def test_equals_the_reference(baskets, min_count, chance, max_p):
    pairs = naive.pairs(baskets, min_count, chance)
    expected = {
        pair: (*row[:4], row[2] / row[3] if row[3] else math.nan, row[4], min(row[4] * len(pairs), 1))
        for pair, row in pairs.items()
        if min(row[4] * len(pairs), 1) <= (max_p or 1)
    }
    found = exclusive_pairs(baskets, min_count=min_count, chance=chance, max_p=max_p)
    assert found.schema == SCHEMA
    assert sorted(pairs_of(found)) == sorted(expected)
    assert found["p_value"].is_sorted()
    for row in found.with_columns(pl.col("lift").fill_null(math.nan)).rows():
        assert row[2:] == pytest.approx(expected[row[:2]], rel=1e-6, abs=0, nan_ok=True)


@given(SHOPS, st.sampled_from(CHANCES), st.integers(1, 6), st.integers(1, 3))
def test_top_is_the_head_for_any_threads(baskets, chance, top, threads):
    everything = exclusive_pairs(baskets, min_count=1, chance=chance, max_p=1, threads=1)
    assert exclusive_pairs(baskets, chance=chance, max_p=1, top=top, threads=threads).equals(everything[:top])


@pytest.mark.parametrize("chance", CHANCES)
def test_top_settles_a_crowd_of_ties(chance):
    baskets = [[item, item + 1] for item in range(0, 90, 2)]
    everything = exclusive_pairs(baskets, min_count=1, max_p=1, chance=chance)
    assert len(everything) == math.comb(90, 2)
    assert exclusive_pairs(baskets, top=3, max_p=1, chance=chance).equals(everything[:3])


@pytest.mark.compiled
@pytest.mark.parametrize("chance", CHANCES)
def test_pruning_loses_no_pair_of_sparse_data(chance, monkeypatch):
    monkeypatch.setattr(tester, "map_parts", partial(parts.map_parts, entries_each=5000))
    draw = np.random.default_rng(0)
    baskets = [draw.zipf(1.3, draw.integers(1, 9)) % 400 + 400 * (row % 2) for row in range(20_000)]
    data = Transactions.from_baskets(baskets)
    everything = exclusive_pairs(data, min_count=5, max_p=1, chance=chance)
    significant = everything.filter(pl.col("p_adjusted") <= 0.05)
    assert len(significant) > 50
    assert exclusive_pairs(data, min_count=5, chance=chance).equals(significant)


@pytest.mark.parametrize("chance", CHANCES)
def test_planted_pairs_come_first(chance):
    matrix = noise(1500, 12)
    for a, b in ((0, 1), (2, 3)):
        either = matrix[:, a] | matrix[:, b]
        coin = np.random.default_rng(b).random(1500) < 0.4
        matrix[:, a], matrix[:, b] = either & coin, either & ~coin
    found = exclusive_pairs(Transactions.from_matrix(matrix), min_support=0.02, chance=chance)
    assert sorted(pairs_of(found)) == [(0, 1), (2, 3)]


def test_small_baskets_alone_make_no_substitutes():
    baskets = [list(pair) for pair in combinations("abcde", 2)] * 100
    assert len(exclusive_pairs(baskets, min_count=1, chance="independent")) == 10
    assert exclusive_pairs(baskets, min_count=1).is_empty()


@pytest.mark.parametrize("chance", CHANCES)
def test_order_survives_underflow(chance):
    baskets = [["a", "x"], ["a", "y"], ["b", "x"], ["b", "y"]] * 3000 + [["a", "z"], ["b", "z"]] * 500
    found = exclusive_pairs(baskets, min_count=2000, chance=chance)
    assert pairs_of(found) == [("a", "b"), ("x", "y")]
    assert found["p_value"].to_list() == [0, 0]


def test_records_use_fisher_and_never_pair_values_of_one_column():
    frame = pl.DataFrame({"cap": ["red", "white"] * 20, "edible": ["no", "yes"] * 20})
    found = exclusive_pairs(Transactions.from_records(frame), min_count=1)
    assert sorted(pairs_of(found)) == [("cap=red", "edible=yes"), ("cap=white", "edible=no")]
    assert found["p_adjusted"].to_list() == pytest.approx([6 / math.comb(40, 20)] * 2, rel=1e-9, abs=0)


@given(SHOPS, st.sampled_from(CHANCES))
def test_evaluating_on_the_same_data_changes_nothing(baskets, chance):
    found = exclusive_pairs(baskets, min_count=1, max_p=1, chance=chance)
    assert pannier.evaluate(found, baskets, chance=chance).equals(found.drop("p_adjusted"))


def test_evaluating_on_data_that_lacks_an_item_or_is_uncertain():
    found = exclusive_pairs([["a"], ["b"]], min_count=1, max_p=1)
    assert pannier.evaluate(found, [["b"], ["c"]]).rows() == [("a", "b", 0, 1, 0, 0, None, 1)]
    uncertain = [{"a": 0.5, "b": 0.5}, {"b": 0.5}]
    assert pannier.evaluate(found, uncertain).rows() == [("a", "b", 0.5, 1, 0.25, 0.25, 1, 1)]


def test_max_p_is_inclusive():
    assert len(exclusive_pairs([["a"], ["b"]] * 3, min_count=1, max_p=0.05, chance="independent")) == 1


@pytest.mark.compiled
@pytest.mark.parametrize("steepness", [1, 10, 100])
def test_long_and_nearly_nested_baskets_keep_both_margins(steepness):
    draw = np.random.default_rng(0)
    matrix = draw.logistic(size=(150, 1500)) < steepness * (
        draw.normal(size=(150, 1)) + draw.normal(size=1500)
    )
    matrix[:, :3] = matrix[0] = True
    counts, lengths = np.sort(matrix.sum(axis=0)), np.unique(matrix.sum(axis=1))
    assert lengths[-1] > 1000
    model = fitted(counts, np.bincount(matrix.sum(axis=1)))
    singles = model.cells.singles[model.margins.by_size[:: model.width, None] + np.arange(len(lengths))]
    assert singles @ model.cells.transactions == pytest.approx(counts, rel=1e-9)
    assert singles.sum(axis=0)[: len(lengths)] == pytest.approx(lengths, rel=1e-10)
    for item in (10, 700, 1499):  # beside any item, a basket of k holds k - 1 others
        beside = sum(chances_of(model, *sorted((item, other))) for other in range(1500) if other != item)
        assert beside[: len(lengths)] == pytest.approx(
            (lengths - 1) * singles[item, : len(lengths)], rel=1e-8, abs=1e-10
        )


@pytest.mark.parametrize("gap", [0, 1])
def test_equal_and_nearly_equal_weights(gap):
    counts = np.array([-gap, 0, gap]) + 20_000_000
    model = fitted(counts, [0, 0, 30_000_000])
    for pair, left_out in (((0, 1), 2), ((0, 2), 1), ((1, 2), 0)):
        assert chances_of(model, *pair)[0] == pytest.approx(1 - counts[left_out] / 30_000_000, rel=2e-8)


def test_a_million_items():
    model = fitted(np.full(10**6, 3), np.bincount([2] * 500_000 + [2000] * 1000))
    expected = np.array([2 * 1, 2000 * 1999]) / (10**6 * (10**6 - 1))
    assert chances_of(model, 0, 1)[:2] == pytest.approx(expected, rel=1e-9, abs=0)


def test_a_fit_that_does_not_settle_is_refused(monkeypatch):
    monkeypatch.setattr(sizes, "_MOST_ROUNDS", 1)
    with pytest.raises(pannier.LimitExceeded, match="chance='independent'"):
        exclusive_pairs(Transactions.from_matrix(noise(50, 5)), min_count=1)


def test_max_results():
    assert len(exclusive_pairs([["a"], [*"cde"]], min_count=1, max_p=1, max_results=6)) == 6
    with pytest.raises(pannier.TooManyResults, match=r"more than 5 exclusive pairs.*max_p"):
        exclusive_pairs([["a"], [*"cde"]], min_count=1, max_p=1, max_results=5)


@pytest.mark.parametrize(
    ("baskets", "options", "message"),
    [
        ([["a"]], {"min_count": 1, "correction": "holm"}, "'bonferroni' or 'fdr'"),
        ([["a"]], {"min_count": 1, "strata": "site"}, "no attributes"),
        ([["a"]], {"min_count": 1, "containing": "b"}, "not an item"),
        ([["a"]], {}, "Give a threshold"),
        ([["a"]], {"min_count": 1, "chance": "fisher"}, "'matched', 'sizes', 'independent'"),
        ([["a"]], {"min_count": 1, "max_p": 5}, "max_p must be between 0 and 1"),
        ([["a"]], {"min_count": 1, "max_p": 0}, "max_p must be above 0"),
        ([["a"]], {"top": 0}, "top must be"),
    ],
)
def test_bad_arguments_are_named(baskets, options, message):
    with pytest.raises(InputError, match=message):
        exclusive_pairs(baskets, **options)


@pytest.mark.compiled
def test_kras_and_egfr_come_first(real_data):
    tumours = pannier.read(real_data / "exclusive/tcga_luad_onehot.csv")
    for chance in CHANCES:
        first = exclusive_pairs(tumours, min_support=0.05, chance=chance).row(0)
        assert first[:5] == ("EGFR", "KRAS", 57, 154, 0)
    assert first[7] == pytest.approx(1.8043e-10, rel=1e-4, abs=0)


@pytest.mark.compiled
def test_maftools_table(real_data):
    variants = pl.read_csv(real_data / "exclusive/tcga_laml.maf.gz", separator="\t", infer_schema=False)
    counted = pl.col("Variant_Classification").str.contains(
        "Missense|Nonsense|Splice_Site|Frame_Shift|In_Frame"
    )
    samples = variants.group_by("Tumor_Sample_Barcode").agg(pl.col("Hugo_Symbol").filter(counted))
    assert len(samples) == 193
    found = exclusive_pairs(samples["Hugo_Symbol"], min_count=3, max_p=1, chance="independent")
    rows = {row[:2]: row for row in found.rows()}
    theirs = pl.read_csv(real_data / "expected/maftools_laml_pairs.tsv", separator="\t")
    assert len(theirs) > 5
    for one, other, _, both, only_other, only_one, two_sided, _ in theirs.rows():
        (a, count_a), (b, count_b) = sorted([(one, both + only_one), (other, both + only_other)])
        assert rows[a, b][2:5] == (count_a, count_b, both)
        assert rows[a, b][7] == pytest.approx(hypergeom.cdf(both, 193, count_a, count_b), rel=1e-9)
        assert rows[a, b][6] >= 1 or rows[a, b][7] <= two_sided * (1 + 1e-5)


@pytest.mark.compiled
def test_swap_randomised_baskets_raise_few_alarms(real_data):
    entries = pannier.read(real_data / "baskets/BreadBasket_DMS.csv").to_long().drop_nulls()
    rows, items = entries["transaction"].to_list(), entries["item"].to_list()
    draw, alarms = np.random.default_rng(0), dict.fromkeys(CHANCES, 0)
    items = statistics.swap_randomised(rows, items, 20 * len(rows), draw)
    for _ in range(100):
        items = statistics.swap_randomised(rows, items, 3 * len(rows), draw)
        copy = Transactions.from_long(
            pl.DataFrame({"row": rows, "item": items}), transaction="row", item="item"
        )
        for chance in CHANCES:
            alarms[chance] += len(exclusive_pairs(copy, min_count=10, chance=chance)) > 0
    assert max(alarms["sizes"], alarms["matched"]) <= 5
    assert alarms["independent"] > 90


@pytest.mark.compiled
def test_online_retail_needs_sizes(real_data):
    """Its long invoices make all items seem to attract each other."""
    invoices = pannier.read(
        real_data / "baskets/online_retail.csv.gz", transaction="InvoiceNo", item="StockCode"
    )
    found = exclusive_pairs(invoices, min_count=10, chance="sizes")
    assert len(found) > 10 * len(exclusive_pairs(invoices, min_count=10, chance="independent"))
    assert found["lift"].max() < 1


@pytest.mark.compiled
def test_discovers_pairs_among_breast_tumours(real_data):
    tumours = pannier.read(real_data / "exclusive/tcga_brca_long.csv.gz")
    found = exclusive_pairs(tumours, chance="sizes", correction="fdr", max_p=0.01, min_count=26)
    theirs = pl.read_csv(real_data / "expected/discover_brca_pairs.tsv", separator="\t")
    assert set(map(frozenset, pairs_of(found))) == {frozenset(row[:2]) for row in theirs.rows()}


@pytest.mark.compiled
def test_uht_milk_stands_in_for_whole_milk(real_data):
    found = exclusive_pairs(pannier.read(real_data / "baskets/groceries.csv"), min_count=20)
    assert pairs_of(found)[0] == ("UHT-milk", "whole milk")
