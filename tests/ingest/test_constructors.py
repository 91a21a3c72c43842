import enum
import math
import pickle
import subprocess
import sys
from collections import Counter

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from contents import baskets, chances
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from pannier import InputError, LimitExceeded, Transactions
from pannier.data.transactions import as_transactions
from pannier.ingest import entries, labels
from pannier.model import memory, sorting

CHANCE = st.sampled_from([0, 0.25, 0.5, 1]) | st.floats(1e-9, 1)
FRAMES = {
    "polars": pl.DataFrame,
    "lazy": pl.LazyFrame,
    "arrow": pa.table,
    "arrow reader": lambda columns: pa.table(columns).to_reader(),
    "pandas": pd.DataFrame,
    "pandas objects": lambda columns: pd.DataFrame(columns, dtype=object),
    "pandas nullable": lambda columns: pd.DataFrame(columns).convert_dtypes(),
    "pandas arrow": lambda columns: pd.DataFrame(columns).convert_dtypes(dtype_backend="pyarrow"),
    "pandas categorical": lambda columns: pd.DataFrame(columns).astype("category"),
    "dictionary": dict,
}
frames = pytest.mark.parametrize("frame", FRAMES.values(), ids=FRAMES)


@given(st.lists(st.dictionaries(st.integers(-3, 9), CHANCE)))
def test_baskets_hold_what_was_given(given_baskets):
    expected = [{item: chance for item, chance in basket.items() if chance} for basket in given_baskets]
    data = Transactions.from_baskets(given_baskets)
    assert chances(data) == expected
    assert data.items == sorted({item for basket in expected for item in basket})


@pytest.mark.parametrize("repeats", ["max", "any"])
@given(rows=st.lists(st.tuples(st.integers(0, 5), st.sampled_from("abcd"), CHANCE), min_size=1, max_size=40))
def test_long_rows_in_any_order_merge_as_defined(rows, repeats):
    seen = {}
    for key, item, chance in rows:
        seen.setdefault(key, {}).setdefault(item, []).append(chance)
    merge = max if repeats == "max" else lambda values: 1 - math.prod(1 - value for value in values)
    frame = pl.DataFrame(rows, schema={"t": int, "i": str, "p": float}, orient="row")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(entries, "_BLOCK", 4)
        patch.setattr(sorting, "_BLOCK", 4)
        data = Transactions.from_long(frame, transaction="t", item="i", probability="p", repeats=repeats)
    assert data.ids == list(seen)
    for found, basket in zip(chances(data), seen.values(), strict=True):
        assert found == pytest.approx({item: merge(values) for item, values in basket.items() if any(values)})


def test_any_keeps_tiny_chances_and_never_rounds_up_to_certain():
    frame = {"t": [1] * 62, "i": ["a"] * 2 + ["b"] * 60, "p": [1e-20] * 2 + [0.9] * 60}
    (basket,) = chances(
        Transactions.from_long(frame, transaction="t", item="i", probability="p", repeats="any")
    )
    assert basket["a"] == pytest.approx(2e-20, abs=0)
    assert 0.999999 < basket["b"] < 1


class Fruit(enum.StrEnum):
    A = "a"


@pytest.mark.parametrize(
    "given_baskets",
    [
        [["b", "a", "b"], []],
        [("a", " b "), ()],
        [{"a", "b"}, None],
        [[Fruit.A, np.str_("b")], set()],
        [{"a": 1, "b": True, "c": 0}, []],
        [Counter("ab"), {}],
        [["a", "b", None], [math.nan, "", pd.NA]],
        (iter(basket) for basket in ["ab", ""]),
        np.array([["a", "b"], ["", ""]]),
        pl.Series([["a", "b"], None]),
        pl.concat([pl.Series([["z"], ["a", "b"]]), pl.Series([[None]], dtype=pl.List(pl.String))])[1:],
        pl.Series([["a", "b"], []], dtype=pl.List(pl.Categorical)),
        pl.Series([["a", "b"], [None, None]], dtype=pl.Array(pl.String, 2)),
        pa.chunked_array([[["a", "b"]], [[]]], pa.list_(pa.string())),
        pd.Series([np.array(["a", "b"]), np.nan]),
    ],
)
def test_every_form_of_baskets(given_baskets):
    assert baskets(Transactions.from_baskets(given_baskets)) == [["a", "b"], []]


@pytest.mark.parametrize(
    "column",
    [
        pl.Series([[{"item": "a", "p": 0.5}], [{"item": "b", "p": 1.0}]]),
        pa.array([{"a": 0.5}, {"b": 1.0}], pa.map_(pa.string(), pa.float64())),
        pl.Series([{"a": 0.5, "b": None}, {"a": None, "b": 1.0}]),
        [{"a": "50%"}, ["b"]],
    ],
)
def test_columns_with_probabilities(column):
    assert chances(Transactions.from_baskets(column)) == [{"a": 0.5}, {"b": 1}]


def test_integers_stay_integers_and_text_stays_text():
    assert Transactions.from_baskets([[10, np.int8(9), -(2**63) + 1, 2.0, None]]).items == [
        -(2**63) + 1,
        2,
        9,
        10,
    ]
    assert Transactions.from_baskets([["007", "7", "NA", "nan"]]).items == ["007", "7", "NA", "nan"]
    assert Transactions.from_baskets(pl.Series([[2**40, 3], [None]])).items == [3, 2**40]


@pytest.mark.parametrize(
    ("given_baskets", "message"),
    [
        ([["7", 7]], "mix text and integers"),
        (["milk"], r"Write \['milk'\]"),
        ([3], "must be a list"),
        ("orders.csv", "pannier.read"),
        (None, "list of baskets"),
        ({"t1": ["a"]}, "values"),
        (pl.DataFrame({"a": [1]}), "from_long"),
        (pd.DataFrame({"a": [1]}), "from_matrix"),
        (pa.table({"a": [1]}), "from_records"),
        (np.eye(2), "from_matrix"),
        (sparse.eye(2), "from_matrix"),
        ([[True, False]], "from_matrix"),
        ([[0.5]], "not 0.5"),
        ([[["a"]]], r"not \['a'\]"),
        ([[("a", 0.5)]], "item: probability"),
        ([[2**63]], "64-bit"),
        ([["\ud800"]], "Unicode"),
        *(([{}, {"a": bad}], rf"'a' is '?{bad}'?, in basket 1") for bad in (1.2, -0.1, math.nan, "high")),
        ([{"a": None}], "'a' is empty"),
    ],
)
def test_bad_baskets(given_baskets, message):
    with pytest.raises(InputError, match=message):
        as_transactions(given_baskets)


@frames
def test_long_frames(frame):
    columns = {
        " Order": [7, 3, 7, 5, 7],
        "ITEM": ["a", "b ", "b", None, "a"],
        "p": [0.6, 1.0, 0.25, None, 0.5],
    }
    data = Transactions.from_long(frame(columns), transaction="order", item="item", probability="p")
    assert chances(data) == [{"a": 0.6, "b": 0.25}, {"b": 1}, {}]
    assert (data.ids, data.summary().merged) == ([7, 3, 5], 1)


@frames
def test_integer_items_beside_a_missing_one(frame):
    data = Transactions.from_long(
        frame({"t": ["x", "y", "x"], "i": [10, None, 9]}), transaction="t", item="i"
    )
    assert baskets(data) == [[9, 10], []]


@frames
def test_matrix_frames(frame):
    columns = {"id": ["x", "y", "z"], "a": [1, 0, None], "b": [True, False, None], "c": [0.5, 1.0, 0.0]}
    data = Transactions.from_matrix(frame(columns), transaction="id")
    assert chances(data) == [{"a": 1, "b": 1, "c": 0.5}, {"c": 1}, {}]
    assert data.ids == ["x", "y", "z"]


@frames
def test_records(frame):
    columns = {"id": [4, 5, 6], "cap": ["red", " red", "tan"], "rings": [1, None, 2]}
    data = Transactions.from_records(frame(columns), transaction="id")
    assert baskets(data) == [["cap=red", "rings=1"], ["cap=red"], ["cap=tan", "rings=2"]]
    assert data.catalog.groups[data.catalog.ranks].tolist() == [0, 0, 1, 1]


def test_a_key_of_several_columns_survives_to_long():
    days = pd.to_datetime(["2024-01-01", "2024-01-02", "2024-01-01", "2024-01-01"])
    frame = pd.DataFrame({"who": [1, 1, 2, 1], "day": days, "item": ["a", "a", None, "b"]})
    data = Transactions.from_long(frame, transaction=["who", "day"], item="item")
    assert baskets(data) == [["a", "b"], ["a"], []]
    assert data.ids == [(1, days[0]), (1, days[1]), (2, days[0])]
    again = Transactions.from_long(
        data.to_long(), transaction="transaction", item="item", probability="probability"
    )
    assert (baskets(again), again.ids) == (baskets(data), data.ids)


def test_many_names_are_numbered_by_a_join(monkeypatch):
    monkeypatch.setattr(labels, "_FEW_NAMES", 1)
    assert baskets(Transactions.from_baskets(pl.Series([["b", None, "a"], ["b"]]))) == [["a", "b"], ["b"]]


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"t": [1, None], "i": ["a", "b"]}, {}, "no transaction id in row 1"),
        ({"t": [1.0, math.nan], "i": ["a", "b"]}, {}, "no transaction id in row 1"),
        ({"t": [1, 2], "i": ["7", 7]}, {}, "mix text and integers"),
        ({"t": [1], "i": [["a"]]}, {}, "from_baskets"),
        ({"t": [1], "it": ["a"]}, {}, "Did you mean 'it'"),
        ({"t": [1], "i": ["a"], "p": [None]}, {"probability": "p"}, "'a' is empty, in row 0"),
        ({"t": [1], "i": ["a"]}, {"probability": "t"}, "two roles"),
        ({"t": [1], "i": ["a"]}, {"repeats": "sum"}, "repeats must be"),
    ],
)
def test_bad_long_rows(columns, options, message):
    with pytest.raises(InputError, match=message):
        Transactions.from_long(pd.DataFrame(columns), transaction="t", item="i", **options)


@pytest.mark.parametrize(
    "convert",
    [np.array, np.asfortranarray, list, np.float32, sparse.csr_array, sparse.coo_matrix, sparse.csc_array],
)
def test_arrays(convert):
    matrix = convert([[0, 0.5, 0], [0, 0, 0], [1, 1, 0]])
    assert chances(Transactions.from_matrix(matrix)) == [{1: 0.5}, {}, {0: 1, 1: 1}]
    assert chances(Transactions.from_matrix(matrix, items=["z", "y", "x"])) == [
        {"y": 0.5},
        {},
        {"y": 1, "z": 1},
    ]


def test_a_large_matrix_is_read_in_blocks():
    scores = np.random.default_rng(0).random((3000, 200)).round(1)
    for matrix in (scores, pd.DataFrame(scores)):
        assert chances(Transactions.from_matrix(matrix)) == [
            {item: chance for item, chance in enumerate(row) if chance} for row in scores.tolist()
        ]


def test_sparse_matrices_are_never_made_dense(monkeypatch):
    huge = sparse.coo_array(([1, 1], ([0, 999_999], [10, 20])), shape=(10**6, 10**6))
    data = Transactions.from_matrix(huge)
    assert (len(data), data.items) == (10**6, [10, 20])

    frame = pd.DataFrame.sparse.from_spmatrix(sparse.csr_matrix([[1, 0], [0, 0], [1, 0.5]]), columns=[10, 20])
    monkeypatch.setattr(pd.arrays.SparseArray, "to_dense", None)
    assert chances(Transactions.from_matrix(frame)) == [{10: 1}, {}, {10: 1, 20: 0.5}]


def test_sparse_columns_whose_fill_is_presence():
    frame = pd.DataFrame({"a": pd.arrays.SparseArray([1, 0, 1], fill_value=1)})
    assert baskets(Transactions.from_matrix(frame)) == [["a"], [], ["a"]]


def test_a_pandas_index_gives_the_ids():
    frame = pd.DataFrame({"a": [True, False], "b": [True, True], "note": "x"}, index=["t2", "t1"])
    data = Transactions.from_matrix(frame, items=["a", "b"])
    assert (data.ids, baskets(data)) == (["t2", "t1"], [["a", "b"], ["b"]])


@pytest.mark.parametrize(
    ("matrix", "options", "message"),
    [
        (pl.DataFrame({"milk": [3, 1]}), {}, "'milk' holds 3 in row 0.*matrix > 0"),
        (pl.DataFrame({"id": ["x"], "a": [1]}), {}, "transaction='id'"),
        (pd.DataFrame([[1, 0]], columns=["a", "a"]), {}, "Two columns are named 'a'"),
        (pa.table([[1], [0]], names=["a", "a "]), {}, "Two columns are named 'a'"),
        (np.array([[np.nan]]), {}, "holds nan"),
        (sparse.csr_array([[0, -1]]), {}, "1 holds -1"),
        (np.eye(2), {"items": ["a"]}, "1 name for 2 columns"),
        (np.eye(2), {"transaction": "id"}, "column of a frame"),
        (np.ones(3), {}, "shape"),
        ([[1], [1, 0]], {}, "one length"),
    ],
)
def test_bad_matrices(matrix, options, message):
    with pytest.raises(InputError, match=message):
        Transactions.from_matrix(matrix, **options)


def test_records_need_distinct_ids():
    with pytest.raises(InputError, match="id 1 comes again in row 1"):
        Transactions.from_records({"id": [1, 1], "cap": ["red", "tan"]}, transaction="id")


def test_data_is_independent_of_its_source_and_can_be_pickled():
    matrix = sparse.csr_array([[0.5, 1]])
    data = Transactions.from_matrix(matrix)
    matrix.data[:], matrix.indptr[:] = 0, 0
    data.items.clear()
    assert chances(data) == chances(pickle.loads(pickle.dumps(data))) == [{0: 0.5, 1: 1}]
    with pytest.raises(AttributeError):
        data.items = []


def test_limits(monkeypatch):
    monkeypatch.setattr(entries, "MAX_TRANSACTION_SIZE", 3)
    with pytest.raises(LimitExceeded, match="more than 3 items in one transaction"):
        Transactions.from_baskets([range(4)])
    with pytest.raises(LimitExceeded, match="2,147,483,647 entries"):
        Transactions.from_baskets([range(2**31)])
    assert memory.free_memory() > 0
    monkeypatch.setattr(memory, "free_memory", lambda: 10**8)
    with pytest.raises(LimitExceeded, match="Not enough memory"):
        Transactions.from_baskets([range(10**8)])


@pytest.mark.parametrize("absent", ["numba pandas pyarrow scipy", "numba pyarrow scipy"])
def test_optional_libraries_stay_optional(absent, tmp_path):
    script = """if True:
        import sys
        sys.modules.update(dict.fromkeys(sys.argv[1].split()))
        import polars as pl, pannier
        frame = {"order": ["x", "y"], "item": ["a", None]}
        for suffix in ("csv", "parquet", "xlsx", "jsonl"):
            pannier.write(pl.DataFrame(frame), f"long.{suffix}")
            assert pannier.read(f"long.{suffix}").ids == ["x", "y"]
        if "pandas" not in sys.argv[1]:
            import pandas
            frame = pandas.DataFrame(frame).astype({"order": "category"})
        assert pannier.Transactions.from_long(frame, transaction="order", item="item").items == ["a"]
    """
    run = subprocess.run([sys.executable, "-c", script, absent], cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
