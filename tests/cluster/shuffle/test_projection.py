"""What is sent to each group, against the definition. This needs no cluster."""

from itertools import pairwise
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pannier import Transactions
from pannier.cluster.runtime.packing import pack, unpack
from pannier.cluster.runtime.serialization import Parcel
from pannier.cluster.shuffle.grouping import Weights
from pannier.cluster.shuffle.projection import NO_SIEVE, Plan, project, weigh
from pannier.cluster.transactions import Part
from pannier.execution.branches import Scope
from pannier.execution.job import Job
from pannier.kernels.counting.projection import (
    Cut,
    PairFilter,
    Spans,
    copy_spans,
    count_pairs,
    weigh_branches,
)
from pannier.kernels.runtime.sink import Cancelled


def as_dicts(rows):
    chances = rows.chances if len(rows.chances) else np.ones(len(rows.items))
    return [
        dict(zip(rows.items[start:stop].tolist(), chances[start:stop].tolist(), strict=True))
        for start, stop in pairwise(rows.offsets)
    ]


@pytest.fixture(scope="module")
def no_worker():
    with mock.patch("pannier.cluster.shuffle.projection.worker_job", Job):
        yield


@pytest.mark.usefixtures("no_worker")
@pytest.mark.parametrize("chances", [[1.0], [0.25, 0.5, 1.0]], ids=["certain", "uncertain"])
@given(
    choice=st.data(), looks_back=st.booleans(), cells=st.sampled_from([0, 4, 64]), shares=st.integers(1, 3)
)
def test_a_group_gets_what_its_branches_need(chances, choice, looks_back, cells, shares):
    basket = st.dictionaries(st.integers(0, 7), st.sampled_from(chances), min_size=1)
    data = Transactions.from_baskets(choice.draw(st.lists(basket, min_size=1, max_size=12)))
    ranks, rows, part = len(data.catalog), as_dicts(data.rows), Part(pack(data.rows), None)
    scope = Scope(choice.draw(st.integers(0, ranks - 1)), looks_back)
    floors = np.array(choice.draw(st.lists(st.integers(1, 4), min_size=ranks, max_size=ranks)), float)
    sieve = PairFilter(np.zeros(cells), ranks, floors) if cells else NO_SIEVE
    if cells:
        count_pairs(data.rows, scope.first, sieve, np.zeros(1, np.int64))
    weights = Weights(*weigh(part, Parcel.of(scope), Parcel.of(sieve), ranks), scope, data.catalog)
    room = choice.draw(st.integers(1, 2000))
    bounds = weights.bounds(range(scope.first, ranks), choice.draw(st.integers(1, 3)), room)
    plan = Parcel.of(Plan(scope, ranks, bounds, shares, {}))
    groups = zip(*(project(share, part, plan, Parcel.of(sieve)) for share in range(shares)), strict=True)

    def is_needed(root, item):
        count = sum(row.get(root, 0) * row.get(item, 0) for row in rows)
        is_seen = item >= (scope.first if looks_back else root)
        return item == root or (is_seen and (not cells or count >= floors[root]))

    assert (bounds[0], bounds[-1]) == (scope.first, ranks)
    for (first, stop), blocks in zip(pairwise(bounds), groups, strict=True):
        sent = as_dicts(unpack(blocks))
        holding = [row for row in rows if any(first <= item < stop for item in row)]
        for found, row in zip(sent, holding, strict=True):
            roots = [item for item in row if first <= item < stop]
            needed = {item: row[item] for item in row if any(is_needed(root, item) for root in roots)}
            assert needed.items() <= found.items() <= row.items()
            assert found == needed or cells == 4  # then pairs share cells
        assert sum(block.items.nbytes + block.chances.nbytes for block in blocks) < weights.volume(
            [first, stop]
        )
        assert weights.held(first, stop) <= room or stop == first + 1


def test_the_passes_that_are_quadratic_in_a_row_can_be_stopped():
    rows, stop = Transactions.from_baskets([[1, 2]]).rows, np.ones(1, np.int64)
    sieve, spans = (
        PairFilter(np.zeros(4), 2, np.ones(2)),
        Spans(np.zeros(1, np.int64), np.full(1, 2, np.int32), 0, 1),
    )
    for run in (
        lambda: count_pairs(rows, 0, sieve, stop),
        lambda: weigh_branches(rows, Cut(0, False), sieve, *np.zeros((2, 2), np.int64), stop),
        lambda: copy_spans(rows, spans, sieve, np.empty(2, np.uint16), rows.chances, stop),
    ):
        with pytest.raises(Cancelled):
            run()
