from itertools import chain, pairwise

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from pannier.mining.steps.known_patterns import distinct_sets

SMALL = st.lists(st.integers(0, 3), min_size=1, max_size=3)
BEYOND_ONE_KEY = st.lists(st.sampled_from([0, 1, 2**31 - 2]), min_size=1, max_size=9)


@given(st.lists(SMALL, max_size=40) | st.lists(BEYOND_ONE_KEY, max_size=40))
def test_runs_share_a_number_only_if_they_hold_the_same(runs):
    values, sizes = np.array([*chain(*runs)], np.int32), np.array([*map(len, runs)], np.int64)
    (offsets, members), numbers = distinct_sets(values, sizes)
    found = [tuple(members[start:stop]) for start, stop in pairwise(offsets)]
    expected = [tuple(sorted(run)) for run in runs]
    assert found == sorted(set(expected))
    assert [found[number] for number in numbers] == expected
