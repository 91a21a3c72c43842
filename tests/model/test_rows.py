"""Operations on rows, against the same on Python lists."""

from itertools import chain, pairwise

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from pannier.model import sorting
from pannier.model.arrays import Rows, offsets_of

ENTRY = st.tuples(st.integers(0, 9), st.sampled_from([1.0, 0.5]))
LISTS = st.lists(st.lists(ENTRY, max_size=5, unique_by=lambda entry: entry[0]), min_size=1, max_size=6)


def as_rows(lists):
    items, chances = np.array([*chain(*lists)]).reshape(-1, 2).T
    rows = Rows(offsets_of(np.array([len(row) for row in lists])), items.astype(np.int32), chances)
    return rows.certain() if (chances == 1).all() else rows


def as_lists(rows):
    entries = list(zip(rows.items.tolist(), rows.uncertain().chances.tolist(), strict=True))
    return [entries[start:stop] for start, stop in pairwise(rows.offsets)]


@given(LISTS, LISTS, st.data())
def test_rows_are_cut_joined_and_filtered_as_lists_are(lists, more, choice):
    rows, numbers = as_rows(lists), choice.draw(st.lists(st.integers(0, len(lists) - 1)))
    assert as_lists(rows.slice(1, len(lists))) == lists[1:]
    assert as_lists(rows.take(np.array(numbers, int))) == [lists[at] for at in numbers]
    assert as_lists(Rows.concat([rows, as_rows(more)])) == lists + more
    assert as_lists(rows.keeping(rows.items > 3)) == [[e for e in row if e[0] > 3] for row in lists]


@given(LISTS)
def test_rows_are_sorted_as_lists_are(lists):
    rows, ordered = as_rows(lists), [sorted(row) for row in lists]
    assert as_lists(sorting.sort_rows(rows)) == ordered
    flipped = [sorted((9 - item, chance) for item, chance in row) for row in lists]
    assert as_lists(sorting.sort_rows(rows, np.arange(9, -1, -1, dtype=np.int32))) == flipped


def test_keys_too_wide_to_carry_their_positions_still_sort():
    keys = np.array([2**61, 5, 2**60, 5, 0])
    assert sorting._sort_keys(keys, 62).tolist() == [4, 1, 3, 2, 0]
    assert keys.tolist() == [0, 5, 5, 2**60, 2**61]
