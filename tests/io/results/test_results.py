"""What is written reads back equal, and opens in other programs."""

import csv
import io
import json
import math

import openpyxl
import pandas as pd
import polars as pl
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from mlxtend.frequent_patterns import apriori, association_rules
from polars.testing import assert_frame_equal

import pannier
from pannier import InputError, read_result, to_mlxtend, write
from pannier.io.atomic import replacing
from pannier.io.results import text as result_text
from pannier.io.results import workbook as result_workbook
from pannier.io.results.files import SUFFIXES, check_output, write_csv

AWKWARD = [
    "salt, fine",
    "a OR b",
    "=1+1",
    "<script>",
    "<r>a</r>",
    "007",
    "-1",
    "+a",
    "@a",
    '12" pizza',
    "thé",
    "http://a.b",
    "inf",
]
PIECES = [
    *'a1"\\(),;\t\n\r =\0\ufeff\x1b',
    " AND ",
    " OR ",
    "AND",
    "OR",
    "_x0041_",
    "null",
    "Infinity",
    "()",
    "<r>",
    "</r>",
]
TEXT = st.text(max_size=8) | st.lists(st.sampled_from(PIECES), max_size=5).map("".join)
INTEGER = st.integers(-(2**63), 2**63 - 1) | st.integers(-3, 3)
FIGURE = st.floats(-1e300, 1e300, allow_subnormal=False) | st.sampled_from(
    [None, math.inf, -math.inf, 1.0, 1e-300]
)
formats = pytest.mark.parametrize("suffix", SUFFIXES)


def schema(item, count):
    itemset = pl.List(item)
    columns = {"antecedent": itemset, "alternatives": pl.List(itemset), "item_a": item, "transaction": item}
    return columns | {"count": count, "lift": pl.Float64, "conviction": pl.Float64}


@st.composite
def results(draw):
    item, item_type = draw(st.sampled_from([(TEXT, pl.String), (TEXT, pl.String), (INTEGER, pl.Int64)]))
    count, count_type = draw(
        st.sampled_from([(st.integers(0, 10**9), pl.Int64), (st.floats(0, 1e9), pl.Float64)])
    )
    alternatives = st.lists(st.lists(item, min_size=1, max_size=3), min_size=1, max_size=3)
    rows = draw(
        st.lists(
            st.tuples(
                st.lists(item, min_size=1, max_size=3), alternatives, item, item, count, FIGURE, FIGURE
            ),
            max_size=4,
        )
    )
    return pl.DataFrame(rows, schema=schema(item_type, count_type), orient="row")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("results")


def assert_reads_back(result, path):
    write(result, path)
    assert_frame_equal(
        read_result(path), result, check_exact=path.suffix != ".xlsx", rel_tol=1e-15, abs_tol=0
    )


@formats
@given(result=results())
@example(result=pl.DataFrame({"itemset": [AWKWARD, [], None, ["1", "2"]], "count": [1, 2, 3, None]}))
@example(
    result=pl.DataFrame(
        {"transaction": ["7"], "chance": [math.nan], "items": [["7"]], "mine": ["=x"], "ok": [True]}
    )
)
def test_round_trip(folder, suffix, result):
    assert_reads_back(result, folder / f"result{suffix}")


@formats
@pytest.mark.parametrize("item", [pl.String, pl.Int64])
@pytest.mark.parametrize("count", [pl.Int64, pl.Float64])
def test_empty_results_keep_their_types(folder, suffix, item, count):
    assert_reads_back(pl.DataFrame(schema=schema(item, count)), folder / f"empty{suffix}")


@formats
def test_many_chunks_and_blocks(folder, suffix, monkeypatch):
    monkeypatch.setattr(result_text, "_BLOCK_ROWS", 2)
    chunks = [pl.DataFrame({"itemset": [[name, "z"], ["y"]], "lift": [1.5, math.inf]}) for name in AWKWARD]
    assert_reads_back(pl.concat(chunks, rechunk=False)[1:], folder / f"chunks{suffix}")


@formats
@pytest.mark.parametrize("items", ["abcd", "1234", [1, 2, 3, 4]])
@pytest.mark.parametrize("chance", [1, 0.9])
def test_every_kind_of_result(folder, suffix, items, chance):
    a, b, c, d = items
    data = [{a: 1, b: chance}] * 8 + [{a: 1, c: 1}] * 8 + [{d: 1}] * 16
    rules = pannier.association_rules(data, min_count=2)
    either = pannier.disjunctive_rules(data, min_count=2)
    for result in (
        pannier.frequent_itemsets(data, min_count=2, min_probability=0.5),
        pannier.add_measures(rules, "conviction", "odds_ratio"),
        pannier.drmud(data, minsup1=0.1, minsup2=0.1, k=3),
        pannier.dissociation_rules(data, min_count=2, max_join_count=0),
        pannier.exclusive_pairs(map(list, data), min_count=2, max_p=1),
        pannier.evaluate(either, [[d]]),
        pannier.recommend(rules, [[b]]),
        pannier.recommend(either, [[a]]),
        pannier.supporting(rules.head(1), data),
    ):
        assert result.height
        assert_reads_back(result, folder / f"kind{suffix}")


RELEASED = pl.DataFrame(
    {
        "antecedent": [["salt, fine", "thé"], ["=1+1"]],
        "alternatives": [[["a OR b"], ["c", "d"]], [["007"], ["x\ny"]]],
        "count": [2, 1],
        "conviction": [math.inf, None],
    }
)
RELEASED_FILES = {
    ".csv": "\ufeffantecedent,alternatives,count,conviction\n"
    '"salt, fine AND thé","""a OR b"" OR (c AND d)",2,inf\n'
    '"""=1+1""","007 OR ""x\\ny""",1,\n',
    ".jsonl": '{"antecedent":["salt, fine","thé"],"alternatives":[["a OR b"],["c","d"]],'
    '"count":2,"conviction":"Infinity"}\n'
    '{"antecedent":["=1+1"],"alternatives":[["007"],["x\\ny"]],"count":1,"conviction":null}\n',
}


@pytest.mark.parametrize("suffix", RELEASED_FILES)
def test_the_text_formats_do_not_change(folder, suffix):
    assert_reads_back(RELEASED, path := folder / f"released{suffix}")
    assert path.read_bytes().decode() == RELEASED_FILES[suffix]


def test_a_pipe_gets_the_same_csv_without_a_mark():
    write_csv(RELEASED, stream := io.BytesIO())
    assert stream.getvalue().decode() == RELEASED_FILES[".csv"][1:]


def test_other_programs_see_text_and_no_formula(folder):
    result = pl.DataFrame(
        {"itemset": [[name] for name in AWKWARD], "item": AWKWARD, "support": 0.25, "=x": 1}
    )
    for suffix in (".csv", ".xlsx", ".jsonl"):
        write(result, folder / f"seen{suffix}")
    rows = list(csv.reader(io.StringIO((folder / "seen.csv").read_text("utf-8-sig"))))
    assert not any(cell.startswith(tuple("=+-@")) for row in rows for cell in row)
    sheet = openpyxl.load_workbook(folder / "seen.xlsx").active
    assert [cell.value for cell in sheet["A"]] == [row[0] for row in rows]
    assert {(cell.data_type, cell.hyperlink) for cell in sheet["A"] + sheet["B"] + sheet[1]} == {("s", None)}
    assert (sheet.freeze_panes, sheet["C2"].value, sheet["C2"].number_format[-6:]) == ("A2", 0.25, "0.0000")
    assert [
        json.loads(line) for line in (folder / "seen.jsonl").read_bytes().splitlines()
    ] == result.to_dicts()


def test_a_result_saved_again_by_a_spreadsheet(folder):
    (path := folder / "again.csv").write_bytes(
        "itemset;count;support\r\nthé AND tea;2;0,5\r\n".encode("cp1252")
    )
    assert read_result(path).rows() == [(["thé", "tea"], 2, 0.5)]


def test_what_a_worksheet_cannot_hold(tmp_path):
    tall = pl.int_range(result_workbook.MOST_ROWS + 1, eager=True).to_frame("count")
    for result in (tall, pl.DataFrame({"itemset": [["a" * 40_000]]})):
        with pytest.raises(InputError, match=r"Parquet.*CSV"):
            write(result, tmp_path / "result.xlsx")
    assert not list(tmp_path.iterdir())


def test_an_interrupt_leaves_the_older_file(tmp_path):
    (path := tmp_path / "result.csv").write_text("older")
    path.chmod(0o600)

    def interrupted():
        with replacing(path) as temporary:
            temporary.write_text("partial")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "older")
    mode = path.stat().st_mode
    assert_reads_back(RELEASED, path)
    assert path.stat().st_mode == mode


def test_outputs_are_checked(tmp_path):
    (source := tmp_path / "data.csv").write_text("a")
    (tmp_path / "link.csv").symlink_to(source)
    (tmp_path / "folder.csv").mkdir()
    cases = {"data.csv": "input file", "link.csv": "input file", "no/out.csv": "does not exist"}
    for name, message in (cases | {"out.txt": ".parquet", "folder.csv": "a folder"}).items():
        with pytest.raises(InputError, match=message):
            check_output(tmp_path / name, [tmp_path / "gone.csv", tmp_path / "d*.csv"])


@formats
@pytest.mark.parametrize("content", [None, b"", b'\xff\x00"\n,,\n'])
def test_a_damaged_result_is_bad_input(tmp_path, suffix, content):
    path = tmp_path / f"bad{suffix}"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(InputError, match=f"bad{suffix}"):
        read_result(path)


def test_mlxtend_gives_the_same_frames():
    matrix = pd.DataFrame({"a": [1, 1, 1, 0, 1], "b": [1, 1, 0, 0, 1], "c": [0, 1, 1, 1, 1], "d": 1}).astype(
        bool
    )
    data = pannier.Transactions.from_matrix(matrix)
    itemsets = apriori(matrix, min_support=0.4, use_colnames=True)
    pairs = [
        (pannier.frequent_itemsets(data, min_support=0.4), itemsets),
        (pannier.association_rules(data, min_support=0.4), association_rules(itemsets, min_threshold=0.5)),
    ]

    def ordered(frame):
        sets = frame.select_dtypes(object).map(sorted)
        return frame.loc[sorted(frame.index, key=lambda row: sets.loc[row].tolist())].reset_index(drop=True)

    for ours, theirs in pairs:
        pd.testing.assert_frame_equal(ordered(to_mlxtend(ours)), ordered(theirs))
    with pytest.raises(InputError, match="only itemsets and association rules"):
        to_mlxtend(RELEASED)


def test_a_cell_of_emoji_is_measured_as_a_worksheet_does(tmp_path):
    fitting = pl.DataFrame({"itemset": [["🍵" * 16_383]], "count": [1]})
    pannier.write(fitting, tmp_path / "fits.xlsx")
    assert pannier.read_result(tmp_path / "fits.xlsx").equals(fitting)
    with pytest.raises(pannier.LimitExceeded, match="32,767"):
        pannier.write(pl.DataFrame({"itemset": [["🍵" * 16_384]]}), tmp_path / "long.xlsx")
