"""Hypothesis strategies for small data, and for options that sit on its values."""

from hypothesis import settings
from hypothesis import strategies as st

from naive.database import Database

KINDS = ("certain", "uncertain", "records")
# Sorted as text these would fall in another order, and the words differ in case and accents.
_LABELS = [
    ("a", "b", "c", "d", "e", "f"),
    (10, 9, -3, 0, 2**40, 100),
    ("thé", "Tea", "007", "7", "a b", "NA"),
]
_CHANCES = {
    "certain": [(1, 0), (1, 1, 0), (1, 1, 1, 1, 0), (0, 0, 1)],
    "uncertain": [
        (0.5, 1, 0),
        (1, 1, 1, 0, 0.5, 0.25),
        (0.9, 0, 0, 1, 0.1, 0.3, 0.7),
        (0.8, 0.99, 0.01, 0.6, 0),
    ],
}

fewer_examples = settings(max_examples=max(settings.default.max_examples // 4, 1))
sizes = st.integers(1, 4)
tops = st.sampled_from([1, 2, 3, 5, 10, 1000])
ratios = st.sampled_from([0, 0.1, 0.25, 1 / 3, 0.5, 0.6, 2 / 3, 0.75, 1])
lifts = st.sampled_from([1, 0.5, 0.75, 1.2, 4 / 3, 1.5, 2])
probabilities = st.sampled_from([0.5, 1e-6, 0.01, 0.125, 0.25, 0.49, 0.51, 0.75, 0.9, 0.999, 1])
high_probabilities = st.sampled_from([0.75, 0.51, 0.6, 0.9, 0.999, 1])


def _exactly(count, elements):
    return st.lists(elements, min_size=count, max_size=count)


@st.composite
def databases(draw, kinds=KINDS, most_items=6, most_rows=10):
    kind = draw(st.sampled_from(kinds))
    height = draw(st.sampled_from([*range(most_rows, 0, -1)]))
    if kind == "records":
        values = draw(st.sampled_from([("xy", "xy", "xy"), ("xyz", "xy", "x"), ("xyz", "xyz")]))
        columns = [draw(_exactly(height, st.sampled_from(each))) for each in values]
        return Database.of_records(dict(zip("pqr", columns, strict=False)))
    width = draw(st.sampled_from([most_items, most_items - 1, *range(most_items, 0, -1)]))
    labels = draw(st.sampled_from(_LABELS))[:width]
    cells = st.sampled_from(draw(st.sampled_from(_CHANCES[kind])))
    columns = [draw(_exactly(height, cells)) for _ in labels]
    for column in columns:
        column[0] = (
            column[0] if any(column) else 1
        )  # whether an item that never occurs exists is not our subject
    return Database([dict(zip(labels, row, strict=True)) for row in zip(*columns, strict=True)])


def some_items(db, most=None):
    return st.lists(st.sampled_from(db.items), min_size=1, max_size=most, unique=True)


@st.composite
def counts(draw, db):
    """A positive count up to N: a round one, or exactly that of an itemset."""
    on_a_value = float(db.count(tuple(sorted(draw(some_items(db, 3))))))
    return min(draw(st.sampled_from([1, 2, 3, 0.3, 1.5, on_a_value or 1, on_a_value or 2])), db.size)


@st.composite
def spellings(draw, db, count, fraction_name="min_support", count_name="min_count"):
    return {fraction_name: count / db.size} if draw(st.booleans()) else {count_name: count}


def minimums(db):
    return counts(db).flatmap(lambda count: spellings(db, count))


def options(choices, only=None):
    """The option named by `only`, or else any combination of the choices."""
    if only is not None:
        return st.fixed_dictionaries({only: choices[only]})
    return st.fixed_dictionaries({}, optional=choices)
