"""Ordering, growth of the workspace, progress and limits."""

import _thread
import multiprocessing
import os
import threading
import time
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import pannier
from pannier.execution import ordering, progress, workspace
from pannier.execution.job import Job
from pannier.execution.keys import descending
from pannier.model import blocks, memory
from pannier.model.arrays import tidy

IS_PLAIN_PYTHON = os.environ.get("NUMBA_DISABLE_JIT") == "1"
FLOATS = st.sampled_from([0.0, -0.0, 1.0, -1.0, 5e-324]) | st.floats(allow_nan=False)
SEARCHES = {
    "itemsets": lambda data: pannier.frequent_itemsets(data, min_count=2, min_probability=0.3),
    "closed": lambda data: pannier.frequent_itemsets(data, min_count=2, kind="closed"),
    "maximal": lambda data: pannier.frequent_itemsets(data, min_count=2, min_probability=0.3, kind="maximal"),
    "containing": lambda data: pannier.frequent_itemsets(data, min_count=1, containing=[1, 2]),
    "rules": lambda data: pannier.association_rules(data, min_count=4),
    "disjunctive": lambda data: pannier.disjunctive_rules(
        data,
        min_count=8,
        min_confidence=0.3,
        min_gain=0.1 if data.is_uncertain else 0.2,
        max_alternative_size=2,
    ),
    "drmud": lambda data: pannier.drmud(data, minsup1=0.02, minsup2=0.1, k=3),
    "dissociation": lambda data: pannier.dissociation_rules(data, min_count=8, max_join_count=2),
}


def baskets(is_uncertain, rows=100, items=20):
    random = np.random.default_rng(0)
    drawn = (items * random.random((rows, 5)) ** 2).astype(int).tolist()
    return pannier.Transactions.from_baskets(
        [{item: random.choice([0.5, 1.0]) if is_uncertain else 1.0 for item in row} for row in drawn]
    )


@given(st.lists(st.tuples(FLOATS, st.integers(-3, 3), FLOATS), max_size=40))
def test_descending_is_a_stable_sort(rows):
    keys = [np.array([row[at] for row in rows], kind) for at, kind in enumerate([float, int, float])]
    assert descending(keys).tolist() == sorted(range(len(rows)), key=rows.__getitem__, reverse=True)


@given(st.floats(1e-280, 1e12))
def test_tidy_keeps_thirteen_digits(value):
    assert tidy(np.array([value]))[0] == pytest.approx(value, rel=5.01e-13)


def test_tidy_ties_equal_sums_and_leaves_the_extremes():
    assert tidy(np.array([0.1 + 0.2, sum([0.1] * 100), -0.1 - 0.2])).tolist() == [0.3, 10, -0.3]
    extremes = np.array([0, 5e-324, np.inf, np.nan, 1e300])
    np.testing.assert_array_equal(tidy(extremes), extremes)


@pytest.mark.parametrize("is_uncertain", [False, pytest.param(True, marks=pytest.mark.compiled)])
@pytest.mark.parametrize("search", SEARCHES)
def test_tiny_buffers_and_many_buckets_change_nothing(search, is_uncertain, monkeypatch):
    data = baskets(is_uncertain)
    wanted = SEARCHES[search](data)
    assert len(wanted) > 4
    monkeypatch.setattr(workspace, "_FIRST_SIZE", 8)
    monkeypatch.setattr(workspace, "_spare", [])
    for size in ("_WORTH_SHARING_OUT", "_ROWS_IN_A_BUCKET", "_ROWS_IN_A_CHUNK"):
        monkeypatch.setattr(ordering, size, 3)
    monkeypatch.setattr("pannier.mining.steps.lattice._NODES_IN_A_TASK", 4)
    assert_frame_equal(SEARCHES[search](data), wanted, check_exact=True)


@pytest.mark.parametrize("is_uncertain", [False, True])
@pytest.mark.parametrize("search", SEARCHES)
def test_occurrence_lists_agree_with_columns(search, is_uncertain, monkeypatch):
    data = baskets(is_uncertain)
    wanted = SEARCHES[search](data)
    monkeypatch.setattr("pannier.execution.indexing.prefers_columns", lambda *_: False)
    if IS_PLAIN_PYTHON:  # compiled kernels cannot be patched
        monkeypatch.setattr(
            "pannier.kernels.itemsets.eclat_sparse.prefers_columns", lambda items, *_: items < 3
        )
    assert_frame_equal(SEARCHES[search](data), wanted, rel_tol=1e-11)


@pytest.mark.parametrize(("is_uncertain", "by_words"), [(False, False), (False, True), (True, False)])
def test_columns_are_repacked_and_counted_in_stretches(is_uncertain, by_words, monkeypatch):
    if IS_PLAIN_PYTHON:  # otherwise the processor decides
        monkeypatch.setattr("pannier.kernels.counting.repack._BY_WORDS", by_words)
    random = np.random.default_rng(1)
    matrix = random.random((9000 if not is_uncertain else 600, 14)) < [0.02, *[0.5] * 13]
    matrix = matrix * (random.choice([0.8, 1.0], matrix.shape) if is_uncertain else 1)
    data = pannier.Transactions.from_matrix(matrix)
    found = pannier.frequent_itemsets(data, min_count=1, max_size=3)
    assert len(found) > 400
    for itemset, count in found.select("itemset", "count").iter_rows():
        assert count == pytest.approx(matrix[:, itemset].prod(axis=1).sum())


def test_a_cube_wider_than_a_word():
    pairs = pannier.frequent_itemsets([range(70)], min_count=1, min_size=2, max_size=2)
    assert sorted(pairs["itemset"].to_list()) == [[a, b] for a in range(70) for b in range(a + 1, 70)]
    nearly_all = pannier.frequent_itemsets([range(70)], min_count=1, min_size=69)
    assert sorted(map(sum, nearly_all["itemset"])) == [*range(2415 - 69, 2416), 2415]


@pytest.mark.compiled
def test_an_itemset_of_thousands_of_items():
    longest = pannier.frequent_itemsets([range(2100)], min_count=1, kind="closed", containing=5)
    assert longest["itemset"].to_list() == [list(range(2100))]


@pytest.mark.compiled
def test_a_search_that_goes_too_deep_is_refused():
    all_but_one = pannier.Transactions.from_matrix(1 - np.eye(600))
    with pytest.raises(pannier.LimitExceeded, match="500 items deep"):
        pannier.frequent_itemsets(all_but_one, min_count=1)


def test_a_result_that_cannot_fit_is_refused(monkeypatch):
    monkeypatch.setattr(memory, "free_memory", lambda: 10**9)
    with pytest.raises(pannier.LimitExceeded, match="GB"):
        pannier.frequent_itemsets([range(30)], min_count=1, max_results=None)
    with pytest.raises(pannier.LimitExceeded, match="memory"):
        pannier.frequent_itemsets([range(200)], min_count=1, max_results=None)
    with pytest.raises(pannier.LimitExceeded, match="Out of memory"), Job() as running:
        running.map(np.empty, [2**58], "Allocating")


@pytest.mark.parametrize(("wanted", "is_shown"), [(True, True), (False, False), (None, False)])
def test_progress_shows_when_asked_for(wanted, is_shown, monkeypatch, capsys):
    monkeypatch.setattr(progress, "_PATIENCE", 0)
    with Job(progress=wanted) as running:
        assert running.map(lambda task: time.sleep(0.01) or task, range(3), "Napping") == [0, 1, 2]
    assert ("Napping" in capsys.readouterr().err) == is_shown


@pytest.mark.compiled
def test_ctrl_c_stops_a_search_that_would_never_end():
    # Each basket lacks one item, so there are 2⁶⁰ closed itemsets, and none of the size asked for is maximal.
    mine = partial(
        pannier.frequent_itemsets, pannier.Transactions.from_matrix(1 - np.eye(60)), kind="maximal"
    )
    assert len(mine(min_count=59)) == 60
    workers = list(blocks._idle_pools[blocks.usable_cores()]._threads)
    threading.Timer(0.2, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        mine(min_count=30, min_size=31)
    for thread in workers:
        thread.join(60)  # the deadline only keeps a failure from hanging
    assert not any(thread.is_alive() for thread in workers)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_gets_threads_of_its_own():
    def squares():
        with Job(2) as running:
            assert running.map(np.square, [2, 3], "Squaring") == [4, 9]

    squares()
    child = multiprocessing.get_context("fork").Process(target=squares, daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 0
