"""Every miner returns from a cluster what it returns on one machine, in the same order."""

from functools import partial

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import pannier

BOTH = [
    ("frequent_itemsets", {"min_count": 12}),
    ("frequent_itemsets", {"min_count": 12, "kind": "closed"}),
    ("frequent_itemsets", {"min_count": 12, "kind": "maximal"}),
    ("frequent_itemsets", {"min_count": 5, "containing": ["bag", "item 3"]}),
    ("frequent_itemsets", {"min_count": 8, "containing": "bag", "kind": "closed"}),
    ("association_rules", {"min_count": 20}),
    ("disjunctive_rules", {"min_count": 40}),
    ("drmud", {"minsup1": 0.08, "minsup2": 0.3, "k": 3}),
    ("dissociation_rules", {"min_count": 20, "max_join_count": 6}),
]
CERTAIN = [
    ("frequent_itemsets", {"top": 25, "min_size": 2}),
    ("frequent_itemsets", {"min_count": 130, "kind": "maximal"}),
    ("association_rules", {"min_count": 8, "antecedent": ["item 8"], "min_confidence": 0.2}),
    ("disjunctive_rules", {"min_count": 80, "max_antecedent_size": 2, "max_alternative_size": 2}),
    ("exclusive_pairs", {"min_count": 20, "max_p": 1}),
    ("negative_border", {"min_count": 30}),
]
UNCERTAIN = [
    ("frequent_itemsets", {"min_count": 15, "min_probability": 0.3}),
    ("frequent_itemsets", {"min_count": 15, "min_probability": 0.6, "kind": "maximal"}),
    ("dissociation_rules", {"min_count": 20, "max_join_count": 8, "min_probability": 0.7}),
    ("disjunctive_rules", {"min_count": 40, "min_probability": 0.6, "top": 5}),
]
CASES = [(False, *case) for case in BOTH + CERTAIN] + [(True, *case) for case in BOTH + UNCERTAIN]
SIEVED = [
    (False, "frequent_itemsets", {}),
    (False, "frequent_itemsets", {"kind": "closed"}),
    (False, "association_rules", {"min_confidence": 0.1}),
    (False, "disjunctive_rules", {"min_confidence": 0.1, "min_gain": 0.7, "min_alternatives": 1}),
    (True, "frequent_itemsets", {"kind": "maximal"}),
    (True, "frequent_itemsets", {"min_probability": 0.2}),
    (True, "frequent_itemsets", {"containing": "bag"}),
    (True, "disjunctive_rules", {"min_confidence": 0.1, "min_gain": 0.4, "min_alternatives": 1}),
]


@pytest.fixture(scope="module")
def pairs(client, read_receipts):
    """By whether it is uncertain: the same data here and on the cluster."""
    return {each: (read_receipts(each), read_receipts(each, client=client)) for each in (False, True)}


def assert_same(found, expected, is_uncertain):
    assert len(expected)
    assert_frame_equal(found, expected, check_exact=not is_uncertain, rel_tol=1e-9, abs_tol=1e-12)


@pytest.mark.parametrize(
    ("way", "is_uncertain", "miner", "options"),
    [
        pytest.param(way, *case, marks=pytest.mark.compiled if number % 3 else ())
        for way, cases in {"client": CASES, "small_tasks": CASES, "peer_to_peer": CASES[::9]}.items()
        for number, case in enumerate(cases)
    ],
    ids=str,
)
def test_a_miner_gives_the_local_result(request, pairs, way, is_uncertain, miner, options):
    request.getfixturevalue(way)
    local, remote = pairs[is_uncertain]
    expected = getattr(pannier, miner)(local, **options)
    assert_same(getattr(pannier, miner)(remote, **options), expected, is_uncertain)


@pytest.mark.parametrize("is_uncertain", [False, True])
def test_results_are_used_as_they_are_locally(pairs, is_uncertain):
    local, remote = pairs[is_uncertain]
    rules = pannier.disjunctive_rules(local, min_count=40)
    itemsets = pannier.frequent_itemsets([["bag", "item 20", "unseen"]], min_count=1)
    for use in (
        lambda data: pannier.evaluate(rules, data),
        lambda data: pannier.evaluate(itemsets, data),
        lambda data: pannier.supporting(rules[0], data),
        lambda data: pannier.recommend(rules, data),
    ):
        assert_same(use(remote), use(local), is_uncertain)


def test_a_distribution_and_the_lazy_itemsets(pairs):
    local, remote = pairs[True]
    found, expected = (pannier.support_distribution(data, ["bag", "item 1"]).pmf for data in (remote, local))
    np.testing.assert_allclose(found, expected, atol=1e-12)
    assert next(pannier.iter_itemsets(remote)) == next(pannier.iter_itemsets(local))


def test_an_empty_result_has_its_columns(pairs):
    local, remote = pairs[False]
    for miner in (pannier.frequent_itemsets, pannier.disjunctive_rules):
        assert_frame_equal(miner(remote, min_count=400), miner(local, min_count=400))


def test_max_results_is_the_local_limit(pairs):
    local, remote = pairs[False]
    rows = len(pannier.frequent_itemsets(local, min_count=60))
    assert len(pannier.frequent_itemsets(remote, min_count=60, max_results=rows)) == rows
    for most in (1, rows - 1):
        with pytest.raises(pannier.TooManyResults, match=f"more than {most} itemsets"):
            pannier.frequent_itemsets(remote, min_count=60, max_results=most)


def test_progress_is_shown(pairs, monkeypatch, capsys):
    monkeypatch.setattr("pannier.execution.progress._PATIENCE", 0)
    pannier.frequent_itemsets(pairs[False][1], min_count=60, progress=True)
    assert "100%" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("miner", "options", "share"),
    [
        ("frequent_itemsets", {"min_count": 4}, 0.25),
        ("frequent_itemsets", {"min_count": 4, "kind": "closed"}, 0.4),
        ("frequent_itemsets", {"min_count": 4, "kind": "maximal"}, 0.4),
        ("frequent_itemsets", {"min_count": 4, "containing": "bag"}, 0.25),
        ("frequent_itemsets", {"min_count": 4, "containing": "bag", "kind": "closed"}, 0.4),
        ("disjunctive_rules", {"min_count": 40, "min_gain": 0.3, "min_alternatives": 1}, 0.7),
    ],
    ids=str,
)
def test_the_commonest_item_does_not_gather_the_data(pairs, monkeypatch, shuffled, miner, options, share):
    remote = pairs[False][1]
    monkeypatch.setattr("pannier.cluster.runtime.memory._MOST_FOR_A_GROUP", 12_000)
    getattr(pannier, miner)(remote, **options)
    assert remote.catalog.occurrences[-1] <= shuffled[0][-1] < share * remote.summary().entries


def test_with_room_a_row_goes_to_each_worker_once_at_most(pairs, shuffled):
    remote = pairs[False][1]
    pannier.frequent_itemsets(remote, min_count=4)
    assert len(shuffled[0]) == 2
    assert shuffled[0][1] < shuffled[0][0] < remote.summary().entries


@pytest.mark.usefixtures("small_tasks")
@pytest.mark.parametrize(
    ("is_uncertain", "miner", "options"),
    [SIEVED[0], *(pytest.param(*case, marks=pytest.mark.compiled) for case in SIEVED[1:])],
    ids=str,
)
def test_items_that_meet_too_seldom_do_not_travel_together(
    client, tmp_path, monkeypatch, shuffled, is_uncertain, miner, options
):
    local = pannier.datasets.generate_baskets(600, items=100, mean_size=7, patterns=300)
    if "containing" in options:
        baskets = local.to_long().group_by("transaction", maintain_order=True).agg("item")["item"]
        local = pannier.Transactions.from_baskets([[*basket, "bag"] for basket in baskets])
    local = pannier.datasets.with_probabilities(local) if is_uncertain else local
    local.to_long().write_parquet(path := tmp_path / "baskets.parquet")
    local, remote = (pannier.read(path, client=each) for each in (None, client))
    mine = partial(getattr(pannier, miner), min_count=12, **options)
    assert_same(mine(remote), mine(local), is_uncertain)
    monkeypatch.setattr("pannier.cluster.shuffle.planning.sieve_of", lambda *_: None)
    mine(remote)
    assert sum(shuffled[0]) < 0.8 * sum(shuffled[1])


@pytest.mark.compiled
@pytest.mark.usefixtures("small_tasks")
def test_sums_that_differ_by_noise_tie_as_they_do_locally(client, tmp_path):
    random = np.random.default_rng(0)
    chances = random.uniform(0.1, 1, 300)  # each item has them all, in an order of its own
    columns = {f"item {number}": random.permutation(chances) for number in range(12)}
    pl.DataFrame(columns | {"bag": 1.0}).write_parquet(path := tmp_path / "scores.parquet")
    local, remote = (pannier.read(path, client=each) for each in (None, client))
    for mine in (
        partial(pannier.drmud, minsup1=0.5, minsup2=1, k=3),
        partial(pannier.disjunctive_rules, min_count=100, antecedent="bag", min_confidence=0.7),
    ):
        assert_same(mine(remote), mine(local), is_uncertain=True)


@pytest.mark.compiled
def test_the_report_is_the_local_one(pairs, tmp_path):
    for name, data in zip(("local.html", "remote.html"), pairs[False], strict=True):
        pannier.report(data, tmp_path / name)
    assert (tmp_path / "remote.html").read_bytes() == (tmp_path / "local.html").read_bytes()


@pytest.mark.parametrize("is_uncertain", [False, True])
@pytest.mark.parametrize(
    "find",
    [
        partial(pannier.discover, strata="day"),
        partial(pannier.compare, by="day", max_p=1),
        partial(pannier.exclusive_groups, min_count=10, chance="independent", max_p=1),
        partial(pannier.cooccurring_pairs, min_count=10, chance="sizes", correction="fdr"),
    ],
)
def test_findings_are_the_local_ones(client, read_receipts, find, is_uncertain):
    remote, local = (
        read_receipts(is_uncertain, client=each, keep='"order" % 2 AS day') for each in (client, None)
    )
    found = find(local)
    assert len(found)
    assert_frame_equal(find(remote), found)
